//! glTF keys and hierarchies, in every form that the format allows.

use crate::{
    rig::{Rig, assert_near, with_file},
    write::gltf::{F32, Gltf, I8, I16, U8, U16},
};
use serde_json::json;
use std::f32::consts::FRAC_1_SQRT_2 as HALF;
use throng::glam::{Mat4, Quat, Vec3};

/// "tip" is 1 along "a"'s x axis.
fn arm() -> Gltf {
    let mut gltf = Gltf::new(json!([{ "name": "a", "children": [1] }, { "name": "tip", "translation": [1, 0, 0] }]));
    gltf.push("skins", json!({ "joints": [0, 1] }));
    gltf
}

/// `gltf` with a sidecar that cuts these frames of its take, at 30 frames a second.
fn cut(gltf: &Gltf, clip: &str) -> Rig {
    with_file("model.glb", gltf.glb(), |path| {
        std::fs::write(path.with_extension("anim.toml"), format!("fps = 30\n[[clip]]\nname = 'Cut'\n{clip}")).unwrap();
        Rig::open(path)
    })
}

#[test]
fn both_edges_of_a_cut_are_evaluated_between_keys() {
    let mut gltf = arm();
    gltf.keys(0, "translation", "LINEAR", &[0.0, 100.0 / 30.0], &[0.0, 0.0, 0.0, 10.0, 0.0, 0.0]);
    let rig = cut(&gltf, "frames = [40, 60]");
    assert_near(rig.position("a", 0.0), [4.0, 0.0, 0.0]);
    assert_near(rig.position("a", 20.0 / 30.0), [6.0, 0.0, 0.0]);
    assert_eq!(cut(&gltf, "frames = [30, 60]").model.clips().next().unwrap().length().seconds(), 1.0);
}

#[test]
fn a_key_just_under_a_frame_as_f32_is_on_that_frame() {
    let last = 21.0f32 / 30.0;
    assert!(f64::from(last) < 0.7);
    let mut gltf = arm();
    gltf.keys(0, "translation", "STEP", &[0.0, last], &[0.0, 0.0, 0.0, 10.0, 0.0, 0.0]);
    let rig = cut(&gltf, "frames = [0, 21]");
    assert_near(rig.position("a", 0.6999), [0.0; 3]);
    assert_near(rig.position("a", 0.7), [10.0, 0.0, 0.0]);
}

#[test]
fn cubic_tangents_are_scaled_by_the_time_between_keys() {
    let mut gltf = arm();
    let keys = [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3], [0.0; 3], [0.0; 3]];
    gltf.keys(0, "translation", "CUBICSPLINE", &[0.0, 2.0], keys.as_flattened());
    assert_near(gltf.open().position("a", 1.0), [0.25, 0.0, 0.0]);
}

#[test]
fn a_step_holds_until_its_next_key() {
    let rig = Gltf::slide().with("/animations/0/samplers/0/interpolation", json!("STEP")).open();
    assert_near(rig.position("a", 0.99), [0.0; 3]);
    assert_near(rig.position("a", 1.0), [10.0, 0.0, 0.0]);
}

#[test]
fn a_negated_quaternion_is_reached_the_short_way() {
    let mut gltf = arm();
    let keys = [Quat::IDENTITY, -Quat::from_rotation_z(20f32.to_radians())].map(|key| key.to_array());
    gltf.keys(0, "rotation", "LINEAR", &[0.0, 1.0], keys.as_flattened());
    let (sin, cos) = 10f32.to_radians().sin_cos();
    assert_near(gltf.open().position("tip", 0.5), [cos, sin, 0.0]);
}

