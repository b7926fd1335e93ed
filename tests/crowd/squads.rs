//! What keeps the machines of a crowd out of lockstep, and lets a game place them: random starts, speeds, named states and
//! triggers that lapse.

use crate::support::{Stage, clip, range, source, with_feet};
use std::collections::BTreeSet;
use throng::{
    Batch, Crowd, Footstep, Kind, Library, Mode, Play, Player, Snapshot, StateId, Ticks, Transform,
    author::{
        BlendShape, BlendSource, Channel, ClipSource, Condition, LayerSource, MachineSource, ModelSource, ParamSource,
        State, Transition, TriggerSource,
    },
    glam::Vec3,
};

const DEAD: StateId = StateId::new("Dead");

/// A machine "M" that starts in `first`, which is called "First", and has a state "Dead" that no transition leads to.
fn content(first: State, transitions: impl IntoIterator<Item = Transition>) -> ModelSource {
    let dead = State::clip("Dead", "Die").mode(Mode::Once).ignores_player_speed(true).entry(true);
    let machine = MachineSource::new("M").state(first).state(dead);
    let clips = [clip("A", 1.0, &[("a", 0.5)]), clip("B", 2.0, &[]), clip("C", 0.5, &[])];
    source(clips)
        .clip(clip("Die", 1.0, &[("Thud", 0.75)]).event(range("Fall", 0.0, 0.5)))
        .param(ParamSource::new("pace", 1.0))
        .trigger("waits")
        .trigger(TriggerSource::new("lapses").lapses(true))
        .machine(transitions.into_iter().fold(machine, MachineSource::transition))
}

fn play(stage: &Stage) -> Play {
    Play::new(stage.model.machine("M").unwrap())
}

fn solo(first: State, transitions: impl IntoIterator<Item = Transition>) -> (Stage, Player) {
    let mut stage = Stage::new(content(first, transitions));
    let player = stage.spawn(play(&stage));
    assert_eq!(stage.step(0.0), "Entered First");
    (stage, player)
}

fn plain() -> State {
    State::clip("First", "A")
}

/// A state that picks a clip and a phase, and picks again each time that its clip finishes.
fn fidgeting() -> ModelSource {
    let state = State::one_of("First", ["A", "B", "C"]).mode(Mode::Once).random_phase(true);
    content(state, [Transition::new("First", "First").when(Condition::Finished)])
}

/// The clip and time of `player` after each of ten seconds.
fn history(stage: &mut Stage, player: Player) -> Vec<(usize, f64)> {
    let second = |_| {
        stage.step(1.0);
        (stage.playback(player).clip().unwrap().index(), stage.playback(player).time())
    };
    (0..10).map(second).collect()
}

fn set_pace(stage: &mut Stage, player: Player, pace: f32) {
    stage.crowd.set_param(player, stage.model.param("pace").unwrap(), pace).unwrap();
}

fn raise(stage: &mut Stage, player: Player, trigger: &str) {
    stage.crowd.trigger(player, stage.model.trigger(trigger).unwrap()).unwrap();
}

#[test]
fn a_squad_spreads_evenly_over_phases_and_clips_and_a_clip_listed_twice_is_twice_as_likely() {
    let mut stage = Stage::new(content(State::one_of("First", ["A", "B", "A", "C"]).random_phase(true), []));
    let mut counts = [[0; 4]; 3];
    for player in stage.crowd.spawn_many(vec![play(&stage); 3_200]).unwrap() {
        let playback = stage.playback(player);
        counts[playback.clip().unwrap().index()][(playback.phase() * 4.0) as usize] += 1;
    }
    for (quarters, expected) in counts.iter().zip([400.0_f64, 200.0, 200.0]) {
        assert!(
            quarters.iter().all(|&count| (f64::from(count) - expected).abs() < 4.0 * expected.sqrt()),
            "{counts:?}"
        );
    }
}

