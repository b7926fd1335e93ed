//! Small files that each show one trap of a format or of root motion. They are in `cases`, beside the corpus.

use crate::{
    common::corpus,
    rig::{Rig, assert_near, assert_refused, assert_warnings, poses},
};
use std::path::PathBuf;
use throng::{Crowd, EventQueue, Play, Simd, Ticks, glam::Vec3};

fn case(name: &str) -> Option<PathBuf> {
    Some(corpus()?.with_file_name("cases").join(name))
}

fn open(name: &str) -> Option<Rig> {
    case(name).map(|path| Rig::open(&path))
}

fn hips(rig: &Rig, clip: &str, seconds: f64) -> Vec3 {
    let clip = rig.model.clips().position(|it| it.name() == clip).unwrap();
    poses(&rig.model, &[(clip, seconds)], Simd::detect())[0].joints[rig.joint("Hips")].translation()
}

/// The character's place and heading after each thirtieth of a second, for a second.
fn path(rig: &Rig, clip: &str) -> Vec<(Vec3, f32)> {
    let mut crowd = Crowd::from(&rig.model);
    let player = crowd.spawn(Play::once(rig.model.clip(clip).unwrap())).unwrap();
    let mut place = Vec3::ZERO;
    let mut heading = 0.0;
    let step = |_| {
        let mut motions = Vec::new();
        crowd.step_with_motion(Ticks(1_200), &mut EventQueue::new(), &mut motions).unwrap();
        motions[player.slot()].apply(&mut place, &mut heading);
        (place, heading)
    };
    (0..30).map(step).collect()
}

fn first_bounds(rig: &Rig) -> [Vec3; 2] {
    rig.model.clips().next().unwrap().bounds()
}

#[test]
fn a_cut_from_the_end_of_a_travelling_take_stands_where_the_take_starts() {
    let Some(rig) = open("cut-root-offset/hero.gltf") else { return };
    for (clip, metres) in [("Walk", 1.4), ("Run", 4.0)] {
        assert_near(hips(&rig, clip, 0.0), Vec3::Y);
        assert_near(hips(&rig, clip, 0.5), Vec3::Y);
        assert_near(path(&rig, clip)[29].0, Vec3::Z * metres);
    }
}

#[test]
fn travel_is_taken_out_whether_it_is_on_the_root_or_on_the_hips() {
    let Some(rig) = open("root-or-hips/hero.gltf") else { return };
    for (clip, travel) in [("Dodge", Vec3::X * 2.0), ("Walk", Vec3::Z * 1.4)] {
        assert_near(hips(&rig, clip, 1.0), Vec3::Y);
        assert_near(path(&rig, clip)[29].0, travel);
    }
}

#[test]
fn a_straight_forward_roll_keeps_its_heading() {
    let Some(rig) = open("roll-yaw/hero.gltf") else { return };
    let path = path(&rig, "Roll");
    assert!(path.iter().all(|(_, heading)| heading.to_degrees().abs() < 30.0), "{path:?}");
    assert_near(path[29].0, Vec3::Z * 3.0);
}

#[test]
fn an_old_fbx_file_keys_its_blend_shapes_on_the_mesh() {
    let Some(rig) = open("fbx/maya_blend_shape_cube_6100_ascii.fbx") else { return };
    assert_eq!(rig.model.skeleton().morphs().iter().map(|it| it.name()).collect::<Vec<_>>(), ["TopH", "TopV"]);
    let weights = rig.at(0.4375).weights;
    assert!((weights[0] - 0.5651).abs() < 5e-4 && (weights[1] - 0.8216).abs() < 5e-4, "{weights:?}");
}

#[test]
fn blenders_weights_for_each_offset_scale_a_blend_shape() {
    let Some(path) = case("fbx/blender_279_shape_weights_7400_binary.fbx") else { return };
    let rig = Rig::open(&path);
    let options = ufbx::LoadOpts {
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        ..Default::default()
    };
    let scene = ufbx::load_memory(&std::fs::read(&path).unwrap(), options).unwrap();
    let narrow = |v: &ufbx::Vec3| Vec3::new(v.x as f32, v.y as f32, v.z as f32);
    let (mesh, file_mesh) = (&rig.source.meshes[0], &scene.meshes[0]);
    assert!(!mesh.morphs.is_empty());
    for ((_, offsets), channel) in mesh.morphs.iter().zip(&file_mesh.blend_deformers[0].channels) {
        let mut expected = vec![ufbx::Vec3::default(); file_mesh.num_vertices];
        ufbx::add_blend_shape_vertex_offsets(&channel.keyframes[0].shape, &mut expected, 1.0);
        for (position, offset) in mesh.positions.iter().zip(offsets) {
            let vertex = file_mesh.vertices.iter().position(|it| narrow(it) == *position).unwrap();
            assert!(offset.distance(narrow(&expected[vertex])) < 1e-6, "{offset} at {position}");
        }
    }
}

