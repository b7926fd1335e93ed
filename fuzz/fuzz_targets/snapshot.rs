//! A snapshot's body, sealed and restored: strictly, and leniently under each edition of its model. A crowd that refuses
//! it is unchanged; one that takes it is stepped, commanded, posed and saved again.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use std::sync::LazyLock;
use throng::{Crowd, Ticks};
use throng_fuzz::{
    cast::{EDITIONS, MODELS},
    commands,
    envelope::{HEADER, SNAPSHOT, seal},
    exercise, mutate, seeds,
    tape::Tape,
};

/// A crowd with a player, and its bytes.
static START: LazyLock<(Crowd, Vec<u8>)> = LazyLock::new(|| {
    let mut crowd = Crowd::from(&MODELS[0]);
    crowd.set_serial(true);
    crowd.add_model(&MODELS[EDITIONS]).unwrap();
    crowd.spawn(MODELS[0].clip("Walk").unwrap()).unwrap();
    let bytes = exercise::saved(&crowd).to_bytes().unwrap();
    (crowd, bytes)
});
static SCRIPTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| seeds::noise(64, 400));

/// Gives the commands of a script, with a short step after every fourth.
fn command(crowd: &mut Crowd, script: &[u8]) {
    let mut tape = Tape(script);
    for count in 1.. {
        let _ = commands::choose(&mut tape, crowd)(crowd);
        if tape.0.is_empty() {
            return;
        } else if count % 4 == 0 {
            exercise::step(crowd, Ticks(2_000));
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let body = |script: &Vec<u8>| {
        let mut crowd = START.0.clone();
        command(&mut crowd, script);
        Some(exercise::saved(&crowd).to_bytes().ok()?.split_off(HEADER))
    };
    let tapes = seeds::noise(2_000, 160);
    tapes.iter().filter_map(body).filter(|body| body.len() < 1_500).take(400).collect()
}

fn run(body: &[u8]) {
    let bytes = seal(SNAPSHOT, body);
    let mut crowd = START.0.clone();
    match crowd.restore_bytes(&bytes) {
        Ok(()) => use_restored(crowd, body),
        Err(_) => assert!(exercise::saved(&crowd).to_bytes().unwrap() == START.1, "a refusal changed the crowd"),
    }
    for edition in &MODELS[..EDITIONS] {
        let mut crowd = START.0.clone();
        crowd.replace_model(edition).unwrap();
        let before = crowd.checksum();
        match crowd.restore_bytes_lenient(&bytes) {
            Ok(_) => use_restored(crowd, body),
            Err(_) => assert_eq!(crowd.checksum(), before, "a refusal changed the crowd"),
        }
    }
}

fn use_restored(mut crowd: Crowd, body: &[u8]) {
    // A snapshot's time ends at 2⁶³ ticks, which is eight million years. One just short of that can be stepped past it.
    if crowd.elapsed_ticks() > 1 << 62 {
        exercise::step(&mut crowd, Ticks(100_000));
        return;
    }
    // A command can meet a restored player before any step has.
    let mut commanded = crowd.clone();
    exercise::run(&mut crowd);
    command(&mut commanded, &SCRIPTS[xxhash_rust::xxh3::xxh3_64(body) as usize % SCRIPTS.len()][..60]);
    exercise::step(&mut commanded, Ticks(600));
    exercise::run(&mut commanded);
    commanded.models().for_each(|model| exercise::baked(&commanded, model));
}

fuzz_target!(init: seeds::plant(seeds), |body: &[u8]| run(body));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::binary)
});
