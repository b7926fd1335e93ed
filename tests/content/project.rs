//! A scratch folder of content, small models to put in it, and the command to run there.

use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use throng::Model;

pub const CLASSES: &str = "[Soldier]\nrequired = [\"Idle\", \"Walk\"]\n\n[Civilian]\nrequired = [\"Idle\"]\n";
pub const JOINTS: [&str; 4] = ["Hips", "Spine", "LeftFoot", "RightFoot"];

pub struct Project(tempfile::TempDir);

/// What the command did.
#[derive(Debug)]
pub struct Run {
    pub ok: bool,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|why| panic!("{why}: {self:?}"))
    }
}

impl Project {
    pub fn new() -> Project {
        Project(tempfile::tempdir().unwrap())
    }

    /// `soldier.gltf`, with takes Idle (2 s), Walk (1 s) and Fire (4 s), and this sidecar.
    pub fn soldier(sidecar: &str) -> Project {
        let project = Project::new();
        project.model("soldier.gltf", &[("Idle", 2.0), ("Walk", 1.0), ("Fire", 4.0)]);
        project.write("soldier.anim.toml", if sidecar.is_empty() { "# Nothing yet." } else { sidecar });
        project
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    pub fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    pub fn text(&self, file: &str) -> String {
        String::from_utf8(self.bytes(file)).unwrap()
    }

    pub fn remove(&self, file: &str) {
        fs::remove_file(self.path(file)).unwrap();
    }

    /// A glTF model with a mesh, and its buffer beside it. In each `(name, seconds)` take the hips travel along +Z at
    /// 2 m/s, and the left foot rises steadily by 0.5 m.
    pub fn model(&self, file: &str, takes: &[(&str, f32)]) {
        self.gltf(file, JOINTS, takes, true);
    }

    /// The same takes, on joints with these names, and no mesh.
    pub fn animations(&self, file: &str, joints: [&str; 4], takes: &[(&str, f32)]) {
        self.gltf(file, joints, takes, false);
    }

    fn gltf(&self, file: &str, joints: [&str; 4], takes: &[(&str, f32)], mesh: bool) {
        let (mut floats, mut accessors) = (Vec::<f32>::new(), Vec::new());
        let mut accessor = |kind: &str, values: &[f32]| {
            let count = values.len() / if kind == "VEC3" { 3 } else { 1 };
            let offset = floats.len() * 4;
            accessors.push(
                json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind}),
            );
            floats.extend(values);
            accessors.len() - 1
        };
        let triangle = accessor("VEC3", &[0.0, 0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 0.1, 0.0]);
        let animation = |&(name, seconds): &(&str, f32)| {
            let times = accessor("SCALAR", &[0.0, seconds]);
            let hips = accessor("VEC3", &[0.0, 1.0, 0.0, 0.0, 1.0, 2.0 * seconds]);
            let foot = accessor("VEC3", &[0.2, -1.0, 0.0, 0.2, -0.5, 0.0]);
            let channel = |sampler, node| json!({"sampler": sampler, "target": {"node": node, "path": "translation"}});
            let samplers = [hips, foot].map(|output| json!({"input": times, "output": output}));
            json!({"name": name, "samplers": samplers, "channels": [channel(0, 0), channel(1, 2)]})
        };
        let animations: Vec<_> = takes.iter().map(animation).collect();
        let buffer = Path::new(file).with_extension("bin");
        let mut gltf = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [
                {"name": joints[0], "translation": [0, 1, 0], "children": [1, 2, 3]},
                {"name": joints[1], "translation": [0, 0.5, 0]},
                {"name": joints[2], "translation": [0.2, -1, 0]},
                {"name": joints[3], "translation": [-0.2, -1, 0]},
            ],
            "skins": [{"joints": [0, 1, 2, 3]}],
            "animations": animations,
            "accessors": accessors,
            "bufferViews": [{"buffer": 0, "byteLength": floats.len() * 4}],
            "buffers": [{"uri": buffer.file_name().unwrap().to_str(), "byteLength": floats.len() * 4}],
        });
        if mesh {
            gltf["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": triangle}}]}]);
            gltf["nodes"][1]["mesh"] = 0.into();
        }
        self.write(file, gltf.to_string());
        self.write(buffer.to_str().unwrap(), floats.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    }

    /// Runs the command in this folder. `line` is split at spaces.
    pub fn run(&self, line: &str) -> Run {
        let command = Command::new(env!("CARGO_BIN_EXE_throng")).args(line.split(' ')).current_dir(&self.0).output();
        let output = command.unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(matches!(output.status.code(), Some(0 | 1)), "`{line}` ended with {}: {err}", output.status);
        Run { ok: output.status.success(), out, err }
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> Run {
        let run = self.run(line);
        assert!(run.ok, "`{line}` failed: {}", run.err);
        run
    }

    /// The standard error of a command that must fail.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let run = self.run(line);
        assert!(!run.ok, "`{line}` succeeded: {run:?}");
        run.err
    }

    /// The first model of a model file or a pack.
    #[track_caller]
    pub fn open(&self, file: &str) -> Model {
        throng::open(self.path(file)).unwrap_or_else(|error| panic!("{error}")).models()[0].clone()
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

pub fn clip_names(model: &Model) -> Vec<&str> {
    model.clips().map(|clip| clip.name()).collect()
}

/// Each clip as `name length event@time ...`, in seconds.
pub fn outline(model: &Model) -> Vec<String> {
    let clip = |clip: throng::ClipInfo| {
        let events = clip.events().map(|event| format!(" {}@{}", event.name(), event.time().seconds()));
        format!("{} {}{}", clip.name(), clip.length().seconds(), events.collect::<String>())
    };
    model.clips().map(clip).collect()
}

/// An XNA sidecar that spreads 41 frames over the soldier's 4 s take, so that there are 10 in a second.
pub const XNA: &str = r#"<?xml version="1.0" encoding="utf-8" ?>
<XnaContent>
  <Asset Type="Pipeline.AnimationDefinition">
    <!-- Exported from the rifle scene. -->
    <OriginalClipName>Fire</OriginalClipName>
    <OriginalFrameCount>41</OriginalFrameCount>
    <ClipParts>
      <Item>
        <ClipName>Aim</ClipName>
        <StartFrame>0</StartFrame>
        <EndFrame>10</EndFrame>
      </Item>
      <Item>
        <ClipName>Dégainer</ClipName> <!-- Too slow? -->
        <StartFrame>15</StartFrame>
        <EndFrame>40</EndFrame>
        <Events>
          <Item>
            <Name>Bang</Name>
            <Keyframe>20</Keyframe>
          </Item>
        </Events>
      </Item>
    </ClipParts>
  </Asset>
</XnaContent>
"#;

/// The clips that [`XNA`] gives the soldier.
pub const XNA_CLIPS: [&str; 4] = ["Idle 2", "Walk 1", "Aim 1", "Dégainer 2.5 Bang@0.5"];

pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}
