//! A million players, for a long time. These need a release build and Linux's `/proc`; `tools/soak` runs them.

use fastrand::Rng;
use throng::{
    Crowd, EventQueue, Kind, Listening, Mat3x4, Play,
    author::{Condition, MachineSource, State, Transition, builtin},
};

const PLAYERS: usize = 1_000_000;

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

/// User and system time, of all threads.
fn cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(2).map(|hundredths| hundredths.parse::<f64>().unwrap() / 100.0).sum()
}

#[test]
#[ignore = "run by tools/soak"]
fn memory_stays_flat_under_churn() -> throng::Result<()> {
    // In one round, there are as many commands as players.
    const ROUND: usize = 250;
    const ROUNDS: usize = 12;

    let soldier = MachineSource::new("Soldier")
        .state(State::blend("Move", "Locomotion"))
        .state(State::clip("Attack", "Attack"))
        .transition(Transition::new("Move", "Attack").when(Condition::trigger("attack")).fade(0.1))
        .transition(Transition::new("Attack", "Move").when(Condition::Left(0.2)).fade(0.2));
    let model = builtin::source().trigger("attack").machine(soldier).build()?;
    let (walk, run, attack) = (model.clip("Walk")?, model.clip("Run")?, model.clip("Attack")?);
    let (locomotion, soldier) = (model.blend("Locomotion")?, model.machine("Soldier")?);
    let (arms, speed, trigger) = (model.layer("UpperBody")?, model.param("speed")?, model.trigger("attack")?);
    let listenings = [
        Listening::everything(),
        Listening::nothing(),
        Listening::everything().mute_track("Gameplay"),
        Listening::nothing().hear("Attack", "Hit"),
    ];
    let any_play = |rng: &mut Rng| match rng.u8(..10) {
        0 => Play::new(soldier),
        1 => Play::looping(locomotion).phase(rng.f32()),
        other => Play::looping(if other < 6 { walk } else { run }).phase(rng.f32()).speed(0.8 + 0.4 * rng.f32()),
    };

    let (mut crowd, mut rng) = (Crowd::from(&model), Rng::with_seed(1));
    let mut players = crowd.spawn_many((0..PLAYERS).map(|_| any_play(&mut rng)))?;
    let (mut events, mut matrices) = (EventQueue::new(), vec![Mat3x4::IDENTITY; 500 * model.skeleton().palette_len()]);
    let (mut begun, mut ended, mut records, mut sizes) = (0u64, 0u64, 0u64, Vec::new());
    let mut step = |crowd: &mut Crowd| {
        crowd.step(1.0 / 60.0, &mut events).unwrap();
        for record in events.records() {
            begun += u64::from(record.kind() == Kind::Begin);
            ended += u64::from(record.kind() == Kind::End);
            records += 1;
        }
    };
    for frame in 1..=ROUND * ROUNDS {
        let mut gone = Vec::new();
        for _ in 0..PLAYERS / ROUND {
            let index = rng.usize(..players.len());
            let player = players[index];
            match rng.u8(..10) {
                0..4 => gone.push(players.swap_remove(index)),
                4 | 5 => crowd.play(player, any_play(&mut rng).fade(0.3).synced(true))?,
                6 => crowd.set_param(player, speed, builtin::RUN_SPEED * rng.f32())?,
                7 => crowd.trigger(player, trigger)?,
                8 => {
                    crowd.play((player, arms), Play::once(attack).fade(0.1))?;
                    crowd.queue((player, arms), Play::nothing().fade(0.2))?;
                }
                _ => {
                    let listener = crowd.add_listener(&listenings[rng.usize(..listenings.len())])?;
                    crowd.set_listener(player, listener)?;
                }
            }
        }
        gone.iter().try_for_each(|player| crowd.despawn(*player))?;
        players.extend(crowd.spawn_many(gone.iter().map(|_| any_play(&mut rng)))?);
        step(&mut crowd);
        crowd.skin(&players[rng.usize(..PLAYERS - 500)..][..500], &mut matrices)?;
        if frame % ROUND == 0 {
            sizes.push(resident_megabytes());
            println!("frame {frame}: {:.1} MiB resident, {:.1} s of CPU", sizes[sizes.len() - 1], cpu_seconds());
        }
    }
    assert_eq!(crowd.slot_count(), PLAYERS, "a new player takes a freed slot");

    players.iter().try_for_each(|player| crowd.despawn(*player))?;
    step(&mut crowd);
    println!("{records} records, {begun} ranges");
    assert!(begun > 0 && begun == ended, "{begun} ranges began and {ended} ended");
    // The first half lets each block's pools reach their high-water marks.
    let (halfway, last) = (sizes[ROUNDS / 2 - 1], sizes[ROUNDS - 1]);
    assert!(last < halfway * 1.02, "memory grew from {halfway:.1} MiB to {last:.1}");
    Ok(())
}

#[test]
#[ignore = "run by tools/soak"]
fn a_step_of_an_hour_counts_every_lap_within_the_queues_limit() -> throng::Result<()> {
    let model = builtin::model();
    let (mut crowd, mut events, walk) = (Crowd::from(&model), EventQueue::new(), model.clip("Walk")?);
    // A lap of Walk is a second, so an hour at any whole speed is a whole number of them from any phase.
    let speed = |index: usize| 1 + index % 3;
    let play = |index: usize| Play::looping(walk).phase((index % 997) as f32 / 997.0).speed(speed(index) as f32);
    crowd.spawn_many((0..PLAYERS).map(play))?;

    let before = cpu_seconds();
    crowd.step(3_600.0, &mut events)?;
    println!("an hour took {:.2} s of CPU: {} records of {}", cpu_seconds() - before, events.len(), events.limit());

    assert!(events.len() <= events.limit());
    let mut laps = vec![0; PLAYERS];
    for record in events.records() {
        laps[record.player().slot()] += record.count().unwrap_or((record.kind() == Kind::Looped).into()) as usize;
    }
    assert_eq!((0..PLAYERS).find(|&index| laps[index] != 3_600 * speed(index)), None);
    Ok(())
}