#[test]
fn rotations_can_be_normalised_integers_of_any_type() {
    type AddAccessor = fn(&mut Gltf) -> usize;
    let outputs: [(AddAccessor, f32); 4] = [
        (|gltf| gltf.normalized(&[0i8, 0, -128, 127], I8, "VEC4"), -1.0),
        (|gltf| gltf.normalized(&[0u8, 0, 180, 180], U8, "VEC4"), 1.0),
        (|gltf| gltf.normalized(&[0i16, 0, -23170, 23170], I16, "VEC4"), -1.0),
        (|gltf| gltf.normalized(&[0u16, 0, 46340, 46340], U16, "VEC4"), 1.0),
    ];
    for (output, y) in outputs {
        let mut gltf = arm();
        let (input, output) = (gltf.accessor(&[1f32], F32, "SCALAR"), output(&mut gltf));
        gltf.channel(0, "rotation", "LINEAR", input, output);
        assert_near(gltf.open().position("tip", 0.5), [0.0, y, 0.0]);
    }
}

#[test]
fn a_sparse_accessor_changes_its_view_or_else_zeros() {
    let mut gltf = arm();
    gltf.keys(0, "translation", "LINEAR", &[0.0, 1.0, 2.0], &[1.0; 9]);
    let (indices, values) = (gltf.view(&[1u8]), gltf.view(&[0f32, 5.0, 0.0]));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": U8 }, "values": { "bufferView": values } });
    let mut gltf = gltf.with("/accessors/1/sparse", sparse);
    assert_near(gltf.open().position("a", 1.5), [0.5, 3.0, 0.5]);
    gltf.json["accessors"][1].as_object_mut().unwrap().remove("bufferView");
    assert_near(gltf.open().position("a", 1.5), [0.0, 2.5, 0.0]);
}

#[test]
fn interleaved_keys_follow_their_stride_and_offset() {
    let mut gltf = arm();
    let view = gltf.view(&[0f32, 1.0, 2.0, 3.0, 2.0, 5.0, 6.0, 7.0]);
    let accessor = |offset, shape| json!({ "bufferView": view, "byteOffset": offset, "componentType": F32, "type": shape, "count": 2 });
    let (input, output) = (gltf.push("accessors", accessor(0, "SCALAR")), gltf.push("accessors", accessor(4, "VEC3")));
    gltf.channel(0, "translation", "LINEAR", input, output);
    assert_near(gltf.with("/bufferViews/0/byteStride", json!(16)).open().position("a", 1.0), [3.0, 4.0, 5.0]);
}

#[test]
fn meshopt_keys_are_decompressed_and_unfiltered() {
    let mut gltf = arm();
    let input = gltf.accessor(&[0f32, 1.0], F32, "SCALAR");
    let turns = meshopt::encode_filter_quat(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, HALF, HALF]], 16);
    let view = gltf.meshopt(&meshopt::encode_vertex_buffer(&turns).unwrap(), "ATTRIBUTES", "QUATERNION", 8, 2);
    let accessor = json!({ "bufferView": view, "componentType": I16, "normalized": true, "type": "VEC4", "count": 2 });
    let output = gltf.push("accessors", accessor);
    gltf.channel(0, "rotation", "LINEAR", input, output);
    let moves = meshopt::encode_filter_exp(&[[0.0; 3], [0.0, 0.0, -2.5]], 20, meshopt::EncodeExpMode::Separate);
    let view = gltf.meshopt(&meshopt::encode_vertex_buffer(&moves).unwrap(), "ATTRIBUTES", "EXPONENTIAL", 12, 2);
    let output =
        gltf.push("accessors", json!({ "bufferView": view, "componentType": F32, "type": "VEC3", "count": 2 }));
    gltf.channel(0, "translation", "LINEAR", input, output);
    assert_near(gltf.open().position("tip", 1.0), [0.0, 1.0, -2.5]);
}

#[test]
fn an_ancestor_that_is_no_joint_still_places_the_skeleton() {
    let parts = json!({ "children": [1], "scale": [0.01, 0.01, 0.01], "rotation": [HALF, 0, 0, HALF] });
    let matrix = json!({ "children": [1], "matrix": [0.01, 0, 0, 0, 0, 0, 0.01, 0, 0, -0.01, 0, 0, 0, 0, 0, 1] });
    for parent in [parts, matrix] {
        let mut gltf = Gltf::new(json!([parent, { "name": "hips", "translation": [0, 0, -100] }]));
        gltf.push("skins", json!({ "joints": [1] }));
        assert_near(gltf.open().position("hips", 0.0), [0.0, 1.0, 0.0]);
    }
}

