//! What a sidecar and a class say reaches a running crowd, from the source and from a pack alike.

use crate::project::*;
use throng::{
    Crowd, Detail, EventQueue, Footstep, Kind, Library, Mat3x4, Model, Play, Player, Subject,
    glam::{Vec3, vec3},
};

/// One player of the soldier.
struct Stage {
    model: Model,
    crowd: Crowd,
    player: Player,
    events: EventQueue,
}

/// Runs `test` on the soldier as its source gives it, and as its pack does.
fn from_source_and_pack(project: &Project, play: impl Fn(&Model) -> Play, test: impl Fn(&mut Stage)) {
    project.succeeds("pack . -o world.pack --strict");
    for file in ["soldier.gltf", "world.pack"] {
        println!("from {file}");
        let model = project.open(file);
        let mut crowd = Crowd::new(&Library::from(model.clone()));
        let player = crowd.spawn(play(&model)).unwrap();
        test(&mut Stage { model, crowd, player, events: EventQueue::new() });
    }
}

fn clip(name: &str) -> impl Fn(&Model) -> Play {
    move |model| Play::new(model.clip(name).unwrap())
}

fn machine(model: &Model) -> Play {
    Play::new(model.machine("Body").unwrap())
}

impl Stage {
    /// Steps, and gives the records of these kinds as `kind name@moment`.
    fn step(&mut self, seconds: f64, kinds: &[Kind]) -> Vec<String> {
        self.crowd.step(seconds, &mut self.events).unwrap();
        let records = self.events.iter().filter(|event| kinds.contains(&event.kind()));
        records
            .map(|event| format!("{:?} {}@{}", event.kind(), event.name().unwrap_or(""), event.tick().seconds()))
            .collect()
    }

    fn state_after(&mut self, seconds: f64) -> &str {
        self.step(seconds, &[]);
        self.crowd.playback(self.player).unwrap().state().unwrap()
    }

    fn set(&mut self, param: &str, value: f32) {
        self.crowd.set_param(self.player, self.model.param(param).unwrap(), value).unwrap();
    }

    #[track_caller]
    fn assert_at(&self, joint: &str, expected: Vec3) {
        let mut matrices = vec![Mat3x4::IDENTITY; self.model.skeleton().joints().len()];
        self.crowd.model_matrices(self.player, &mut matrices).unwrap();
        let cells: [f32; 12] = bytemuck::cast(matrices[self.model.skeleton().find_joint(joint).unwrap()]);
        let place = vec3(cells[3], cells[7], cells[11]);
        assert!(place.distance(expected) < 2e-3, "{joint} is at {place}, not {expected}");
    }
}

#[test]
fn events_keep_their_ranges_tracks_and_payloads() {
    let project = Project::soldier(
        r#"fps = 10
        [[clip]]
        name = "Fire"
        frames = [10, 30]
        event = [
            { name = "Hit", frame = 15, until_frame = 20, track = "Gameplay" },
            { name = "Glow", time = 0.25, until = 0.75 },
            { name = "Bang", time = 1.5, data = [
                { type = "Subject", subject = "Sound", parameter = "rifle" },
                { type = "Unknown", version = 2, spread = [1, 0.5], on = true, deep.er = "é" },
            ] },
        ]"#,
    );
    from_source_and_pack(&project, clip("Fire"), |stage| {
        let fired = stage.step(1.9, &[Kind::Event, Kind::Begin, Kind::End]);
        assert_eq!(fired, ["Begin Glow@0.25", "Begin Hit@0.5", "End Glow@0.75", "End Hit@1", "Event Bang@1.5"]);
        assert_eq!(stage.events.iter().nth(1).unwrap().info().unwrap().track(), "Gameplay");
        let (bang, subject) = stage.events.of::<Subject>().next().unwrap();
        assert_eq!(*subject, Subject::new("Sound", "rifle"));
        let unknown =
            serde_json::json!({"type": "Unknown", "version": 2, "spread": [1, 0.5], "on": true, "deep": {"er": "é"}});
        assert_eq!(bang.info().unwrap().raw_payloads().nth(1).unwrap().to_json(), unknown);
    });
}

