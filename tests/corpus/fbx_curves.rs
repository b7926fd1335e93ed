//! FBX curves between their keys and frames, against formulas and against ufbx's own evaluation.

use crate::{
    common::corpus,
    rig::{Rig, poses, with_file},
    write::fbx::{EASED, Fbx, LINEAR, ROOT, prop},
};
use std::path::Path;
use throng::{Simd, glam::Vec3};

const MOVE: &str = "Lcl Translation";
const TURN: &str = "Lcl Rotation";

/// The furthest that any joint is from where ufbx has it, at random times in these takes, as a share of `size`.
fn worst_error(path: &Path, takes: &[&str], size: impl Fn(&Rig) -> f32) -> f32 {
    let rig = Rig::open(path);
    let options = ufbx::LoadOpts {
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&std::fs::read(path).unwrap(), options).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut worst = 0.0f32;
    for clip in takes.iter().map(|take| rig.model.clip_info(rig.model.clip(take).unwrap()).unwrap()) {
        let stack = scene.anim_stacks.iter().find(|stack| stack.element.name == clip.name()).unwrap();
        let times: Vec<_> = (0..200).map(|_| (clip.index(), f64::from(random.u32(..clip.length().0)) / 36e3)).collect();
        for ((_, seconds), pose) in times.iter().zip(poses(&rig.model, &times, Simd::detect())) {
            let exact = ufbx::evaluate_scene(&scene, &stack.anim, stack.time_begin + seconds, Default::default());
            for node in &exact.unwrap().nodes {
                let Some(joint) = rig.model.skeleton().find_joint(&node.element.name) else { continue };
                let ufbx::Matrix { m03, m13, m23, .. } = node.node_to_world;
                worst =
                    worst.max(pose.joints[joint].translation().distance([m03, m13, m23].map(|it| it as f32).into()));
            }
        }
    }
    worst / size(&rig)
}

/// "tip" is 1 along x from "a", which makes the model's size 1.
fn arm() -> (Fbx, usize) {
    let mut fbx = Fbx::new(0, 30);
    let a = fbx.bone("a", ROOT, &[]);
    fbx.bone("tip", a, &[prop(MOVE, &[1, 0, 0])]);
    (fbx, a)
}

fn frame_count(rig: &Rig) -> usize {
    rig.model.clips().next().unwrap().frame_count()
}

#[test]
fn an_eased_curve_is_followed_as_closely_as_the_sidecar_asks() {
    let (mut fbx, a) = arm();
    fbx.curve(a, MOVE, "Y", EASED, &[(0, 0.0), (3, 1.0)]);
    for tolerance in [2.5e-4, 3e-5] {
        let rig = with_file("model.fbx", fbx.text(), |path| {
            std::fs::write(path.with_extension("anim.toml"), format!("tolerance.distance = {tolerance}")).unwrap();
            Rig::open(path)
        });
        for t in (0..=40).map(|step| step as f32 / 40.0) {
            let miss = rig.position("a", f64::from(t) / 10.0).y - t * t * (3.0 - 2.0 * t);
            assert!(miss.abs() <= tolerance, "{miss} at {t}");
        }
    }
}

#[test]
fn random_hand_keyed_curves_are_followed_within_the_tolerance() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut fbx = Fbx::new(0, 30);
        let a = fbx.bone("a", ROOT, &[prop("RotationPivot", &[0.0, 0.2 * f64::from(seed as u8 % 2), 0.0])]);
        fbx.bone("tip", a, &[prop(MOVE, &[1, 0, 0])]);
        for (property, component, range) in
            [(TURN, "Y", 400.0), (TURN, "Z", 90.0), (MOVE, "X", 1.0), ("Lcl Scaling", "X", 1.0)]
        {
            let frames: Vec<_> =
                (0..=30).filter(|frame| frame % 15 == 0 || (frame % 3 == 0 && random.bool())).collect();
            let keys: Vec<_> = frames.into_iter().map(|frame| (frame, random.f64() * range)).collect();
            fbx.curve(a, property, component, random.choice([LINEAR, EASED]).unwrap(), &keys);
        }
        let worst = with_file("model.fbx", fbx.text(), |path| worst_error(path, &["Take"], |_| 1.0));
        assert!(worst <= 1.0 / 4_000.0, "seed {seed}: {worst}");
    }
}

