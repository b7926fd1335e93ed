//! `without_attachments` drops props.

use crate::project::*;
use serde_json::{Value, json};
use throng::{author::Binding, import};

/// A soldier with a rigid mesh on his spine, then a pike that reaches 9 m, and a hat.
fn armed(sidecar: &str) -> Project {
    let project = Project::soldier(sidecar);
    let mut gltf: Value = serde_json::from_str(&project.text("soldier.gltf")).unwrap();
    gltf["nodes"][1]["children"] = json!([4, 5]);
    let props = [json!({"name": "Pike", "mesh": 0, "translation": [0, 9, 0]}), json!({"name": "Hat", "mesh": 0})];
    gltf["nodes"].as_array_mut().unwrap().extend(props);
    project.write("soldier.gltf", gltf.to_string());
    project
}

#[test]
fn a_dropped_prop_leaves_the_attachments_the_meshes_and_the_bounds() {
    let top = |project: &Project| project.open("soldier.gltf").clips().next().unwrap().bounds()[1].y;
    assert!(top(&armed("")) > 9.0);

    let project = armed("without_attachments = 'Pike'");
    assert!(top(&project) < 3.0);
    let source = import::read(project.path("soldier.gltf")).unwrap();
    assert_eq!(Vec::from_iter(source.attachments.iter().map(|attachment| &attachment.name)), ["Spine", "Hat"]);
    let meshes = Vec::from_iter(source.meshes.iter().map(|mesh| (&*mesh.name, mesh.binding)));
    assert_eq!(meshes, [("Spine", Binding::Attachment(0)), ("Hat", Binding::Attachment(1))]);
}

#[test]
fn a_speed_from_an_included_sidecar_goes_by_the_height_of_the_meshes_that_it_keeps() {
    // With the pike he is 9.1 m tall, and without it 0.1 m, since all his triangles are at the spine.
    let speed = |keys: &str, is_pike_hidden: bool| {
        let project = armed(&format!("{keys}\nclip = {{ name = 'Walk', speed = 6 }}"));
        if is_pike_hidden {
            let hidden = r#""name":"Pike","extensions":{"KHR_node_visibility":{"visible":false}}"#;
            project.write("soldier.gltf", project.text("soldier.gltf").replace(r#""name":"Pike""#, hidden));
        }
        project.model("body.gltf", &[]);
        project.write("body.anim.toml", "include = 'soldier.gltf'");
        let body = project.open("body.gltf");
        body.clips().find(|clip| clip.name() == "Walk").unwrap().ground_speed().unwrap()
    };
    // Each makes him twice his size, so on a body of his own size the walk is half as fast.
    for (keys, is_pike_hidden) in [
        ("height = 18.2", false),
        ("height = 0.2\nwithout_attachments = 'Pike'", false),
        ("height = 0.2", true),
        ("height = 18.2\nhidden_meshes = true", true),
    ] {
        let speed = speed(keys, is_pike_hidden);
        assert!((speed - 3.0).abs() < 1e-3, "{keys}: {speed}");
    }
}

#[test]
fn a_prop_that_is_not_there_is_an_error_on_its_line() {
    let error = armed("without_attachments = [\n'Hat',\n'Pkie']").fails("check soldier.gltf");
    assert_mentions(&error, &["soldier.anim.toml:3", "no attachment \"Pkie\"", "did you mean \"Pike\"?"]);
}
