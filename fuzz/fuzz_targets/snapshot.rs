//! A snapshot's body, sealed as each version and restored: strictly, and leniently under an edition of its model. A crowd that refuses
//! it is unchanged; one that takes it is stepped, commanded, posed and saved again.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use std::sync::LazyLock;
use throng::{Crowd, Ticks};
use throng_fuzz::{
    cast::{EDITIONS, HUMANOID, MODELS},
    commands::{self, Way},
    envelope::{HEADER, SNAPSHOT, seal},
    exercise, mutate,
    poses::{self, Trust},
    seeds,
    tape::Tape,
};
use xxhash_rust::xxh3::xxh3_64;

/// A crowd with a player, and its bytes.
static START: LazyLock<(Crowd, Vec<u8>)> = LazyLock::new(|| {
    let mut crowd = Crowd::from(&MODELS[0]);
    crowd.set_serial(true);
    crowd.add_model(&MODELS[EDITIONS]).unwrap();
    crowd.add_model(&MODELS[HUMANOID]).unwrap();
    crowd.spawn(MODELS[0].clip("Walk").unwrap()).unwrap();
    let bytes = exercise::saved(&crowd).to_bytes().unwrap();
    (crowd, bytes)
});
/// That crowd under each edition.
static RELOADED: LazyLock<[Crowd; EDITIONS]> = LazyLock::new(|| {
    std::array::from_fn(|edition| {
        let mut crowd = START.0.clone();
        crowd.replace_model(&MODELS[edition]).unwrap();
        crowd
    })
});
static SCRIPTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| seeds::noise(64, 400));

/// Gives the commands of a script, with a short step after every fourth.
fn command(crowd: &mut Crowd, script: &[u8]) {
    let mut tape = Tape(script);
    for count in 1.. {
        let _ = commands::choose(&mut tape, crowd)(crowd, Way::Together);
        if tape.0.is_empty() {
            return;
        } else if count % 4 == 0 {
            exercise::step(crowd, Ticks(2_000));
        }
    }
}

/// Crowds that were given random commands: most of version 2, and some of version 1.
fn seeds() -> Vec<Vec<u8>> {
    let saved = |script: &Vec<u8>| {
        let mut crowd = START.0.clone();
        command(&mut crowd, script);
        exercise::saved(&crowd).to_bytes().ok().filter(|bytes| bytes.len() < 1_800)
    };
    let snapshots = Vec::from_iter(seeds::noise(3_000, 200).iter().filter_map(saved));
    let of_version = |version: u8| snapshots.iter().filter(move |bytes| bytes[SNAPSHOT.len()] == version);
    assert!(of_version(2).count() >= 300, "too few seeds are of version 2");
    of_version(2).take(300).chain(of_version(1).take(50)).map(|bytes| bytes[HEADER..].to_vec()).collect()
}

fn run(body: &[u8], version: u32) {
    let bytes = seal(SNAPSHOT, version, body);
    let mut crowd = START.0.clone();
    match crowd.restore_bytes(&bytes) {
        Ok(()) => use_restored(crowd, body),
        Err(_) => assert!(exercise::saved(&crowd).to_bytes().unwrap() == START.1, "a refusal changed the crowd"),
    }
    let mut crowd = RELOADED[(xxh3_64(body) >> 32) as usize % EDITIONS].clone();
    let before = crowd.checksum();
    match crowd.restore_bytes_lenient(&bytes) {
        Ok(_) => use_restored(crowd, body),
        Err(_) => assert_eq!(crowd.checksum(), before, "a refusal changed the crowd"),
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
    exercise::run(&mut crowd, Trust::Baked);
    command(&mut commanded, &SCRIPTS[xxh3_64(body) as usize % SCRIPTS.len()][..60]);
    exercise::step(&mut commanded, Ticks(600));
    exercise::run(&mut commanded, Trust::Baked);
    commanded.models().for_each(|model| poses::baked(&commanded, model));
}

fuzz_target!(init: seeds::plant(seeds), |body: &[u8]| [1, 2].into_iter().for_each(|version| run(body, version)));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::binary)
});
