//! `include`: markup that is written once, and what a body can add, override and leave out.

use crate::project::*;
use throng::{Crowd, Mode, Model, Play, author::ModelSource};

/// The manual's two bodies on one animation file, with the sidecars that it shows. The farmer's rig has other names.
fn manual() -> Project {
    let project = Project::new();
    let takes = [("Idle", 2.0), ("Gaits", 2.0), ("Attack", 1.0), ("Swim", 3.0)];
    project.animations("content/animations/moves.gltf", JOINTS, &takes);
    project.model("content/guard.gltf", &[]);
    project.model("content/farmer.gltf", &[("Dig", 4.0)]);
    project.write("content/farmer.gltf", project.text("content/farmer.gltf").replace("Spine", "rig:spine"));
    let page = include_str!("../../../docs/content.md").replace("\r\n", "\n");
    for block in page.split("```toml\n# content/").skip(1) {
        let (name, rest) = block.split_once('\n').unwrap();
        project.write(&format!("content/{name}"), rest.split_once("```").unwrap().0);
    }
    project
}

#[test]
fn the_manuals_two_bodies_share_one_animation_files_markup() {
    let project = manual();
    project.succeeds("pack content -o world.pack --strict");
    let world = throng::open(project.path("world.pack")).unwrap();
    let [guard, farmer] = ["guard", "farmer"].map(|name| world.model(name).unwrap());
    assert_eq!(outline(guard), ["Idle 2", "Walk 1 Step@0 Step@0.5", "Run 0.5", "Attack 1 Hit@0.5", "Swim 3"]);
    assert_eq!(outline(farmer), ["Dig 4", "Idle 2", "Walk 1 Step@0 Step@0.5 Dust@0.2", "Run 0.5"]);
    assert_eq!(mode(guard, "Attack"), Mode::Once);
    assert_eq!(mode(farmer, "Dig"), Mode::Once);
    assert!(guard.machine("Fight").is_ok() && farmer.machine("Fight").is_err());
    let mut crowd = Crowd::new(&world);
    for body in [guard, farmer] {
        crowd.spawn(Play::new(body.blend("Move").unwrap())).unwrap();
    }

    let sidecar = "content/animations/moves.anim.toml";
    project.write(sidecar, project.text(sidecar).replace("[45, 60]", "[30, 60]"));
    assert_mentions(&project.succeeds("pack content -o world.pack").out, &["rebuilt farmer", "rebuilt guard"]);
}

fn mode(model: &Model, clip: &str) -> Mode {
    model.clips().find(|it| it.name() == clip).unwrap().mode()
}

const MOVES: &str = "fps = 10
[[clip]]
name = 'Jog'
take = 0
frames = [0, 10]
event = [{ name = 'Step', frame = 2 }, { name = 'Step', frame = 7 }, { name = 'Dust', frame = 5 }]
[[clip]]
name = 'Dash'
take = 'Gaits'
frames = [20, 40]
mode = 'once'
";
const JOG: &str = "Jog 1 Step@0.2 Step@0.7 Dust@0.5";

/// The soldier, and `lib/moves.gltf` with takes Gaits (4 s) and Jump (3 s).
fn with_moves(moves: &str, sidecar: &str) -> Project {
    let project = Project::soldier(sidecar);
    project.animations("lib/moves.gltf", JOINTS, &[("Gaits", 4.0), ("Jump", 3.0)]);
    project.write("lib/moves.anim.toml", moves);
    project
}

fn including(lines: &str) -> Project {
    with_moves(MOVES, &format!("include = 'lib/moves.gltf'\n{lines}"))
}

#[track_caller]
fn clips(project: &Project) -> Vec<String> {
    project.succeeds("check . --strict");
    outline(&project.open("soldier.gltf"))
}

fn source(project: &Project) -> ModelSource {
    throng::import::read(project.path("soldier.gltf")).unwrap()
}

