//! Every corpus model against the poses that three.js computed for it.

use crate::{
    common::corpus,
    rig::{Pose, Rig, corpus_models, poses},
};
use serde_json::Value;
use std::path::Path;
use throng::{
    Mat3x4, Simd,
    author::{Binding, MeshSource},
    glam::Vec3,
};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn numbers(value: &Value) -> Vec<f32> {
    list(value).iter().map(|number| number.as_f64().unwrap() as f32).collect()
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn back_ends() -> impl Iterator<Item = Simd> {
    [Simd::Portable, Simd::Avx2, Simd::Avx512].into_iter().filter(|simd| simd.is_available())
}

/// The skeleton's joint for an entry of `nodes` or `morphs`.
fn joint(rig: &Rig, node: &Value) -> usize {
    match node["index"].as_u64() {
        Some(node) => rig.model.skeleton().joints().iter().position(|it| it.node() == Some(node as usize)).unwrap(),
        None => rig.joint(node["name"].as_str().unwrap()),
    }
}

/// The mesh and vertex for each entry of `vertices`. The glTF's own JSON says which skin a node has.
fn vertices<'a>(rig: &'a Rig, path: &Path, entries: &[Value]) -> Vec<(&'a MeshSource, usize)> {
    if entries.is_empty() {
        return Vec::new();
    }
    let bytes = std::fs::read(path).unwrap();
    let json = if bytes.starts_with(b"glTF") { &bytes[20..] } else { &bytes };
    let gltf: Value = serde_json::Deserializer::from_slice(json).into_iter().next().unwrap().unwrap();
    let find = |entry: &Value| {
        let node = &gltf["nodes"][index(&entry["node"])];
        let name = node["name"].as_str().or(gltf["meshes"][index(&entry["mesh"])]["name"].as_str()).unwrap_or("");
        let binding = Binding::Skin(index(&node["skin"]));
        let mut primitives = rig.source.meshes.iter().filter(|mesh| mesh.binding == binding && mesh.name == name);
        (primitives.nth(index(&entry["primitive"])).unwrap(), index(&entry["vertex"]))
    };
    entries.iter().map(find).collect()
}

/// The largest errors seen. Lengths are shares of the model's extent.
#[derive(Debug, Default)]
struct Worst {
    joint: f32,
    /// Of a matrix's 3×3 part, as a share of its largest entry.
    axes: f32,
    vertex: f32,
    weight: f32,
}

/// `max` would hide a NaN.
fn raise(worst: &mut f32, error: f32) {
    assert!(error.is_finite());
    *worst = worst.max(error);
}

fn compare(path: &Path, expected: &Value) -> Worst {
    let rig = Rig::open(path);
    let unit = expected["unit_meters"].as_f64().unwrap_or(1.0) as f32;
    assert_eq!(rig.model.skeleton().conversion().unit_meters, unit);
    // A model that only morphs has no extent.
    let extent = Some(expected["extent"].as_f64().unwrap() as f32 * unit).filter(|it| *it > 0.0).unwrap_or(1.0);
    let joints: Vec<_> = list(&expected["nodes"]).iter().map(|node| joint(&rig, node)).collect();
    let vertices = vertices(&rig, path, list(&expected["vertices"]));

    let (mut samples, mut plays) = (Vec::new(), Vec::new());
    for clip in list(&expected["clips"]) {
        let handle = match clip["index"].as_u64() {
            Some(index) => rig.model.clip_at(index as usize).unwrap(),
            None => rig.model.clip(clip["name"].as_str().unwrap()).unwrap(),
        };
        let info = rig.model.clip_info(handle).unwrap();
        assert_eq!(info.name(), clip["name"].as_str().unwrap_or(""));
        // An FBX take may declare an end that is later than its last key.
        let spare = info.length().seconds() - clip["duration"].as_f64().unwrap();
        assert!(
            spare > -1e-4 && (spare < 1e-4 || clip["index"].is_null()),
            "{path:?}: {} is {spare} s off",
            info.name()
        );
        for sample in list(&clip["samples"]).iter().filter(|sample| sample["between_keys"].is_null()) {
            samples.push(sample);
            plays.push((info.index(), sample["time"].as_f64().unwrap()));
        }
    }
    assert!(!samples.is_empty() && !joints.is_empty());

    let mut worst = Worst::default();
    for (pose, sample) in back_ends().flat_map(|simd| poses(&rig.model, &plays, simd).into_iter().zip(&samples)) {
        let world = numbers(&sample["world"]);
        assert_eq!(world.len(), 12 * joints.len());
        for (&joint, expected) in joints.iter().zip(bytemuck::cast_slice::<f32, Mat3x4>(&world)) {
            let found = pose.joints[joint];
            raise(&mut worst.joint, found.translation().distance(expected.translation() * unit) / extent);
            let [found, expected] = [found, *expected].map(|matrix| matrix.to_affine().matrix3);
            let largest = |matrix: throng::glam::Mat3A| matrix.abs().to_cols_array().into_iter().fold(0.0, f32::max);
            raise(&mut worst.axes, largest(found - expected) / largest(expected).max(1e-6));
        }
        let points = numbers(&sample["vertices"]);
        assert_eq!(points.len(), 3 * vertices.len());
        for (&(mesh, vertex), expected) in vertices.iter().zip(points.chunks(3)) {
            raise(&mut worst.vertex, rig.vertex(&pose, mesh, vertex).distance(Vec3::from_slice(expected)) / extent);
        }
        for (node, expected) in list(&expected["morphs"]).iter().zip(list(&sample["weights"])) {
            let (found, expected) = (weights_of(&rig, &pose, joint(&rig, node)), numbers(expected));
            assert_eq!(found.len(), expected.len());
            found.iter().zip(expected).for_each(|(found, expected)| raise(&mut worst.weight, (found - expected).abs()));
        }
    }
    worst
}