#[test]
fn any_matrix_survives_even_one_that_shears_reflects_or_flattens() {
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..40 {
        // Small whole numbers often give columns that are zero, equal or at right angles.
        let mut number = || if round % 2 == 0 { random.i8(-1..=1).into() } else { random.f32() * 4.0 - 2.0 };
        let numbers: [f32; 16] = std::array::from_fn(|i| if i % 4 == 3 { (i / 15) as f32 } else { number() });
        let rig = arm().with("/nodes/0/matrix", json!(numbers)).open();
        let found = Mat4::from(rig.at(0.0).joints[rig.joint("a")]);
        assert!(found.abs_diff_eq(Mat4::from_cols_array(&numbers), 1e-3), "{numbers:?} became {found}");
    }
}

#[test]
fn a_joint_with_no_channel_stays_at_rest() {
    let mut gltf = arm();
    gltf.keys(0, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 4.0, 0.0]);
    assert_near(gltf.open().position("tip", 0.5), [1.0, 2.0, 0.0]);
}

#[test]
fn shear_and_reflection_survive_the_hierarchy() {
    let turn = Quat::from_rotation_z(45f32.to_radians()).to_array();
    let rig = arm()
        .with("/nodes/0/scale", json!([2, 1, 1]))
        .with("/nodes/1/rotation", json!(turn))
        .with("/nodes/1/scale", json!([1, 1, -1]))
        .open();
    let tip = rig.at(0.0).joints[rig.joint("tip")];
    assert_near(tip.transform_vector(Vec3::X), [2.0 * HALF, HALF, 0.0]);
    assert_near(tip.transform_vector(Vec3::Y), [-2.0 * HALF, HALF, 0.0]);
    assert_near(tip.transform_vector(Vec3::Z), [0.0, 0.0, -1.0]);
}

#[test]
fn takes_that_share_a_name_or_have_none_are_reached_by_index() {
    let mut gltf = Gltf::slide().with("/animations/0/name", json!("A"));
    let take = gltf.json["animations"][0].clone();
    gltf.push("animations", take.clone());
    gltf.push("animations", json!({ "channels": take["channels"], "samplers": take["samplers"] }));
    let model = gltf.open().model;
    assert_eq!(model.clips().map(|clip| clip.name().to_owned()).collect::<Vec<_>>(), ["A", "A", ""]);
    assert!((0..3).all(|index| model.clip_at(index).is_ok()));
    assert!(model.clip("A").unwrap_err().to_string().contains("ambiguous"));
}

#[test]
fn time_is_not_shifted_when_the_first_key_is_after_zero() {
    let mut gltf = arm();
    gltf.keys(0, "translation", "LINEAR", &[1.0, 2.0], &[2.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    let rig = gltf.open();
    assert_near(rig.position("a", 0.5), [2.0, 0.0, 0.0]);
    assert_near(rig.position("a", 1.5), [3.0, 0.0, 0.0]);
}

#[test]
fn keys_before_zero_shape_the_start_of_the_take() {
    let mut gltf = arm();
    gltf.keys(0, "translation", "LINEAR", &[-1.0, 1.0], &[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    assert_near(gltf.open().position("a", 0.0), [2.0, 0.0, 0.0]);
}

#[test]
fn animation_pointers_move_nodes_and_skip_materials() {
    let target = |to: &str| json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } });
    let channels =
        ["/nodes/0/translation", "/materials/0/emissiveFactor"].map(|to| json!({ "sampler": 0, "target": target(to) }));
    let rig = Gltf::slide().with("/animations/0/channels", json!(channels)).open();
    assert_near(rig.position("a", 0.5), [5.0, 0.0, 0.0]);
}
