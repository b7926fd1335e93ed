//! Sidecars cut takes into clips.

use crate::{common::corpus, project::*};
use serde_json::Value;
use throng::{Mode, Role, author::EventSource};

const FOX_XML: &str = "<XnaContent><Asset>
<OriginalClipName>Survey</OriginalClipName><OriginalFrameCount>83</OriginalFrameCount><ClipParts>
<Item><ClipName>LookOut</ClipName><StartFrame>0</StartFrame><EndFrame>36</EndFrame></Item>
<Item><ClipName>LookBack</ClipName><StartFrame>37</StartFrame><EndFrame>82</EndFrame>
<Events><Item><Name>Sniff</Name><Keyframe>61</Keyframe></Item></Events></Item>
</ClipParts></Asset></XnaContent>";

const FOX_TOML: &str = r#"fps = 24
clip = [
    { name = "LookOut", take = "Survey", frames = [0, 36] },
    { name = "LookBack", take = "Survey", frames = [37, 82], event = { name = "Sniff", frame = 61 } },
]"#;

#[test]
fn the_fox_is_cut_alike_by_xml_and_toml() {
    let Some(corpus) = corpus() else { return };
    // The sample that goes with the corpus, where it is at hand.
    let sample = std::fs::read_to_string(corpus.join("../samples/Fox_Anims.xml")).ok();
    let sidecars = [("Fox.anim.toml", FOX_TOML), ("Fox_Anims.xml", FOX_XML)];
    let mut results = Vec::new();
    for (file, sidecar) in sidecars.into_iter().chain(sample.as_deref().map(|sample| ("Fox_Anims.xml", sample))) {
        let project = Project::new();
        project.write("Fox.glb", std::fs::read(corpus.join("fox/Fox.glb")).unwrap());
        project.write(file, sidecar);

        let inspected = project.succeeds("inspect Fox.glb --json").json();
        let clips = inspected["clips"].as_array().unwrap();
        assert_eq!(clips.iter().map(|clip| &clip["name"]).collect::<Vec<_>>(), ["LookOut", "LookBack", "Walk", "Run"]);
        assert_eq!([&clips[0]["seconds"], &clips[1]["seconds"]], [1.5, 1.875], "{file}");

        let traced = project.succeeds("trace Fox.glb --clip LookBack --steps 0.999,0.001,0.5 --json").out;
        let records: Vec<Value> = traced.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(records.len(), 1, "{traced}");
        assert!(records[0]["name"] == "Sniff" && records[0]["step"] == 1 && records[0]["time"] == 1.0, "{traced}");

        let pose = project.succeeds("pose Fox.glb --clip LookBack --time 0.7 --json").json();
        results.push((inspected["clips"].clone(), pose["nodes"].clone()));
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn without_a_sidecar_every_take_is_an_optional_loop() {
    let project = Project::soldier("");
    project.remove("soldier.anim.toml");
    let model = project.open("soldier.gltf");
    assert_eq!((model.name(), model.class()), ("soldier", None));
    assert_eq!(outline(&model), ["Idle 2", "Walk 1", "Fire 4"]);
    assert!(model.clips().all(|clip| clip.role() == Role::Optional && clip.mode() == Mode::Loop));
}

#[test]
fn cuts_replace_their_take() {
    let project = Project::soldier(
        r#"fps = 30
        clip = [
            { name = "Aim", take = "Fire", frames = [30, 60], mode = "once", event = { name = "Up", frame = 45 } },
            { name = "Recoil", take = 2, seconds = [2.5, 4], mode = "ping-pong", event = { name = "Kick", time = 1 } },
            { name = "Slow", take = 2, frames = [0, 20], fps = 10, laps = 3 },
            { name = "Closed", take = 2, frames = [0, 29], close_loop = true },
            { name = "Idle", role = "disabled" },
        ]"#,
    );
    let model = project.open("soldier.gltf");
    assert_eq!(outline(&model), ["Walk 1", "Aim 1 Up@0.5", "Recoil 1.5 Kick@1", "Slow 2", "Closed 1"]);
    let modes: Vec<_> = model.clips().map(|clip| clip.mode()).collect();
    assert_eq!(modes, [Mode::Loop, Mode::Once, Mode::PingPong, Mode::Laps(3), Mode::Loop]);
}

#[test]
fn trim_drops_the_time_before_the_first_key() {
    let project = Project::soldier("[[clip]]\nname = \"Idle\"\ntrim = true");
    // Idle's first time follows the triangle's nine floats.
    let mut buffer = project.bytes("soldier.bin");
    buffer[36..40].copy_from_slice(&0.5f32.to_le_bytes());
    project.write("soldier.bin", buffer);
    assert_eq!(outline(&project.open("soldier.gltf"))[0], "Idle 1.5");
    project.remove("soldier.anim.toml");
    assert_eq!(outline(&project.open("soldier.gltf"))[0], "Idle 2");
}

#[test]
fn both_kinds_of_sidecar_at_once_are_an_error() {
    let project = Project::soldier("");
    project.write("Soldier_anims.xml", XNA);
    assert_mentions(&project.fails("check soldier.gltf"), &["soldier.anim.toml", "Soldier_anims.xml", "keep one"]);
}

#[test]
fn imported_content_can_be_edited_before_it_is_built() {
    let project = Project::soldier("[[clip]]\nname = \"Fire\"\nseconds = [1, 2]");
    let mut source = throng::import::read(project.path("soldier.gltf")).unwrap();
    source.clip_mut("Fire").unwrap().events.push(EventSource::at("Flash", 0.25));
    source.clip_mut("Walk").unwrap().events.push(EventSource::at("Step", 0.5));
    assert_eq!(outline(&source.build().unwrap()), ["Idle 2", "Walk 1 Step@0.5", "Fire 1 Flash@0.25"]);
}
