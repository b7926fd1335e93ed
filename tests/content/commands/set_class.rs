//! `throng set-class`.

use crate::project::*;
use serde_json::json;

fn soldier(sidecar: impl AsRef<[u8]>) -> Project {
    let project = Project::soldier("");
    project.write("soldier.anim.toml", sidecar);
    project.write("classes.toml", CLASSES);
    project
}

const BEFORE: &str = r#"# The rifleman.

class   =  'Soldier'   # for now
fps = 30

# Locomotion
[[clip]]
    name = "Walk"  # brisk
    frames = [ 0,30 ]

    [[clip.event]]
    name = "Step"
    frame = 15
# The end."#;

fn after() -> String {
    BEFORE.replace("'Soldier'", "\"Civilian\"").replace("# brisk\n", "# brisk\n    role = \"disabled\"\n")
}

#[test]
fn a_required_clip_that_the_new_class_does_not_list_is_disabled_with_a_warning() {
    let project = soldier(BEFORE);
    let run = project.succeeds("set-class soldier.gltf Civilian --json");
    assert_mentions(&run.err, &["warning: soldier.anim.toml:7: clip \"Walk\" is now disabled"]);
    assert_eq!((&run.json()["previous"], &run.json()["disabled"]), (&json!("Soldier"), &json!(["Walk"])));
    assert_eq!(project.text("soldier.anim.toml"), after());
    let model = project.open("soldier.gltf");
    assert_eq!((model.class(), clip_names(&model)), (Some("Civilian"), vec!["Idle", "Fire"]));
}

#[test]
fn the_encoding_and_line_endings_are_kept() {
    let forms: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
    ];
    for save in forms {
        let project = soldier(save(BEFORE));
        project.succeeds("set-class soldier.anim.toml Civilian");
        assert_eq!(project.bytes("soldier.anim.toml"), save(&after()));
    }
}

#[test]
fn a_required_clip_is_disabled_however_the_sidecar_writes_it() {
    let sidecars = [
        "",
        "\n",
        "\n[[clip]]\nname = 'Fire'",
        "\n[[clip]]\nname = 'Walk'",
        "\n[[clip]]\nrole = 'required' # keep\nname = 'Walk'\n",
        "\n[clip]\nname = 'Walk'",
        "\n[clip]\nname = 'Fire'",
        "\nclip = []",
        "\nclip = [{ name = 'Fire' }]",
        "\nclip = [{ name = 'Walk' }, { name = 'Fire' }]",
        "\nclip = { name = 'Fire' }",
        "\nclip.name = 'Walk'",
        "\n[mirror]\naxis = 'x' # no newline",
    ];
    for sidecar in sidecars {
        let project = soldier(format!("class = 'Soldier'{sidecar}"));
        assert_mentions(&project.succeeds("set-class soldier.gltf Civilian").err, &["\"Walk\" is now disabled"]);
        assert_eq!(clip_names(&project.open("soldier.gltf")), ["Idle", "Fire"], "{sidecar}");
    }
}

#[test]
fn a_class_is_added_under_the_files_heading() {
    let cases = [
        ("", "class = \"Soldier\"\n"),
        ("# Heading\n\nfps = 30\n", "# Heading\n\nclass = \"Soldier\"\nfps = 30\n"),
        ("# On the clip\n[[clip]]\nname = 'Fire'\n", "class = \"Soldier\"\n\n# On the clip\n[[clip]]\nname = 'Fire'\n"),
        (
            "clip = { name = 'Walk', role = 'optional' }",
            "class = \"Soldier\"\nclip = { name = 'Walk', role = \"required\" }",
        ),
    ];
    for (before, after) in cases {
        let project = soldier(before);
        assert_eq!(project.succeeds("set-class soldier.gltf Soldier").err, "");
        assert_eq!(project.text("soldier.anim.toml"), after);
    }
}

#[test]
fn a_model_with_no_sidecar_gets_one_and_names_stay_text() {
    let project = soldier("");
    project.remove("soldier.anim.toml");
    project.write("classes.toml", "['a\"\\b]']\nrequired = ['Walk']");
    project.succeeds("set-class soldier.gltf a\"\\b]");
    assert_eq!(project.open("soldier.gltf").class(), Some("a\"\\b]"));
}

#[test]
fn an_xna_sidecar_becomes_toml_with_the_same_clips_and_comments() {
    let project = soldier("");
    project.remove("soldier.anim.toml");
    project.write("soldier_anims.xml", utf16(&format!("\u{feff}{XNA}<!-- two\nlines -->"), u16::to_le_bytes));
    assert_mentions(
        &project.succeeds("set-class soldier.gltf Soldier").out,
        &["replaced soldier_anims.xml by soldier.anim.toml"],
    );
    assert!(!project.path("soldier_anims.xml").exists());
    let model = project.open("soldier.gltf");
    assert_eq!((model.class(), outline(&model)), (Some("Soldier"), XNA_CLIPS.map(String::from).into()));
    let comments =
        ["# Exported from the rifle scene.\n", "# Too slow?\n[[clip]]\nname = \"Dégainer\"", "# two\n# lines\n"];
    assert_mentions(&project.text("soldier.anim.toml"), &comments);
}