#[test]
fn a_start_that_the_game_gives_wins_over_a_random_one() {
    let mut stage = Stage::new(content(plain().random_phase(true), []));
    let player = stage.spawn(play(&stage).phase(0.25));
    assert_eq!(stage.playback(player).time(), 0.25);
}

#[test]
fn a_start_time_must_suit_every_clip_that_may_be_picked() {
    let mut stage = Stage::new(content(State::one_of("First", ["B", "C"]), []));
    assert!(stage.crowd.spawn(play(&stage).starting_at(0.5)).is_ok());
    assert!(stage.crowd.spawn(play(&stage).starting_at(0.6)).is_err());
}

#[test]
fn choices_follow_from_the_seed_or_else_from_the_handle() {
    let history_of = |before: usize, seed: Option<u64>| {
        let mut stage = Stage::new(fidgeting());
        stage.crowd.spawn_many(vec![play(&stage); before]).unwrap();
        let player = stage.spawn(seed.map_or(play(&stage), |seed| play(&stage).seed(seed)));
        history(&mut stage, player)
    };
    assert_eq!(history_of(0, None), history_of(0, None));
    assert_ne!(history_of(0, None), history_of(1, None));
    assert_eq!(history_of(0, Some(7)), history_of(5, Some(7)));
    assert_ne!(history_of(0, Some(7)), history_of(0, Some(7 + (1 << 40))));
    let clips: BTreeSet<usize> = history_of(0, Some(7)).into_iter().map(|(clip, _)| clip).collect();
    assert!(clips.len() > 1, "it picks again each time");
}

#[test]
fn choices_go_on_the_same_after_a_rollback_a_saved_game_and_a_pack() {
    let mut stage = Stage::new(fidgeting());
    let player = stage.spawn(play(&stage));
    stage.step(3.0);
    let mut snapshot = Snapshot::new();
    stage.crowd.save(&mut snapshot);
    let expected = history(&mut stage, player);

    stage.crowd.restore(&snapshot).unwrap();
    assert_eq!(history(&mut stage, player), expected);
    stage.crowd = Crowd::new(&Library::from_bytes(&Library::from(stage.model.clone()).to_bytes()).unwrap());
    stage.crowd.restore_bytes(&snapshot.to_bytes().unwrap()).unwrap();
    assert_eq!(history(&mut stage, player), expected);
}

#[test]
fn choices_go_on_the_same_in_a_saved_game_whose_layers_have_moved() {
    let with_layers = |names: [&str; 2]| {
        let mut source = fidgeting().layer(LayerSource::new(names[0])).layer(LayerSource::new(names[1]));
        source.machines[0].layer = Some("Arms".to_owned());
        Stage::new(source)
    };
    let mut saved = with_layers(["Arms", "Face"]);
    saved.spawn(play(&saved));
    let mut snapshot = Snapshot::new();
    saved.crowd.save(&mut snapshot);
    let mut patched = with_layers(["Face", "Arms"]);
    patched.crowd.restore_bytes(&snapshot.to_bytes().unwrap()).unwrap();
    assert_eq!(patched.step(10.0), saved.step(10.0));
}

#[test]
fn the_checksum_tells_seeds_apart_before_they_have_shown() {
    let checksum = |seed| {
        let mut stage = Stage::new(fidgeting());
        stage.spawn(play(&stage).in_state(DEAD).seed(seed));
        stage.crowd.checksum()
    };
    assert_ne!(checksum(1), checksum(2));
}

#[test]
fn a_snapshot_is_of_version_1_unless_it_needs_more() {
    for (first, version) in [(plain(), 1), (plain().random_phase(true), 2)] {
        let mut snapshot = Snapshot::new();
        solo(first, []).0.crowd.save(&mut snapshot);
        assert_eq!(snapshot.to_bytes().unwrap()[8], version);
    }
}

