//! Per-object playback, in two forms. Both do less than a crowd: they only loop, only forward, in drifting float time.

use crate::cast::{Cast, Clip, event_name};
use std::{collections::HashMap, rc::Rc};

/// As engines usually ship it: a heap object each, a scan of the clip's events, and callbacks by name.
pub struct Usual {
    #[expect(clippy::vec_box, reason = "that is the layout being measured")]
    players: Vec<Box<UsualPlayer>>,
    pub fired: u64,
}

struct NamedClip {
    seconds: f32,
    events: Vec<(f32, String)>,
}

type Callback = Box<dyn Fn(&mut u64)>;

struct UsualPlayer {
    time: f32,
    speed: f32,
    laps: i64,
    clip: Rc<NamedClip>,
    callbacks: HashMap<String, Callback>,
}

impl Usual {
    pub fn new(cast: &Cast) -> Usual {
        let named = |clip: &Clip| {
            let events = clip.events.iter().enumerate().map(|(index, &time)| (time, event_name(index))).collect();
            Rc::new(NamedClip { seconds: clip.seconds, events })
        };
        let clips: Vec<_> = cast.clips.iter().map(named).collect();
        let players = cast.players.iter().map(|player| {
            let callbacks =
                (0..3).map(|index| (event_name(index), Box::new(|fired: &mut u64| *fired += 1) as Callback));
            let clip = clips[player.clip].clone();
            let time = player.phase * clip.seconds;
            Box::new(UsualPlayer { time, speed: player.speed, laps: 0, clip, callbacks: callbacks.collect() })
        });
        Usual { players: players.collect(), fired: 0 }
    }

    #[inline(always)]
    pub fn step(&mut self, seconds: f32) {
        for player in &mut self.players {
            let mut before = player.time;
            player.time += seconds * player.speed;
            loop {
                let passed = player.clip.events.iter().filter(|(time, _)| before < *time && *time <= player.time);
                passed.filter_map(|(_, name)| player.callbacks.get(name)).for_each(|call| call(&mut self.fired));
                if player.time < player.clip.seconds {
                    break;
                }
                (before, player.time, player.laps) = (-1.0, player.time - player.clip.seconds, player.laps + 1);
                self.fired += 1;
            }
        }
    }
}

/// As a careful engineer writes it: contiguous, the next event's time cached, what only events need kept apart, and the
/// same 32-byte records in a queue.
pub struct Tuned {
    hot: Vec<Hot>,
    cold: Vec<Cold>,
    /// Each clip's events and then its seam, end to end.
    marks: Vec<Mark>,
    pub queue: Vec<Fired>,
}

struct Hot {
    time: f32,
    speed: f32,
    next_time: f32,
    next: u32,
}

struct Cold {
    generation: u32,
    tag: u64,
    laps: i64,
}

struct Mark {
    time: f32,
    /// The clip's length at its seam, and 0 at an event.
    rewind: f32,
    next: u32,
    what: [u32; 3],
}

#[expect(dead_code, reason = "writing them is the work")]
pub struct Fired {
    slot: u32,
    generation: u32,
    tag: u64,
    moment: f32,
    what: [u32; 3],
}

impl Tuned {
    pub fn new(cast: &Cast) -> Tuned {
        let (mut marks, mut firsts) = (Vec::new(), Vec::new());
        for (number, clip) in (0..).zip(&cast.clips) {
            let first = marks.len() as u32;
            firsts.push(first);
            let event = |(index, &time)| Mark { time, rewind: 0.0, next: first + index + 1, what: [number, index, 0] };
            marks.extend((0..).zip(&clip.events).map(event));
            marks.push(Mark { time: clip.seconds, rewind: clip.seconds, next: first, what: [number, 0, 1] });
        }
        let hot = cast.players.iter().map(|player| {
            let clip = &cast.clips[player.clip];
            let time = player.phase * clip.seconds;
            let next = firsts[player.clip] + clip.events.partition_point(|&event| event <= time) as u32;
            Hot { time, speed: player.speed, next_time: marks[next as usize].time, next }
        });
        let cold = (0..cast.players.len() as u64).map(|tag| Cold { generation: 1, tag, laps: 0 });
        Tuned { hot: hot.collect(), cold: cold.collect(), marks, queue: Vec::new() }
    }

    #[inline(always)]
    pub fn set_speeds(&mut self, speeds: &[f32]) {
        self.hot.iter_mut().zip(speeds).for_each(|(hot, &speed)| hot.speed = speed);
    }

    #[inline(always)]
    pub fn step(&mut self, seconds: f32) {
        self.queue.clear();
        for (slot, hot) in self.hot.iter_mut().enumerate() {
            hot.time += seconds * hot.speed;
            while hot.time >= hot.next_time {
                let (mark, cold) = (&self.marks[hot.next as usize], &mut self.cold[slot]);
                let moment = seconds - (hot.time - mark.time) / hot.speed;
                self.queue.push(Fired {
                    slot: slot as u32,
                    generation: cold.generation,
                    tag: cold.tag,
                    moment,
                    what: mark.what,
                });
                cold.laps += i64::from(mark.rewind > 0.0);
                (hot.time, hot.next, hot.next_time) =
                    (hot.time - mark.rewind, mark.next, self.marks[mark.next as usize].time);
            }
        }
    }
}