#[test]
fn an_animation_file_is_included_by_its_model_or_its_sidecar_and_counts_once() {
    for sidecar in [
        "include = 'lib/moves.gltf'",
        r"include = 'LIB\Moves.anim.toml'",
        "include = ['lib/moves.gltf', 'lib/../lib/moves.anim.toml']",
        "include = 'lib/moves.anim.toml'\ntakes_from = 'lib/moves.gltf'",
        "include = 'lib/moves.gltf'\nfps = 60",
    ] {
        let expected = ["Idle 2", "Walk 1", "Fire 4", JOG, "Dash 2", "Jump 3"];
        assert_eq!(clips(&with_moves(MOVES, sidecar)), expected, "{sidecar}");
    }
}

#[test]
fn takes_from_leaves_the_other_files_sidecar_unread() {
    assert_eq!(clips(&with_moves(MOVES, "takes_from = 'lib/moves.gltf'"))[3..], ["Gaits 4", "Jump 3"]);
}

#[test]
fn an_animation_file_can_have_an_xna_sidecar() {
    let project = Project::soldier("include = 'old.gltf'");
    project.animations("old.gltf", JOINTS, &[("Fire", 4.0)]);
    project.write("old_Anims.xml", XNA);
    assert_eq!(clips(&project), ["Idle 2", "Walk 1", "Fire 4", XNA_CLIPS[2], XNA_CLIPS[3]]);
}

#[test]
fn a_clip_with_no_take_amends_the_included_one_in_its_place() {
    let cases = [
        ("event = { name = 'Puff', frame = 9 }", "Jog 1 Step@0.2 Step@0.7 Dust@0.5 Puff@0.9"),
        ("event = { name = 'Step', frame = 1 }", "Jog 1 Dust@0.5 Step@0.1"),
        ("event = []", "Jog 1"),
        ("without_events = 'Step'", "Jog 1 Dust@0.5"),
        ("frames = [1, 21]", "Jog 2 Step@0.1 Step@0.6 Dust@0.4"),
        ("fps = 20", "Jog 0.5 Step@0.1 Step@0.35 Dust@0.25"),
        ("mode = 'once'", JOG),
    ];
    for (key, expected) in cases {
        let project = including(&format!("fps = 60\n[[clip]]\nname = 'Jog'\n{key}"));
        assert_eq!(clips(&project)[3..], [expected, "Dash 2", "Jump 3"], "{key}");
    }
    let model = including("clip = [{ name = 'Jog', laps = 2 }, { name = 'Dash', trim = true }]").open("soldier.gltf");
    assert_eq!([mode(&model, "Jog"), mode(&model, "Dash")], [Mode::Laps(2), Mode::Once]);
}

#[test]
fn frames_count_in_the_rate_of_the_clip_that_is_amended_and_a_new_clips_in_its_own_files() {
    let project = including(
        "fps = 20
        clip = [
            { name = 'Jump', event = { name = 'Land', frame = 20 } },
            { name = 'Shot', take = 'Fire', frames = [0, 10] },
            { name = 'Trot', take = 'Gaits', frames = [0, 5] },
        ]",
    );
    assert_eq!(clips(&project)[2..], ["Shot 0.5", JOG, "Dash 2", "Trot 0.25", "Jump 3 Land@2"]);
}

#[test]
fn a_clip_with_a_take_replaces_the_included_one_whole() {
    let project = including("clip = [{ name = 'Jog', take = 'Fire' }, { name = 'Dash', take = 'Walk' }]");
    assert_eq!(clips(&project), ["Idle 2", "Dash 1", "Jog 4", "Jump 3"]);
    assert_eq!(mode(&project.open("soldier.gltf"), "Dash"), Mode::Loop);
}

#[test]
fn a_bodys_own_take_replaces_the_included_clip_of_its_name_unless_a_clip_draws_on_it() {
    let moves = "clip = { name = 'Walk', take = 'Gaits', event = { name = 'Step', time = 3 } }";
    let cases: [(&str, &[&str]); 3] = [
        ("", &["Idle 2", "Walk 1", "Fire 4", "Jump 3"]),
        ("clip = { name = 'Walk', mode = 'once' }", &["Idle 2", "Walk 1", "Fire 4", "Jump 3"]),
        ("clip = { name = 'Limp', take = 'Walk' }", &["Idle 2", "Limp 1", "Fire 4", "Walk 4 Step@3", "Jump 3"]),
    ];
    for (lines, expected) in cases {
        assert_eq!(clips(&with_moves(moves, &format!("include = 'lib/moves.gltf'\n{lines}"))), expected, "{lines}");
    }
}

