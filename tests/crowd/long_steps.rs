//! Steps of hours and days: what doesn't fit the budget is counted, and the state is still exact.

use crate::support::{Stage, clip, moving, range, source, with_feet};
use throng::{
    Footstep, Kind, Listener, Listening, Mode, Pattern, Play, Player, Record, Ticks,
    author::{BlendSource, ClipSource, Condition, EventSource, MachineSource, State, Transition},
    glam::Vec3,
};

const HOUR: f64 = 3_600.0;

fn busy() -> ClipSource {
    clip("A", 1.0, &[("e", 0.5)]).event(range("r", 0.2, 0.6))
}

fn count(stage: &Stage, kind: Kind) -> u64 {
    stage.queue.of_kind(kind).map(|event| u64::from(event.count().unwrap_or(1))).sum()
}

#[test]
fn laps_past_the_budget_fold_into_a_count() {
    let (mut stage, player) = Stage::solo(busy(), |a| Play::looping(a).starting_at(0.3));
    stage.queue.set_limit(8);
    assert_eq!(stage.step(HOUR + 0.25), "Begin r, FoldedLaps 3599, e, End r, Looped, Begin r, e");
    assert_eq!((stage.playback(player).laps(), stage.playback(player).time()), (3_600, 0.55));
    assert_eq!(stage.step(0.1), "End r");
}

#[test]
fn what_fits_the_budget_is_not_folded() {
    for (limit, folded) in [(400, 0), (399, 1)] {
        let (mut stage, _) = Stage::solo(busy(), Play::looping);
        stage.queue.set_limit(limit);
        stage.step(100.0);
        assert_eq!((count(&stage, Kind::FoldedLaps), count(&stage, Kind::Looped)), (folded, 100 - folded));
    }
}

#[test]
fn players_share_the_limit_evenly_and_every_lap_is_accounted_for() {
    let mut stage = Stage::of([busy()]);
    let players =
        stage.crowd.spawn_many((1..=50).map(|speed| Play::new(stage.model.clip("A").unwrap()).speed(speed as f32)));
    stage.queue.set_limit(1_000);
    for _ in 0..2 {
        stage.step(24.0 * HOUR);
        for (&player, speed) in players.as_ref().unwrap().iter().zip(1..) {
            let of = |kind| stage.queue.of_player(player).filter(move |event| event.kind() == kind);
            let folded: u32 = of(Kind::FoldedLaps).map(|event| event.count().unwrap()).sum();
            assert_eq!(folded as usize + of(Kind::Looped).count(), 86_400 * speed);
            assert_eq!(of(Kind::Begin).count(), of(Kind::End).count());
            assert!((12..=20).contains(&stage.queue.of_player(player).count()));
        }
    }
}

#[test]
fn busy_players_share_the_room_that_quiet_ones_leave() {
    let mut stage = Stage::of([busy()]);
    let play = Play::looping(stage.clip("A"));
    stage.crowd.spawn_many([play.speed(0.01); 98]).unwrap();
    let fast = stage.crowd.spawn_many([play.speed(1_000.0); 2]).unwrap();
    stage.queue.set_limit(1_000);
    stage.step(100.0);
    // The slow ones go one lap of four records each, which leaves 608. That is 75 laps and a count for each of the two.
    assert_eq!(stage.queue.len(), 98 * 4 + 2 * 301);
    assert!(fast.iter().all(|&player| stage.queue.of_player(player).count() == 301));
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads")]
fn what_is_folded_does_not_depend_on_the_threads() {
    const PLAYERS: usize = 9_000;
    let outcome = |threads: usize, limit: usize| {
        let mut stage = Stage::of([moving("A", 1.0, Vec3::Z, 0.0).event(range("r", 0.2, 0.6))]);
        let play = |number: usize| Play::looping(stage.clip("A")).speed(if number % 50 == 7 { 100.0 } else { 0.5 });
        let plays: Vec<_> = (0..PLAYERS).map(play).collect();
        let players = stage.crowd.spawn_many(plays).unwrap();
        stage.queue.set_limit(limit);
        let mut motion = Vec::new();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            // Starting them all is work enough for the next step to use threads.
            stage.crowd.step(0.1, &mut stage.queue).unwrap();
            stage.crowd.advance_to(players[8_007], 0.5).unwrap();
            stage.crowd.step_with_motion(1.0, &mut stage.queue, &mut motion).unwrap();
        });
        assert!((motion[8_007].translation.z - 100.5).abs() < 1e-3, "{:?}", motion[8_007]);
        assert!(stage.queue.records().is_sorted_by_key(|record| (record.player().slot(), record.tick())));
        stage.queue.records().copied().collect::<Vec<Record>>()
    };
    // A slow player begins its range, a fast one goes 100 laps of three records, and the command begins a range.
    let all = 8_820 + 180 * 300 + 1;
    for (limit, folds) in [(all, false), (all - 1, true), (20_000, true)] {
        let records = outcome(1, limit);
        assert_eq!(records.iter().any(|record| record.kind() == Kind::FoldedLaps), folds);
        assert!((limit - 180 * 3..=limit).contains(&records.len()), "{} of {limit}", records.len());
        assert!(outcome(3, limit) == records);
    }
}

