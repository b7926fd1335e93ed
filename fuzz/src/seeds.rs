//! Starts an empty corpus off.

use std::{fs, path::PathBuf};

/// Writes `seeds` into the first folder on the command line, if that is empty. libFuzzer reads it afterwards.
pub fn plant(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(corpus) = std::env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir()) else { return };
    if fs::read_dir(&corpus).unwrap().next().is_none() {
        for (index, seed) in seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
        }
    }
}

/// `count` runs of `length` random bytes, which are the same every time.
pub fn noise(count: usize, length: usize) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| (0..length).map(|_| rng.u8(..)).collect()).collect()
}
