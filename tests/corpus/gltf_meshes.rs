//! glTF skins, meshes, attachments and morph targets.

use crate::{
    common::corpus,
    rig::{Rig, assert_near},
    write::gltf::{F32, Gltf, I16, U8, U16},
};
use serde_json::json;
use throng::glam::{Mat4, Vec3};

const PRIMITIVE: &str = "/meshes/0/primitives/0";

#[test]
fn two_skins_on_one_joint_give_one_pose_and_two_palettes() {
    let mut gltf = Gltf::slide();
    for y in [1.0, 2.0] {
        let binds = gltf.accessor(&Mat4::from_translation(Vec3::Y * y).to_cols_array(), F32, "MAT4");
        gltf.push("skins", json!({ "joints": [0], "inverseBindMatrices": binds }));
    }
    let pose = gltf.open().at(0.5);
    assert_eq!((pose.joints.len(), pose.palette.len()), (1, 2));
    assert_near(pose.palette[0].translation(), [5.0, 1.0, 0.0]);
    assert_near(pose.palette[1].translation(), [5.0, 2.0, 0.0]);
}

#[test]
fn a_skinned_mesh_ignores_its_own_node_and_binds_by_identity_by_default() {
    let gltf =
        Gltf::skinned().with("/nodes/1/translation", json!([0, 9, 0])).with("/nodes/0/translation", json!([0, 0, 3]));
    let rig = gltf.open();
    assert_eq!(rig.model.skeleton().joints().len(), 1);
    assert_near(rig.vertex(&rig.at(0.5), &rig.source.meshes[0], 1), [5.0, 1.0, 0.0]);
}

#[test]
fn weights_from_every_set_are_kept_and_made_to_sum_to_one() {
    let mut gltf = Gltf::skinned().with("/skins/0/joints", json!([0, 1]));
    // The unused slots name a joint that doesn't exist.
    let joints = gltf.accessor(&[1u16, 999, 999, 999].repeat(3), U16, "VEC4");
    let weights = gltf.normalized(&[255u8, 0, 0, 0].repeat(3), U8, "VEC4");
    let gltf = gltf.with(&format!("{PRIMITIVE}/attributes/JOINTS_1"), json!(joints));
    let rig = gltf.with(&format!("{PRIMITIVE}/attributes/WEIGHTS_1"), json!(weights)).open();
    assert_near(rig.vertex(&rig.at(1.0), &rig.source.meshes[0], 1), [5.0, 1.0, 0.0]);
}

#[test]
fn a_rigid_mesh_rides_on_the_nearest_joint_and_an_empty_node_is_a_socket() {
    let nodes = json!([
        { "name": "a", "children": [1, 3, 4] },
        { "name": "shield", "mesh": 0, "scale": [2, 2, 2], "children": [2] },
        { "name": "boss", "mesh": 0, "translation": [0, 1, 0] },
        { "name": "socket", "translation": [0, 0, 7] },
        { "name": "eye", "camera": 0 },
        { "name": "stray" },
    ]);
    let mut gltf = Gltf::slide().with("/nodes", nodes);
    let positions = gltf.triangle();
    gltf.push("materials", json!({ "pbrMetallicRoughness": { "baseColorFactor": [0.25, 0.5, 1, 1] } }));
    gltf.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions }, "material": 0 }] }));
    let rig = gltf.open();
    let skeleton = rig.model.skeleton();
    assert_eq!(skeleton.joints().iter().map(|it| it.name()).collect::<Vec<_>>(), ["a", "socket"]);
    assert_eq!(
        skeleton.attachments().iter().map(|it| (it.name(), it.node())).collect::<Vec<_>>(),
        [("shield", Some(1)), ("boss", Some(2))]
    );
    assert_near(rig.vertex(&rig.at(0.5), &rig.source.meshes[1], 0), [7.0, 2.0, 0.0]);
    assert_eq!(rig.source.meshes[1].color, [0.25, 0.5, 1.0, 1.0]);
}

#[test]
fn the_knight_has_its_nine_rigid_meshes() {
    let Some(corpus) = corpus() else { return };
    let source = throng::import::read(corpus.join("kaykit-knight/Knight.glb")).unwrap();
    assert_eq!((source.attachments.len(), source.skins[0].joints.len(), source.takes.len()), (9, 41, 76));
}