fn gait(name: &str, seconds: f64) -> ClipSource {
    with_feet(clip(name, seconds, &[]), Footstep::LEFT, &[0.0, seconds / 2.0])
}

#[test]
fn a_transition_whose_conditions_never_meet_keeps_within_the_limit() {
    let right = Condition::event(Pattern::any().named("R"));
    let near = Condition::event(Pattern::any().named("near"));
    // At speed 2, "near" is half a tick after "R", and always on the next tick.
    for (other, speed) in [(Condition::Left(0.2), 1), (near, 2)] {
        let machine = MachineSource::new("M")
            .state(State::clip("Walk", "Walk").speed(speed as f32))
            .state(State::empty("Done"))
            .transition(Transition::new("Walk", "Done").when(right.clone()).when(other));
        let walk = gait("Walk", 1.0).event(EventSource::at("near", Ticks(18_001).seconds()));
        let mut stage = Stage::new(source([walk]).machine(machine));
        stage.crowd.spawn_many([stage.model.machine("M").unwrap(); 3]).unwrap();
        stage.queue.set_limit(60);
        stage.step(HOUR);
        assert!(stage.queue.len() <= 60 + 3 * 8, "{}", stage.queue.len());
        assert_eq!(count(&stage, Kind::FoldedLaps) + count(&stage, Kind::Looped), 3 * 3_600 * speed);
    }
}

#[test]
fn conditions_that_meet_at_one_of_several_events_are_found_there() {
    let step = Condition::event(Pattern::any().named("e"));
    let machine = MachineSource::new("M")
        .state(State::clip("X", "A"))
        .state(State::empty("Y"))
        .transition(Transition::new("X", "Y").when(step).when(Condition::Left(0.2)).when(Condition::Laps(50)));
    let mut stage = Stage::new(source([clip("A", 1.0, &[("e", 0.0), ("e", 0.79), ("e", 0.8)])]).machine(machine));
    stage.spawn(stage.model.machine("M").unwrap());
    stage.step(HOUR);
    assert_eq!(stage.queue.of_kind(Kind::Exited).map(|event| event.moment()).collect::<Vec<_>>(), [50.8]);
}

#[test]
fn a_long_synced_fade_folds_its_laps() {
    let mut stage = Stage::of([gait("Walk", 1.0), gait("Run", 0.5)]);
    let player = stage.spawn(stage.clip("Walk"));
    stage.step(0.1);
    stage.crowd.play(player, Play::new(stage.clip("Run")).fade(200.0).synced(true)).unwrap();
    stage.queue.set_limit(10);
    stage.step(300.0);
    assert!(stage.queue.len() <= 10 + 2 * 4, "{}", stage.queue.len());
    // A cycle takes 1 - t/400 seconds at time t of the fade, which so holds 400 ln 2 of them. Then come 200 more.
    assert_eq!(stage.playback(player).laps(), 477);
    assert_eq!(count(&stage, Kind::FoldedLaps) + count(&stage, Kind::Looped), 477);
    assert_eq!(count(&stage, Kind::FoldedLaps) * 2 + count(&stage, Kind::Event), 2 * 477);
}

#[test]
fn skipping_a_cycle_of_overlapping_fades_gives_what_small_steps_do() {
    let lengths = [("0", 0.31), ("1", 0.7333), ("2", 0.1901), ("3", 0.5), ("4", 0.43)];
    for (states, speed) in [(2, 1.0), (3, -0.6173), (4, 2.3), (5, 1.0)] {
        let stage = |limit, listener| {
            let mut machine = MachineSource::new("M");
            for state in 0..states {
                let next = Transition::new(lengths[state].0, lengths[(state + 1) % states].0);
                machine = machine
                    .state(State::clip(lengths[state].0, lengths[state].0).speed(speed))
                    .transition(next.when(Condition::Played(0.1)).fade(0.7));
            }
            let clip =
                |(name, seconds)| moving(name, seconds, Vec3::Z, 0.0).event(range("r", 0.05, 0.15).survives_fade(true));
            let mut stage = Stage::new(source(lengths.map(clip)).machine(machine));
            let player = stage.spawn(stage.model.machine("M").unwrap());
            stage.crowd.set_listener(player, listener).unwrap();
            stage.queue.set_limit(limit);
            (stage, player)
        };
        let ways = [(usize::MAX, Listener::EVERYTHING), (3_000, Listener::EVERYTHING), (9, Listener::NOTHING)];
        let [whole, folded, muted] = ways.map(|(limit, listener)| {
            let (mut stage, player) = stage(limit, listener);
            let motion = stage.motion(player, 150.25);
            let open = if listener == Listener::NOTHING { 0 } else { stage.crowd.open_ranges(player).unwrap().count() };
            assert_eq!(count(&stage, Kind::Begin), count(&stage, Kind::End) + open as u64);
            (motion, stage.crowd.checksum())
        });
        assert_eq!((folded, muted), (whole, whole));
        let (mut stage, player) = stage(usize::MAX, Listener::NOTHING);
        let travel: f32 = (0..601).map(|_| stage.motion(player, 0.25).translation.z).sum();
        assert!((whole.0.translation.z / travel - 1.0).abs() < 1e-3, "{:?} against {travel}", whole.0);
        assert_eq!(stage.crowd.checksum(), whole.1);
    }
}