#[test]
fn each_animation_files_clips_mean_its_own_takes_and_the_later_animation_file_wins() {
    let project = Project::new();
    project.model("soldier.gltf", &[("mixamo.com", 1.0)]);
    for (name, seconds) in [("a", 2.0), ("b", 3.0)] {
        project.animations(&format!("{name}.gltf"), JOINTS, &[("mixamo.com", seconds)]);
        project.write(&format!("{name}.anim.toml"), format!("clip = [{{ name = 'Walk' }}, {{ name = '{name}' }}]"));
    }
    project.write("soldier.anim.toml", "include = ['a.gltf', 'b.gltf']");
    assert_eq!(clips(&project), ["mixamo.com 1", "a 2", "Walk 3", "b 3"]);
    project.write("soldier.anim.toml", "include = ['b.gltf', 'a.gltf']");
    assert_eq!(clips(&project), ["mixamo.com 1", "b 3", "Walk 2", "a 2"]);
}

#[test]
fn markup_with_no_takes_cuts_those_of_each_body_and_is_no_stray_sidecar() {
    let project = Project::soldier("include = 'cuts.anim.toml'\nclip = { name = 'Walk', mode = 'once' }");
    let cuts = "clip = [{ name = 'Aim', take = 2, seconds = [0, 1] }, { name = 'Walk', event = { name = 'Step', time = 0.5 } }]";
    project.write("cuts.anim.toml", cuts);
    assert_eq!(clips(&project), ["Idle 2", "Walk 1 Step@0.5", "Aim 1"]);
    assert_eq!(mode(&project.open("soldier.gltf"), "Walk"), Mode::Once);
    project.remove("soldier.anim.toml");
    assert_mentions(&project.fails("check . --strict"), &["this sidecar has no model"]);
}

#[test]
fn markup_that_several_animation_files_include_cuts_the_takes_of_each_and_not_the_bodys() {
    let project = Project::soldier("include = ['a.gltf', 'b.gltf']");
    project.write("cuts.toml", "only_clips = true\nclip = { name = 'Start', take = 0, seconds = [0, 0.5] }");
    for name in ["a", "b"] {
        project.animations(&format!("{name}.gltf"), JOINTS, &[(name, 2.0), ("Spare", 1.0)]);
        project.write(&format!("{name}.anim.toml"), "include = 'cuts.toml'");
    }
    assert_eq!(clips(&project), ["Idle 2", "Walk 1", "Fire 4", "Start 0.5"]);
    let source = source(&project);
    assert_eq!(source.takes.iter().map(|take| &take.name).collect::<Vec<_>>(), ["Idle", "Walk", "Fire", "b"]);
}

#[test]
fn included_files_nest_with_paths_from_their_own_folders_and_amend_in_order() {
    let project = with_moves(MOVES, "include = ['sets/a.toml', 'sets/b.toml', 'last.toml']");
    project.animations("sets/more/Roll.gltf", JOINTS, &[("mixamo.com", 0.5)]);
    let amend = |event: &str| format!("[[clip]]\nname = 'Dash'\nevent = {{ name = '{event}', frame = 30 }}\n");
    let roll = "[[clip]]\nname = 'Roll'\nfile = 'more/Roll.gltf'";
    project.write("sets/a.toml", format!("include = '../lib/moves.gltf'\n{}{roll}", amend("A")));
    project.write("sets/b.toml", format!("include = '../lib/moves.gltf'\n{}", amend("B")));
    project.write("last.toml", amend("C"));
    assert_eq!(clips(&project)[3..], [JOG, "Dash 2 A@1 B@1 C@1", "Jump 3", "Roll 0.5"]);
}

#[test]
fn markup_that_borrows_from_one_of_the_bodies_gives_that_body_no_second_copy() {
    let project = Project::soldier("include = 'all.toml'");
    project.write("all.toml", "takes_from = 'soldier.gltf'\nclip = { name = 'Shot', take = 'Fire' }");
    project.model("cow.gltf", &[]);
    project.write("cow.anim.toml", "include = 'all.toml'");
    assert_eq!(clips(&project), ["Idle 2", "Walk 1", "Shot 4"]);
    assert_eq!(outline(&project.open("cow.gltf")), ["Idle 2", "Walk 1", "Shot 4"]);
}

