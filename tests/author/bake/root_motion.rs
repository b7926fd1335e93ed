//! Taking travel out of clips.

use crate::support::*;
use std::f32::consts::FRAC_PI_2;

/// A centimetre, Z-up rig whose hips start off the origin, swerve, rise and turn, with an IK target beside them.
fn swerving(turn: f32) -> ModelSource {
    let upright = Quat::from_rotation_x(-FRAC_PI_2);
    let keys = || (0..=8).map(|key| (f64::from(key) / 8.0, key as f32 / 8.0));
    let path = |at: f32| vec3(10.0 + 50.0 * at * at, -20.0 - 200.0 * at, 100.0 + 20.0 * at);
    let channels = [
        Channel::translation("hips", keys().map(|(time, at)| (time, path(at)))),
        Channel::rotation(
            "hips",
            keys().map(|(time, at)| (time, Quat::from_rotation_z(turn * at) * Quat::from_rotation_x(0.7))),
        ),
        Channel::translation("target", keys().map(|(time, at)| (time, path(at) + Vec3::X * 30.0))),
    ];
    ModelSource::new("runner")
        .joint(JointSource::new("armature").turned(upright).scaled(Vec3::splat(0.01)))
        .joint(JointSource::new("hips").parent("armature").at(Vec3::Z * 100.0))
        .joint(JointSource::new("head").parent("hips").at(Vec3::Z * 70.0))
        .joint(JointSource::new("target").parent("armature"))
        .clip(ClipSource::keyed("Run", channels).mode(Mode::Once))
}

fn run(model: &Model) -> Play {
    Play::new(model.clip("Run").unwrap())
}

#[test]
fn the_track_composed_with_what_remains_gives_the_original() {
    let (all, original) = (RootMotionSource::ground().y(true).yaw(true), swerving(5.0).build().unwrap());
    for setting in [
        RootMotionSource::ground(),
        RootMotionSource::none().z(true),
        RootMotionSource::none().yaw(true),
        all.clone(),
        all.joint("head"),
    ] {
        let model = swerving(5.0).root_motion(setting).build().unwrap();
        for (step, frame) in travel(&model, run(&model), 30, 1_200).into_iter().enumerate() {
            let seconds = (step + 1) as f64 / 30.0;
            for joint in ["hips", "head", "target"] {
                let (found, expected) =
                    (frame * pose(&model, "Run", seconds).matrix(joint), pose(&original, "Run", seconds).matrix(joint));
                assert_near(found.translation.into(), expected.translation, 1e-3);
                assert!(found.matrix3.abs_diff_eq(expected.matrix3, 1e-4));
            }
        }
    }
}

#[test]
fn only_the_chosen_axes_are_taken_out() {
    let model = swerving(0.0).root_motion(RootMotionSource::ground()).build().unwrap();
    assert_near(travel(&model, run(&model), 1, 36_000)[0].translation.into(), vec3(0.5, 0.0, 2.0), 1e-4);
    assert_near(pose(&model, "Run", 1.0).place("hips"), vec3(0.1, 1.2, 0.2), 1e-3);
    assert!(info(&model, "Run").bounds()[1].z < 1.0);
}

#[test]
fn a_turn_is_taken_out_whichever_way_the_joint_points() {
    let model = swerving(FRAC_PI_2).root_motion(RootMotionSource::ground().yaw(true)).build().unwrap();
    let frame = travel(&model, run(&model), 7, 6_000)[6];
    assert_near(frame.transform_vector3(Vec3::Z), Vec3::X, 1e-4);
    assert_near(pose(&model, "Run", 1.0).place("head"), pose(&model, "Run", 0.0).place("head") + Vec3::Y * 0.2, 1e-3);
}

#[test]
fn a_mirrored_clip_travels_and_turns_the_other_way() {
    let source =
        swerving(1.0).root_motion(RootMotionSource::ground().yaw(true)).mirror(Mirror::every_clip().axis(Axis::X));
    let (model, reflect) = (source.build().unwrap(), Affine3A::from_scale(vec3(-1.0, 1.0, 1.0)));
    let [plain, twin] = [false, true].map(|mirrored| travel(&model, run(&model).mirrored(mirrored), 1, 36_000)[0]);
    assert!(plain.translation.x > 0.1);
    assert_same(twin, reflect * plain * reflect, 1e-4);
}

#[test]
fn a_clip_overrides_the_model_and_an_additive_clip_is_left_alone() {
    let source = one_joint().take(slide("Take", 1.0, 2.0)).root_motion(RootMotionSource::ground());
    let source =
        source.clip(ClipSource::new("Default")).clip(ClipSource::new("InPlace").root_motion(RootMotionSource::none()));
    let model = source.clip(ClipSource::new("Add").additive(Reference::Rest)).build().unwrap();
    assert_eq!(model.clips().map(|clip| clip.has_root_motion()).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn where_a_root_bone_travels_the_sway_of_the_hips_is_not_travel() {
    let sway = Channel::translation("hips", [(0.0, Vec3::Y), (1.0, vec3(0.1, 1.0, 0.0))]);
    let source =
        one_joint().joint(JointSource::new("hips").parent("root").at(Vec3::Y)).root_motion(RootMotionSource::ground());
    let model = source
        .take(slide("Run", 1.0, 2.0).channel(sway.clone()))
        .clip(ClipSource::keyed("Idle", [sway]))
        .build()
        .unwrap();
    assert_near(travel(&model, run(&model), 1, 36_000)[0].translation.into(), Vec3::X * 2.0, 1e-5);
    assert_near(pose(&model, "Idle", 1.0).place("hips"), vec3(0.1, 1.0, 0.0), 1e-4);
}

#[test]
fn a_closed_loop_keeps_travelling_through_its_added_frame() {
    let clip = ClipSource::new("Run").close_loop(true).root_motion(RootMotionSource::ground());
    let model = one_joint().fps(10.0).take(slide("Run", 0.9, 1.8)).clip(clip).build().unwrap();
    for (step, frame) in travel(&model, run(&model), 40, 1_800).into_iter().enumerate() {
        assert_near(frame.translation.into(), Vec3::X * 0.1 * (step + 1) as f32, 1e-4);
    }
}