#[test]
fn only_a_marked_event_survives_a_fade_out() {
    let project = Project::soldier(
        "[clip]
        name = 'Walk'
        event = [{ name = 'Lost', time = 0.2 }, { name = 'Kept', time = 0.3, survives_fade = true }]",
    );
    from_source_and_pack(&project, clip("Walk"), |stage| {
        stage.step(0.1, &[]);
        stage.crowd.play(stage.player, clip("Idle")(&stage.model).fade(0.5)).unwrap();
        assert_eq!(stage.step(0.4, &[Kind::Event]), ["Event Kept@0.2"]);
    });
}

#[test]
fn root_motion_is_taken_from_the_axes_and_clips_that_ask_for_it() {
    let project = Project::soldier(
        "root_motion = { joint = 'Hips' }
        clip = [{ name = 'Idle', root_motion = false }, { name = 'Fire', root_motion.axes = ['x', 'y'] }]",
    );
    for (name, taken) in [("Walk", 1.0), ("Idle", 0.0), ("Fire", 0.0)] {
        from_source_and_pack(&project, clip(name), |stage| {
            let mut motion = Vec::new();
            stage.crowd.step_with_motion(0.5, &mut stage.events, &mut motion).unwrap();
            assert!(motion[0].translation.distance(Vec3::Z * taken) < 1e-3, "{name}: {motion:?}");
            stage.assert_at("Hips", vec3(0.0, 1.0, 1.0 - taken));
        });
    }
}

#[test]
fn a_mirrored_clip_lifts_and_reports_the_other_foot() {
    let project = Project::soldier(
        "mirror = { all = true, axis = 'x', pairs = [['LeftFoot', 3]] }
        clip = [
            { name = 'Walk', event = { name = 'Step', time = 0.5, data = { type = 'Footstep', foot = 'left' } } },
            { name = 'Idle', mirror = false },
        ]",
    );
    from_source_and_pack(
        &project,
        |model| clip("Walk")(model).mirrored(true),
        |stage| {
            stage.step(0.5, &[]);
            assert_eq!(stage.events.of::<Footstep>().map(|(_, step)| *step).collect::<Vec<_>>(), [Footstep::RIGHT]);
            stage.assert_at("RightFoot", vec3(-0.2, 0.25, 1.0));
            stage.assert_at("LeftFoot", vec3(0.2, 0.0, 1.0));
            assert_eq!(stage.model.clips().map(|clip| clip.can_mirror()).collect::<Vec<_>>(), [false, true, true]);
        },
    );
}

#[test]
fn a_masked_layer_overrides_only_its_joints() {
    let project = Project::soldier(
        "mask = { name = 'Legs', include = 'Spine', exclude = 'Hips', weights = { joint = 'LeftFoot', weight = 0.5 } }
        layer = { name = 'Over', mask = 'Legs' }",
    );
    from_source_and_pack(&project, clip("Fire"), |stage| {
        let over = (stage.player, stage.model.layer("Over").unwrap());
        stage.crowd.play(over, clip("Walk")(&stage.model).starting_at(0.4)).unwrap();
        stage.step(0.4, &[]);
        // Fire has lifted the foot by 0.05, and Walk by 0.4. The hips are Fire's alone.
        stage.assert_at("LeftFoot", vec3(0.2, 0.225, 0.8));
    });
}