#[test]
fn logic_goes_over_the_classs_and_under_the_bodys_and_the_class_is_inherited() {
    let params = |pairs: &[(&str, u32)]| -> String {
        let param = |(name, default): &(&str, u32)| format!("{{ name = '{name}', default = {default} }}, ");
        format!("param = [{}]", pairs.iter().map(param).collect::<String>())
    };
    let moves = format!("class = 'Any'\n{}", params(&[("B", 2), ("C", 2), ("D", 2)]));
    let project =
        with_moves(&moves, &format!("include = 'lib/moves.gltf'\nwithout.param = 'D'\n{}", params(&[("C", 3)])));
    project.write("classes.toml", format!("[Any]\nrequired = ['Jump']\n{}", params(&[("A", 1), ("B", 1), ("C", 1)])));
    let source = source(&project);
    let found: Vec<_> = source.params.iter().map(|param| (param.name.as_str(), param.default)).collect();
    assert_eq!(found, [("A", 1.0), ("B", 2.0), ("C", 3.0)]);
    assert_eq!(clips(&project)[0], "Jump 3");
}

/// The clips that have root motion, and those that have a mirrored twin.
fn moving_and_mirrored(project: &Project) -> [Vec<String>; 2] {
    let model = project.open("soldier.gltf");
    let tests: [fn(&throng::ClipInfo) -> bool; 2] = [|clip| clip.has_root_motion(), |clip| clip.can_mirror()];
    tests.map(|test| model.clips().filter(test).map(|clip| clip.name().to_owned()).collect())
}

#[test]
fn an_animation_files_root_motion_and_mirroring_go_with_its_takes_unless_the_body_says_otherwise() {
    let moves = format!("root_motion = true\nmirror = true\n{MOVES}root_motion = false");
    let body = |lines: &str| moving_and_mirrored(&with_moves(&moves, &format!("include = 'lib/moves.gltf'\n{lines}")));
    assert_eq!(body(""), [vec!["Jog", "Jump"], vec!["Jog", "Dash", "Jump"]]);
    assert_eq!(body("mirror.axis = 'x'"), body(""));
    assert_eq!(
        body("clip = { name = 'Jump', mirror = false, root_motion = false }"),
        [vec!["Jog"], vec!["Jog", "Dash"]]
    );
    assert_eq!(body("root_motion = false\nmirror = false"), [[""; 0]; 2]);
}

#[test]
fn the_settings_of_markup_that_has_no_model_hold_for_the_whole_body_unless_it_has_its_own() {
    let project = Project::soldier("include = 'common.toml'\ntolerance.shell = 0.5");
    project.write("common.toml", "root_motion = true\nmirror = true\nreduced.drop = 'Spine'\ntolerance.shell = 0.25");
    assert_eq!(moving_and_mirrored(&project), [["Idle", "Walk", "Fire"]; 2]);
    let source = source(&project);
    assert_eq!((source.tolerance.shell, source.reduced.drop.len()), (0.5, 1));
    project.write("common.toml", "\nheight = 1.8");
    assert_mentions(&project.fails("check ."), &["common.toml:2: \"height\" describes one model"]);
}

#[test]
fn an_animation_files_size_stays_with_it() {
    assert_eq!(source(&with_moves("scale = 2", "include = 'lib/moves.gltf'")).scale, None);
}

#[test]
fn a_body_chooses_among_included_clips_and_an_animation_file_only_among_its_own() {
    assert_eq!(clips(&including("only_clips = ['Dash', 'Idle']")), ["Idle 2", "Dash 2"]);
    assert_eq!(clips(&including("only_clips = true\nclip.name = 'Jog'")), [JOG]);
    assert_eq!(clips(&including("without.clip = ['Jog', 'Dash']"))[3..], ["Jump 3"]);
    let choosy = |lines: &str| {
        clips(&with_moves(&format!("only_clips = true\n{MOVES}"), &format!("include = 'lib/moves.gltf'\n{lines}")))
    };
    assert_eq!(choosy(""), ["Idle 2", "Walk 1", "Fire 4", JOG, "Dash 2"]);
    assert_eq!(choosy("clip.name = 'Jump'")[3..], [JOG, "Dash 2", "Jump 3"]);
    assert_eq!(choosy("only_clips = 'Jump'"), ["Jump 3"]);
}

