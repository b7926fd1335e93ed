//! Hot reload: a model replaced under its players.

use crate::support::{Stage, clip, range, source};
use throng::{
    Error, Mode, Pattern, Play, Snapshot,
    author::{
        BlendSource, Channel, ClipSource, Condition, LayerSource, MachineSource, ModelSource, ParamSource, State,
        Transition,
    },
    glam::Vec3,
};

fn reload(stage: &mut Stage, source: ModelSource) {
    stage.model = source.build().unwrap();
    stage.crowd.replace_model(&stage.model).unwrap();
}

fn swing(name: &str, seconds: f64) -> ClipSource {
    clip("Swing", seconds, &[("Late", 0.75 * seconds)]).event(range(name, 0.2 * seconds, 0.6 * seconds))
}

#[test]
fn players_keep_their_phase_laps_and_speed_and_open_ranges_end_under_their_old_name() {
    let (mut stage, player) = Stage::solo(swing("Old", 1.0), |clip| Play::looping(clip).speed(2.0));
    stage.step(1.2);
    reload(&mut stage, source([clip("First", 1.0, &[]), swing("New", 4.0)]));
    let playback = stage.playback(player);
    assert_eq!((playback.clip(), playback.time()), (Some(stage.clip("Swing")), 1.6));
    assert_eq!((playback.laps(), playback.speed()), (2, 2.0));
    assert_eq!(stage.step(0.7), "End Old (Reload), Begin New, End New, Late");
    assert_eq!(stage.ticks(), [0, 1, 14_400, 25_200]);
}

#[test]
fn handles_outlive_a_reload_that_keeps_the_names_and_no_other() {
    let (mut stage, player) = Stage::solo(swing("Hit", 1.0), Play::looping);
    let handle = stage.clip("Swing");
    reload(&mut stage, source([swing("Hit", 2.0)]));
    assert_eq!(stage.crowd.play(player, handle), Ok(()));
    reload(&mut stage, source([clip("First", 1.0, &[]), swing("Hit", 2.0)]));
    assert!(matches!(stage.crowd.play(player, handle), Err(Error::StaleHandle { what: "clip", .. })));
}

#[test]
fn a_reload_neither_fires_again_what_has_fired_nor_loses_a_starting_point() {
    let content = || source([clip("Beat", 1.0, &[("Zero", 0.0), ("Half", 0.5)])]);
    let mut stage = Stage::new(content());
    stage.spawn(Play::looping(stage.clip("Beat")));
    let finished = stage.spawn(Play::once(stage.clip("Beat")).speed(2.0));
    stage.step(0.5);
    stage.spawn(Play::looping(stage.clip("Beat")));
    reload(&mut stage, content());
    assert_eq!(stage.step(0.25), "Zero");
    assert_eq!(stage.queue.records().next().unwrap().player().slot(), 2);
    assert!(stage.playback(finished).is_finished());
}

#[test]
fn an_unchanged_machine_still_reacts_to_an_event_that_fired_just_before_a_reload() {
    let content = || {
        let on_half = Transition::new("Wait", "Go").when(Condition::event(Pattern::any().named("Half")));
        let machine = MachineSource::new("Brain").state(State::clip("Wait", "Beat")).state(State::empty("Go"));
        source([clip("Beat", 1.0, &[("Half", 0.5)])]).machine(machine.transition(on_half))
    };
    let mut stage = Stage::new(content());
    let player = stage.spawn(stage.model.machine("Brain").unwrap());
    stage.step(0.25);
    stage.crowd.advance_to(player, 0.5).unwrap();
    reload(&mut stage, content());
    assert_eq!(stage.step(0.1), "Half, Interrupted Beat, Exited Wait, Entered Go");
}

#[test]
fn a_clip_or_layer_that_is_gone_is_interrupted() {
    let mut stage = Stage::new(source([swing("Hit", 1.0), clip("Stay", 1.0, &[])]).layer(LayerSource::new("Upper")));
    let (swing, stay) = (stage.clip("Swing"), stage.clip("Stay"));
    let players = [stage.spawn(swing), stage.spawn(stay)];
    stage.crowd.play((players[1], stage.model.layer("Upper").unwrap()), stay).unwrap();
    stage.step(0.4);
    reload(&mut stage, source([clip("Stay", 1.0, &[])]));
    assert_eq!(stage.step(0.6), "End Hit (Reload), Interrupted Swing, Interrupted Stay, Looped");
    assert_eq!(stage.playback(players[0]).clip(), None);
}

