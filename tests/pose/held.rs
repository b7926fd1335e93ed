//! Clips that hold the joints outside the reduced set still. A vector of players of those takes a quicker program.

use crate::{
    adjust::Posed,
    plain::{Pose, distance},
    rig::{MINOR_JOINTS, Rig},
    scene::*,
};
use throng::{
    Batch, Crowd, Library, Mat3x4, Play, PoseKind, Simd, Transform,
    adjust::{Adjustment, Gaze, Look},
    glam::{Quat, Vec3},
};

/// Makes each clip hold the minor joints where the clip `sources[clip]` starts them.
fn hold(clips: &mut [Vec<Pose>], sources: [usize; 3]) {
    let starts = sources.map(|source| clips[source][0].clone());
    for (frames, start) in clips.iter_mut().zip(starts) {
        for frame in frames {
            for joint in MINOR_JOINTS {
                frame.joints[joint] = start.joints[joint];
            }
        }
    }
}

#[test]
fn held_joints_match_the_plain_model_through_blends_fades_mirrors_and_layers() {
    let apart = Rig::body("apart", |clips| hold(clips, [0, 1, 2]));
    let turned = Rig::body("turned", |clips| hold(clips, [0; 3]));
    let stretched = Rig::body("stretched", |clips| hold(clips, [2; 3]));
    for rig in [&apart, &turned, &stretched] {
        Scene::plain(&[rig], 70).check();
        Scene::mixed(&[rig], 300).check();
    }
    // These are on one rig, so they share vectors.
    let mut scene = Scene::mixed(&[&apart, &turned, &stretched], 400);
    scene.reduce(5);
    scene.check();
}

#[test]
fn a_joint_is_held_only_by_clips_that_agree_on_it() {
    const TIME: f32 = 0.2;
    // One joint is all that differs: it moves in clip 1, and is held elsewhere in clip 2.
    let rig = Rig::body("one", |clips| {
        hold(clips, [0; 3]);
        clips[1][1].joints[20].rotation *= Quat::from_rotation_z(0.1);
        for frame in &mut clips[2] {
            frame.joints[20].translation.x += 0.05;
        }
    });
    let at = |clip| rig.sample(clip, TIME);
    let over = rig.model.layer("Over").unwrap();
    let check = |what: &str, expected: Pose, start: &dyn Fn(&mut Crowd) -> throng::Player| {
        let mut crowd = Crowd::from(&rig.model);
        let players = Vec::from_iter((0..16).map(|_| start(&mut crowd)));
        let expected = rig.palette(&expected).repeat(players.len());
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            let error = distance(&skin_ahead(&crowd, &players, TIME), &expected);
            assert!(error < CLOSE, "{what} on {simd}: {error}");
        }
    };
    let fade = |from: Play, to: usize, crowd: &mut Crowd| {
        let player = crowd.spawn(from).unwrap();
        crowd.play(player, Play::looping(rig.clip(to)).fade(2.0 * TIME)).unwrap();
        player
    };

    check("a moving joint", at(1), &|crowd| crowd.spawn(Play::looping(rig.clip(1))).unwrap());
    for to in [1, 2] {
        let halfway = Pose::blend(&[(at(0), 0.5), (at(to), 0.5)]);
        check("a fade", halfway, &|crowd| fade(Play::looping(rig.clip(0)), to, crowd));
    }
    let halfway = Pose::blend(&[(rig.rest.clone(), 0.5), (at(0), 0.5)]);
    check("a fade from rest", halfway, &|crowd| fade(Play::nothing().model(&rig.model), 0, crowd));
    check("a layer over rest", rig.rest.overridden(&at(0), &rig.mask, &rig.morph_owners), &|crowd| {
        let player = crowd.spawn(Play::nothing().model(&rig.model)).unwrap();
        crowd.play((player, over), Play::looping(rig.clip(0))).unwrap();
        player
    });
}

#[test]
fn adjustments_reach_held_joints_and_those_that_carry_them() {
    let rig = Rig::body("held", |clips| hold(clips, [0; 3]));
    let skeleton = rig.model.skeleton();
    let mut crowd = Crowd::new(&Library::from(rig.model.clone()));
    let players =
        crowd.spawn_many((0..20).map(|number| Play::looping(rig.clip(0)).phase(number as f32 / 20.0))).unwrap();
    let unadjusted = skin(&crowd, &players);

    let turn = [Quat::from_rotation_x(0.7)];
    let stretch = [Vec3::new(1.5, 1.0, 0.7)];
    let look = [Look::at(Vec3::new(1.0, 2.0, 3.0))];
    for adjustment in [
        Adjustment::rotate("RightArm2", &turn),
        Adjustment::rotate("RightArm3", &turn),
        Adjustment::rotate("LeftLeg2", &turn).only(&players[3..4]),
        Adjustment::scale("RightArm2", &stretch),
        Adjustment::scale("RightArm3", &stretch),
        Adjustment::look(Gaze::of("LeftLeg3", Vec3::Z), &look),
    ] {
        let adjustments = [adjustment];
        let batch = || Batch::of(&players).adjusted(&adjustments);
        let mut locals = vec![Transform::IDENTITY; crowd.pose_len(&players, PoseKind::Joints).unwrap()];
        crowd.local_transforms(batch(), &mut locals).unwrap();
        let poses = locals.chunks(skeleton.joints().len()).map(|locals| Posed::new(skeleton, locals.to_vec()));
        let expected: Vec<Mat3x4> = poses.flat_map(|pose| pose.palette(skeleton)).collect();
        assert!(distance(&expected, &unadjusted) > 0.05, "{adjustment:?} changes nothing");
        for simd in Simd::available() {
            crowd.set_simd(simd).unwrap();
            let mut palettes = vec![UNWRITTEN; expected.len()];
            crowd.skin(batch(), &mut palettes).unwrap();
            assert!(distance(&palettes, &expected) < ROUNDING, "{adjustment:?} on {simd}");
        }
    }
}
