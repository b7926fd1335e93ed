//! Packs with a right checksum and nonsense inside: each is refused, or runs without a panic.
//!
//! By default only some are run. `THRONG_MUTATIONS=100000` runs every one-byte change, and that many random ones.

use crate::fixture::*;
use std::panic::catch_unwind;
use throng::Library;

fn thorough() -> Option<u64> {
    std::env::var("THRONG_MUTATIONS").ok().map(|rounds| rounds.parse().unwrap())
}

/// The refusal, if there is one.
fn open(mut pack: Vec<u8>, then_run: bool, what: &str) -> Option<String> {
    reseal(&mut pack);
    let outcome = catch_unwind(|| Library::from_bytes(&pack).map(|library| then_run.then(|| run(&library))).err());
    outcome.unwrap_or_else(|_| panic!("a pack panicked after {what}")).map(|why| why.to_string())
}

#[test]
fn one_wrong_byte_anywhere_is_refused_or_harmless() {
    let (pack, thorough, mut rng) = (pack(), thorough().is_some(), fastrand::Rng::with_seed(1));
    let mut refusals = String::new();
    let is_padding = |at: usize| pack[at - 8..].iter().take(16).all(|byte| *byte == 0);
    for at in (HEADER..pack.len()).filter(|at| thorough || !is_padding(*at)) {
        // Tables hold small indices and keys hold floats, so these go just past the one and make NaN of the other.
        for value in [0, pack[at].wrapping_add(1), 0x7f].into_iter().filter(|value| *value != pack[at]) {
            let mut changed = pack.clone();
            changed[at] = value;
            refusals.extend(open(changed, thorough || rng.u8(..50) == 0, &format!("byte {at} was set to {value}")));
        }
    }
    // The changes reach every table, and don't all fail in the decoder.
    for fault in [
        "can't be decoded",
        "refers to joint list",
        "refers to skin",
        "refers to keys",
        "refers to root track",
        "frames don't match their times",
        "comes before its parent",
        "names a joint that doesn't exist",
        "it plays 0 laps",
        "it is past the clip's end",
        "its range is empty or backward",
        "its root motion doesn't",
        "its bounds are not a box",
        "its mask has a weight outside",
        "its base layer is additive",
        "two parameters called",
        "two of its clips are at one point",
        "has no mirrored twin",
        "refers to payload",
        "refers to clip",
        "refers to blend",
        "refers to layer",
        "refers to parameter",
        "refers to state",
        "refers to trigger",
        "refers to pattern",
    ] {
        assert!(refusals.contains(fault), "no change was refused with {fault:?}");
    }
}

#[test]
fn random_changes_are_refused_or_harmless() {
    let pack = pack();
    let rounds = thorough().unwrap_or(400);
    let floats = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 1e-45, -1.0, 1e17].map(f32::to_le_bytes);
    let mut opened = 0;
    for seed in 0..rounds {
        let (mut rng, mut changed) = (fastrand::Rng::with_seed(seed), pack.clone());
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(HEADER..pack.len() - 5);
            match rng.u8(..5) {
                0 => changed[at] = rng.u8(..),
                1 => changed[at] = rng.u8(..4),
                2 => changed[at..at + 4].copy_from_slice(&floats[rng.usize(..floats.len())]),
                3 => changed.copy_within(at..at + 4, rng.usize(HEADER..pack.len() - 4)),
                // A long varint in place of a short one, paid for elsewhere so that the lengths still add up.
                _ => {
                    changed.splice(at..=at, [0xff, 0xff, 0xff, 0xff, rng.u8(..16)]);
                    let from = rng.usize(at + 5..changed.len() - 4);
                    changed.drain(from..from + 4);
                }
            }
        }
        opened += u64::from(open(changed, true, &format!("the changes of seed {seed}")).is_none());
    }
    assert!(opened > rounds / 20 && opened < rounds, "{opened} of {rounds} opened");
}

#[test]
fn one_wrong_byte_in_a_version_1_pack_is_refused_or_harmless() {
    let pack = include_bytes!("../content/data/farm-v1.pack");
    let mut refusals = String::new();
    for at in HEADER..pack.len() {
        for value in [0, pack[at].wrapping_add(1), 0x7f] {
            let mut changed = pack.to_vec();
            changed[at] = value;
            refusals.extend(open(changed, true, &format!("byte {at} was set to {value}")));
        }
    }
    for fault in ["its directory can't be decoded", "doesn't add up", "it can't be decoded", "its bounds are not a box"]
    {
        assert!(refusals.contains(fault), "no change was refused with {fault:?}");
    }
}
