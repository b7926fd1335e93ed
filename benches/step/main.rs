//! The step, beside per-object playback and beside the time that merely touching its memory takes.

mod cast;
mod per_object;
#[path = "../support/mod.rs"]
mod support;

use cast::Cast;
use per_object::{Tuned, Usual};
use std::hint::black_box;
use support::{Comparison, Runner};
use throng::{Crowd, EventQueue, Play, Player, Simd, Snapshot, Ticks, author::builtin};

const FRAME: Ticks = Ticks(600);
const PLAYERS: usize = 100_000;

fn main() {
    let mut runner = Runner::from_args();
    for players in [1, 10, 100, 1_000, 10_000, PLAYERS, 1_000_000] {
        runner.compare(&format!("plain/{players}-players"), "player", || plain(&Cast::new(players, 1), FRAME));
    }
    runner.compare("20-hz", "player", || plain(&Cast::new(PLAYERS, 1), Ticks(1_800)));
    runner.compare("event-every-frame", "player", || plain(&Cast::busy(PLAYERS), FRAME));
    runner.compare("200-models-cold", "player", || {
        let mut comparison = plain(&Cast::new(PLAYERS, 200), FRAME);
        comparison.cold();
        comparison
    });
    runner.compare("every-speed-set", "player", speeds);
    runner.compare("idle-machines", "player", || {
        let (cast, mut comparison) = (Cast::new(PLAYERS, 1), Comparison::new(PLAYERS));
        comparison.side("plain players", stepping(cast.crowd(), FRAME));
        comparison.side("under a machine", stepping(cast.idle_machines(), FRAME));
        comparison
    });
    runner.compare("snapshot/plain", "player", || snapshots(Cast::new(PLAYERS, 1).crowd()));
    runner.compare("snapshot/machines", "player", || snapshots(Cast::new(PLAYERS, 1).idle_machines()));
    runner.compare("vacant", "slot", vacant);
    for players in [1_000, 10_000, PLAYERS, 200_000, 300_000, 1_000_000] {
        runner.compare(&format!("threads/{players}-players"), "player", || threads(players));
    }
}

fn stepping(mut crowd: Crowd, step: Ticks) -> impl FnMut() {
    let mut events = EventQueue::new();
    // A new player's first step is its most expensive.
    crowd.step(step, &mut events).unwrap();
    move || crowd.step(black_box(step), black_box(&mut events)).unwrap()
}

/// Checks that all three ways of playing fire as much, but for what float time shifts across the last frame's edge.
fn check_same_work(cast: &Cast, step: Ticks) {
    let (mut crowd, mut tuned, mut usual, mut events) =
        (cast.crowd(), Tuned::new(cast), Usual::new(cast), EventQueue::new());
    let (mut ours, mut theirs) = (0, 0);
    for _ in 0..8 {
        crowd.step(step, &mut events).unwrap();
        tuned.step(step.seconds() as f32);
        usual.step(step.seconds() as f32);
        (ours, theirs) = (ours + events.len(), theirs + tuned.queue.len());
    }
    for count in [theirs, usual.fired as usize] {
        assert!(ours.abs_diff(count) <= 1 + ours / 1_000, "the crowd fired {ours} records, and a baseline {count}");
    }
}

fn plain(cast: &Cast, step: Ticks) -> Comparison<'static> {
    check_same_work(cast, step);
    let players = cast.players.len();
    let seconds = step.seconds() as f32;
    let mut comparison = Comparison::new(players);
    comparison.baseline("tuned per-object", || {
        let mut tuned = Tuned::new(cast);
        #[inline(always)]
        move || black_box(&mut tuned).step(black_box(seconds))
    });
    comparison.baseline("usual per-object", || {
        let mut usual = Usual::new(cast);
        #[inline(always)]
        move || black_box(&mut usual).step(black_box(seconds))
    });
    for simd in Simd::available() {
        let mut crowd = cast.crowd();
        crowd.set_simd(simd).unwrap();
        comparison.side(simd, stepping(crowd, step));
    }
    let (mut left, rates) = (vec![0u32; players], vec![1u32; players]);
    comparison.side("limit: touch two columns", move || {
        black_box(&mut left)
            .iter_mut()
            .zip(black_box(&rates))
            .for_each(|(left, rate)| *left = left.wrapping_sub(*rate));
    });
    comparison
}