#[test]
fn meshes_of_other_scenes_are_left_out() {
    let mut gltf = Gltf::skinned();
    gltf.push("nodes", json!({ "name": "spare", "mesh": 0, "skin": 0 }));
    let rig = gltf.with("/scenes", json!([{ "nodes": [0, 1] }, { "nodes": [0, 2] }])).with("/scene", json!(1)).open();
    assert_eq!(rig.source.meshes.iter().map(|mesh| &mesh.name).collect::<Vec<_>>(), ["spare"]);
}

fn square(mode: u32) -> Rig {
    let mut gltf = Gltf::slide().with("/nodes/0/mesh", json!(0));
    let positions = gltf.accessor(&[0i16, 0, 0, -300, 0, 0, 0, 300, 0, 300, 300, 0], I16, "VEC3");
    gltf.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions }, "mode": mode }] }));
    gltf.with("/extensionsRequired", json!(["KHR_mesh_quantization"])).open()
}

#[test]
fn strips_and_fans_become_triangles_and_lines_are_left_out() {
    assert_eq!(square(5).source.meshes[0].triangles, [[0, 1, 2], [1, 3, 2]]);
    assert_eq!(square(6).source.meshes[0].triangles, [[1, 2, 0], [2, 3, 0]]);
    assert!(square(1).source.meshes.is_empty());
}

#[test]
fn quantized_positions_that_are_not_normalised_keep_their_values() {
    assert_eq!(square(5).source.meshes[0].positions[1], Vec3::new(-300.0, 0.0, 0.0));
}

#[test]
fn meshopt_indices_are_decompressed_in_both_modes() {
    let triangles = meshopt::encode_index_buffer(&[0, 2, 1], 3).unwrap();
    for (packed, mode) in
        [(triangles, "TRIANGLES"), (meshopt::encode_index_sequence(&[0, 2, 1], 3).unwrap(), "INDICES")]
    {
        let mut gltf = Gltf::skinned();
        let view = gltf.meshopt(&packed, mode, "NONE", 2, 3);
        let rig = gltf.with("/accessors/5/bufferView", json!(view)).open();
        // The codec may start a triangle at any corner.
        assert!([[0, 2, 1], [2, 1, 0], [1, 0, 2]].contains(&rig.source.meshes[0].triangles[0]), "{mode}");
    }
}

#[test]
fn each_morph_target_has_its_name_default_weight_offsets_and_curve() {
    let mut gltf = Gltf::skinned();
    let offsets = gltf.triangle();
    let mut gltf = gltf
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": offsets }, {}]))
        .with("/meshes/0/extras", json!({ "targetNames": ["smile", "blink"] }))
        .with("/meshes/0/weights", json!([0.25, 0.75]));
    let rig = gltf.open();
    assert_eq!(rig.model.skeleton().morphs().iter().map(|it| it.name()).collect::<Vec<_>>(), ["smile", "blink"]);
    assert_near(
        rig.at(0.0).weights.iter().zip(Vec3::AXES).map(|(weight, axis)| axis * *weight).sum(),
        [0.25, 0.75, 0.0],
    );

    // Per key: both in-tangents, both values, both out-tangents.
    let keys = [[0.0, 0.0, 0.5, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0, 0.0, 0.0]];
    gltf.keys(1, "weights", "CUBICSPLINE", &[0.0, 2.0], keys.as_flattened());
    let rig = gltf.open();
    let pose = rig.at(1.0);
    assert_near(Vec3::new(pose.weights[0], pose.weights[1], 0.0), [0.75, 0.25, 0.0]);
    assert_near(rig.vertex(&pose, &rig.source.meshes[0], 1), [10.0, 1.75, 0.0]);
}

#[test]
fn a_draco_mesh_is_left_out_with_a_warning_and_the_animation_is_read() {
    let mut gltf = Gltf::skinned()
        .with(&format!("{PRIMITIVE}/extensions"), json!({ "KHR_draco_mesh_compression": { "bufferView": 0 } }))
        .with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]));
    gltf.json["accessors"][2].as_object_mut().unwrap().remove("bufferView");
    let rig = gltf.open();
    assert!(rig.source.meshes.is_empty() && rig.source.problems[0].message.contains("Draco"));
    assert_near(rig.at(0.5).palette[0].translation(), [5.0, 0.0, 0.0]);
}