#[test]
fn leaving_out_a_clip_that_included_logic_plays_is_an_error_unless_it_is_guarded_or_goes_too() {
    let moves = "blend = { name = 'Both', clips = { clip = 'Gaits', weight = 1 } }
        [[machine]]
        name = 'Body'
        state = [{ name = 'Rest', empty = true }, { name = 'Jump' }]
        transition = { to = 'Jump', when = { has_clip = 'Jump' } }";
    let body = |lines: &str| with_moves(moves, &format!("include = 'lib/moves.gltf'\nonly_clips = 'Idle'\n{lines}"));
    let errors = body("").fails("check soldier.gltf");
    assert_mentions(
        &errors,
        &["soldier.anim.toml:2: this leaves out clip \"Gaits\"", "moves.anim.toml:1", "[without]"],
    );
    assert!(!errors.contains("Jump"), "{errors}");
    assert!(body("without.blend = 'Both'").open("soldier.gltf").machine("Body").is_ok());
}

#[test]
fn a_cycle_of_includes_is_one_error_at_the_line_that_closes_it() {
    let cases = [
        ("a.toml", "b.toml:2: ", "a.toml includes b.toml, which includes a.toml"),
        ("./b.toml", "b.toml:2: ", "b.toml includes b.toml"),
        (
            "soldier.gltf",
            "b.toml:2: ",
            "soldier.anim.toml includes a.toml, which includes b.toml, which includes soldier",
        ),
    ];
    for (target, place, chain) in cases {
        let project = Project::soldier("include = 'a.toml'");
        project.write("a.toml", "include = 'b.toml'");
        project.write("b.toml", format!("# Round again.\ninclude = '{target}'"));
        let errors = project.fails("check .");
        assert_eq!(errors.lines().count(), 1, "{errors}");
        assert_mentions(&errors, &[place, "cycle of includes", chain]);
    }
}

#[test]
fn includes_nest_32_deep_however_many_ways_lead_to_each() {
    let project = Project::soldier("include = '1.toml'");
    for depth in 1..33 {
        project.write(&format!("{depth}.toml"), format!("include = ['{0}.toml', './{0}.toml']", depth + 1));
    }
    project.write("33.toml", "fps = 30");
    assert_mentions(&project.fails("check soldier.gltf"), &["32.toml:1: includes are nested more than 32 deep"]);
    project.write("32.toml", "clip = { name = 'Shot', take = 'Fire' }");
    assert_eq!(clips(&project)[2], "Shot 4");
}

#[test]
fn a_problem_in_shared_markup_is_reported_once_at_its_own_line_with_the_bodies_that_have_it() {
    let cases = [
        ("\n[[clip]]\nname = 'A'\ntake = 'Frie'", "shared.toml:2: clip \"A\""),
        ("\n[[clip]]\nname = 'Fire'\nseconds = [0, 9]", "shared.toml:2: clip \"Fire\": seconds 0 to 9 are outside"),
        ("[[clip]]\nname = 'Fire'\nevent = { name = 'E', time = 9 }", "shared.toml:3: event \"E\""),
        ("[[clip]]\nname = 'Fire'\nmdoe = 'once'", "shared.toml:3: unknown key \"mdoe\""),
        ("\nmask = { name = 'M', include = 'Tail' }", "shared.toml:2: mask \"M\""),
        ("\nblend = { name = 'B', clips = { clip = 'X', weight = 1 } }", "shared.toml:2: blend \"B\""),
        ("\ntakes_from = 'none.gltf'", "shared.toml:2: there is no file"),
        ("\n\nclip = [", "shared.toml:3: this is not valid TOML"),
    ];
    for (shared, expected) in cases {
        let project = Project::soldier("include = 'shared.toml'\nclip = { name = 'Fire', mode = 'once' }");
        project.model("farm/cow.gltf", &[("Idle", 2.0), ("Walk", 1.0), ("Fire", 4.0)]);
        project.write("farm/cow.anim.toml", "include = '../shared.toml'");
        project.write("shared.toml", shared);
        let errors = project.fails("check .");
        assert!(errors.lines().all(|line| line.contains(expected)), "{expected:?} is not in:\n{errors}");
        // A message that names its model, or a path from that model's folder, is another for each.
        if !errors.contains("model \"cow\"") && !errors.contains("none.gltf") {
            assert_eq!(errors.lines().count(), 1, "{errors}");
            assert_mentions(&errors, &["(included by \"cow\", \"soldier\")"]);
        }
    }
}

