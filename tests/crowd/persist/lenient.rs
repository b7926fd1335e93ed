//! Restoring under content that has changed: what a strict restore blames, and how a lenient one carries on.

use crate::support::{Stage, clip, range, source};
use throng::{
    ContentChange, Crowd, Mode, ModelPart, Play, Player, Snapshot,
    author::{BlendSource, Condition, EventSource, LayerSource, MachineSource, ModelSource, State, Transition},
};

fn content() -> ModelSource {
    let machine = MachineSource::new("Brain")
        .state(State::clip("Rest", "Idle"))
        .state(State::blend("Move", "Gait"))
        .state(State::clip("Dead", "Die"))
        .transition(Transition::new("Rest", "Move").when(Condition::above("speed", 0.1)))
        .transition(Transition::from_any("Dead").when(Condition::trigger("die")));
    let clips = [
        clip("Idle", 1.0, &[]).event(range("Breath", 0.2, 0.6)),
        clip("Walk", 1.0, &[]).event(range("Stride", 0.2, 0.6)),
        clip("Run", 0.5, &[]),
        clip("Die", 1.0, &[]).mode(Mode::Once),
    ];
    let gait = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Run", 1.0)]);
    source(clips).param("speed").trigger("die").layer(LayerSource::new("Upper")).blend(gait).machine(machine)
}

fn with_event_in(name: &str) -> ModelSource {
    let mut source = content();
    source.clip_mut(name).unwrap().events.push(EventSource::at("Thud", 0.45));
    source
}

/// A player of `play` that is 0.4 s in, and so has a range open.
fn playing(play: impl FnOnce(&Stage) -> Play) -> (Stage, Player) {
    let mut stage = Stage::new(content());
    let player = stage.spawn(play(&stage));
    stage.step(0.4);
    (stage, player)
}

fn brain(stage: &Stage) -> Play {
    stage.model.machine("Brain").unwrap().into()
}

fn gait(stage: &Stage) -> Play {
    stage.model.blend("Gait").unwrap().into()
}

fn saved(crowd: &Crowd) -> Snapshot {
    let mut snapshot = Snapshot::new();
    crowd.save(&mut snapshot);
    snapshot
}

/// A new crowd of `source`, restored from the bytes of `old`, and what has changed.
fn loaded(old: &Stage, source: ModelSource) -> (Stage, Vec<ContentChange>) {
    let mut stage = Stage::new(source);
    let changes = stage.crowd.restore_bytes_lenient(&saved(&old.crowd).to_bytes().unwrap()).unwrap();
    (stage, changes)
}

fn sentences(changes: &[ContentChange]) -> Vec<String> {
    changes.iter().map(|change| change.to_string().replace("model \"test\": ", "")).collect()
}