#[test]
fn a_long_step_skips_the_cycles_of_a_random_machine_and_ends_where_short_steps_do() {
    let [whole, parts] = [1, 24].map(|steps| {
        let mut stage = Stage::new(fidgeting());
        let player = stage.spawn(play(&stage));
        stage.queue.set_limit(if steps == 1 { 10 } else { usize::MAX });
        let mut transitions = 0;
        for _ in 0..steps {
            stage.step(f64::from(2_400 / steps));
            transitions += stage.queue.of_kind(Kind::Exited).count() as u32;
            // A fold leaves the state once for all that it counts.
            transitions += stage.queue.of_kind(Kind::FoldedTransitions).map(|it| it.count().unwrap() - 1).sum::<u32>();
        }
        (transitions, history(&mut stage, player))
    });
    assert_eq!(whole, parts);
    assert!(whole.0 > 3_000);
}

#[test]
fn a_parameter_multiplies_a_states_speed_and_the_players() {
    let (mut stage, player) = solo(State::clip("First", "B").speed(0.5).speed_param("pace"), []);
    stage.crowd.set_speed(player, 2.0).unwrap();
    for (pace, time) in [(1.0, 0.25), (3.0, 1.0), (0.0, 1.0), (-2.0, 0.5), (0.5, 0.625)] {
        set_pace(&mut stage, player, pace);
        stage.step(0.25);
        assert_eq!((stage.playback(player).time(), stage.playback(player).speed()), (time, 2.0), "at {pace}");
    }
}

#[test]
fn a_speed_parameter_moves_a_transition_that_waits_for_the_clip() {
    let transition = Transition::new("First", "Dead").when(Condition::Laps(1));
    let (mut stage, player) = solo(plain().speed_param("pace"), [transition]);
    stage.step(0.6);
    set_pace(&mut stage, player, 4.0);
    stage.step(0.2);
    assert_eq!(stage.queue.of_kind(Kind::Entered).next().unwrap().tick(), Ticks(3_600));
}

#[test]
fn a_pose_ahead_goes_by_a_speed_parameter_that_no_step_has_taken_up() {
    let rise = ClipSource::keyed("Rise", [Channel::translation("Root", [(0.0, Vec3::ZERO), (1.0, Vec3::Y)])]);
    let mut stage = Stage::new(content(State::clip("First", "Rise").speed_param("pace"), []).clip(rise));
    let player = stage.spawn(play(&stage));
    stage.step(0.1);
    set_pace(&mut stage, player, 3.0);
    let mut pose = [Transform::IDENTITY];
    stage.crowd.local_transforms(Batch::from(player).ahead(0.2), &mut pose).unwrap();
    assert!((pose[0].translation.y - 0.7).abs() < 1e-3, "{pose:?}");
}

#[test]
fn a_speed_parameter_of_any_size_keeps_to_the_greatest_speed() {
    let (mut stage, player) = solo(plain().speed(3.0).speed_param("pace"), []);
    set_pace(&mut stage, player, f32::MAX);
    stage.step(0.01);
    assert_eq!(stage.playback(player).laps(), 10);
}

#[test]
fn a_death_plays_whatever_speed_the_player_has() {
    for speed in [0.0, 5.0, -1.0] {
        let (mut stage, player) = solo(plain(), [Transition::from_any("Dead").when(Condition::trigger("waits"))]);
        stage.crowd.set_speed(player, speed).unwrap();
        stage.step(0.01);
        raise(&mut stage, player, "waits");
        assert_eq!(stage.step(0.5), "Interrupted A, Exited First, Entered Dead, Begin Fall, End Fall");
        stage.crowd.set_speeds_by_slot(&[2.0 * speed]).unwrap();
        assert_eq!((stage.step(1.0), stage.ticks()), ("Thud, Finished Die".into(), vec![9_000, 18_000]));
        assert_eq!(stage.playback(player).speed(), 2.0 * speed);
    }
}