#[test]
fn a_refusal_changes_nothing() {
    let project = soldier(BEFORE);
    assert_mentions(&project.fails("set-class soldier.gltf Civillian"), &["did you mean \"Civilian\"?"]);
    assert_eq!(project.text("soldier.anim.toml"), BEFORE);

    project.write("soldier.anim.toml", "fsp = 30");
    assert_mentions(&project.fails("set-class soldier.gltf Civilian"), &["soldier.anim.toml:1: "]);
    assert_eq!(project.text("soldier.anim.toml"), "fsp = 30");

    // Converting this would lose the element that is not understood.
    project.remove("soldier.anim.toml");
    project.write("soldier_Anims.xml", XNA.replace("<Events>", "<Speed>2</Speed><Events>"));
    assert_mentions(&project.fails("set-class soldier.gltf Civilian"), &["<Speed>"]);
    assert!(project.path("soldier_Anims.xml").exists() && !project.path("soldier.anim.toml").exists());
}

#[test]
fn a_model_whose_class_was_renamed_can_be_moved() {
    let project = soldier("class = 'Trooper'\nclip = [{ name = 'Fire', role = 'required' }]");
    project.succeeds("set-class soldier.gltf Soldier");
    assert_eq!(clip_names(&project.open("soldier.gltf")), ["Idle", "Walk"]);
}

#[test]
fn what_the_change_breaks_is_said() {
    let project = soldier("class = 'Soldier'\nmachine = { name = 'Body', state.name = 'Walk' }\n");
    assert_mentions(&project.succeeds("set-class soldier.gltf Civilian").err, &[":2: the model doesn't build yet"]);
}

#[test]
fn included_clips_get_their_roles_in_the_bodys_sidecar_and_the_animation_file_is_left_alone() {
    const MOVES: &str = "class = 'Soldier'
        clip = [
            { name = 'Walk', take = 'Gaits', seconds = [0, 1], event = { name = 'Step', time = 0.5 } },
            { name = 'Sit', take = 'Gaits', seconds = [1, 3], role = 'optional' },
            { name = 'Nap', take = 'Gaits', role = 'disabled' },
        ]";
    let bodies = [
        "include = 'moves.gltf'",
        "include = 'moves.gltf'\nonly_clips = ['Idle', 'Walk', 'Sit']\n[without]\nclip = 'Nap' # never",
        "include = 'moves.gltf'\nclip = [{ name = 'Walk', mode = 'once' }, { name = 'Sit' }, { name = 'Nap' }]",
    ];
    for body in bodies {
        let project = Project::new();
        project.write("classes.toml", "Soldier.required = ['Idle', 'Walk']\nClerk.required = ['Sit', 'Idle']");
        project.animations("moves.gltf", JOINTS, &[("Idle", 2.0), ("Gaits", 4.0)]);
        project.write("moves.anim.toml", MOVES);
        project.model("clerk.gltf", &[]);
        project.write("clerk.anim.toml", body);
        let change = project.succeeds("set-class clerk.gltf Clerk --json").json();
        assert_eq!((&change["previous"], &change["disabled"]), (&json!("Soldier"), &json!(["Walk"])), "{body}");
        project.succeeds("check clerk.gltf --strict");
        assert_eq!(outline(&project.open("clerk.gltf")), ["Sit 2", "Idle 2"], "{body}");
        assert_eq!(project.text("moves.anim.toml"), MOVES);
    }
}

#[test]
fn a_take_that_is_named_after_its_file_is_disabled_by_that_name() {
    let project = Project::new();
    project.write("classes.toml", CLASSES);
    project.model("soldier.gltf", &[("T pose", 1.0)]);
    project.animations("anims/Idle.gltf", JOINTS, &[("mixamo.com", 2.0)]);
    project.animations("anims/Walk.gltf", JOINTS, &[("mixamo.com", 1.0)]);
    let rest = "only_clips = ['Idle', 'Walk']\n[[takes_from]]\nfiles = 'anims/*'\nname_after_file = true\n";
    project.write("soldier.anim.toml", format!("class = 'Soldier'\n{rest}"));
    project.succeeds("set-class soldier.gltf Civilian");
    let added = "\n[[clip]]\nname = \"Walk\"\nrole = \"disabled\"\n";
    assert_eq!(project.text("soldier.anim.toml"), format!("class = \"Civilian\"\n{rest}{added}"));
    assert_eq!(outline(&project.open("soldier.gltf")), ["Idle 2"]);
}
