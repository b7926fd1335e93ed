//! Broken and oversized glTF files: each is refused with the file's name and the cause.

use crate::{
    rig::{assert_refused, with_file},
    write::gltf::{F32, Gltf, U8},
};
use serde_json::{Value, json};

#[test]
fn each_wrong_field_is_named() {
    let cases = [
        ("/asset/version", json!("1.0"), "this is glTF \"1.0\""),
        ("/extensionsRequired", json!(["ACME_bones"]), "requires the extension \"ACME_bones\""),
        ("/nodes/0/children", json!([0]), "cycle: node 0 \"a\" is its own ancestor"),
        ("/nodes", json!([{ "children": [1] }, { "children": [0] }]), "cycle"),
        ("/nodes", json!([{ "children": [1] }, { "children": [2] }, { "children": [1] }]), "both node 0 and node 2"),
        ("/nodes/0/children", json!([7]), "there is no node 7; the file has 2"),
        ("/nodes/0/children", json!([-1]), "-1 is not a whole number"),
        ("/nodes/0/rotation", json!([0, 0, 0, 0]), "a rotation of length 0"),
        ("/nodes/0/scale", json!([1, 1]), "not valid glTF 2.0"),
        ("/nodes/0/matrix", json!(vec![1e300; 16]), "not finite"),
        ("/nodes/1/mesh", json!(1), "node 1: there is no mesh 1"),
        ("/nodes/1/skin", json!(1), "node 1: there is no skin 1"),
        ("/skins/0/joints", json!([2]), "skin 0: there is no node 2"),
        ("/skins/0/joints", json!([]), "vertex 0 follows joint 0, but its skin has 0 joints"),
        ("/skins/0/inverseBindMatrices", json!(0), "its type is \"SCALAR\", where \"MAT4\" is needed"),
        ("/meshes/0/primitives/0/mode", json!(9), "9 is not a primitive mode"),
        ("/meshes/0/primitives/0/indices", json!(0), "unsigned integers are needed"),
        ("/animations/0/channels/0/sampler", json!(1), "there is no sampler 1"),
        ("/animations/0/channels/0/target/node", json!(5), "animation 0: there is no node 5"),
        ("/animations/0/channels/0/target/path", json!("position"), "\"position\" of node 0"),
        ("/animations/0/samplers/0/interpolation", json!("CUBICSPLINE"), "it has 2 elements, where 6 are needed"),
        ("/animations/0/samplers/0/interpolation", json!("SMOOTH"), "\"SMOOTH\" is not LINEAR"),
        ("/animations/0/samplers/0/output", json!(60), "there is no accessor 60"),
        ("/accessors/0/count", json!(0), "it has no keys"),
        ("/accessors/0/componentType", json!(5124), "5124 is not a component type"),
        ("/accessors/1/byteOffset", json!(4), "24 bytes from 4 on don't fit in the 24 of buffer view 1"),
        ("/accessors/1/byteOffset", json!(u32::MAX), "don't fit"),
        ("/accessors/1/bufferView", json!(60), "there is no buffer view 60"),
        ("/bufferViews/1/byteStride", json!(4), "overlap"),
        ("/bufferViews/1/byteStride", json!(u32::MAX), "don't fit"),
        ("/bufferViews/1/byteLength", json!(9999), "buffer view 1: 9999 bytes from 8 on don't fit"),
        ("/bufferViews/1/buffer", json!(1), "there is no buffer 1"),
        ("/buffers/0/byteLength", json!(9999), "buffer 0: it is cut short"),
        ("/buffers/0/uri", json!("data:;base64,!!"), "not valid base64"),
    ];
    for (pointer, value, cause) in cases {
        Gltf::skinned().with(pointer, value).assert_refused(cause);
    }
}

#[test]
fn keys_that_are_nan_infinite_or_out_of_order_are_refused() {
    let cases = [
        ([0.0, 1.0], f32::NAN, "animation 0 \"Take\", channel 0 (of node 0): accessor 1 holds NaN in element 1"),
        ([0.0, f32::INFINITY], 0.0, "accessor 0 holds inf in element 1"),
        ([1.0, 0.5], 0.0, "its key times fall, from 1 to 0.5"),
    ];
    for (times, value, cause) in cases {
        let mut gltf = Gltf::new(json!([{}]));
        gltf.keys(0, "scale", "LINEAR", &times, &[1.0, 1.0, 1.0, 1.0, value, 1.0]);
        gltf.assert_refused(cause);
    }
}

#[test]
fn an_index_past_the_end_is_refused() {
    let mut gltf = Gltf::skinned();
    let view = gltf.view(&[0u16, 1, 3]);
    gltf.clone().with("/accessors/5/bufferView", json!(view)).assert_refused("index 3 is outside its 3 vertices");
    let indices = json!({ "bufferView": view, "byteOffset": 4, "componentType": U8 });
    let sparse = json!({ "count": 1, "indices": indices, "values": { "bufferView": 1 } });
    gltf.with("/accessors/1/sparse", sparse).assert_refused("sparse index 3 is outside its 2 elements");
}

