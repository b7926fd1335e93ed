use crate::{Folder, common::corpus, items};
use serde_json::Value;

fn node<'a>(pose: &'a Value, key: &str, value: &Value) -> &'a Value {
    items(&pose["nodes"]).iter().find(|node| node[key] == *value).unwrap_or_else(|| panic!("no node {value}"))
}

#[track_caller]
fn assert_at(pose: &Value, name: &str, [x, y, z]: [f64; 3]) {
    let world = &node(pose, "name", &name.into())["world"];
    let expected = [1.0, 0.0, 0.0, x, 0.0, 1.0, 0.0, y, 0.0, 0.0, 1.0, z];
    assert_eq!(items(world).len(), 12);
    assert!(
        items(world).iter().zip(expected).all(|(got, want)| (got.as_f64().unwrap() - want).abs() < 1e-3),
        "{world}"
    );
}

#[test]
fn nodes_have_their_gltf_index_and_a_row_major_matrix() {
    let pose = Folder::new().json("pose bare.gltf --clip Take --time 0.5");
    for (name, index, at) in [("Hand.L", 0, [1.0, 1.0, 0.5]), ("Body", 2, [0.0; 3]), ("Hand.R", 1, [-1.0, 1.0, 0.0])] {
        assert_eq!(node(&pose, "name", &name.into())["index"], index);
        assert_at(&pose, name, at);
    }
}

#[test]
fn time_is_clamped_and_the_end_of_a_loop_is_its_last_pose() {
    let folder = Folder::new();
    for (time, z) in [("-3", 0.0), ("-.5", 0.0), ("2", 2.0), ("1e9", 2.0), ("inf", 2.0)] {
        assert_at(&folder.json(&format!("pose bare.gltf --clip Take --time {time}")), "Hand.L", [1.0, 1.0, z]);
    }
}

#[test]
fn an_unnamed_clip_is_reached_by_index() {
    assert_at(&Folder::new().json("pose bare.gltf --index 1 --time 1"), "Hand.R", [-1.0, 2.0, 0.0]);
}

#[test]
fn mirror_moves_the_other_hand_even_if_the_sidecar_bakes_no_twin() {
    let folder = Folder::new();
    for sidecar in ["", "[[clip]]\nname = \"Take\"\nmirror = false\n"] {
        folder.write("bare.anim.toml", sidecar);
        let pose = folder.json("pose bare.gltf --clip Take --time 0.5 --mirror");
        assert_at(&pose, "Hand.R", [-1.0, 1.0, 0.5]);
        assert_at(&pose, "Hand.L", [1.0, 1.0, 0.0]);
    }
}

#[test]
fn an_additive_clip_is_added_to_the_rest_pose() {
    assert_at(&Folder::new().json("pose puppet.gltf --clip Extra --time 0.25"), "Hand.L", [1.0, 1.0, 0.25]);
}

#[test]
fn a_pack_gives_the_pose_of_its_source_but_only_the_twins_that_it_has() {
    let folder = Folder::new();
    folder.run("pack bare.gltf -o world.pack");
    assert_eq!(
        folder.run("pose world.pack --clip Take --time 0.7"),
        folder.run("pose bare.gltf --clip Take --time 0.7")
    );
    folder.refuses("pose world.pack --clip Take --time 0.7 --mirror", "mirror");
}

#[test]
fn real_models_match_the_corpus() {
    let Some(corpus) = corpus() else { return };
    let folder = Folder::new();
    for name in ["fox", "cesium-man", "box-animated", "simple-skin", "fbx-maya-character"] {
        let expected = std::fs::read_to_string(corpus.join(name).join("expected.json")).unwrap();
        let expected: Value = serde_json::from_str(&expected).unwrap();
        let (clip, meters) = (&expected["clips"][0], expected["unit_meters"].as_f64().unwrap_or(1.0));
        let (sample, file) = (items(&clip["samples"]).last().unwrap(), expected["model"].as_str().unwrap());
        let pose = folder.json(&format!("pose corpus/{name}/{file} --index 0 --time {}", sample["time"]));

        for (wanted, world) in items(&expected["nodes"]).iter().zip(items(&sample["world"]).chunks(12)) {
            let key = if wanted["index"].is_null() { "name" } else { "index" };
            for at in [3, 7, 11] {
                let got = node(&pose, key, &wanted[key])["world"][at].as_f64().unwrap();
                let error = (got / meters - world[at].as_f64().unwrap()).abs();
                assert!(error <= 1e-3 * expected["extent"].as_f64().unwrap(), "{name}: {wanted} is off by {error}");
            }
        }
    }
}
