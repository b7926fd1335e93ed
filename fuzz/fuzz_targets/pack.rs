//! A pack's body, sealed as each version and opened. Whatever opens is played and posed on every back end.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use throng::{
    Library,
    author::{BlendShape, BlendSource, Channel, ClipSource, Feet, JointSource, ModelSource, SkinSource},
    glam::{Quat, Vec3},
};
use throng_fuzz::{
    cast::MODELS,
    envelope::{HEADER, PACK, seal, varint},
    exercise, mutate,
    person::person,
    poses::Trust,
    seeds,
};

/// A chain of more joints than one block holds, which scales, and moves too far for keys of 16 bits.
fn chain(name: &str, joints: usize) -> ModelSource {
    let joint = |at: usize| match at {
        0 => JointSource::new("root"),
        _ => JointSource::new(format!("j{at}")).parent(at - 1).at(Vec3::Y),
    };
    let channels = [
        Channel::translation(0, [(0.0, Vec3::ZERO), (0.3, Vec3::splat(0.123)), (1.0, Vec3::splat(900.0))]),
        Channel::scale(joints / 2, [(0.0, Vec3::ONE), (1.0, Vec3::splat(2.0))]),
        Channel::rotation(joints - 1, [(0.0, Quat::IDENTITY), (1.0, Quat::from_rotation_z(0.3))]),
    ];
    let source = (0..joints).map(joint).fold(ModelSource::new(name), ModelSource::joint);
    source.skin(SkinSource::new("s", [joints - 1, 0])).clip(ClipSource::keyed("Far", channels))
}

/// A model with legs to bend, so that its locomotion blend has a half stride.
fn strider() -> ModelSource {
    let mut source = ModelSource::new("strider").joint(JointSource::new("hips").at(Vec3::Y));
    for (side, x) in [("L", 0.2), ("R", -0.2)] {
        let [thigh, shin, foot] = ["thigh", "shin", "foot"].map(|bone| format!("{bone}.{side}"));
        source = source
            .joint(JointSource::new(&thigh).parent("hips").at([x, 0.0, 0.0]))
            .joint(JointSource::new(&shin).parent(&*thigh).at([0.0, -0.5, 0.05]))
            .joint(JointSource::new(foot).parent(&*shin).at([0.0, -0.5, -0.05]));
    }
    let swing = [(0.0, -0.3), (0.1, 0.3), (0.2, -0.3)].map(|(at, by)| (at, Quat::from_rotation_x(by)));
    let ways = [("Idle", [0.0, 0.0]), ("Walk", [0.0, 0.8]), ("Walk", [0.5, -0.1])];
    let ways = ways.map(|(clip, at)| (clip.into(), Some(at)));
    source
        .feet(Feet::named([("left", "foot.L"), ("right", "foot.R")]))
        .clip(ClipSource::still("Idle", 1.0))
        .clip(ClipSource::keyed("Walk", [Channel::rotation("thigh.L", swing)]).ground_speed(0.8))
        .param("speed")
        .blend(BlendSource::locomotion("Move", "speed", ["Idle", "Walk"]))
        .param("side")
        .blend(BlendSource::new("Roam", BlendShape::LocomotionPlane(["side".into(), "speed".into()], ways.into())))
}

/// A model with a humanoid's roles, and little else.
fn humanoid() -> ModelSource {
    let mut source = person("person", 2);
    source.takes.retain(|take| take.name == "Walk");
    source
}

fn seeds() -> Vec<Vec<u8>> {
    let [long, short] = [chain("long", 10), chain("short", 1)].map(|source| source.build().unwrap());
    let mut both = Library::from(short.clone());
    both.add(long.clone()).unwrap();
    both.add(chain("twin", 10).build().unwrap()).unwrap();
    let strider = strider().build().unwrap();
    assert!(strider.clips().count() > 2, "the strider has no half stride");
    let humanoid = humanoid().build().unwrap();
    assert!(humanoid.skeleton().humanoid().is_some(), "the humanoid has no roles");
    let libraries =
        [&MODELS[0], &MODELS[3], &long, &short, &strider, &humanoid].map(|model| Library::from(model.clone()));
    let bodies = libraries.iter().chain([&both]).map(|library| library.to_bytes().split_off(HEADER));
    bodies.chain([include_bytes!("../../tests/fixtures/v1.pack")[HEADER..].to_vec()]).collect()
}

fn number(rest: &mut &[u8]) -> Option<usize> {
    let bytes = rest.split_off(..=rest.iter().position(|byte| *byte < 0x80)?)?;
    Some(bytes.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
}

fn skip_text(rest: &mut &[u8]) -> Option<()> {
    let length = number(rest)?;
    rest.split_off(..length).map(drop)
}

/// The body of a version-1 pack of one model, with the length in its directory made right. Else every change that
/// moves a byte would be refused for that alone.
fn with_true_length(body: &[u8]) -> Option<Vec<u8>> {
    let rest = &mut body.strip_prefix(&[1])?;
    // The name, the class, the clips, the name table and the stamps.
    skip_text(rest)?;
    (0..number(rest)?).try_for_each(|_| skip_text(rest))?;
    (0..number(rest)?).try_for_each(|_| skip_text(rest).and(number(rest)).and(number(rest)).map(drop))?;
    (0..number(rest)?).try_for_each(|_| number(rest).and(number(rest)).map(drop))?;
    skip_text(rest)?;
    let listing = &body[..body.len() - rest.len()];
    number(rest)?;
    Some([listing, &varint(rest.len() as u64), rest].concat())
}

fn run(body: &[u8]) {
    for pack in [seal(PACK, 1, with_true_length(body).as_deref().unwrap_or(body)), seal(PACK, 2, body)] {
        if let Ok(library) = Library::from_bytes(&pack) {
            exercise::library(&library, Trust::Stored);
        }
    }
}

fuzz_target!(init: seeds::plant(seeds), |body: &[u8]| run(body));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::binary)
});