#[test]
fn bad_meshopt_views_are_refused_before_the_decoder_can_assert() {
    let packed = meshopt::encode_vertex_buffer(&[[0f32; 3]; 2]).unwrap();
    let cases = [
        (&packed[..packed.len() - 1], "ATTRIBUTES", "NONE", 12, 2, "damaged or cut short"),
        (&packed, "ATTRIBUTES", "NONE", 0, 2, "stride is 0"),
        (&packed, "ATTRIBUTES", "NONE", 6, 2, "stride is 6"),
        (&packed, "ATTRIBUTES", "NONE", 260, 2, "stride is 260"),
        (&packed, "ATTRIBUTES", "QUATERNION", 12, 2, "no filter \"QUATERNION\" for a stride of 12"),
        (&packed, "ATTRIBUTES", "NONE", 12, 50_000_000, "can't hold 50000000 elements"),
        (&packed, "TRIANGLES", "NONE", 2, 4, "don't make whole triangles"),
        (&packed, "INDICES", "NONE", 12, 2, "no mode \"INDICES\" with stride 12"),
    ];
    for (packed, mode, filter, stride, count, cause) in cases {
        let mut gltf = Gltf::slide();
        let view = gltf.meshopt(packed, mode, filter, stride, count);
        gltf.with("/accessors/1/bufferView", json!(view)).assert_refused(cause);
    }
}

#[test]
fn a_file_that_is_no_model_says_what_it_is() {
    let cases = [
        ("", "empty"),
        ("PK\u{3}\u{4}", "not a glTF file"),
        ("{ \"name\": \"a\" }", "has no \"asset\""),
        ("{ \"asset\": { \"version\": \"2.0\" } }", "holds no skeleton, mesh or animated node"),
        ("{\n\"nodes\": [\n,]}", "model.gltf:3: the JSON is malformed"),
        ("{ \"nodes\": [", "cut short"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
    ];
    for (text, cause) in cases {
        with_file("model.gltf", text, |path| assert_refused(path, cause));
    }
}

#[test]
fn a_glb_cut_anywhere_says_so() {
    let glb = Gltf::skinned().glb();
    for length in (4..glb.len()).step_by(7).chain([glb.len() - 1]) {
        with_file("model.glb", &glb[..length], |path| assert_refused(path, "cut short"));
    }
}

#[test]
fn a_few_bytes_cannot_claim_unbounded_memory() {
    let zeros = |shape| json!({ "componentType": F32, "type": shape, "count": u32::MAX });
    Gltf::skinned().with("/accessors/0", zeros("SCALAR")).assert_refused("keys; the limit is 50000000");
    Gltf::skinned().with("/accessors/2", zeros("VEC3")).assert_refused("vertices; the limit is 50000000");
    Gltf::skinned().with("/accessors/5", zeros("SCALAR")).assert_refused("triangles; the limit is 50000000");
    Gltf::skinned().with("/accessors/4", zeros("VEC4")).assert_refused("where 3 are needed");
    let binds = Gltf::slide().with("/accessors/0", zeros("MAT4"));
    binds.with("/skins", json!([{ "joints": [0], "inverseBindMatrices": 0 }])).assert_refused("the limit is 262144");
}

#[test]
fn nesting_joints_names_and_size_have_limits() {
    let chain =
        |length: usize| (1..length).map(|next| json!({ "children": [next] })).chain([json!({})]).collect::<Value>();
    assert_eq!(Gltf::slide().with("/nodes", chain(1_024)).open().model.skeleton().joints().len(), 1_024);
    Gltf::slide().with("/nodes", chain(1_025)).assert_refused("1025 levels of nested nodes; the limit is 1024");

    let skins = json!([{ "joints": (0..16_385).collect::<Value>() }]);
    let wide = Gltf::slide().with("/nodes", json!(vec![json!({}); 16_385])).with("/skins", skins);
    wide.assert_refused("16385 joints; the limit is 16384");
    Gltf::slide().with("/nodes/0/name", json!("x".repeat(1_025))).assert_refused("bytes in a name; the limit is 1024");

    let nested = format!("{{ \"extras\": {}", "[".repeat(100_000));
    with_file("model.gltf", nested, |path| assert_refused(path, "levels of JSON nesting; the limit is 128"));
    let long = format!("{{ \"extras\": [{}0] }}", "0,".repeat(16_000_000));
    with_file("model.gltf", long, |path| assert_refused(path, "JSON values; the limit is 16000000"));
    with_file("model.glb", "glTF", |path| {
        std::fs::File::options().write(true).open(path).unwrap().set_len((1 << 30) + 1).unwrap();
        assert_refused(path, "the limit is 1073741824");
    });
}
