//! State machines: each kind of condition, and the tick at which it takes effect.

use crate::support::{Stage, clip, range, source, with_feet};
use throng::{
    Batch, Footstep, Kind, Mode, Pattern, Play, Player, Ticks, Transform,
    author::{Channel, ClipSource, Compare, Condition, LayerSource, MachineSource, State, Transition},
    glam::Vec3,
};

/// A player of a machine whose first state is `first`, with further states "B" and "C".
fn machine(first: State, transitions: impl IntoIterator<Item = Transition>) -> (Stage, Player) {
    let a = with_feet(clip("A", 1.0, &[]), Footstep::LEFT, &[0.25, 0.75]).event(range("window", 0.4, 0.5));
    let machine = MachineSource::new("M").state(first).state(State::clip("B", "B")).state(State::clip("C", "B"));
    let machine = transitions.into_iter().fold(machine, MachineSource::transition);
    let mut stage = Stage::new(source([a, clip("B", 100.0, &[("b", 0.0)])]).param("x").trigger("go").machine(machine));
    let player = stage.spawn(stage.model.machine("M").unwrap());
    assert_eq!(stage.step(0.0), "Entered A");
    (stage, player)
}

fn looping() -> State {
    State::clip("A", "A")
}

fn to_b(conditions: impl IntoIterator<Item = Condition>) -> [Transition; 1] {
    [conditions.into_iter().fold(Transition::new("A", "B"), Transition::when)]
}

/// When, within ten seconds, `first` is left on these conditions. One step and many must agree.
fn leaves_at(first: State, conditions: &[Condition]) -> Option<f64> {
    let [whole, parts] = [1, 600].map(|steps| {
        let (mut stage, _) = machine(first.clone(), to_b(conditions.to_vec()));
        stage.queue = throng::EventQueue::accumulating();
        (0..steps).for_each(|_| stage.crowd.step(Ticks(360_000 / steps), &mut stage.queue).unwrap());
        stage.queue.of_kind(Kind::Exited).next().map(|event| event.moment())
    });
    assert_eq!(whole, parts);
    whole
}

#[test]
fn a_transition_gives_the_rest_of_the_step_to_the_new_state() {
    let (mut stage, player) = machine(looping(), to_b([Condition::Played(0.45)]));
    assert_eq!(stage.step(1.0), "L, Begin window, End window (Switch), Interrupted A, Exited A, Entered B, b");
    assert_eq!(stage.ticks(), [9_000, 14_400, 16_200, 16_200, 16_200, 16_200, 16_201]);
    assert_eq!((stage.playback(player).state(), stage.playback(player).time()), (Some("B"), 0.55));
}

#[test]
fn finished_waits_for_the_end_of_a_one_shot() {
    assert_eq!(leaves_at(looping().mode(Mode::Once).speed(0.5), &[Condition::Finished]), Some(2.0));
    assert_eq!(leaves_at(looping().mode(Mode::Laps(3)).speed(-1.0), &[Condition::Finished]), Some(3.0));
    assert_eq!(leaves_at(looping(), &[Condition::Finished]), None);
    assert_eq!(leaves_at(State::empty("A"), &[Condition::Finished]), Some(Ticks(1).seconds()));
}

#[test]
fn laps_count_in_either_direction() {
    assert_eq!(leaves_at(looping(), &[Condition::Laps(3)]), Some(3.0));
    assert_eq!(leaves_at(looping().speed(-2.0), &[Condition::Laps(3)]), Some(1.5));
    assert_eq!(leaves_at(looping().mode(Mode::PingPong), &[Condition::Laps(2)]), Some(4.0));
    assert_eq!(leaves_at(looping().mode(Mode::Once), &[Condition::Laps(2)]), None);
}

