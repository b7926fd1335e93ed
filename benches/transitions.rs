//! What a machine's transition costs within a long step, with its fade, on one thread.
//!
//! `cargo bench --bench transitions`

use std::time::Instant;
use throng::{
    Crowd, EventQueue, Kind, Play,
    author::{Condition, MachineSource, State, Transition, builtin},
};

const PLAYERS: usize = 1_000;
const STEP_SECONDS: f64 = 600.0;
const RUNS: usize = 5;

/// Walks and runs by turns, for `played` seconds each.
struct Case {
    name: &'static str,
    played: f64,
    fade: f64,
    synced: bool,
}

const CASES: [Case; 5] = [
    Case { name: "cuts", played: 1.0, fade: 0.0, synced: false },
    Case { name: "0.3 s fades", played: 1.0, fade: 0.3, synced: false },
    Case { name: "0.7 s fades, 0.1 s apart", played: 0.1, fade: 0.7, synced: false },
    Case { name: "synced cuts", played: 1.0, fade: 0.0, synced: true },
    Case { name: "0.3 s synced fades", played: 1.0, fade: 0.3, synced: true },
];

fn crowd(case: &Case) -> throng::Result<Crowd> {
    let transition =
        |from, to| Transition::new(from, to).when(Condition::Played(case.played)).fade(case.fade).synced(case.synced);
    let machine = MachineSource::new("Pace")
        .state(State::clip("Walk", "Walk"))
        .state(State::clip("Run", "Run"))
        .transition(transition("Walk", "Run"))
        .transition(transition("Run", "Walk"));
    let model = builtin::source().machine(machine).build()?;
    let play = Play::new(model.machine("Pace")?);
    let mut crowd = Crowd::from(&model);
    crowd.set_serial(true);
    crowd.spawn_many((0..PLAYERS).map(|number| play.phase(number as f32 / PLAYERS as f32)))?;
    Ok(crowd)
}

/// The median seconds of a long step, and how many transitions it reported or counted.
fn time_step(case: &Case) -> throng::Result<(f64, u64)> {
    let mut crowd = crowd(case)?;
    let mut events = EventQueue::new();
    events.set_limit(16 * PLAYERS);
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        crowd.step(STEP_SECONDS, &mut events)?;
        times.push(start.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    // The first of a run of folded transitions also reports its `Exited`.
    let folded = events.of_kind(Kind::FoldedTransitions).filter_map(|event| event.count());
    let unreported: u64 = folded.map(|count| u64::from(count) - 1).sum();
    Ok((times[RUNS / 2], events.of_kind(Kind::Exited).count() as u64 + unreported))
}

fn main() -> throng::Result<()> {
    println!("{PLAYERS} players, a step of {STEP_SECONDS} s. Cycles that are skipped make a transition seem cheap.");
    println!("{:<26} {:>11} {:>10} {:>16}", "", "transitions", "step", "each transition");
    for case in &CASES {
        let (seconds, transitions) = time_step(case)?;
        let each = seconds / transitions as f64;
        println!("{:<26} {transitions:>11} {:>7.1} ms {:>13.1} ns", case.name, seconds * 1e3, each * 1e9);
    }
    Ok(())
}