#[test]
fn a_locomotion_state_that_ignores_a_stopped_player_fires_what_it_sets_out_from() {
    let walk = with_feet(clip("Walk", 1.0, &[]), Footstep::LEFT, &[0.0, 0.5]).ground_speed(1.0);
    let blend =
        BlendSource::new("Move", BlendShape::LocomotionLine("ground speed".into(), vec![("Walk".into(), None)]));
    let first = State::blend("First", "Move").ignores_player_speed(true);
    let mut stage = Stage::new(content(first, []).clip(walk).param("ground speed").blend(blend));
    let player = stage.spawn(play(&stage).speed(0.0));
    assert_eq!(stage.steps(2, 0.1), "Entered First");
    stage.crowd.set_param(player, stage.model.param("ground speed").unwrap(), 1.0).unwrap();
    assert_eq!(stage.step(0.75), "L, R");
}

#[test]
fn a_player_starts_in_a_named_state_at_once_or_from_the_queue() {
    let mut stage = Stage::new(content(plain(), []));
    let corpse = stage.spawn(play(&stage).in_state(DEAD).phase(1.0));
    assert_eq!(stage.step(0.0), "Entered Dead");
    assert_eq!(stage.playback(corpse).time(), 1.0);
    stage.crowd.despawn(corpse).unwrap();
    stage.step(0.0);

    let player = stage.spawn(Play::once(stage.clip("C")));
    stage.crowd.queue(player, play(&stage).in_state(DEAD)).unwrap();
    assert_eq!(stage.step(0.6), "Finished C, Entered Dead, Begin Fall");
}

#[test]
fn going_to_a_state_fades_and_keeps_the_speed_and_the_triggers() {
    let revive = Transition::new("Dead", "First").when(Condition::trigger("waits")).when(Condition::Finished);
    let (mut stage, player) = solo(plain(), [revive]);
    stage.crowd.set_speed(player, 0.5).unwrap();
    raise(&mut stage, player, "waits");
    stage.crowd.go_to_state(player, DEAD, 0.5).unwrap();
    assert_eq!(stage.step(0.25), "Interrupted A, Exited First, Entered Dead, Begin Fall");
    assert_eq!(stage.playback(player).fade(), Some(0.5));
    stage.step(1.25);
    assert_eq!((stage.playback(player).state(), stage.playback(player).time()), (Some("First"), 0.25));
}

