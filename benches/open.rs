//! How much faster a world opens from its pack than from its source files.
//!
//! One world is eight of the corpus's characters, which share nothing. The other is 25 copies of each, which share their
//! clips in the pack. Both sides end with the same library, and read files
//! that the system has cached. The source side runs on every core; the pack side uses one.
//!
//! `THRONG_CORPUS=... cargo bench --bench open [-- --quick]`

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    time::Instant,
};
use throng::import::World;

const CHARACTERS: [&str; 8] = [
    "fox/Fox.glb",
    "cesium-man/CesiumMan.glb",
    "rigged-figure/RiggedFigure.glb",
    "meshopt-wolf/wolf.glb",
    "kaykit-knight/Knight.glb",
    "gdquest-mannequiny/mannequiny-0.3.0.glb",
    "fbx-locomotions/locomotions.fbx",
    "fbx-maya-character/maya_kenney_character_7700_binary.fbx",
];

/// The seconds that opening takes, and each model's name and number of clips.
fn time_open(path: &Path) -> throng::Result<(f64, Vec<(String, usize)>)> {
    let start = Instant::now();
    let library = throng::open(path)?;
    let seconds = start.elapsed().as_secs_f64();
    Ok((seconds, library.models().iter().map(|model| (model.name().to_owned(), model.clips().len())).collect()))
}

fn median(mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some(corpus) = std::env::var_os("THRONG_CORPUS").map(PathBuf::from) else {
        println!("skipped: THRONG_CORPUS is not set");
        return Ok(());
    };
    let rounds = if std::env::args().any(|argument| argument == "--quick") { 1 } else { 5 };
    compare(&corpus, CHARACTERS.len(), rounds)?;
    compare(&corpus, 200, rounds)
}

/// Prints the times for a world of `count` models.
fn compare(corpus: &Path, count: usize, rounds: usize) -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let (content, pack) = (scratch.path().join("content"), scratch.path().join("world.pack"));
    fs::create_dir(&content)?;
    let mut source_bytes = 0;
    for (index, file) in CHARACTERS.iter().map(Path::new).cycle().take(count).enumerate() {
        let copy = content.join(format!("model{index:03}")).with_extension(file.extension().unwrap_or_default());
        source_bytes += fs::copy(corpus.join(file), copy)?;
    }
    let world = World::new([&content]);
    world.pack(&pack)?;
    let start = Instant::now();
    assert!(!world.pack(&pack)?.written);
    let unchanged = start.elapsed().as_secs_f64();

    let (mut from_source, mut from_pack) = (Vec::new(), Vec::new());
    for _ in 0..rounds {
        let (seconds, expected) = time_open(&content)?;
        from_source.push(seconds);
        for _ in 0..3 {
            let (seconds, models) = time_open(&pack)?;
            assert!(models.len() == count && models == expected);
            from_pack.push(seconds);
        }
    }
    let (from_source, from_pack) = (median(from_source), median(from_pack));
    let [source_size, pack_size] = [source_bytes, pack.metadata()?.len()].map(|bytes| bytes as f64 / 1e6);
    println!("{count} models, medians of {rounds} rounds");
    println!(
        "from source  {:8.1} ms  {source_size:6.1} MB  {} threads",
        from_source * 1e3,
        rayon::current_num_threads()
    );
    println!("from a pack  {:8.1} ms  {pack_size:6.1} MB  {:.1}x faster", from_pack * 1e3, from_source / from_pack);
    println!("packing with nothing changed  {:.1} ms", unchanged * 1e3);
    Ok(())
}