#[test]
fn an_additive_clip_adds_its_difference_from_its_reference() {
    // At 0.75 s Walk has moved the hips by 1.5 m. It is cut to start at 0.5 m, and Fire is at 1 m after 0.5 s.
    let references = [("true", 1.0), ("'first-frame'", 1.0), ("'rest'", 1.5), ("{ clip = 'Fire', time = 0.5 }", 0.5)];
    for (reference, added) in references {
        let clips = format!("clip = {{ name = 'Walk', seconds = [0.25, 1], additive = {reference} }}");
        let project = Project::soldier(&format!("{clips}\nlayer = {{ name = 'Add', additive = true }}"));
        from_source_and_pack(&project, clip("Idle"), |stage| {
            stage.crowd.play((stage.player, stage.model.layer("Add").unwrap()), clip("Walk")(&stage.model)).unwrap();
            stage.step(0.5, &[]);
            stage.assert_at("Hips", vec3(0.0, 1.0, 1.0 + added));
        });
    }
}

#[test]
fn each_kind_of_blend_weighs_its_clips() {
    let project = Project::soldier(
        "param = [{ name = 'X', default = 1 }, { name = 'Y' }]
        [[blend]]
        name = 'Weights'
        clips = [{ clip = 'Walk', weight = 'X' }, { clip = 'Fire', weight = 3 }]
        mode = 'once'
        [[blend]]
        name = 'Line'
        params = 'X'
        clips = [{ clip = 'Walk', at = 0 }, { clip = 'Idle', at = 2 }]
        laps = 2
        [[blend]]
        name = 'Plane'
        params = ['X', 'Y']
        clips = [{ clip = 'Walk', at = [0, 0] }, { clip = 'Fire', at = [2, 0] }, { clip = 'Idle', at = [0, 2] }]",
    );
    // A cycle lasts the weighted mean of its clips' lengths.
    for (blend, kind, seconds) in
        [("Weights", Kind::Finished, 3.25), ("Line", Kind::Finished, 3.0), ("Plane", Kind::Looped, 2.5)]
    {
        from_source_and_pack(
            &project,
            |model| Play::new(model.blend(blend).unwrap()),
            |stage| {
                stage.step(4.0, &[]);
                let moment = stage.events.of_kind(kind).next().unwrap().tick().seconds();
                assert!((moment - seconds).abs() < 1e-3, "{blend}: {moment}");
            },
        );
    }
}

#[test]
fn a_sync_track_aligns_a_fade() {
    let project = Project::soldier(
        "clip = [
            { name = 'Walk', sync_track = 'Feet', event = { name = 'Step', time = 0.25, track = 'Feet' } },
            { name = 'Idle', sync_track = 'Feet', event = { name = 'Step', time = 1.5, track = 'Feet' } },
        ]
        trigger.name = 'Stop'
        [machine]
        name = 'Body'
        initial = 'Walk'
        state = [{ name = 'Idle' }, { name = 'Walk' }]
        transition = { from = 'Walk', to = 'Idle', sync = true, when.trigger = 'Stop' }",
    );
    from_source_and_pack(&project, machine, |stage| {
        assert_eq!(stage.state_after(0.375), "Walk");
        stage.crowd.trigger(stage.player, stage.model.trigger("Stop").unwrap()).unwrap();
        assert_eq!(stage.state_after(0.001), "Idle");
        // An eighth of a cycle past the marker.
        assert!((stage.crowd.playback(stage.player).unwrap().time() - 1.75).abs() < 0.01);
    });
}

const CLASS: &str = r#"
[Soldier]
required = ["Idle", "Walk"]
param = [{ name = "Speed" }]
trigger = [{ name = "Attack" }]

[[Soldier.machine]]
name = "Body"
state = [
    { name = "Idle" },
    { name = "Move", clip = "Walk", speed = 2, mirror = true },
    { name = "Kick", mode = "once" },
    { name = "Fire", mode = "once" },
]
transition = [
    { to = "Kick", when = { trigger = "Attack", has_clip = "Kick" } },
    { from = ["Idle", "Move"], to = "Fire", when = [{ trigger = "Attack" }, { has_clip = "Fire" }] },
    { from = "Idle", to = "Move", fade = 0.5, easing = "in", when = { param = "Speed", above = 1, at_most = 2 } },
    { from = "Fire", to = "Idle", when.finished = true },
]
"#;

