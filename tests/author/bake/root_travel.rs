//! Which part of a clip's motion is its travel: in cuts, on the root or the hips, and upside down.

use crate::support::*;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// A body on a root bone, with an IK target beside its hips.
fn body() -> ModelSource {
    ModelSource::new("body")
        .joint(JointSource::new("root"))
        .joint(JointSource::new("target").parent("root").at(Vec3::X * 0.1))
        .joint(JointSource::new("hips").parent("root").at(Vec3::Y))
        .joint(JointSource::new("foot.L").parent("hips").at([0.1, -1.0, 0.0]))
        .joint(JointSource::new("foot.R").parent("hips").at([-0.1, -1.0, 0.0]))
        .joint(JointSource::new("spine").parent("hips").at(Vec3::Y * 0.2))
        .joint(JointSource::new("head").parent("spine").at(Vec3::Y * 0.4))
        .joint(JointSource::new("nose").parent("head").at(Vec3::Z * 0.1))
        .root_motion(RootMotionSource::ground().yaw(true))
}

fn moves(joint: &str, places: &[Vec3]) -> Channel {
    Channel::translation(joint, (0..).map(f64::from).zip(places.iter().copied()))
}

fn turns(joint: &str, yaws: &[f32]) -> Channel {
    Channel::rotation(joint, (0..).map(f64::from).zip(yaws.iter().copied().map(Quat::from_rotation_y)))
}

/// A clip that travels on the root, and so makes that the model's root joint.
fn dodge() -> ClipSource {
    ClipSource::keyed("Dodge", [moves("root", &[Vec3::ZERO, Vec3::X])])
}

/// The character's frame after each thirtieth of a clip's first second.
fn path(model: &Model, clip: &str, mirrored: bool) -> Vec<Affine3A> {
    travel(model, Play::once(model.clip(clip).unwrap()).mirrored(mirrored), 30, 1_200)
}

/// In its three seconds the take goes 3 m along z while it turns left, then 2 m along x, and then stands.
fn cornering(joint: &str) -> ModelSource {
    let height = if joint == "hips" { Vec3::Y } else { Vec3::ZERO };
    let places = [Vec3::ZERO, Vec3::Z * 3.0, vec3(2.0, 0.0, 3.0), vec3(2.0, 0.0, 3.0)].map(|place| place + height);
    let take = Take::new("Take").channel(moves(joint, &places)).channel(turns(joint, &[0.0, FRAC_PI_2]));
    body().take(take).clip(ClipSource::new("Run").seconds(1.0, 2.0)).clip(ClipSource::new("Stand").seconds(2.0, 3.0))
}

#[test]
fn a_cut_stands_and_faces_as_its_take_does_at_the_start() {
    for source in [cornering("root"), cornering("hips"), cornering("hips").clip(dodge())] {
        let model = source.mirror(Mirror::every_clip()).build().unwrap();
        for (clip, metres) in [("Run", 2.0), ("Stand", 0.0)] {
            for posed in [pose(&model, clip, 0.0), pose(&model, clip, 0.7), mirrored(&model, clip, 0.7)] {
                assert_near(posed.place("nose"), vec3(0.0, 1.6, 0.1), 1e-3);
                assert_near(posed.place("target").with_x(0.0), Vec3::ZERO, 1e-3);
            }
            for is_twin in [false, true] {
                assert_same(path(&model, clip, is_twin)[29], Affine3A::from_translation(Vec3::Z * metres), 1e-4);
            }
        }
    }
}

#[test]
fn a_cut_is_brought_back_only_on_the_axes_that_are_taken_out() {
    let model = cornering("root").root_motion(RootMotionSource::none().z(true)).build().unwrap();
    assert_near(pose(&model, "Stand", 0.0).place("nose"), vec3(2.1, 1.6, 0.0), 1e-3);
}

#[test]
fn keep_offset_leaves_a_cut_where_its_take_has_got_to() {
    let mut source = cornering("root");
    source.root_motion.keep_offset = Some(true);
    source.clips[0].root_motion = Some(RootMotionSource::ground());
    source.clips[1].root_motion = Some(RootMotionSource::ground().keep_offset(false));
    let model = source.build().unwrap();
    assert_near(pose(&model, "Run", 0.5).place("hips"), vec3(0.0, 1.0, 3.0), 1e-3);
    assert_near(pose(&model, "Stand", 0.5).place("hips"), Vec3::Y, 1e-3);
}

#[test]
fn the_sway_and_twist_of_hips_in_place_do_not_shift_a_cut() {
    let sway = [0.0, 0.05, -0.05].map(|x| vec3(x, 1.0, 0.0));
    let take = Take::new("Take").channel(moves("hips", &sway)).channel(turns("hips", &[0.0, 0.2, -0.2]));
    let model = body().take(take).clip(ClipSource::new("Cut").seconds(1.0, 2.0)).build().unwrap();
    let expected = Affine3A::from_rotation_translation(Quat::from_rotation_y(0.2), sway[1]);
    assert_same(pose(&model, "Cut", 0.0).matrix("hips"), expected, 1e-3);
}

