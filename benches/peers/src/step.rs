//! The step case: each side advances every clock, and leaves a list of the events and loops that happened.

use crate::{
    Result,
    cast::{self, FRAME, MAX_FRAMES, Part},
    engine::Engine,
    report::{Agreement, Report, Times, timed},
};
use bevy_animation::AnimationClip;
use bevy_ecs::entity::{Entity, EntityHashMap};
use std::{
    cell::RefCell,
    hash::{DefaultHasher, Hash, Hasher},
};
use throng::{
    EventQueue, Kind, Ticks,
    author::{ClipSource, EventSource, JointSource, ModelSource},
};

const CLIPS: usize = 32;
const EVENTS: [&str; 3] = ["first", "second", "third"];
/// A loop's number, after the events'.
const LOOP: usize = EVENTS.len();
const FRAMES_PER_ROUND: u32 = 60;
/// One more round warms up.
pub const MAX_ROUNDS: u32 = MAX_FRAMES / FRAMES_PER_ROUND - 1;

thread_local! {
    /// Where Bevy's callbacks leave their events: cheaper than a command, an observer, a message or a lock.
    static FIRED: RefCell<Vec<(Entity, usize)>> = const { RefCell::new(Vec::new()) };
}

/// A clip with no curves.
struct Script {
    name: String,
    length: Ticks,
    events: [Ticks; EVENTS.len()],
}

impl Script {
    /// Clips of 0.8 to 2 s at 30 frames a second, with an event in each third.
    fn all() -> Vec<Script> {
        let mut random = fastrand::Rng::with_seed(2);
        let ticks = |frames| Ticks(frames * (Ticks::PER_SECOND / 30));
        let script = |index| {
            let frames = 24 + (36 * index / (CLIPS - 1)) as u32;
            let events = [0, 1, 2].map(|third| ticks(third * frames / 3 + random.u32(1..frames / 3)));
            Script { name: format!("clip {index}"), length: ticks(frames), events }
        };
        (0..CLIPS).map(script).collect()
    }

    fn for_throng(&self) -> ClipSource {
        let events = EVENTS.into_iter().zip(self.events).map(|(name, time)| EventSource::at(name, time.seconds()));
        events.fold(ClipSource::still(&self.name, self.length.seconds()), ClipSource::event)
    }

    /// Bevy has no loop event, but one at the very end fires whenever the clip wraps, and only then.
    fn for_bevy(&self) -> AnimationClip {
        let mut clip = AnimationClip::default();
        clip.set_duration(self.length.seconds() as f32);
        for (what, time) in self.events.into_iter().chain([self.length]).enumerate() {
            let fire = move |player| FIRED.with_borrow_mut(|fired| fired.push((player, what)));
            clip.add_event_fn(time.seconds() as f32, move |_, player, _, _| fire(player));
        }
        clip
    }
}

/// One frame's events, whatever their order.
#[derive(Debug, Default, PartialEq)]
struct Tally {
    /// For each event, then for loops.
    counts: [u64; LOOP + 1],
    /// The sum of a hash of each player's number and event.
    digest: u64,
}

impl Tally {
    fn add(&mut self, player: u64, what: usize) {
        let mut hasher = DefaultHasher::new();
        (player, what).hash(&mut hasher);
        self.digest = self.digest.wrapping_add(hasher.finish());
        self.counts[what] += 1;
    }

    fn of(queue: &EventQueue) -> Result<Tally> {
        let mut tally = Tally::default();
        for record in queue.records() {
            match (record.kind(), record.event_index()) {
                (Kind::Event, Some(index)) => tally.add(record.tag(), index),
                (Kind::Looped, _) => tally.add(record.tag(), LOOP),
                (kind, _) => return Err(format!("throng reported {kind:?}, which no clip here should cause").into()),
            }
        }
        Ok(tally)
    }
}

pub fn run(players: u32, rounds: u32) -> Result<Report> {
    let scripts = Script::all();
    let parts = cast::draw(players, &scripts.iter().map(|script| script.length).collect::<Vec<_>>());
    race(&scripts, &parts, &parts, rounds)
}

/// The sides' parts differ only in the test of the check.
fn race(scripts: &[Script], bevy_parts: &[Part], throng_parts: &[Part], rounds: u32) -> Result<Report> {
    let mut engine = Engine::new(scripts.iter().map(Script::for_bevy));
    let mut numbers = EntityHashMap::default();
    for (part, number) in bevy_parts.iter().zip(0u64..) {
        let player = engine.player(part);
        numbers.insert(engine.app.world_mut().spawn(player).id(), number);
    }

    let rig = ModelSource::new("clocks").joint(JointSource::new("root"));
    let model = scripts.iter().map(Script::for_throng).fold(rig, ModelSource::clip).build()?;
    let names: Vec<_> = scripts.iter().map(|script| script.name.as_str()).collect();
    let mut crowds = cast::crowds(&model, &names, throng_parts)?;
    let mut queue = EventQueue::new();

    let mut times = Times::new(&crowds);
    let (mut events, mut loops) = (0, 0);
    for round in 0..=rounds {
        let (mut seconds, mut expected) = (0.0, Vec::new());
        for _ in 0..FRAMES_PER_ROUND {
            timed(&mut seconds, || engine.frame());
            let mut tally = Tally::default();
            FIRED.with_borrow_mut(|fired| fired.drain(..).for_each(|(player, what)| tally.add(numbers[&player], what)));
            events += tally.counts[..LOOP].iter().sum::<u64>();
            loops += tally.counts[LOOP];
            expected.push(tally);
        }
        times.bevy.push(seconds / f64::from(FRAMES_PER_ROUND));

        for (crowd, (simd, times)) in crowds.iter_mut().zip(&mut times.throng) {
            let mut seconds = 0.0;
            for (bevy, frame) in expected.iter().zip(round * FRAMES_PER_ROUND..) {
                timed(&mut seconds, || crowd.step(FRAME, &mut queue))?;
                let throng = Tally::of(&queue)?;
                if throng != *bevy {
                    return Err(
                        format!("events differ in frame {frame}: bevy {bevy:?}, throng {simd} {throng:?}").into()
                    );
                }
            }
            times.push(seconds / f64::from(FRAMES_PER_ROUND));
        }
    }
    Ok(Report {
        case: "step",
        players: throng_parts.len() as u32,
        clips: scripts.len(),
        rounds,
        frames_per_round: FRAMES_PER_ROUND,
        item: "player",
        rows: times.rows(throng_parts.len()),
        agreement: Agreement::Events { events, loops },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first clip lasts 0.8 s.
    const PARTS: [Part; 2] =
        [Part { clip: 0, start: Ticks(6), speed: 0.8 }, Part { clip: 0, start: Ticks(6), speed: 1.2 }];

    #[test]
    fn two_seconds_hold_two_slow_laps_and_three_fast_ones() {
        let report = race(&Script::all(), &PARTS, &PARTS, 1).unwrap();
        assert!(matches!(report.agreement, Agreement::Events { events: 15, loops: 5 }));
    }

    #[test]
    fn equal_counts_from_the_wrong_players_fail() {
        let error = race(&Script::all(), &PARTS, &[PARTS[1], PARTS[0]], 1).err().unwrap();
        assert!(error.to_string().starts_with("events differ in frame"), "{error}");
    }
}