#[test]
fn a_class_shares_its_machine_and_a_sidecar_can_replace_a_part() {
    let project = Project::soldier("class = 'Soldier'\nmirror = true\nparam = { name = 'Speed', default = 3 }");
    project.write("classes.toml", CLASS);
    from_source_and_pack(&project, machine, |stage| {
        assert_eq!(stage.model.params().collect::<Vec<_>>(), [("Speed", 3.0)]);
        assert_eq!(stage.state_after(0.5), "Idle");
        stage.set("Speed", 2.0);
        assert_eq!(stage.state_after(0.25), "Move");
        let playback = stage.crowd.playback(stage.player).unwrap();
        assert!(playback.is_mirrored() && (playback.time() - 0.5).abs() < 1e-3);
        assert!((playback.fade().unwrap() - 0.25).abs() < 0.01, "{:?}", playback.fade());
        stage.set("Speed", 0.0);
        stage.crowd.trigger(stage.player, stage.model.trigger("Attack").unwrap()).unwrap();
        assert_eq!(stage.state_after(3.9), "Fire");
        assert_eq!(stage.state_after(0.2), "Idle");
    });
}

#[test]
fn each_condition_takes_its_transition_at_its_moment() {
    let cases = [
        ("laps = 2", Some(2.0)),
        ("played = 1.25", Some(1.25)),
        ("left = 0.25", Some(0.75)),
        ("event = 'Step'", Some(0.25)),
        ("event = { track = 'Late' }", Some(0.5)),
        ("event = { name = '', data = { type = 'Footstep', foot = 'right' } }", Some(0.5)),
        (
            "played = 1, param = 'P', at_least = 5, at_most = 5, equals = 5, not_equals = 4, below = 6, above = 4",
            Some(1.0),
        ),
        ("param = 'P', below = 5", None),
        ("param = 'P', above = 5", None),
        ("param = 'P', not_equals = 5", None),
        ("param = 'P', equals = 4", None),
        ("param = 'P', at_least = 6", None),
        ("param = 'P', at_most = 4", None),
    ];
    for (when, moment) in cases {
        let project = Project::soldier(&format!(
            "param = {{ name = 'P', default = 5 }}
            [machine]
            name = 'Body'
            state = [{{ name = 'Walk' }}, {{ name = 'Off', empty = true }}]
            transition = {{ to = 'Off', when = {{ {when} }} }}
            [clip]
            name = 'Walk'
            event = [
                {{ name = 'Step', time = 0.25, data = {{ type = 'Footstep', foot = 'left' }} }},
                {{ name = 'Step', time = 0.5, track = 'Late', data = {{ type = 'Footstep', foot = 'right' }} }},
            ]"
        ));
        from_source_and_pack(&project, machine, |stage| {
            let expected: Vec<_> = moment.iter().map(|moment| format!("Exited Walk@{moment}")).collect();
            assert_eq!(stage.step(3.0, &[Kind::Exited]), expected, "{when}");
        });
    }
}

#[test]
fn a_machine_drives_the_layer_that_it_names() {
    let project = Project::soldier(
        "layer.name = 'Over'
        blend = { name = 'Mix', clips = { clip = 'Walk', weight = 1 } }
        machine = { name = 'Body', layer = 'Over', state = { name = 'Go', blend = 'Mix', laps = 2 } }",
    );
    from_source_and_pack(&project, clip("Fire"), |stage| {
        stage.crowd.play((stage.player, stage.model.layer("Over").unwrap()), machine(&stage.model)).unwrap();
        stage.step(3.0, &[]);
        let finished = stage.events.of_kind(Kind::Finished).map(|event| (event.layer_index(), event.tick().seconds()));
        assert_eq!(finished.collect::<Vec<_>>(), [(1, 2.0)]);
    });
}

