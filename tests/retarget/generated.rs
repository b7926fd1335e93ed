//! Humanoids with other vendors' names, stances, axes and proportions.

use crate::{corpus::character, measure::*, rigs::*};
use throng::{
    Crowd, EventQueue, Play, Ticks,
    author::{ClipSource, JointSource, LayerSource, MappingMethod, Reference, Retarget, RootMotionSource},
    glam::{Affine3A, Quat, Vec3},
};

/// Everything that a file can differ in, at once.
const AWKWARD: Build =
    Build { droop: 45.0, facing: 180.0, armature: Some(0.01), roll: Some(1), legs: 0.6, trunk: 1.2, rests_at: None };

/// What is wrong with a body on another's stride. Parts that no limb's direction shows must be within `degrees`.
fn faults(body: &Rig, other: &Rig, degrees: f32) -> Vec<String> {
    let subject = format!("{} on {}", body.source.name, other.source.name);
    let model = match body.borrowing(&other.source).build() {
        Ok(model) => model,
        Err(error) => return vec![format!("{subject}: {error}")],
    };
    let misfit = Misfit::of("Stride", (&model, &body.anatomy), (&other.source.build().unwrap(), &other.anatomy));
    let mut faults = Vec::from_iter((!misfit.is_small()).then(|| format!("{subject}: {misfit:?}")));
    for seconds in [0.125, 0.5] {
        let posed = Posed::at(&model, "Stride", seconds.into());
        for point in ["head", "eye", "chest", "arm", "elbow", "wrist", "thigh", "ankle"] {
            for (joint, expected) in body.expected(point, seconds) {
                let off = posed.rotation(joint).angle_between(expected).to_degrees();
                faults.extend((off > degrees).then(|| format!("{subject}: {joint} is {off}° off at {seconds} s")));
            }
        }
    }
    faults
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_vendors_body_takes_a_mixamo_clip() {
    let library = Rig::new(MIXAMO, PLAIN);
    assert_none(VENDORS.iter().chain(LOOSE_VENDORS).flat_map(|it| faults(&Rig::new(*it, AWKWARD), &library, 1.0)));
}

#[test]
fn a_mixamo_body_takes_every_vendors_clip() {
    let body = Rig::new(MIXAMO, PLAIN);
    assert_none(VENDORS.iter().chain(LOOSE_VENDORS).flat_map(|it| faults(&body, &Rig::new(*it, AWKWARD), 1.0)));
}

/// Each way in which two files of one vendor can differ.
fn single_differences() -> [Build; 7] {
    [
        Build { droop: 45.0, ..PLAIN },
        Build { armature: Some(0.01), ..PLAIN },
        Build { facing: 180.0, ..PLAIN },
        Build { facing: 90.0, ..PLAIN },
        Build { roll: Some(2), ..PLAIN },
        Build { legs: 1.4, ..PLAIN },
        Build { legs: 100.0, trunk: 100.0, ..PLAIN },
    ]
}

#[test]
fn each_difference_between_two_mixamo_files_is_undone_both_ways() {
    let plain = Rig::new(MIXAMO, PLAIN);
    for build in single_differences() {
        let other = Rig::new(MIXAMO, build);
        let faults = [faults(&plain, &other, 0.5), faults(&other, &plain, 0.5)].concat();
        assert!(faults.is_empty(), "{build:?}: {faults:#?}");
    }
}

#[test]
fn a_clip_file_that_rests_in_its_first_frame_fits_its_own_vendors_bodies() {
    let library = Rig::new(MIXAMO, Build { roll: Some(3), rests_at: Some(0.0), ..PLAIN });
    for build in
        [PLAIN, Build { droop: 45.0, legs: 0.7, ..PLAIN }, Build { armature: Some(0.01), facing: 180.0, ..PLAIN }]
    {
        assert_none(faults(&Rig::new(MIXAMO, Build { roll: Some(3), ..build }), &library, 0.5));
    }
}

#[test]
fn a_clip_file_that_rests_in_its_first_frame_fits_other_vendors_bodies() {
    let body = Rig::new(UNREAL, AWKWARD);
    let library = |vendor: &Vendor| Rig::new(*vendor, Build { rests_at: Some(0.0), ..PLAIN });
    assert_none(VENDORS.iter().flat_map(|vendor| faults(&body, &library(vendor), 12.0)));
}

#[test]
fn fingers_curl_whatever_they_are_called() {
    let library = Rig::new(MIXAMO, PLAIN);
    for body in VENDORS.iter().map(|vendor| Rig::new(*vendor, AWKWARD)) {
        let posed = Posed::at(&body.borrowing(&library.source).build().unwrap(), "Stride", 0.25);
        for (joint, expected) in ["index", "middle"].into_iter().flat_map(|finger| body.expected(finger, 0.25)) {
            assert!(
                posed.rotation(joint).angle_between(expected).to_degrees() < 1.0,
                "{joint} of {}",
                body.source.name
            );
        }
    }
}

#[test]
fn generated_bodies_and_real_characters_take_each_others_gaits() {
    let builds = [
        PLAIN,
        Build { droop: 45.0, ..PLAIN },
        Build { armature: Some(0.01), ..PLAIN },
        Build { facing: 180.0, ..PLAIN },
    ];
    let rigs = builds.map(|build| Rig::new(MIXAMO, build));
    for real in ["built-in", "mannequin", "locomotions", "knight"].into_iter().map_while(character) {
        let mut gait = real.source.clone();
        gait.takes.truncate(1);
        for rig in &rigs {
            let model = rig.borrowing(&gait).build().unwrap();
            let misfit = Misfit::of(&gait.takes[0].name, (&model, &rig.anatomy), (&real.model, &real.anatomy));
            assert!(misfit.is_small(), "{:?} on {}: {misfit:?}", rig.anatomy.facing, gait.name);
        }
        let rig = Rig::new(MIXAMO, Build { legs: 1.0, ..AWKWARD });
        let model = real.borrowing(&rig.source).build().unwrap();
        let misfit = Misfit::of("Stride", (&model, &real.anatomy), (&rig.source.build().unwrap(), &rig.anatomy));
        assert!(misfit.is_small(), "{}: {misfit:?}", gait.name);
    }
}

#[test]
fn root_motion_is_scaled_with_the_legs_and_goes_where_the_body_faces() {
    let library = Rig::new(MIXAMO, PLAIN);
    for (vendor, build, ahead) in [(UNREAL, AWKWARD, Vec3::NEG_Z), (MIXAMO, Build { legs: 1.5, ..PLAIN }, Vec3::Z)] {
        let model =
            Rig::new(vendor, build).borrowing(&library.source).root_motion(RootMotionSource::ground()).build().unwrap();
        let mut crowd = Crowd::from(&model);
        let player = crowd.spawn(Play::looping(model.clip("Stride").unwrap())).unwrap();
        let mut motions = Vec::new();
        crowd.step_with_motion(Ticks::from_seconds(1.0).unwrap(), &mut EventQueue::new(), &mut motions).unwrap();
        assert_near(motions[player.slot()].translation, ahead * PACE * 0.85 * build.legs, 2e-3);
    }
}

#[test]
fn bodies_on_one_rig_keep_the_keys_bit_for_bit() {
    for build in [PLAIN, AWKWARD] {
        let library = Rig::new(MIXAMO, build);
        let body = Rig::new(Vendor { prefix: "mixamorig7:", ..MIXAMO }, build).borrowing(&library.source);
        assert_eq!(body.mappings().next().unwrap().method, MappingMethod::SameRig);
        let keys = |source: &throng::author::ModelSource| {
            let mut channels: Vec<_> = source.takes[0].channels.iter().map(|channel| format!("{channel:?}")).collect();
            channels.sort();
            channels
        };
        assert_eq!(keys(&body), keys(&library.source));
    }
}

#[test]
fn a_skin_gives_the_stance_of_a_model_that_rests_in_a_pose() {
    let plain = Rig::new(UNREAL, PLAIN);
    let quantised = Affine3A::from_scale_rotation_translation(Vec3::splat(3.0), Quat::IDENTITY, Vec3::splat(0.4));
    for (space, aside) in [(Affine3A::IDENTITY, 70f32), (quantised, 20.0)] {
        let mut posed = Rig::new(MIXAMO, Build { roll: Some(4), droop: 45.0, ..PLAIN }).resting_in_a_pose(space);
        let hips = &mut posed.source.joints[0].rest;
        hips.rotation = Quat::from_rotation_y(aside.to_radians()) * hips.rotation;
        assert_none([faults(&posed, &plain, 1.0), faults(&plain, &posed, 1.0)].concat());
    }
}

#[test]
fn a_mirrored_body_moves_the_limbs_that_are_on_each_side() {
    let library = Rig::new(UNREAL, PLAIN);
    let mut body = Rig::new(MIXAMO, Build { roll: Some(5), ..PLAIN });
    body.source.joints[0].parent = Some("Mirror".into());
    body.source.joints.push(JointSource::new("Mirror").scaled([-1.0, 1.0, 1.0]));
    body.anatomy.limbs.swap(0, 1);
    body.anatomy.limbs.swap(2, 3);
    let model = body.borrowing(&library.source).build().unwrap();
    let misfit = Misfit::of("Stride", (&model, &body.anatomy), (&library.source.build().unwrap(), &library.anatomy));
    assert!(misfit.is_small(), "{misfit:?}");
}

#[test]
fn pairs_correct_the_limbs_that_are_found() {
    let library = Rig::new(MIXAMO, PLAIN);
    let mut body = Rig::new(UNREAL, AWKWARD);
    // The real hand has a name that says nothing, and a joint beside it has the hand's.
    for (from, to) in [("hand_l", "mitt"), ("lowerarm_twist_01_l", "hand_l")] {
        body.source.joints.iter_mut().find(|joint| joint.name == from).unwrap().name = to.into();
    }
    body.source.takes.clear();
    body.source.add_takes_with(&library.source, &Retarget::default().pair("mitt", "mixamorig:LeftHand"));
    assert_eq!(body.source.mappings().next().unwrap().method, MappingMethod::Humanoid);
    let found = Posed::at(&body.source.build().unwrap(), "Stride", 0.25).rotation("mitt");
    assert!(found.angle_between(body.expected("wrist", 0.25)[0].1).to_degrees() < 1.0);
}

#[test]
fn an_additive_clip_is_the_difference_from_its_own_files_rest() {
    // The take holds the library's T pose, so it must add nothing to a body that stands in an A.
    let mut library = Rig::new(MIXAMO, PLAIN).source;
    library.takes = vec![throng::author::Take::new("Nothing").length(1.0)];
    let body = Rig::new(UNREAL, AWKWARD).borrowing(&library).layer(LayerSource::additive("Over")).scale(2.0);
    let model = body.clip(ClipSource::new("Nothing").additive(Reference::Rest)).build().unwrap();
    let mut crowd = Crowd::from(&model);
    let player = crowd.spawn(Play::nothing().model(&model)).unwrap();
    crowd.play((player, model.layer("Over").unwrap()), Play::looping(model.clip("Nothing").unwrap())).unwrap();
    assert_near(Posed::of(&model, &crowd, player).place("hand_l"), Posed::rest(&model).place("hand_l"), 1e-3);
}

#[test]
fn a_face_that_hangs_from_controls_stays_on_its_head() {
    let rigify = LOOSE_VENDORS[1];
    let body = Rig::new(rigify, Build { legs: 0.6, trunk: 1.2, ..PLAIN });
    for library in [MIXAMO, rigify].map(|vendor| Rig::new(vendor, PLAIN)) {
        let model = body.borrowing(&library.source).build().unwrap();
        let on_head =
            |posed: &Posed| posed.matrix("DEF-spine.006").inverse().transform_point3(posed.place("DEF-lid.L"));
        for posed in Posed::throughout(&model, "Stride") {
            assert_near(on_head(&posed), on_head(&Posed::rest(&model)), 2e-3);
        }
    }
}

#[test]
fn pairs_for_the_limbs_make_a_humanoid_of_one_that_is_not_recognised() {
    let library = Rig::new(MIXAMO, PLAIN);
    // Its feet hang from the root, and its names are backward.
    let mut body = Rig::new(LOOSE_VENDORS[2], AWKWARD);
    let joints = body.source.joints.iter_mut().map(|joint| &mut joint.name);
    for name in joints.chain(body.anatomy.limbs.as_flattened_mut()) {
        *name = name.chars().rev().collect();
    }
    assert!(body.borrowing(&library.source).build().unwrap_err().to_string().contains("too poorly"));

    let pairs = body.anatomy.limbs.as_flattened().iter().zip(library.anatomy.limbs.as_flattened());
    let settings = pairs.fold(Retarget::default(), |settings, (own, other)| settings.pair(&**own, &**other));
    body.source.takes.clear();
    body.source.add_takes_with(&library.source, &settings);
    assert_eq!(body.source.mappings().next().unwrap().method, MappingMethod::Humanoid);
    let [model, original] = [&body, &library].map(|rig| rig.source.build().unwrap());
    let misfit = Misfit::of("Stride", (&model, &body.anatomy), (&original, &library.anatomy));
    assert!(misfit.is_small(), "{misfit:?}");
}