#[test]
fn a_fade_a_blend_and_parameters_carry_on_by_name() {
    let content = |clips: [ClipSource; 3], params: [&str; 2]| {
        let gait = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Run", 1.0)]);
        params.into_iter().fold(source(clips), ModelSource::param).blend(gait)
    };
    let [idle, walk] = ["Idle", "Walk"].map(|name| clip(name, 1.0, &[]));
    let mut stage = Stage::new(content([idle.clone(), walk.clone(), clip("Run", 0.5, &[])], ["speed", "other"]));
    let (player, speed) = (stage.spawn(stage.clip("Idle")), stage.model.param("speed").unwrap());
    stage.crowd.set_param(player, speed, 1.0).unwrap();
    stage.crowd.play(player, Play::new(stage.model.blend("Gait").unwrap()).fade(1.0)).unwrap();
    stage.step(0.25);
    reload(&mut stage, content([clip("Run", 2.0, &[]), walk, idle], ["other", "speed"]));
    assert_eq!(stage.crowd.param(player, speed), Ok(1.0));
    stage.step(0.25);
    let playback = stage.playback(player);
    assert_eq!((playback.clip(), playback.time(), playback.fade()), (Some(stage.clip("Run")), 1.25, Some(0.5)));
}

#[test]
fn a_machine_keeps_its_state_and_timer_or_starts_again() {
    let content = |second: &str, plays: &str| {
        let machine = MachineSource::new("Brain")
            .state(State::clip("One", "A"))
            .state(State::clip(second, plays))
            .transition(Transition::new("One", second).when(Condition::Played(1.0)))
            .transition(Transition::new(second, "One").when(Condition::Played(1.0)));
        source([clip("A", 4.0, &[]), clip("B", 4.0, &[]), clip("C", 8.0, &[])]).machine(machine)
    };
    for (second, plays, time, expected) in [
        ("Two", "B", 0.5, "Interrupted B, Exited Two, Entered One"),
        ("Two", "C", 1.0, "Interrupted B, Interrupted C, Exited Two, Entered One"),
        ("Other", "B", 0.0, "Interrupted B, Exited Two, Entered One"),
    ] {
        let mut stage = Stage::new(content("Two", "B"));
        let player = stage.spawn(stage.model.machine("Brain").unwrap());
        stage.step(1.5);
        reload(&mut stage, content(second, plays));
        assert_eq!(stage.playback(player).time(), time);
        assert_eq!(stage.step(0.5), expected);
        assert_eq!(stage.ticks().last(), Some(if second == "Two" { &18_000 } else { &0 }));
    }
}

#[test]
fn other_models_play_on_and_two_reloads_in_a_frame_each_keep_their_names() {
    let (mut stage, player) = Stage::solo(swing("First", 1.0), Play::looping);
    let mut other = source([clip("Beat", 1.0, &[("Other", 0.5)])]);
    other.name = "other".to_owned();
    let other = other.build().unwrap();
    stage.crowd.add_model(&other).unwrap();
    stage.spawn(other.clip("Beat").unwrap());
    stage.step(0.4);
    reload(&mut stage, source([swing("Second", 1.0)]));
    stage.crowd.seek(player, 0.3).unwrap();
    reload(&mut stage, source([swing("Third", 1.0)]));

    let mut snapshot = Snapshot::new();
    stage.crowd.save(&mut snapshot);
    assert!(snapshot.to_bytes().unwrap_err().to_string().contains("step before saving"));
    for _ in 0..2 {
        assert_eq!(stage.step(0.1), "End First (Reload), Begin Second, End Second (Reload), Begin Third, Other");
        stage.crowd.restore(&snapshot).unwrap();
    }
}

#[test]
fn replacing_a_model_that_the_crowd_lacks_is_an_error() {
    let (mut stage, _) = Stage::solo(swing("Hit", 1.0), Play::looping);
    let mut other = source([]);
    other.name = "tent".to_owned();
    let error = stage.crowd.replace_model(&other.build().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), r#"the crowd has no model "tent"; did you mean "test"?"#);
}