#[test]
fn a_hand_keyed_fbx_curve_is_followed_between_frames() {
    let Some(rig) = open("fbx/maya_tangent_spline_7100_ascii.fbx") else { return };
    let x = rig.at(0.4375).joints[0].translation().x;
    // The value is given to 5e-6, and the cube's tolerance is 4e-6.
    assert!((x - 0.06426).abs() < 1e-5, "{x}");
}

#[test]
fn scale_keys_under_segment_scale_compensation_work_from_a_clip_file() {
    let Some(body) = open("fbx/maya_game_sausage_7500_ascii.fbx") else { return };
    let alone = open("fbx/maya_game_sausage_7500_ascii_deform.fbx").unwrap();
    assert_warnings(&body, &[]);
    for seconds in [0.0, 1.0 / 3.0, 0.6] {
        for (found, expected) in body.at(seconds).palette.iter().zip(alone.at(seconds).palette) {
            assert!(found.to_affine().abs_diff_eq(expected.to_affine(), 1e-4), "{found:?} at {seconds} s");
        }
    }
    let axes = body.at(1.0 / 3.0).joints.into_iter().flat_map(|it| Vec3::AXES.map(|axis| it.transform_vector(axis)));
    let scales: Vec<_> = axes.map(Vec3::length).collect();
    assert!(scales.iter().any(|scale| (scale - 0.572).abs() < 1e-3), "{scales:?}");
}

#[test]
fn in_between_shapes_and_dual_quaternions_are_warned_of() {
    for (file, warning) in
        [("maya_blend_inbetween_7500_ascii", "in-between"), ("maya_dual_quaternion_7500_ascii", "dual-quaternion")]
    {
        let Some(rig) = open(&format!("fbx/{file}.fbx")) else { return };
        assert_warnings(&rig, &[warning]);
    }
}

#[test]
fn bounds_hold_a_draco_mesh() {
    let Some(rig) = open("draco/RiggedSimple.gltf") else { return };
    assert_warnings(&rig, &["Draco"]);
    let [least, most] = first_bounds(&rig);
    assert!((4.66..5.5).contains(&most.y), "{most}");

    // The same model, not compressed.
    let plain = Rig::open(&corpus().unwrap().join("rigged-simple/RiggedSimple.gltf"));
    let mesh = &plain.source.meshes[0];
    for pose in (0..=20).map(|step| plain.at(f64::from(step) / 10.0)) {
        for point in (0..mesh.positions.len()).map(|vertex| plain.vertex(&pose, mesh, vertex)) {
            assert_eq!(point.clamp(least, most), point);
        }
    }
}

#[test]
fn a_pointer_to_one_weight_animates_only_that_morph_target() {
    let Some(rig) = open("gltf/single_weight.gltf") else { return };
    let weights = rig.at(0.25).weights;
    assert_near(Vec3::new(weights[0], weights[1], 0.0), [0.0, 0.25, 0.0]);
}

#[test]
fn a_required_extension_that_touches_nothing_read_is_ignored() {
    let Some(rig) = open("gltf/req_KHR_node_selectability.gltf") else { return };
    assert_warnings(&rig, &[]);
    assert_near(rig.position("a", 0.5), [0.5, 0.0, 0.0]);
}

#[test]
fn a_take_is_as_long_as_its_longest_channel_even_one_that_is_skipped() {
    let Some(rig) = open("gltf/length_3s.gltf") else { return };
    assert_eq!(rig.model.clips().next().unwrap().length().seconds(), 3.0);
    assert_warnings(&rig, &["/materials/0/emissiveFactor"]);
}

#[test]
fn a_mesh_that_is_hidden_or_in_no_scene_is_neither_drawn_nor_bounded() {
    for file in ["gltf/orphan.gltf", "gltf/hidden.gltf"] {
        let Some(rig) = open(file) else { return };
        assert_eq!(rig.source.meshes.iter().map(|mesh| &mesh.name).collect::<Vec<_>>(), ["a"]);
        // The triangle is 1 wide, and slides by 1.
        assert!((2.0..2.1).contains(&first_bounds(&rig)[1].x), "{file}");
        assert_warnings(&rig, &[]);
    }
}

#[test]
fn gpu_instances_are_warned_of() {
    let Some(rig) = open("gltf/instancing_used.gltf") else { return };
    assert_warnings(&rig, &["EXT_mesh_gpu_instancing"]);
}

#[test]
fn weights_for_a_mesh_of_another_scene_are_not_warned_of() {
    let Some(rig) = open("gltf/other_scene_weights.gltf") else { return };
    assert_warnings(&rig, &[]);
}

#[test]
fn a_file_that_needs_a_later_gltf_is_refused() {
    let Some(path) = case("gltf/min_version.gltf") else { return };
    assert_refused(&path, "needs a reader of glTF \"2.9\"");
}