#[test]
fn more_laps_than_32_bits_hold_are_all_counted() {
    let (mut stage, player) = Stage::solo(clip("A", Ticks(1).seconds(), &[]), |a| Play::looping(a).speed(-1_000.0));
    stage.queue.set_limit(4);
    stage.step(Ticks::MAX);
    let laps = u64::from(Ticks::MAX.0) * 1_000;
    assert_eq!(count(&stage, Kind::FoldedLaps) + count(&stage, Kind::Looped), laps);
    assert_eq!(stage.playback(player).laps(), -(laps as i64));
}

#[test]
fn the_finish_is_never_folded() {
    let whole = busy().event(range("all", 0.0, 1.0));
    let (mut stage, _) = Stage::solo(whole, |a| Play::new(a).mode(Mode::Laps(1_000)));
    stage.queue.set_limit(0);
    assert_eq!(stage.step(HOUR), "Begin all, FoldedLaps 999, Begin r, e, End r, End all (Finished), Finished A");
    assert_eq!(stage.ticks().last(), Some(&36_000_000));
}

/// A player of three states that take turns, each after `condition`.
fn cycle(condition: Condition, fade: f64) -> (Stage, Player) {
    let machine = [("X", "Y"), ("Y", "Z"), ("Z", "X")].iter().fold(MachineSource::new("M"), |machine, &(from, to)| {
        let transition = Transition::new(from, to).when(condition.clone()).fade(fade);
        machine.state(State::clip(from, "A").mode(Mode::Once)).transition(transition)
    });
    let clip = moving("A", 1.0, Vec3::Z, 0.1).event(range("r", 0.0, 0.6));
    let mut stage = Stage::new(source([clip]).param("x").machine(machine));
    let player = stage.spawn(stage.model.machine("M").unwrap());
    stage.step(0.0);
    (stage, player)
}

#[test]
fn transitions_past_the_budget_fold_and_the_queue_ends_in_the_true_state() {
    let (mut stage, player) = cycle(Condition::Finished, 0.25);
    stage.queue.set_limit(5);
    assert_eq!(
        stage.step(23.0 * HOUR + 2.5),
        "Begin r, End r, Finished A, Exited X, Entered Y, Begin r, End r, Finished A, Exited Y, \
         FoldedTransitions 82801, Entered Z, Begin r"
    );
    assert_eq!((stage.playback(player).state(), stage.playback(player).time()), (Some("Z"), 0.5));
    assert_eq!(stage.step(0.25), "End r");
}

#[test]
fn a_cycle_of_instant_transitions_cannot_hang_a_step() {
    for fade in [0.0, 0.3] {
        let (mut stage, player) = cycle(Condition::below("x", 1.0), fade);
        stage.queue.set_limit(100);
        stage.step(Ticks(Ticks::MAX.0 - 1));
        assert_eq!(
            count(&stage, Kind::FoldedTransitions) + count(&stage, Kind::Entered) - 1,
            u64::from(Ticks::MAX.0 - 1)
        );
        assert_eq!(count(&stage, Kind::Begin), count(&stage, Kind::End));
        assert_eq!(stage.playback(player).state(), Some("Z"));
    }
}

#[test]
fn a_cycle_that_is_not_heard_never_spends_its_budget_and_still_cannot_hang() {
    for listening in [Listening::nothing(), Listening::nothing().hear_kind(Kind::Finished)] {
        let (mut stage, player) = cycle(Condition::below("x", 1.0), 0.0);
        let listener = stage.crowd.add_listener(&listening).unwrap();
        stage.crowd.set_listener(player, listener).unwrap();
        assert_eq!(stage.step(Ticks(Ticks::MAX.0 - 1)), "");
        assert_eq!(stage.playback(player).state(), Some("Z"));
    }
}

