//! `simulate`, `follow`, `inspect`, `trace`, `pose` and `render`, end to end through the binary.

#[path = "../common/mod.rs"]
mod common;
mod failures;
mod follow;
mod inspect;
mod logic;
mod pose;
mod render;
mod simulate;
mod trace;

use serde_json::{Value, json};
use std::{fs, path::PathBuf, process::Command};
use tempfile::TempDir;

const SIDECAR: &str = r#"
class = "Puppet"
fps = 10

[[clip]]
name = "Wave"
frames = [0, 10]
take = "Take"

[[clip.event]]
name = "Late"
time = 0.75
data = { type = "Hoof", hoof = 0 }

[[clip.event]]
name = "Step"
time = 0.25
track = "Feet"
data = { type = "Footstep", foot = "left" }

[[clip]]
name = "Reach"
take = "Take"
mode = "once"

[[clip.event]]
name = "Grab"
time = 0.5
until = 1.5

[[clip]]
name = "Extra"
take = "Take"
seconds = [1, 2]
additive = true

[[clip]]
name = "Cut"
take = "Take"
role = "disabled"
"#;

/// A folder that commands run in. It holds `puppet.gltf`, with a sidecar and a class, and `bare.gltf`, with neither.
///
/// Both have hands at (±1, 1, 0), and two takes of 2 s. In `Take` the left hand goes forward at 1 m/s; in the unnamed
/// one the right hand goes up.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        let numbers = [0.0f32, 2.0, 1.0, 1.0, 0.0, 1.0, 1.0, 2.0, -1.0, 1.0, 0.0, -1.0, 3.0, 0.0];
        folder.write("keys.bin", numbers.map(f32::to_le_bytes).as_flattened());
        let moving = |node: u32, output: u32| {
            let channel = json!({"sampler": 0, "target": {"node": node, "path": "translation"}});
            json!({"channels": [channel], "samplers": [{"input": 0, "output": output}]})
        };
        let mut named = moving(0, 1);
        named["name"] = "Take".into();
        let points =
            |at: u32| json!({"bufferView": 0, "byteOffset": at, "componentType": 5126, "count": 2, "type": "VEC3"});
        let gltf = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [2]}],
            "nodes": [
                {"name": "Hand.L", "translation": [1, 1, 0]},
                {"name": "Hand.R", "translation": [-1, 1, 0]},
                {"name": "Body", "children": [0, 1]},
            ],
            "buffers": [{"uri": "keys.bin", "byteLength": 56}],
            "bufferViews": [{"buffer": 0, "byteLength": 56}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [2]},
                points(8),
                points(32),
            ],
            "animations": [named, moving(1, 2)],
        });
        folder.write("puppet.gltf", gltf.to_string());
        folder.write("bare.gltf", gltf.to_string());
        folder.write("puppet.anim.toml", SIDECAR);
        folder.write("classes.toml", "[Puppet]\nrequired = [\"Bow\", \"Wave\"]\n");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Arguments are split at spaces. One that starts with `corpus/` is a path into the corpus.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        for word in line.split(' ') {
            command.arg(word.strip_prefix("corpus/").map_or(word.into(), |path| common::corpus().unwrap().join(path)));
        }
        command.current_dir(self.0.path());
        command
    }

    /// Standard output of a command that must succeed.
    fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json_lines(&self, line: &str) -> Vec<Value> {
        self.run(&format!("{line} --json")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn json(&self, line: &str) -> Value {
        let [value] = self.json_lines(line).try_into().unwrap();
        value
    }

    /// Checks that a command is refused, with no panic and no output, and that its error holds `cause`.
    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) {
        let output = self.command(line).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(1 | 2)), "`{line}` gave {}: {error}", output.status);
        assert!(error.contains("error: ") && error.contains(cause), "`{line}` doesn't say {cause:?}: {error}");
        assert!(output.stdout.is_empty(), "`{line}` wrote to standard output");
    }
}

/// Some fields of each of `rows`, as an array of arrays.
fn table(rows: &[Value], fields: &[&str]) -> Value {
    rows.iter().map(|row| fields.iter().map(|&field| row[field].clone()).collect::<Value>()).collect()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}