#[test]
fn a_refusal_names_the_cause_and_not_what_plays_it() {
    let mut moved_point = content();
    moved_point.blends[0] = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Run", 2.0)]);
    let mut slower_death = content();
    slower_death.machines[0].states[2] = State::clip("Dead", "Die").speed(0.5);
    for (play, source, cause) in [
        (brain as fn(&Stage) -> Play, with_event_in("Die"), r#"clip "Die""#),
        (brain, with_event_in("Run"), r#"clip "Run""#),
        (gait, with_event_in("Run"), r#"clip "Run""#),
        (brain, moved_point, r#"blend "Gait""#),
        (brain, slower_death, r#"state "Dead" of state machine "Brain""#),
    ] {
        let (old, _) = playing(play);
        let error = Stage::new(source.clone()).crowd.restore(&saved(&old.crowd)).unwrap_err();
        let change = format!("the timing or logic of {cause} has changed");
        assert_eq!(error.to_string(), format!("the snapshot doesn't fit model \"test\": {change}"));
        assert_eq!(sentences(&loaded(&old, source).1), [change]);
    }
}

#[test]
fn a_lenient_restore_lists_each_thing_that_has_changed_in_itself() {
    let mut source = with_event_in("Run");
    source.blends[0] = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Run", 2.0)]);
    source.layers.clear();
    source.triggers.clear();
    source.machines[0].states.pop();
    source.machines[0].transitions.pop();
    let (old, _) = playing(brain);
    let (mut stage, changes) = loaded(&old, source.clip(clip("New", 1.0, &[])));
    let listed: Vec<_> = changes.iter().map(|it| (it.part, &*it.name, it.machine.as_deref(), it.removed)).collect();
    let expected = [
        (ModelPart::Clip, "Run", None, false),
        (ModelPart::Layer, "Upper", None, true),
        (ModelPart::Trigger, "die", None, true),
        (ModelPart::Blend, "Gait", None, false),
        (ModelPart::State, "Dead", Some("Brain"), true),
        (ModelPart::Machine, "Brain", None, false),
    ];
    assert_eq!(listed, expected);
    assert_eq!(stage.crowd.restore_lenient(&saved(&old.crowd)), Ok(changes));
}

#[test]
fn a_lenient_restore_of_a_snapshot_is_a_hot_reload() {
    let (mut old, player) = playing(brain);
    let snapshot = saved(&old.crowd);
    let mut stage = Stage::new(with_event_in("Die"));
    let changes = stage.crowd.restore_lenient(&snapshot).unwrap();
    assert_eq!(sentences(&changes), [r#"the timing or logic of clip "Die" has changed"#]);
    old.crowd.replace_model(&stage.model).unwrap();
    assert_eq!(stage.crowd.checksum(), old.crowd.checksum());

    // The model is at another index in this crowd, so the restore goes on by name.
    let mut other = content();
    other.name = "other".to_owned();
    let mut elsewhere = Stage::new(other);
    elsewhere.crowd.add_model(&stage.model).unwrap();
    assert_eq!(elsewhere.crowd.restore_lenient(&snapshot), Ok(changes));
    for mut stage in [stage, elsewhere] {
        assert_eq!(stage.step(0.3), "End Breath (Reload), Begin Breath, End Breath");
        stage.crowd.trigger(player, stage.model.trigger("die").unwrap()).unwrap();
        assert_eq!(stage.step(0.5), "Interrupted Idle, Exited Rest, Entered Dead, Thud");
    }
}

#[test]
fn a_lenient_restore_under_the_same_logic_is_exact() {
    let (old, _) = playing(brain);
    let (from_bytes, changes) = loaded(&old, content());
    let mut from_memory = Stage::new(content());
    assert_eq!((changes, from_memory.crowd.restore_lenient(&saved(&old.crowd))), (vec![], Ok(vec![])));
    for mut stage in [from_bytes, from_memory] {
        assert_eq!(stage.crowd.checksum(), old.crowd.checksum());
        assert_eq!(stage.step(0.3), "End Breath");
    }
}

#[test]
fn a_lenient_restore_still_needs_every_model() {
    let snapshot = saved(&playing(brain).0.crowd);
    let mut other = content();
    other.name = "other".to_owned();
    let mut stage = Stage::new(other);
    let player = stage.spawn(stage.clip("Run"));
    let from_bytes = stage.crowd.restore_bytes_lenient(&snapshot.to_bytes().unwrap());
    for result in [from_bytes, stage.crowd.restore_lenient(&snapshot)] {
        assert!(result.unwrap_err().to_string().contains(r#"the crowd has no model "test""#));
    }
    assert_eq!(stage.playback(player).clip(), Some(stage.clip("Run")));
}

#[test]
fn from_bytes_an_unchanged_playhead_stays_as_it_is_with_its_range_open() {
    let (old, player) = playing(brain);
    let (mut stage, _) = loaded(&old, with_event_in("Die"));
    assert_eq!(stage.crowd.checksum(), old.crowd.checksum());
    assert_eq!(stage.step(0.3), "End Breath");
    stage.crowd.trigger(player, stage.model.trigger("die").unwrap()).unwrap();
    assert_eq!(stage.step(0.5), "Interrupted Idle, Exited Rest, Entered Dead, Thud");
}

#[test]
fn from_bytes_a_changed_clip_keeps_its_phase_laps_and_fade_and_begins_its_ranges_anew() {
    let (mut old, player) = playing(|stage| stage.clip("Run").into());
    old.crowd.play(player, Play::looping(old.clip("Idle")).speed(2.0).fade(2.4)).unwrap();
    old.step(1.2);
    let mut source = content();
    source.clips.remove(0);
    let (mut stage, _) = loaded(&old, source.clip(clip("Idle", 4.0, &[]).event(range("Sigh", 0.8, 2.4))));
    let playback = stage.playback(player);
    assert_eq!((playback.clip(), playback.time(), playback.laps()), (Some(stage.clip("Idle")), 1.6, 2));
    assert_eq!((playback.speed(), playback.fade()), (2.0, Some(0.5)));
    assert_eq!(stage.step(0.5), "Begin Sigh, End Sigh");
}

#[test]
fn from_bytes_the_ranges_of_an_unchanged_clip_stay_paired() {
    // The blend's leader is unchanged, and its other clip is not.
    let (mut stage, _) = loaded(&playing(gait).0, with_event_in("Run"));
    assert_eq!(stage.step(0.3), "End Stride (Reload), Begin Stride, End Stride");

    let mut recast = content();
    recast.machines[0].states[0] = State::clip("Rest", "Walk");
    let (mut stage, _) = loaded(&playing(brain).0, recast);
    assert_eq!(stage.step(0.3), "End Breath (Reload), Interrupted Idle, Begin Stride, End Stride");
}

#[test]
fn from_bytes_what_is_gone_stops_and_a_machine_that_has_lost_its_state_starts_again() {
    let (mut old, thinker) = playing(brain);
    let runner = old.spawn(old.clip("Run"));
    old.crowd.play((thinker, old.model.layer("Upper").unwrap()), old.clip("Idle")).unwrap();
    let machine = MachineSource::new("Brain").state(State::clip("Wait", "Idle"));
    let (mut stage, _) = loaded(&old, source([content().clips.remove(0)]).machine(machine));
    assert_eq!(stage.playback(runner).clip(), None);
    assert_eq!(stage.step(0.3), "End Breath (Reload), Interrupted Idle, Entered Wait, Begin Breath");
}

#[test]
fn from_bytes_waiting_records_come_first_but_for_the_events_of_a_changed_clip() {
    let mut old = Stage::new(content());
    let walker = old.spawn(old.clip("Walk"));
    let idler = old.spawn(old.clip("Idle"));
    old.step(0.4);
    old.crowd.stop(walker).unwrap();
    old.crowd.play(idler, brain(&old)).unwrap();
    let mut source = with_event_in("Walk");
    source.machines[0].states[0] = State::clip("Rest", "Run");
    let (mut stage, _) = loaded(&old, source);
    let waiting = "Interrupted Walk, End Breath (Switch), Interrupted Idle, Entered Rest";
    assert_eq!(stage.step(0.1), format!("{waiting}, Interrupted Idle"));
}