#[test]
fn a_state_that_is_not_there_is_refused_and_nothing_changes() {
    let (mut stage, player) = solo(plain(), []);
    let loner = stage.spawn(stage.clip("A"));
    let (checksum, missing) = (stage.crowd.checksum(), StateId::new("Ded"));
    let refusals = [
        (stage.crowd.go_to_state(player, missing, 0.0), r#"no state with this id; it has ["First", "Dead"]"#),
        (stage.crowd.play(player, play(&stage).in_state(missing)), "no state with this id"),
        (stage.crowd.go_to_state(loner, DEAD, 0.0), "no state machine drives layer \"Base\""),
        (stage.crowd.go_to_state(player, DEAD, f64::NAN), "fade"),
        (stage.crowd.play(player, Play::new(stage.clip("A")).in_state(DEAD)), "only a state machine"),
        (stage.crowd.play(player, Play::new(stage.clip("A")).seed(7)), "only a state machine takes a seed"),
        (stage.model.machines().next().unwrap().state("Ded").map(drop), "did you mean \"Dead\"?"),
    ];
    for (outcome, cause) in refusals {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(stage.crowd.checksum(), checksum);
}

#[test]
fn a_trigger_that_lapses_counts_only_if_a_transition_takes_it_at_once() {
    for (trigger, raised_at, state) in [("lapses", 0.25, "First"), ("lapses", 0.5, "Dead"), ("waits", 0.25, "Dead")] {
        let transition = Transition::new("First", "Dead").when(Condition::trigger(trigger));
        let (mut stage, player) = solo(plain(), [transition.when(Condition::Played(0.5))]);
        stage.step(raised_at);
        raise(&mut stage, player, trigger);
        stage.step(1.0);
        assert_eq!(stage.playback(player).state(), Some(state), "{trigger} at {raised_at}");
    }
}

#[test]
fn a_trigger_does_not_lapse_before_a_new_or_paused_machine_has_tried_it() {
    let (mut stage, player) = solo(plain(), [Transition::new("First", "Dead").when(Condition::trigger("lapses"))]);
    raise(&mut stage, player, "lapses");
    stage.step(0.0);
    stage.crowd.pause(player).unwrap();
    stage.step(1.0);
    stage.crowd.resume(player).unwrap();
    stage.step(0.1);
    assert_eq!(stage.playback(player).state(), Some("Dead"));
}

#[test]
fn a_reload_keeps_the_clip_that_was_picked_while_the_state_may_play_it() {
    let one_of = |clips: &[&str]| content(State::one_of("First", clips.iter().copied()), []);
    let mut stage = Stage::new(one_of(&["A", "B", "C"]));
    let players = stage.crowd.spawn_many(vec![play(&stage); 30]).unwrap();
    stage.step(0.25);
    let playing = |stage: &Stage| -> Vec<(String, f64)> {
        let playbacks = players.iter().map(|&player| stage.playback(player));
        playbacks.map(|it| (it.clip_info().unwrap().name().to_owned(), it.phase())).collect()
    };
    let before = playing(&stage);
    stage.crowd.replace_model(&one_of(&["C", "B"]).build().unwrap()).unwrap();
    assert!(before.iter().any(|(clip, _)| clip == "A"));
    for (old, new) in before.into_iter().zip(playing(&stage)) {
        assert!(if old.0 == "A" { new.0 != "A" && new.1 == old.1 } else { new == old }, "{old:?} became {new:?}");
    }
}

#[test]
fn a_reload_keeps_the_clip_that_was_picked_when_the_state_plays_it_another_way() {
    let one_of = || State::one_of("First", ["A", "B", "C"]).random_phase(true);
    for changed in [one_of().mode(Mode::PingPong), one_of().speed(-1.0)] {
        let mut stage = Stage::new(content(one_of(), []));
        let players = stage.crowd.spawn_many(vec![play(&stage); 30]).unwrap();
        let playing = |stage: &Stage| -> Vec<_> {
            players.iter().map(|&player| (stage.playback(player).clip(), stage.playback(player).time())).collect()
        };
        stage.step(0.25);
        let before = playing(&stage);
        stage.crowd.replace_model(&content(changed, []).build().unwrap()).unwrap();
        assert_eq!(playing(&stage), before);
    }
}

#[test]
fn a_reload_can_give_a_state_a_speed_parameter_and_take_it_away() {
    let (mut stage, player) = solo(State::clip("First", "B"), []);
    set_pace(&mut stage, player, 3.0);
    for (first, time) in [(State::clip("First", "B").speed_param("pace"), 0.75), (State::clip("First", "B"), 1.0)] {
        stage.crowd.replace_model(&content(first, []).build().unwrap()).unwrap();
        stage.step(0.25);
        assert_eq!(stage.playback(player).time(), time);
    }
}

#[test]
fn a_saved_game_is_refused_if_a_state_chooses_or_paces_otherwise() {
    let mut snapshot = Snapshot::new();
    solo(plain(), []).0.crowd.save(&mut snapshot);
    let changed = [
        plain().random_phase(true),
        plain().speed_param("pace"),
        plain().ignores_player_speed(true),
        State::one_of("First", ["A", "B"]),
    ];
    for first in changed {
        let mut crowd = Stage::new(content(first, [])).crowd;
        let error = crowd.restore_bytes(&snapshot.to_bytes().unwrap()).unwrap_err().to_string();
        assert!(error.contains("\"First\""), "{error}");
        assert_eq!(crowd.restore_bytes_lenient(&snapshot.to_bytes().unwrap()).unwrap().len(), 1);
    }
}