/// Plain players whose speeds are all set in every frame. The `steer` bench has the crowds that blend.
fn speeds() -> Comparison<'static> {
    let cast = Cast::new(PLAYERS, 1);
    let mut rng = fastrand::Rng::with_seed(2);
    let speeds: &[f32] = Vec::from_iter((0..=PLAYERS).map(|_| 0.8 + 0.4 * rng.f32())).leak();
    // Each player goes to and fro between two speeds.
    let frames = || [&speeds[..PLAYERS], &speeds[1..]].into_iter().cycle();
    let mut comparison = Comparison::new(PLAYERS);
    comparison.baseline("tuned per-object", || {
        let mut tuned = Tuned::new(&cast);
        let mut frames = frames();
        #[inline(always)]
        move || {
            tuned.set_speeds(frames.next().unwrap());
            black_box(&mut tuned).step(black_box(FRAME.seconds() as f32));
        }
    });
    for simd in Simd::available() {
        for by_slot in [true, false] {
            let mut crowd = cast.crowd();
            crowd.set_simd(simd).unwrap();
            let players: Vec<Player> = crowd.players().collect();
            let mut events = EventQueue::new();
            let mut frames = frames();
            comparison.side(format!("{simd}, by {}", if by_slot { "slot" } else { "handle" }), move || {
                let speeds = frames.next().unwrap();
                if by_slot { crowd.set_speeds_by_slot(speeds) } else { crowd.set_speeds(&players, speeds) }.unwrap();
                crowd.step(FRAME, black_box(&mut events)).unwrap();
            });
        }
    }
    comparison
}

fn snapshots(mut crowd: Crowd) -> Comparison<'static> {
    let (mut comparison, mut snapshot) = (Comparison::new(crowd.len()), Snapshot::new());
    crowd.step(FRAME, &mut EventQueue::new()).unwrap();
    crowd.save(&mut snapshot);
    let (from, mut to) = (vec![1u8; snapshot.size()], vec![2u8; snapshot.size()]);
    comparison.side("copy as many bytes", move || black_box(&mut to).copy_from_slice(black_box(&from)));
    let (mut restored, kept, hashed) = (crowd.clone(), snapshot.clone(), crowd.clone());
    let mut extended = crowd.clone();
    extended.add_model(&builtin::model()).unwrap();
    let earlier = snapshot.clone();
    comparison.side("save", move || crowd.save(black_box(&mut snapshot)));
    comparison.side("restore", move || restored.restore(black_box(&kept)).unwrap());
    comparison.side("restore, after add_model", move || extended.restore(black_box(&earlier)).unwrap());
    comparison.side("checksum", move || _ = black_box(hashed.checksum()));
    comparison
}

/// The first 100 players, left of 1,000,000.
fn vacant() -> Comparison<'static> {
    const SLOTS: usize = 1_000_000;
    let model = builtin::model();
    let walk = Play::looping(model.clip("Walk").unwrap());
    let mut crowd = Crowd::from(&model);
    crowd.set_serial(true);
    let players = crowd.spawn_many((0..SLOTS).map(|slot| walk.phase((slot % 100) as f32 / 100.0))).unwrap();
    for &player in &players[100..] {
        crowd.despawn(player).unwrap();
    }
    let mut events = EventQueue::new();
    crowd.step(FRAME, &mut events).unwrap();

    let mut comparison = Comparison::new(SLOTS);
    comparison.side("step", stepping(crowd.clone(), FRAME));
    let mut moving = crowd.clone();
    let mut motion = Vec::new();
    comparison.side("step with root motion", move || {
        moving.step_with_motion(FRAME, &mut events, black_box(&mut motion)).unwrap();
    });
    let mut snapshot = Snapshot::new();
    comparison.side("save", move || crowd.save(black_box(&mut snapshot)));
    comparison
}

fn threads(players: usize) -> Comparison<'static> {
    let (cast, mut comparison) = (Cast::new(players, 1), Comparison::new(players));
    comparison.side("one thread", stepping(cast.crowd(), FRAME));
    let mut crowd = cast.crowd();
    crowd.set_serial(false);
    comparison.side(format!("{} threads", rayon::current_num_threads()), stepping(crowd, FRAME));
    comparison
}
