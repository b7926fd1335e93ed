//! A glTF or GLB file, through to a model that is played. The input is the file.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::json;
use std::sync::LazyLock;
use throng::{Library, author::RootMotionSource, import};
use throng_fuzz::{exercise, glb::Glb, mutate, poses::Trust, scratch, seeds};

static BUFFER: LazyLock<Vec<u8>> = LazyLock::new(|| Glb::biped().bin);

/// The biped, with cubic, quantized and sparse keys, and a channel that names its target by pointer.
fn unusual() -> Glb {
    let mut glb = Glb::biped();
    glb.json["animations"].as_array_mut().unwrap().truncate(1);
    let cubic = glb.floats(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.5, 0.0, 0.0].repeat(2), 3);
    let turns = glb.accessor(&[0, 0, 0, 127, 90, 0, 0, 90], 5120, "VEC4", 2);
    let (indices, values) = (glb.view(&[1]), glb.view(&1f32.to_le_bytes()));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } });
    let weights =
        glb.push("accessors", json!({ "componentType": 5126, "type": "SCALAR", "count": 2, "sparse": sparse }));
    glb.json["accessors"][turns]["normalized"] = true.into();
    let take = &mut glb.json["animations"][0];
    [cubic, turns, weights].iter().enumerate().for_each(|(at, &output)| take["samplers"][at]["output"] = output.into());
    take["samplers"][0]["interpolation"] = "CUBICSPLINE".into();
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/nodes/2/scale" } });
    take["channels"][0]["target"] = json!({ "path": "pointer", "extensions": pointer });
    glb
}

/// The biped, with its corners and indices compressed.
fn compressed() -> Glb {
    let mut glb = Glb::biped();
    let corners = meshopt::encode_vertex_buffer(&[[1f32, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]]).unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    for (view, bytes, mode, stride) in [(0, corners, "ATTRIBUTES", 12), (3, indices, "TRIANGLES", 2)] {
        let packed = glb.view(&bytes);
        let mut packed = glb.json["bufferViews"][packed].clone();
        (packed["mode"], packed["filter"]) = (mode.into(), "NONE".into());
        (packed["byteStride"], packed["count"]) = (stride.into(), 3.into());
        glb.json["bufferViews"][view]["extensions"] = json!({ "EXT_meshopt_compression": packed });
    }
    glb.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    glb
}

fn seeds() -> Vec<Vec<u8>> {
    let text = |uri: String| {
        let mut json = Glb::biped().json;
        json["buffers"][0]["uri"] = uri.into();
        json.to_string().into_bytes()
    };
    let inline = text(format!("data:application/octet-stream;base64,{}", "A".repeat(BUFFER.len().div_ceil(3) * 4)));
    let glbs = [Glb::biped(), unusual(), compressed()].map(|glb| glb.to_bytes());
    glbs.into_iter().chain([text("model%20data.bin".into()), inline]).collect()
}

fn run(input: &[u8]) {
    // However they are spelled, two dots could lead a buffer's path out of the scratch folder. throng refuses whole paths.
    if scratch::mentions(input, &["..", "%2e", "\\u"]) {
        return;
    }
    scratch::fill(&[("model.glb", input), ("model data.bin", &BUFFER)]);
    let Ok(mut source) = import::read(scratch::folder().join("model.glb")) else { return };
    // A sidecar can ask for these on any file.
    if input.len() % 8 >= 4 {
        (source.mirror.all, source.root_motion) = (true, RootMotionSource::ground());
    }
    match source.build() {
        Ok(model) => exercise::library(&Library::from(model), Trust::Stored),
        Err(error) => drop(error.to_string()),
    }
}

fuzz_target!(init: seeds::plant(seeds), |input: &[u8]| run(input));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::gltf)
});