#[test]
fn a_take_keyed_on_every_frame_gets_no_more_frames_whatever_its_tangents() {
    let (mut fbx, a) = arm();
    let keys: Vec<_> = (0..=30).map(|frame| (frame, (frame as f64).sin())).collect();
    fbx.curve(a, MOVE, "Y", EASED, &keys);
    // As an exporter leaves a baked curve that is straight.
    fbx.curve(a, TURN, "Z", LINEAR, &[(0, 0.0), (30, 10.0)]);
    assert_eq!(frame_count(&fbx.open()), 31);
}

#[test]
fn euler_angles_that_change_spelling_between_two_frames_do_not_spin_the_joint() {
    let (mut fbx, a) = arm();
    fbx.curve(a, TURN, "Z", EASED, &[(0, 90.0), (10, 180.0), (11, -180.0), (30, -90.0)]);
    assert!(fbx.open().position("tip", 10.5 / 30.0).distance(Vec3::NEG_X) < 1e-3);
}

#[test]
fn a_curve_on_a_connected_property_moves_the_node() {
    let (mut fbx, a) = arm();
    let driver = fbx.bone("driver", ROOT, &[prop(MOVE, &[0, 0, 0])]);
    let follower = fbx.bone("follower", a, &[prop(MOVE, &[0, 0, 0])]);
    fbx.curve(driver, MOVE, "Z", LINEAR, &[(0, 0.0), (30, 4.0)]);
    fbx.link(driver, follower, MOVE);
    assert!(fbx.open().position("follower", 0.5).distance(Vec3::Z * 2.0) < 1e-3);
}

/// The diagonal of the box that the first clip sweeps.
fn extent(rig: &Rig) -> f32 {
    let [least, most] = rig.model.clips().next().unwrap().bounds();
    least.distance(most)
}

#[test]
fn real_files_match_ufbx_between_frames() {
    let Some(corpus) = corpus() else { return };
    // What is baked to every frame goes straight between them, and only its frames are the animator's.
    let (by_hand, baked) = (2.5e-4, 2e-2);
    for (file, takes, most) in [
        ("../cases/fbx/maya_tangent_spline_7100_ascii.fbx", &["Take 001"][..], by_hand),
        ("fbx-max-transformed/max_transformed_skin_7500_binary.fbx", &["Take 001"], by_hand),
        ("fbx-blender-sausage/blender_279_sausage_7400_binary.fbx", &["Skeleton|Spin", "Skeleton|Wiggle"], baked),
        ("fbx-locomotions/locomotions.fbx", &["jog", "run"], by_hand),
        ("fbx-locomotions/locomotions.fbx", &["walk"], baked),
        ("fbx-maya-character/maya_kenney_character_7700_binary.fbx", &["Take 001"], baked),
        ("fbx-maya-sausage-ascii/maya_game_sausage_7500_ascii_wiggle.fbx", &["wiggle"], baked),
    ] {
        let worst = worst_error(&corpus.join(file), takes, extent);
        println!("{file} {takes:?}: joints within {worst:.1e}");
        assert!(worst < most, "{file}: {worst}");
    }
}

#[test]
fn a_real_take_that_is_keyed_on_every_frame_has_just_those_frames() {
    let Some(corpus) = corpus() else { return };
    let model = Rig::open(&corpus.join("fbx-locomotions/locomotions.fbx")).model;
    assert_eq!(model.clips().find(|clip| clip.name() == "walk").unwrap().frame_count(), 41);
}