#[test]
fn the_reduced_set_holds_the_joints_that_it_leaves_out_at_rest() {
    for (setting, lift) in [("drop = 'LeftFoot'", 0.0), ("keep = ['Spine']", 0.0), ("keep = 'LeftFoot'", 0.25)] {
        from_source_and_pack(&Project::soldier(&format!("[reduced]\n{setting}")), clip("Walk"), |stage| {
            stage.crowd.set_detail(stage.player, Detail::REDUCED).unwrap();
            stage.step(0.5, &[]);
            stage.assert_at("LeftFoot", vec3(0.2, lift, 1.0));
        });
    }
}

#[test]
fn a_tighter_tolerance_bakes_more_frames_of_a_curve() {
    let Some(corpus) = crate::common::corpus() else { return };
    let project = Project::new();
    project.write("cubic.glb", std::fs::read(corpus.join("interpolation-test/InterpolationTest.glb")).unwrap());
    let frames = |distance: f32| {
        project.write("cubic.anim.toml", format!("[tolerance]\ndistance = {distance}\nshell = 0.1\nmorph = 0.01"));
        project.succeeds("pack . -o world.pack");
        project.open("world.pack").clips().map(|clip| clip.frame_count()).sum::<usize>()
    };
    assert!(frames(0.0001) > 2 * frames(0.01));
}

const SQUAD: &str = r#"
param = { name = "Pace", default = 2 }
trigger = { name = "Hit", lapses = true }

[[machine]]
name = "Body"
state = [
    { name = "Rest", clip = ["Idle", "Walk"], random_phase = true },
    { name = "Fire", speed_param = "Pace", ignores_player_speed = true, entry = true },
]
transition = { from = "Fire", to = "Rest", when = { trigger = "Hit", played = 1 } }
"#;

#[test]
fn states_pick_clips_and_phases_and_take_their_speeds_and_triggers_lapse() {
    from_source_and_pack(&Project::soldier(SQUAD), machine, |stage| {
        let squad = stage.crowd.spawn_many(vec![machine(&stage.model); 20]).unwrap();
        let playbacks = squad.iter().map(|&player| stage.crowd.playback(player).unwrap());
        let starts: std::collections::BTreeSet<_> =
            playbacks.map(|it| (it.clip_info().unwrap().name(), it.phase() < 0.5)).collect();
        assert!(starts.into_iter().eq([("Idle", false), ("Idle", true), ("Walk", false), ("Walk", true)]));

        stage.crowd.set_speed(stage.player, 0.0).unwrap();
        stage.crowd.go_to_state(stage.player, throng::StateId::new("Fire"), 0.0).unwrap();
        stage.crowd.trigger(stage.player, stage.model.trigger("Hit").unwrap()).unwrap();
        assert_eq!(stage.state_after(1.5), "Fire");
        assert_eq!(stage.crowd.playback(stage.player).unwrap().time(), 3.0);
    });
}

#[test]
fn a_slip_in_a_states_clips_or_speed_is_an_error_at_its_line() {
    let slips = [
        ("[\"Idle\", \"Walk\"]", "[]", ":8: ", "no clips to pick from"),
        ("\"Walk\"]", "\"Wlak\"]", ":8: ", "did you mean \"Walk\"?"),
        ("speed_param = \"Pace\"", "speed_param = \"Pase\"", ":9: ", "did you mean \"Pace\"?"),
        ("speed_param = \"Pace\"", "speed = \"Pace\"", ":9: ", "goes in \"speed_param\""),
        (", entry = true", "", ":9: ", "set entry on it"),
    ];
    for (right, wrong, line, cause) in slips {
        let run = Project::soldier(&SQUAD.replace(right, wrong)).run("check . --strict");
        assert!(!run.ok && run.err.lines().any(|it| it.contains(line) && it.contains(cause)), "{wrong}: {}", run.err);
    }
}