#[test]
fn folding_and_muting_leave_the_state_and_root_motion_bit_for_bit() {
    for condition in [Condition::Finished, Condition::Played(0.013)] {
        let outcomes = [(usize::MAX, Listener::EVERYTHING), (300, Listener::EVERYTHING), (9, Listener::NOTHING)];
        let [whole, folded, muted] = outcomes.map(|(limit, listener)| {
            let (mut stage, player) = cycle(condition.clone(), 0.01);
            stage.queue.set_limit(limit);
            stage.crowd.set_listener(player, listener).unwrap();
            (stage.motion(player, 200.4), stage.crowd.checksum())
        });
        assert_eq!((folded, muted), (whole, whole));
        let (mut stage, player) = cycle(condition, 0.01);
        let turn: f32 = (0..2_004).map(|_| stage.motion(player, 0.1).turn).sum();
        assert!((whole.0.turn - turn).abs() < 0.02, "{} against {turn}", whole.0.turn);
        assert_eq!(stage.crowd.checksum(), whole.1);
    }
}

#[test]
fn a_muted_machine_sees_the_events_that_a_new_leader_laps_within_a_tick() {
    let tick = Ticks(1).seconds();
    let clips = [clip("A", 10.0 * tick, &[]), clip("B", 10.0 * tick, &[("b", 9.0 * tick)])];
    let machine = MachineSource::new("M")
        .state(State::blend("Move", "Move").speed(101.0))
        .state(State::empty("Done"))
        .transition(Transition::new("Move", "Done").when(Condition::event(Pattern::any().named("b"))));
    let blend = BlendSource::line("Move", "x", [("A", 0.0), ("B", 1.0)]);
    let mut stage = Stage::new(source(clips).param("x").blend(blend).machine(machine));
    let players = stage.crowd.spawn_many([stage.model.machine("M").unwrap(); 2]).unwrap();
    stage.crowd.set_listener(players[1], Listener::NOTHING).unwrap();
    stage.step(Ticks(1));
    stage.crowd.set_params(&players, stage.model.param("x").unwrap(), &[1.0, 1.0]).unwrap();
    stage.step(Ticks(1));
    assert!(players.iter().all(|&player| stage.playback(player).state() == Some("Done")));
}

#[test]
fn nothing_is_lost_when_the_crowds_tick_passes_32_bits() {
    let machine = MachineSource::new("M")
        .state(State::clip("X", "A").speed(0.0))
        .state(State::empty("Y"))
        .transition(Transition::new("X", "Y").when(Condition::Played(24.0 * HOUR)));
    let mut stage = Stage::new(source([busy()]).machine(machine));
    let (a, wrap) = (stage.clip("A"), 1u64 << 32);
    // Enough players of each sort to fill the scan's vectors. Those that wait have deadlines that come round.
    let plays = [Play::once(a), Play::new(a).speed(0.0), Play::nothing().model(&stage.model), Play::new(a)];
    let waiting = stage.crowd.spawn_many(plays.repeat(10)).unwrap();
    stage.step(2.0);
    waiting[3..].iter().step_by(4).for_each(|&player| stage.crowd.pause(player).unwrap());
    assert_eq!(stage.step(Ticks((wrap - 72_000) as u32 - Ticks::MAX.0)), "");
    stage.spawn(stage.model.machine("M").unwrap());
    assert_eq!(stage.step(24.0 * HOUR - 1.0), "Entered X");
    assert_eq!(stage.crowd.elapsed_ticks(), wrap - 36_000);

    let running = stage.spawn(a);
    let lap = "Begin r, e, End r, Looped";
    assert_eq!(
        stage.steps(240, Ticks(600)),
        format!("Begin r, e, End r, Interrupted A, Exited X, Entered Y, Looped, {lap}, {lap}, {lap}")
    );
    stage.crowd.despawn(running).unwrap();
    assert_eq!(stage.steps(3, Ticks::MAX), "");
    stage.crowd.resume(waiting[3]).unwrap();
    assert_eq!((stage.step(1.0), stage.ticks()), (lap.into(), vec![7_200, 18_000, 21_600, 36_000]));
}

#[test]
#[cfg(target_pointer_width = "32")]
fn millions_of_players_can_fold_laps_on_a_32_bit_target() {
    const PLAYERS: u64 = 3_000_000;
    let mut stage = Stage::of([clip("A", 1.0, &[])]);
    let play = Play::looping(stage.clip("A"));
    stage.crowd.spawn_many((0..PLAYERS).map(|_| play)).unwrap();
    stage.crowd.step(HOUR, &mut stage.queue).unwrap();
    assert_eq!(count(&stage, Kind::FoldedLaps) + count(&stage, Kind::Looped), PLAYERS * 3_600);
}