fn weights_of(rig: &Rig, pose: &Pose, joint: usize) -> Vec<f32> {
    let morphs = rig.model.skeleton().morphs().iter().zip(&pose.weights);
    morphs.filter(|(morph, _)| morph.joint() == joint).map(|(_, weight)| *weight).collect()
}

fn compare_all(fbx: bool) {
    let Some(corpus) = corpus() else { return };
    let mut failures = Vec::new();
    for (path, expected) in corpus_models(&corpus) {
        if path.extension().unwrap().eq_ignore_ascii_case("fbx") == fbx {
            let worst @ Worst { joint, axes, vertex, weight } = compare(&path, &expected);
            let name = path.file_name().unwrap().display();
            println!("{name:45} joint {joint:.1e}  axes {axes:.1e}  vertex {vertex:.1e}  weight {weight:.1e}");
            if joint.max(vertex).max(weight) > 1e-3 || axes > 1e-2 {
                failures.push(format!("{name}: {worst:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_gltf_model_matches_its_expected_poses_on_every_back_end() {
    compare_all(false);
}

#[test]
fn every_fbx_model_matches_its_expected_poses_on_every_back_end() {
    compare_all(true);
}

#[test]
fn the_3ds_max_skin_matches_its_reference_meshes_between_cubic_keys() {
    let Some(corpus) = corpus() else { return };
    let files = [
        "fbx-max-transformed/max_transformed_skin_7500_binary.fbx",
        "fbx-max-transformed-ascii/max_transformed_skin_7500_ascii.fbx",
    ];
    for rig in files.map(|file| Rig::open(&corpus.join(file))) {
        for (frame, simd) in [5, 15].into_iter().flat_map(|frame| back_ends().map(move |simd| (frame, simd))) {
            let obj =
                std::fs::read_to_string(corpus.join(format!("fbx-max-transformed/max_transformed_skin_{frame}.obj")));
            let point = |line: &str| {
                let xyz: Vec<f32> = line.split_whitespace().map(|number| number.parse().unwrap()).collect();
                // The reference is in centimetres, Z up.
                Vec3::new(xyz[0], xyz[2], -xyz[1]) * 0.01
            };
            let expected: Vec<_> = obj.unwrap().lines().filter_map(|line| line.strip_prefix("v ")).map(point).collect();
            let pose = &poses(&rig.model, &[(0, f64::from(frame) / 30.0)], simd)[0];
            let corners = rig.source.meshes.iter().flat_map(|mesh| (0..mesh.positions.len()).map(move |i| (mesh, i)));
            let found: Vec<_> = corners.map(|(mesh, vertex)| rig.vertex(pose, mesh, vertex)).collect();
            // The two list their vertices in different orders, so each must be near one of the other's.
            let mut worst = 0.0;
            for (these, those) in [(&found, &expected), (&expected, &found)] {
                for point in these {
                    raise(&mut worst, those.iter().map(|it| it.distance(*point)).fold(f32::INFINITY, f32::min));
                }
            }
            println!("frame {frame}, {simd}: {} vertices within {worst:.1e} m", expected.len());
            // The reference itself is good to 0.01 cm.
            assert!(expected.len() == 90 && worst < 2e-4, "frame {frame}, {simd}: {worst} m");
        }
    }
}
