//! A model from a pack behaves exactly as it does from its source.

use crate::{
    common::corpus,
    rig::{corpus_models, poses},
};
use std::{fs, process::Command};
use throng::{Crowd, EventQueue, Library, Model, Play, Simd};

/// What a crowd of one player for each clip fires over a few seconds.
fn events(model: &Model) -> Vec<String> {
    let mut crowd = Crowd::new(&Library::from(model.clone()));
    for clip in model.clips() {
        crowd.spawn(Play::new(clip.handle()).speed(1.3)).unwrap();
    }
    let (mut queue, mut fired) = (EventQueue::new(), Vec::new());
    for step in 0..12 {
        crowd.step(0.37, &mut queue).unwrap();
        fired.extend(
            queue.iter().map(|it| format!("{step} {} {:?} {:?} {:?}", it.player(), it.kind(), it.name(), it.tick())),
        );
    }
    fired
}

#[test]
fn every_corpus_model_gives_the_same_poses_and_events_from_its_pack() {
    let Some(corpus) = corpus() else { return };
    let world = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (path, _) in corpus_models(&corpus) {
        for file in path.parent().unwrap().read_dir().unwrap().map(Result::unwrap) {
            fs::write(world.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
        }
        let copy = world.path().join(path.file_name().unwrap());
        let sidecar = "[[clip]]\nname = 'Marked'\ntake = 0\n\
            [[clip.event]]\nname = 'Point'\ntime = 0.01\n\
            [[clip.event]]\nname = 'Range'\ntime = 0.02\nuntil = 0.04\n";
        fs::write(copy.with_extension("anim.toml"), sidecar).unwrap();
        paths.push(copy);
    }
    let pack = world.path().join("world.pack");
    let packed =
        Command::new(env!("CARGO_BIN_EXE_throng")).arg("pack").args(&paths).arg("-o").arg(&pack).output().unwrap();
    assert!(packed.status.success(), "{}", String::from_utf8_lossy(&packed.stderr));

    let from_pack = throng::open(&pack).unwrap();
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let from_source = throng::open(&path).unwrap();
        let [source, packed] = [&from_source, &from_pack].map(|library| library.model(name).unwrap());
        let moments =
            |clip: throng::ClipInfo| [0.0, 0.37, 1.0].map(|share| (clip.index(), clip.length().seconds() * share));
        let samples: Vec<_> = source.clips().flat_map(moments).collect();
        assert!(poses(source, &samples, Simd::detect()) == poses(packed, &samples, Simd::detect()), "{name}");
        let fired = events(source);
        assert!(["Point", "Range"].iter().all(|event| fired.iter().any(|it| it.contains(event))), "{name}");
        assert_eq!(fired, events(packed), "{name}");
    }
}