/// A machine whose one state is `state`, with the clips A and B, of one and two seconds.
fn lone_state(state: State) -> ModelSource {
    let clips = [("A", 1.0), ("B", 2.0)].map(|(name, end)| clip(name, end, &[("Half", end / 2.0), ("Last", end)]));
    source(clips).machine(MachineSource::new("Brain").state(state))
}

#[test]
fn a_finished_state_that_gets_another_clip_stays_finished() {
    for (state, time) in [
        (State::clip("Only", "B").mode(Mode::Once), 2.0),
        (State::clip("Only", "A").mode(Mode::Laps(3)), 1.0),
        (State::clip("Only", "A").mode(Mode::Once).speed(-1.0), 0.0),
    ] {
        let mut stage = Stage::new(lone_state(State::clip("Only", "A").mode(Mode::Once)));
        let player = stage.spawn(stage.model.machine("Brain").unwrap());
        assert_eq!(stage.step(1.5), "Entered Only, Half, Last, Finished A");
        reload(&mut stage, lone_state(state));
        assert_eq!(stage.step(5.0), "");
        assert_eq!((stage.playback(player).time(), stage.playback(player).is_finished()), (time, true));
    }
}

#[test]
fn a_state_that_gets_another_clip_keeps_its_phase_leg_and_laps_and_fires_nothing_twice() {
    for (mode, seconds, laps, time) in [(Mode::Loop, 2.5, 2, 1.25), (Mode::PingPong, 3.5, 1, 0.75)] {
        let mut stage = Stage::new(lone_state(State::clip("Only", "A").mode(mode)));
        let player = stage.spawn(stage.model.machine("Brain").unwrap());
        assert!(stage.step(seconds).ends_with("Half"));
        reload(&mut stage, lone_state(State::clip("Only", "B").mode(mode)));
        assert_eq!(stage.step(0.25), "Interrupted A");
        assert_eq!((stage.playback(player).laps(), stage.playback(player).time()), (laps, time));
    }
}

#[test]
fn a_state_that_has_not_moved_starts_its_new_clip_from_the_edge() {
    let mut stage = Stage::new(lone_state(State::clip("Only", "A").mode(Mode::Once)));
    stage.spawn(stage.model.machine("Brain").unwrap());
    reload(&mut stage, lone_state(State::clip("Only", "B").mode(Mode::Once).speed(-1.0)));
    assert_eq!(stage.step(1.0), "Entered Only, Interrupted A, Last, Half");
}

#[test]
fn a_blend_that_is_fading_out_keeps_its_weights_through_a_reload() {
    let content = || {
        let at =
            |name, x| ClipSource::keyed(name, [Channel::translation("Root", [(0.0, Vec3::X * x), (1.0, Vec3::X * x)])]);
        let sway = BlendSource::line("Sway", "side", [("Near", 0.0), ("Far", 1.0)]);
        source([at("Near", 0.0), at("Far", 8.0)]).param(ParamSource::new("side", 0.5)).blend(sway)
    };
    let mut stage = Stage::new(content());
    let player = stage.spawn(stage.model.blend("Sway").unwrap());
    stage.crowd.play(player, Play::new(stage.clip("Near")).fade(1.0)).unwrap();
    stage.crowd.set_param(player, stage.model.param("side").unwrap(), 1.0).unwrap();
    stage.step(0.5);
    reload(&mut stage, content());
    let x = stage.crowd.socket(player, "Root").unwrap().translation().x;
    assert!((x - 2.0).abs() < 1e-3, "{x}");
}

#[test]
fn a_pose_that_was_to_play_several_laps_is_left_as_it_finished() {
    let (mut stage, _) = Stage::solo(clip("Pose", 0.0, &[]), |clip| Play::new(clip).mode(Mode::Laps(3)));
    assert_eq!(stage.step(0.1), "Finished Pose");
    let before = stage.crowd.checksum();
    reload(&mut stage, source([clip("Pose", 0.0, &[])]));
    assert_eq!(stage.crowd.checksum(), before);
}
