//! What is wrong in a sidecar is reported with its line, its cause and the nearest valid choice.

use crate::project::*;

/// Each case is a sidecar whose lines are split by ` / `, the line at fault, and what the one error must say.
#[rustfmt::skip]
const TOML_CASES: &[(&str, u32, &str)] = &[
    ("fps = 30 / clas = 'Soldier'", 2, r#"unknown key "clas" in the sidecar; did you mean "class"?"#),
    ("[[clips]] / name = 'Walk'", 1, r#"did you mean "clip"?"#),
    ("[[clip]] / name = 'Walk' / frame = [1, 2]", 3, r#"unknown key "frame" in a clip; did you mean "frames"?"#),
    ("[[clip]] / name = 'Walk' / class = 'Soldier'", 3, "before its first table"),
    ("[[clip]] / name = 'Walk' / height = 1.8", 3, "before its first table"),
    ("[feet] / left = 'LeftFoot' / scale = 2", 3, r#""scale" is not a foot"#),
    ("[[clip]] / name = 'Walk' / mode = 'pingpong'", 3, r#"did you mean "ping-pong"?"#),
    ("[[clip]] / name = 'Walk' / role = '?'", 3, r#"the choices are "required", "optional", "disabled""#),
    ("[[clip]] / take = 'Walk'", 1, r#"a clip needs "name""#),
    ("[[clip]] / name = ''", 2, "must be a name"),
    ("[[clip]] / name = 'Walk' / take = -1", 3, "a whole number, 0 or more, not -1"),
    ("[[clip]] / name = 'Walk' / seconds = [0, 0.5, 1]", 3, "must be [start, end], not a list of 3"),
    ("[[clip]] / name = 'Walk' / seconds = [0, 1] / frames = [0, 9]", 4, r#"both "seconds" and "frames""#),
    ("[[clip]] / name = 'Walk' / mode = 'once' / laps = 2", 4, "laps of a loop"),
    ("[[clip]] / name = 'Walk' / trim = 'yes'", 3, r#"must be true or false, not the text "yes""#),
    ("[[clip]] / name = 'Walk' / [[clip.event]] / name = 'E'", 3, r#"needs "frame" or "time""#),
    ("[[clip]] / name = 'Walk' / [[clip.event]] / name = 'E' / time = nan", 5, "must be a number, not nan"),
    ("[[clip]] / name = 'Walk' / [[clip.event]] / name = 'E' / time = 0 / data = { a = 1 }", 6, r#"needs a "type""#),
    ("[[clip]] / name = 'Walk' / event = { name = 'E', time = 0, data = { type = 'T', a = 2020-01-01 } }", 3, "2020"),
    ("fps = '30'", 1, r#""fps" must be a number, not the text "30""#),
    ("fps = 0", 1, "more than 0"),
    ("fps = 30 / fps = 24", 2, "duplicate key"),
    ("fps = 29,97", 1, "not valid TOML"),
    ("[root_motion] / axes = ['x', 'yaww']", 2, r#"did you mean "yaw"?"#),
    ("[mirror] / pairs = [['LeftFoot']]", 2, "[joint, joint]"),
    ("[[machine]] / name = 'M' / state = { name = 'Idle', clip = 'Idle', empty = true }", 3, "keep one"),
    ("[[machine]] / name = 'M' / state.name = 'Idle' / transition = { from = [], to = 'Idle' }", 4, "any state"),
    // These are the builder's, and show that lines reach it.
    ("fps = 30 / [[clip]] / name = 'Shot' / take = 'Frie'", 2, r#"did you mean "Fire"?"#),
    ("fps = 30 / [[clip]] / name = 'Walk' / frames = [20, 10]", 2, "20"),
    ("fps = 30 / [[clip]] / name = 'Walk' / frames = [0, 31]", 2, "30"),
    ("# no rate / [[clip]] / name = 'Walk' / frames = [0, 10]", 2, "fps"),
    ("fps = 30 / [[clip]] / name = 'Fire' / frames = [51, 99] / [[clip.event]] / name = 'E' / frame = 104", 5, "51 to 99"),
    ("# / [[mask]] / name = 'M' / include = 'Spin'", 2, r#"did you mean "Spine"?"#),
    ("[[machine]] / name = 'M' / [[machine.state]] / name = 'Wlak'", 3, r#"did you mean "Walk"?"#),
    ("clip = { name = 'Stroll', take = 'Walk' } / [[machine]] / name = 'M' / state.name = 'Walk'", 4, "that is a take"),
];

#[test]
fn each_mistake_in_toml_gives_one_error_on_its_line() {
    let project = Project::soldier("");
    for (sidecar, line, message) in TOML_CASES {
        project.write("soldier.anim.toml", sidecar.replace(" / ", "\r\n"));
        let error = throng::open(project.path("soldier.gltf")).expect_err(sidecar).to_string();
        assert_eq!(error.lines().count(), 1, "{sidecar}: {error}");
        assert_mentions(&error, &[&format!("soldier.anim.toml:{line}: "), message]);
    }
}

#[test]
fn each_mistake_in_xml_gives_an_error_on_its_line() {
    let cases = [
        ("Keyframe>", "KeyFrame>", 20, r#"unknown element <KeyFrame> in <Item>; did you mean "Keyframe"?"#),
        (">15<", ">1.500<", 15, r#"<StartFrame> must be a whole number, 0 or more, not "1.500""#),
        ("<EndFrame>10</EndFrame>", "", 8, "<EndFrame> is missing in <Item>"),
        ("<EndFrame>10</EndFrame>", "<EndFrame>10</EndFrame>\n<EndFrame>9</EndFrame>", 12, "given twice"),
        ("<ClipParts>", "<ClipParts>Aim", 7, "stray text \"Aim\""),
        (">Aim<", "><b>Aim</b><", 9, "holds a value"),
        (">Aim<", "> <", 9, "<ClipName> is empty"),
        (">Aim<", ">Aim & Fire<", 9, "not valid XML"),
        (">41<", ">0<", 6, "1 or more"),
        (">40<", ">41<", 13, "40"),
        (">20<", ">14<", 18, "15 to 40"),
    ];
    let project = Project::soldier("");
    project.remove("soldier.anim.toml");
    for (right, wrong, line, message) in cases {
        project.write("soldier_Anims.xml", XNA.replace(right, wrong));
        let error = throng::open(project.path("soldier.gltf")).expect_err(wrong).to_string();
        let place = format!("soldier_Anims.xml:{line}: ");
        assert!(error.lines().any(|error| error.contains(&place) && error.contains(message)), "{wrong}: {error}");
    }
}

#[test]
fn a_condition_needs_both_its_parameter_and_its_comparison() {
    for (when, message) in [("param = 'Speed'", "needs a comparison"), ("above = 1", "needs \"param\"")] {
        let states = "state = [{ name = 'Idle' }, { name = 'Walk' }]";
        let sidecar = format!(
            "param.name = 'Speed'\n[machine]\nname = 'M'\n{states}\ntransition = {{ to = 'Walk', when.{when} }}"
        );
        assert_mentions(&Project::soldier(&sidecar).fails("check ."), &["soldier.anim.toml:5: ", message]);
    }
}

#[test]
fn a_path_that_is_not_content_says_so() {
    let project = Project::soldier("");
    assert_mentions(
        &project.fails("check soldeir.gltf"),
        &["no file \"soldeir.gltf\"", "did you mean \"soldier.gltf\"?"],
    );
    assert_mentions(&project.fails("check soldier.bin"), &["soldier.bin: this is not a pack"]);
}
