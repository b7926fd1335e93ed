use crate::{Folder, items, table};
use serde_json::json;

#[test]
fn clips_are_listed_with_the_required_first_and_the_disabled_left_out() {
    let model = Folder::new().json("inspect puppet.gltf");
    assert_eq!(model["class"], "Puppet");
    let expected = json!([
        [0, "Bow", "required", true, 0.0],
        [1, "Wave", "required", false, 1.0],
        [2, "Reach", "optional", false, 2.0],
        [3, "Extra", "optional", false, 1.0],
        [4, "", "optional", false, 2.0],
    ]);
    assert_eq!(table(items(&model["clips"]), &["index", "name", "role", "placeholder", "seconds"]), expected);
}

#[test]
fn events_come_in_time_order_with_payloads_of_unregistered_types_too() {
    let folder = Folder::new();
    folder.run("pack puppet.gltf -o world.pack");
    for file in ["puppet.gltf", "world.pack"] {
        let model = folder.json(&format!("inspect {file}"));
        let expected = json!([
            ["Step", 0.25, "Feet", [{"type": "Footstep", "foot": "left"}]],
            ["Late", 0.75, "", [{"type": "Hoof", "hoof": 0}]],
        ]);
        assert_eq!(table(items(&model["clips"][1]["events"]), &["name", "time", "track", "data"]), expected);
        assert_eq!(model["clips"][2]["events"][0]["until"], 1.5);
    }
}

#[test]
fn a_number_of_laps_is_a_field_of_its_own() {
    let folder = Folder::new();
    folder
        .write("bare.anim.toml", "clip = [{ name = 'Take', laps = 3 }, { name = 'B', take = 1, mode = 'ping-pong' }]");
    let model = folder.json("inspect bare.gltf");
    assert_eq!(table(items(&model["clips"]), &["mode", "laps"]), json!([["loop", 3], ["ping-pong", null]]));
}

#[test]
fn a_clip_in_place_is_told_from_one_that_travels() {
    let folder = Folder::new();
    let clips = "clip = [{ name = 'Go', take = 0, seconds = [1, 2] }, { name = 'Stay', take = 1 }]";
    folder.write("bare.anim.toml", format!("{clips}\nroot_motion = {{ joint = 'Hand.L', keep_offset = true }}"));
    let text = folder.run("inspect bare.gltf");
    let line = |clip: &str| text.lines().find(|line| line.contains(clip)).unwrap();
    assert!(line("Go").ends_with("loop, root motion, travels 1.000 m"), "{text}");
    assert!(line("Stay").ends_with("loop, in place"), "{text}");
    let travel = |z: f32| json!({"translation": [0.0, 0.0, z], "turn": 0.0});
    let found = table(items(&folder.json("inspect bare.gltf")["clips"]), &["root_motion", "in_place", "travel"]);
    assert_eq!(found, json!([[true, false, travel(1.0)], [true, true, travel(0.0)]]));
}

#[test]
fn height_and_facing_are_shown_and_a_sidecar_changes_them() {
    let folder = Folder::new();
    let mut gltf: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path("bare.gltf")).unwrap()).unwrap();
    gltf["nodes"][2]["rotation"] = json!([0, 1, 0, 0]);
    folder.write("bare.gltf", gltf.to_string());
    assert!(folder.run("inspect bare.gltf").contains("\n1.000 m tall, facing -z\n"));
    for (sidecar, height, facing) in [("scale = 2", 2.0, "-z"), ("height = 0.5\nforward = '-z'", 0.5, "+z")] {
        folder.write("bare.anim.toml", sidecar);
        folder.run("pack bare.gltf -o world.pack");
        for file in ["bare.gltf", "world.pack"] {
            let model = folder.json(&format!("inspect {file}"));
            assert_eq!(table(&[model], &["height", "facing"]), json!([[height, facing]]));
        }
    }
    for (sidecar, cause) in [
        ("scale = 2\nheight = 1", "bare.anim.toml:2"),
        ("\nscale = 0", "bare.anim.toml:2: \"scale\" must be more than 0"),
        ("forward = 'y'", "\"-z\""),
    ] {
        folder.write("bare.anim.toml", sidecar);
        folder.refuses("inspect bare.gltf", cause);
    }
}

#[test]
fn people_get_a_tree_and_timelines() {
    let text = Folder::new().run("inspect puppet.gltf");
    for line in [
        "Model puppet (class Puppet)",
        "  Body\n",
        "    Hand.L\n",
        "Clips: 2 required, 3 optional",
        "required, once, placeholder",
        "[..........*..............................] 0.250  Step on Feet  Footstep { foot: \"left\" }",
        "[..........=====================..........] 0.500 to 1.500  Grab",
        "Hoof { hoof: 0 }",
        "(unnamed)",
    ] {
        assert!(text.contains(line), "no {line:?} in:\n{text}");
    }
}

#[test]
fn blends_layers_and_machines_are_listed() {
    let folder = Folder::new();
    let model = folder.json("inspect");
    assert_eq!(model["class"], json!(null));
    assert_eq!(model["blends"], json!([{"name": "Locomotion", "clips": ["Idle", "Walk", "Run"]}]));
    assert_eq!(model["layers"][1], json!({"name": "UpperBody", "blend": "override"}));

    folder.write("bare.anim.toml", "[[machine]]\nname = \"Mind\"\n[[machine.state]]\nname = \"Take\"\n");
    assert_eq!(folder.json("inspect bare.gltf")["machines"], json!([{"name": "Mind", "states": ["Take"]}]));
    assert!(folder.run("inspect bare.gltf").contains("State machines\n       Mind: Take\n"));
}

#[test]
fn a_name_stays_text() {
    let folder = Folder::new();
    folder.write("bare.anim.toml", "[[clip]]\nname = \"a\\\"\\n\\u001b[2Jé\"\ntake = 0\n");
    assert_eq!(folder.json("inspect bare.gltf")["clips"][0]["name"], "a\"\n\u{1b}[2Jé");
    assert!(folder.run("inspect bare.gltf").contains("a\"\\n\\u{1b}[2Jé"));
}

#[test]
fn a_pack_of_several_models_needs_one_chosen() {
    let folder = Folder::new();
    // A pack is known by its contents, whatever it is called.
    folder.run("pack puppet.gltf bare.gltf -o world.pack");
    std::fs::rename(folder.path("world.pack"), folder.path("world.glb")).unwrap();
    assert_eq!(folder.json("inspect world.glb --model bare")["name"], "bare");
    folder.refuses("inspect world.glb", "choose one of [\"bare\", \"puppet\"] with --model");
    folder.refuses("inspect world.glb --model pupet", "did you mean \"puppet\"?");
}