#[test]
fn a_shared_blend_whose_markers_cant_be_matched_is_one_warning_at_its_line() {
    let shared = "[[clip]]
name = 'Walk'
event = [
    { name = 'Step', time = 0.0, data = { type = 'Footstep', foot = 'left' } },
    { name = 'Step', time = 0.5, data = { type = 'Footstep', foot = 'right' } },
]
[[blend]]
name = 'Amble'
clips = [{ clip = 'Walk', weight = 1 }, { clip = 'Idle', weight = 1 }]";
    let project = Project::soldier("include = 'shared.toml'");
    project.model("cow.gltf", &[("Idle", 2.0), ("Walk", 1.0)]);
    project.write("cow.anim.toml", "include = 'shared.toml'");
    project.write("shared.toml", shared);
    let warnings = project.fails("check . --strict");
    assert_eq!(warnings.lines().filter(|line| line.contains("aligns by phase")).count(), 1, "{warnings}");
    assert_mentions(&warnings, &["shared.toml:7: blend \"Amble\" aligns by phase", "\"cow\", \"soldier\""]);
}

#[test]
fn a_problem_that_an_animation_file_has_by_itself_blames_no_body() {
    let errors =
        with_moves("clip = { name = 'Jump', seconds = [0, 9] }", "include = 'lib/moves.gltf'").fails("check .");
    assert_eq!(errors.lines().count(), 1, "{errors}");
    assert!(errors.contains("moves.anim.toml:1: ") && !errors.contains("included by"), "{errors}");
}

#[test]
fn a_mistake_in_the_bodys_sidecar_is_one_error_at_its_line() {
    let cases = [
        ("clip = { name = 'Jgo', mode = 'once' }", "clip \"Jgo\""),
        ("clip = { name = 'Jog', frames = [0, 99] }", "frames 0 to 99 are outside"),
        ("clip = { name = 'Jog', without_events = 'Dsut' }", "no included event \"Dsut\"; did you mean \"Dust\"?"),
        ("clip = { name = 'Idle', without_events = 'Dust' }", "no included event \"Dust\""),
        ("clip = [{ name = 'Jog' }, { name = 'Jog' }]", "two clips are named \"Jog\""),
        ("without.clip = 'Dsah'", "no clip \"Dsah\"; did you mean \"Dash\"?"),
        ("without.machine = 'Body'", "no included machine \"Body\""),
        ("without.clips = 'Jog'", "did you mean \"clip\"?"),
        ("only_clips = 3", "must be true, false or a list"),
    ];
    for (line, expected) in cases {
        let errors = including(line).fails("check soldier.gltf");
        assert_eq!(errors.lines().count(), 1, "{errors}");
        assert_mentions(&errors, &["soldier.anim.toml:2: ", expected]);
    }
}

#[test]
fn an_include_that_is_not_found_is_not_blamed_on_the_clips_that_amend_it() {
    for (path, expected) in
        [("lib/move.gltf", "did you mean \"moves.gltf\"?"), ("lib", "is a folder"), ("lib/*.toml", "takes no globs")]
    {
        let sidecar = format!("\ninclude = '{path}'\nonly_clips = 'Dash'\nclip = {{ name = 'Jog', mode = 'once' }}");
        let errors = with_moves(MOVES, &sidecar).fails("check soldier.gltf");
        assert_eq!(errors.lines().count(), 1, "{errors}");
        assert_mentions(&errors, &["soldier.anim.toml:2: ", expected]);
    }
}

#[test]
fn an_included_file_is_never_overwritten_by_the_pack() {
    let project = Project::soldier("include = 'shared.toml'");
    project.write("shared.toml", "fps = 30");
    assert_mentions(&project.fails("pack . -o shared.toml"), &["names a source file"]);
}