#[test]
fn time_played_is_not_scaled_by_speed_but_time_left_is() {
    assert_eq!(leaves_at(looping().speed(0.5), &[Condition::Played(0.25)]), Some(0.25));
    assert_eq!(leaves_at(looping().speed(0.5), &[Condition::Left(0.25)]), Some(1.75));
    assert_eq!(leaves_at(looping().mode(Mode::Laps(3)), &[Condition::Left(0.25)]), Some(2.75));
    assert_eq!(leaves_at(looping(), &[Condition::Left(0.25), Condition::Played(4.0)]), Some(4.75));
}

#[test]
fn an_event_condition_holds_on_the_tick_that_a_match_fires() {
    let right = || Condition::event(Pattern::like(&Footstep::RIGHT).unwrap());
    assert_eq!(leaves_at(looping(), &[Condition::event(Pattern::of::<Footstep>())]), Some(0.25));
    assert_eq!(leaves_at(looping(), &[right()]), Some(0.75));
    assert_eq!(leaves_at(looping(), &[right(), Condition::Played(2.0)]), Some(2.75));
    assert_eq!(leaves_at(looping(), &[Condition::event(Pattern::any().named("window"))]), Some(0.4));
    assert_eq!(leaves_at(looping(), &[right(), Condition::Left(0.1)]), None);
}

#[test]
fn an_event_that_a_command_fires_in_a_new_state_is_not_kept_for_later() {
    let window = Condition::event(Pattern::any().named("window"));
    let (mut stage, player) = machine(looping(), to_b([window, Condition::Played(0.01)]));
    stage.crowd.seek(player, 0.45).unwrap();
    assert_eq!(stage.step(0.1), "Begin window, End window");
}

#[test]
fn a_transition_can_ask_for_an_optional_clip() {
    assert_eq!(leaves_at(looping(), &[Condition::has_clip("B"), Condition::Laps(1)]), Some(1.0));
    assert_eq!(leaves_at(looping(), &[Condition::has_clip("Dance"), Condition::Laps(1)]), None);
}

#[test]
fn each_comparison_takes_effect_as_the_next_step_starts() {
    use Compare::*;
    let table = [
        (Less, 3.0, [true, false, false]),
        (AtMost, 3.0, [true, true, false]),
        (Equal, 3.0, [false, true, false]),
        (NotEqual, 1.0, [true, false, true]),
        (AtLeast, -3.0, [false, true, true]),
        (Greater, -3.0, [false, false, true]),
    ];
    for (compare, start, expected) in table {
        let taken = [0.5, 1.0, 1.5].map(|value| {
            let (mut stage, player) = machine(looping(), to_b([Condition::param("x", compare, 1.0)]));
            let x = stage.model.param("x").unwrap();
            stage.crowd.set_param(player, x, start).unwrap();
            assert_eq!(stage.steps(2, 0.1), "");
            stage.crowd.set_params(&[player], x, &[value]).unwrap();
            assert_eq!(stage.crowd.param(player, x), Ok(value));
            stage.step(0.01);
            stage.queue.of_kind(Kind::Entered).any(|event| event.tick() == Ticks(0))
        });
        assert_eq!(taken, expected, "{compare:?}");
    }
}

#[test]
fn a_trigger_stays_raised_until_a_transition_uses_it() {
    let go = || Condition::trigger("go");
    let [first] = to_b([go(), Condition::Laps(1)]);
    let (mut stage, player) = machine(looping(), [first, Transition::new("B", "C").when(go())]);
    let go = stage.model.trigger("go").unwrap();
    stage.crowd.trigger(player, go).unwrap();
    stage.steps(30, 0.1);
    assert_eq!((stage.playback(player).state(), stage.playback(player).time()), (Some("B"), 2.0));
    stage.crowd.trigger(player, go).unwrap();
    stage.crowd.reset_trigger(player, go).unwrap();
    assert_eq!(stage.step(0.1), "");
}

#[test]
fn the_first_listed_transition_wins_and_any_state_leaves_out_its_target() {
    let (soon, any) = (|| Condition::Played(0.1), Transition::from_any("C"));
    let (mut stage, _) = machine(looping(), [any.when(soon()), Transition::new("A", "B").when(soon())]);
    assert_eq!(stage.step(5.0), "Interrupted A, Exited A, Entered C, b");
}

