//! Real files, damaged at random. Whatever comes of it, it is a model with finite poses or an error that names the file.
//!
//! `THRONG_MUTATIONS` sets how many damaged copies of each file are tried, for a longer run.

use crate::{
    common::corpus,
    rig::{poses, with_file},
    write::{
        fbx::{Fbx, LINEAR, ROOT, prop},
        gltf::Gltf,
    },
};
use fastrand::Rng;
use serde_json::{Value, json};
use throng::Simd;

/// Returns whether the file opened.
fn survives(name: &str, bytes: &[u8], seed: u64) -> bool {
    with_file(name, bytes, |path| match throng::open(path) {
        Ok(library) => {
            let model = &library.models()[0];
            let samples: Vec<_> = model.clips().map(|clip| (clip.index(), clip.length().seconds() / 2.0)).collect();
            let numbers =
                |pose: crate::rig::Pose| pose.joints.into_iter().flat_map(|it| it.to_array()).chain(pose.weights);
            let finite = poses(model, &samples, Simd::detect()).into_iter().flat_map(numbers).all(f32::is_finite);
            assert!(finite, "{name}, seed {seed}");
            true
        }
        Err(error) => {
            assert!(error.to_string().contains(name), "{name}, seed {seed}: {error}");
            false
        }
    })
}

fn try_all(name: &str, damaged: impl Fn(&mut Rng) -> Vec<u8>) {
    let rounds = std::env::var("THRONG_MUTATIONS").map_or(150, |count| count.parse().unwrap());
    let opened = (0..rounds).filter(|&seed| survives(name, &damaged(&mut Rng::with_seed(seed)), seed)).count() as u64;
    assert!(0 < opened && opened < rounds, "{name}: {opened} of {rounds} opened, so the damage tests little");
}

fn damage_bytes(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len() - 4);
        match random.u8(..4) {
            0 => bytes[at] = random.u8(..),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => bytes[at..at + 4]
                .copy_from_slice(&random.choice([0, 1 << 31, u32::MAX, 0x7f80_0000]).unwrap().to_le_bytes()),
            // A digit keeps text well formed, so the damage gets past the parser.
            _ => bytes[at..]
                .iter_mut()
                .filter(|byte| byte.is_ascii_digit())
                .take(1)
                .for_each(|it| *it = random.u8(b'0'..=b'9')),
        }
    }
    bytes
}

/// Replaces or removes one value, somewhere in `json`.
fn damage_json(json: &mut Value, random: &mut Rng) {
    match json {
        Value::Array(items) if !items.is_empty() && random.u8(..12) > 0 => {
            damage_json(random.choice(items).unwrap(), random)
        }
        Value::Object(fields) if !fields.is_empty() => {
            let key = random.choice(fields.keys()).unwrap().clone();
            match random.u8(..12) {
                0 => drop(fields.remove(&key)),
                _ => damage_json(&mut fields[&key], random),
            }
        }
        Value::Array(items) => items.clear(),
        Value::Number(_) if random.bool() => *json = json!(random.u8(..13)),
        _ => {
            *json =
                random.choice([json!(-1), json!(0.5), json!(255), json!(u32::MAX), json!(1e39), json!("VEC4")]).unwrap()
        }
    }
}

fn try_glb(gltf: &Gltf) {
    try_all("model.glb", |random| damage_bytes(&gltf.glb(), random));
    try_all("model.glb", |random| {
        let mut gltf = gltf.clone();
        (0..random.usize(1..3)).for_each(|_| damage_json(&mut gltf.json, random));
        gltf.glb()
    });
}

fn small_fbx() -> String {
    let mut fbx = Fbx::new(0, 30);
    let a = fbx.bone("a", ROOT, &[]);
    let b = fbx.bone("b", a, &[prop("InheritType", &[2]), prop("Lcl Translation", &[1, 2, 3])]);
    let geometry = fbx.square("body", ROOT, &[]);
    fbx.skin(geometry, b, &[0, 1]);
    let channel = fbx.shape(geometry, "smile");
    fbx.curve(a, "Lcl Scaling", "X", LINEAR, &[(0, 1.0), (30, 2.0)]);
    fbx.curve(channel, "DeformPercent", "DeformPercent", LINEAR, &[(0, 0.0), (30, 100.0)]);
    fbx.text()
}

#[test]
fn damaged_small_files_never_panic() {
    let mut gltf = Gltf::skinned().with("/meshes/0/primitives/0/targets", json!([{ "POSITION": 2 }]));
    gltf.keys(1, "weights", "CUBICSPLINE", &[0.0, 1.0], &[0.5; 6]);
    let view = gltf.meshopt(&meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap(), "TRIANGLES", "NONE", 2, 3);
    try_glb(&gltf.with("/accessors/5/bufferView", json!(view)));
    try_all("model.fbx", |random| damage_bytes(small_fbx().as_bytes(), random));
}

#[test]
fn damaged_corpus_files_never_panic() {
    let Some(corpus) = corpus() else { return };
    let read = |file: &str| std::fs::read(corpus.join(file)).unwrap();
    for glb in ["rigged-figure/RiggedFigure.glb", "interpolation-test/InterpolationTest.glb"].map(read) {
        let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
        try_glb(&Gltf { json: serde_json::from_slice(&glb[20..end]).unwrap(), bin: glb[end + 8..].to_vec() });
    }
    let fbx = read("fbx-max-transformed/max_transformed_skin_7500_binary.fbx");
    try_all("model.fbx", |random| damage_bytes(&fbx, random));
}

/// An FBX file doesn't state its length, and may end with parts that nothing needs.
fn assert_cuts_lose_nothing(bytes: &[u8], lengths: impl Iterator<Item = usize>) {
    let read = |length: usize| {
        let source = with_file("model.fbx", &bytes[..length], |path| throng::import::read(path)).ok()?;
        let takes: Vec<_> = source.takes.iter().map(|take| (&take.name, take.length, &take.channels)).collect();
        Some(format!("{:?}", (&source.joints, &source.skins, &source.meshes, takes)))
    };
    let whole = read(bytes.len()).unwrap();
    for length in lengths {
        assert!(read(length).is_none_or(|cut| cut == whole), "the first {length} bytes gave another model");
    }
}

#[test]
fn an_fbx_file_cut_short_is_refused_or_loses_nothing() {
    let text = small_fbx();
    assert_cuts_lose_nothing(text.as_bytes(), text.match_indices(['\n', ',']).map(|(at, _)| at + 1));
    let Some(corpus) = corpus() else { return };
    let binary = std::fs::read(corpus.join("fbx-max-transformed/max_transformed_skin_7500_binary.fbx")).unwrap();
    assert_cuts_lose_nothing(&binary, (0..binary.len()).step_by(211));
}