#[test]
fn under_a_root_bone_the_hips_give_travel_only_if_the_whole_body_goes_with_them() {
    let forward = [Vec3::Y, vec3(0.0, 1.0, 0.8)];
    let planted = |x: f32| [vec3(x, -1.0, 0.0), vec3(x, -1.0, -0.8)];
    let tips = Channel::rotation("hips", [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_x(FRAC_PI_2))]);
    let model = body()
        .clip(dodge())
        .clip(ClipSource::keyed("Walk", [moves("hips", &forward)]))
        .clip(ClipSource::keyed("Turn", [turns("hips", &[0.0, 1.0])]))
        .clip(ClipSource::keyed("Lunge", [moves("hips", &forward), moves("foot.L", &planted(0.1))]))
        .clip(ClipSource::keyed("Fall", [moves("hips", &[Vec3::Y, vec3(0.0, 0.1, 1.0)]), tips]))
        .clip(ClipSource::keyed("Kick", [moves("foot.L", &planted(0.1))]))
        .clip(ClipSource::keyed("Look", [turns("spine", &[0.0, 1.0])]))
        .clip(
            ClipSource::keyed("Named", [moves("hips", &forward)]).root_motion(RootMotionSource::ground().joint("root")),
        )
        .build()
        .unwrap();
    assert_same(path(&model, "Walk", false)[29], Affine3A::from_translation(Vec3::Z * 0.8), 1e-4);
    assert_same(path(&model, "Turn", false)[29], Affine3A::from_rotation_y(1.0), 1e-4);
    for clip in ["Lunge", "Fall", "Kick", "Look", "Named"] {
        assert_same(path(&model, clip, false)[29], Affine3A::IDENTITY, 0.0);
    }
}

/// In a second the hips go once round `axis`, with a wobble, while they turn by `yaw`. There are `keys` keys.
fn tumbling(axis: Vec3, yaw: f32, keys: u32) -> ModelSource {
    let key = |key: u32| {
        let at = key as f32 / keys as f32;
        let wobble = Quat::from_rotation_z(0.1 * (PI * at).sin()) * Quat::from_rotation_x(0.1 * (PI * at).sin());
        (f64::from(at), Quat::from_rotation_y(yaw * at) * Quat::from_axis_angle(axis.normalize(), TAU * at) * wobble)
    };
    let take = Take::new("Take").channel(Channel::rotation("hips", (0..=keys).map(key)));
    body().take(take.channel(moves("hips", &[Vec3::Y, vec3(0.0, 1.0, 3.0)]))).mirror(Mirror::every_clip())
}

fn heading(frame: &Affine3A) -> f32 {
    frame.z_axis.x.atan2(frame.z_axis.z)
}

#[test]
fn rolls_flips_and_cartwheels_turn_the_character_only_as_far_as_it_turns() {
    let over_shoulder = vec3(1.0, 0.35, 0.0);
    for axis in [Vec3::X, Vec3::NEG_X, Vec3::Z, vec3(1.0, 0.0, 1.0), over_shoulder] {
        for (yaw, keys) in [(0.0, 30), (0.0, 3), (FRAC_PI_2, 30)] {
            let model = tumbling(axis, yaw, keys).build().unwrap();
            let original = tumbling(axis, yaw, keys).root_motion(RootMotionSource::none()).build().unwrap();
            for (step, frame) in (1..).zip(path(&model, "Take", false)) {
                let at = step as f32 / 30.0;
                assert!((heading(&frame) - yaw * at).abs() < 30f32.to_radians(), "{axis}, {yaw}, {keys} keys, {at}");
                let found = frame.transform_point3(pose(&model, "Take", at.into()).place("nose"));
                assert_near(found, pose(&original, "Take", at.into()).place("nose"), 2e-3);
            }
            assert!((heading(&path(&model, "Take", true)[29]) + yaw).abs() < 1e-3);
        }
    }
}

#[test]
fn a_cut_that_starts_or_ends_upside_down_keeps_its_heading() {
    let cuts =
        [("Into", 0.0, 0.5), ("Out", 0.5, 1.0)].map(|(name, start, end)| ClipSource::new(name).seconds(start, end));
    let model = cuts.into_iter().fold(tumbling(Vec3::X, 0.0, 30), ModelSource::clip).build().unwrap();
    for clip in ["Into", "Out"] {
        let path = path(&model, clip, false);
        assert!(path.iter().all(|frame| heading(frame).abs() < 0.3), "{clip}");
        assert_near(path[29].translation.into(), Vec3::Z * 1.5, 0.45);
    }
}