#[test]
fn a_layer_takes_one_transition_per_tick() {
    let always = |from, to| Transition::new(from, to).when(Condition::below("x", 1.0));
    let (mut stage, _) = machine(looping(), [always("A", "B"), always("B", "C")]);
    stage.step(0.1);
    assert_eq!(stage.queue.of_kind(Kind::Entered).map(|event| event.tick().0).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn a_paused_machine_waits_with_what_it_was_told() {
    let (mut stage, player) = machine(looping(), to_b([Condition::above("x", 1.0)]));
    stage.step(0.1);
    stage.crowd.pause(player).unwrap();
    stage.crowd.set_param(player, stage.model.param("x").unwrap(), 2.0).unwrap();
    assert_eq!(stage.steps(2, 0.1), "");
    stage.crowd.resume(player).unwrap();
    assert_eq!(stage.step(0.1), "Interrupted A, Exited A, Entered B, b");
}

#[test]
fn the_speed_set_on_a_machine_multiplies_each_states() {
    let (mut stage, player) = machine(looping().speed(0.5), to_b([Condition::Laps(1)]));
    stage.crowd.set_speed(player, 4.0).unwrap();
    stage.step(1.0);
    let playback = stage.playback(player);
    assert_eq!((playback.state(), playback.time(), playback.speed()), (Some("B"), 2.0, 4.0));
}

#[test]
fn playing_a_clip_takes_the_layer_from_its_machine() {
    let (mut stage, player) = machine(looping(), to_b([Condition::Played(0.1)]));
    stage.crowd.play(player, Play::once(stage.clip("A")).starting_at(0.8)).unwrap();
    assert_eq!(stage.step(1.0), "Interrupted A, Exited A, Finished A");
    assert_eq!(stage.playback(player).machine(), None);
}

#[test]
fn a_machine_drives_its_own_layer() {
    let machine = MachineSource::new("M")
        .layer("Arms")
        .state(State::empty("Rest"))
        .state(State::clip("Hit", "Hit").mode(Mode::Once))
        .transition(Transition::new("Rest", "Hit").when(Condition::trigger("go")).fade(0.1))
        .transition(Transition::new("Hit", "Rest").when(Condition::Finished).fade(0.1));
    let source = source([clip("Run", 9.0, &[]), clip("Hit", 1.0, &[])]).layer(LayerSource::new("Arms"));
    let mut stage = Stage::new(source.trigger("go").machine(machine));
    let player = stage.spawn(stage.clip("Run"));
    stage.crowd.play(player, stage.model.machine("M").unwrap()).unwrap();
    stage.step(1.0);
    stage.crowd.trigger(player, stage.model.trigger("go").unwrap()).unwrap();
    assert_eq!(stage.step(2.0), "Exited Rest, Entered Hit, Finished Hit, Exited Hit, Entered Rest");
    assert!(stage.queue.iter().all(|event| event.layer_index() == 1));
    assert_eq!(stage.playback(player).time(), 3.0);
}

#[test]
fn a_pose_ahead_shows_a_transition_that_the_crowd_has_yet_to_take() {
    let raised = ClipSource::keyed("B", [Channel::translation("Root", [(0.0, Vec3::Y), (1.0, Vec3::Y)])]);
    let brain = MachineSource::new("Brain").state(State::clip("A", "A")).state(State::clip("B", "B"));
    let brain = brain.transition(Transition::new("A", "B").when(Condition::Played(0.5)));
    let mut stage = Stage::new(source([clip("A", 1.0, &[]), raised]).machine(brain));
    let player = stage.spawn(stage.model.machine("Brain").unwrap());
    for (seconds, expected) in [(0.4, Vec3::ZERO), (0.6, Vec3::Y)] {
        let mut pose = [Transform::IDENTITY];
        stage.crowd.local_transforms(Batch::from(player).ahead(seconds), &mut pose).unwrap();
        assert_eq!(pose[0].translation, expected);
    }
    assert_eq!(stage.playback(player).state(), Some("A"));
}
