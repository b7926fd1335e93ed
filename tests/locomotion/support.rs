//! The corpus's characters in a scratch folder, where they can be given sidecars.

use crate::common;
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use throng::{ClipInfo, Foot, Footstep, Model};

/// A model of the corpus: its folder, and its file there.
#[derive(Clone, Copy)]
pub struct Character(pub &'static str, pub &'static str);

pub const MANNEQUIN: Character = Character("quaternius-mannequin", "AnimationLibrary_Godot_Standard.gltf");
pub const KNIGHT: Character = Character("kaykit-knight", "Knight.glb");
pub const FOX: Character = Character("fox", "Fox.glb");
/// Captured clips that travel.
pub const ACTOR: Character = Character("fbx-locomotions", "locomotions.fbx");

pub struct Studio(tempfile::TempDir);

impl Studio {
    pub fn new() -> Studio {
        Studio(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(file), content).unwrap();
        self.path(file)
    }

    /// Copies a character in, with a sidecar, and gives its path. `None` without the corpus.
    pub fn add(&self, Character(folder, file): Character, sidecar: &str) -> Option<PathBuf> {
        for entry in fs::read_dir(common::corpus()?.join(folder)).unwrap().map(Result::unwrap) {
            self.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        self.write(Path::new(file).with_extension("anim.toml").to_str().unwrap(), sidecar);
        Some(self.path(file))
    }

    pub fn open(&self, character: Character, sidecar: &str) -> Option<Model> {
        Some(throng::open(self.add(character, sidecar)?).unwrap().models()[0].clone())
    }

    /// The message with which a character and its sidecar are refused.
    pub fn refusal(&self, character: Character, sidecar: &str) -> Option<String> {
        Some(throng::open(self.add(character, sidecar)?).unwrap_err().to_string())
    }

    /// Runs the command here.
    pub fn run<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Output {
        Command::new(env!("CARGO_BIN_EXE_throng")).args(arguments).current_dir(self.0.path()).output().unwrap()
    }

    pub fn json<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> serde_json::Value {
        let output = self.run(arguments.into_iter().chain(["--json"]));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

pub fn clip<'a>(model: &'a Model, name: &str) -> ClipInfo<'a> {
    model.clip_info(model.clip(name).unwrap()).unwrap()
}

/// A clip's footsteps, in seconds and in order of time.
pub fn footsteps(clip: ClipInfo) -> Vec<(f64, Foot)> {
    let steps = clip.events().filter_map(|event| Some((event.time().seconds(), event.payload::<Footstep>()?.foot)));
    let mut steps: Vec<_> = steps.collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    steps
}

#[track_caller]
pub fn assert_near(value: impl Into<f64>, expected: impl Into<f64>, slack: f64) {
    let (value, expected) = (value.into(), expected.into());
    assert!((value - expected).abs() <= slack, "{value} is not within {slack} of {expected}");
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}
