//! The game's frame with contiguous per-object players and glam. Its sync is a fixed phase offset, its root motion a
//! constant velocity, and it keeps one outgoing clip, so it does a little less than a crowd.

use crate::{
    FADE, FRAME, HIT, Orders, Tally,
    tuned::{Playing, Tuned},
};
use throng::{
    EventId, Footstep, Mat3x4, Model, RootMotion, Ticks,
    author::builtin::{RUN_SPEED, WALK_SPEED},
    glam::Vec3,
};

const FPS: f32 = 30.0;
/// Each clip's name, ground speed, and the phase at which it is when the blend's is 0.
const CLIPS: [(&str, f32, f32); 4] =
    [("Idle", 0.0, 0.0), ("Walk", WALK_SPEED, 0.0), ("Run", RUN_SPEED, 0.5), ("Attack", 0.0, 0.0)];
const ATTACK: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum What {
    Footstep(bool),
    Begin(EventId),
    End(EventId),
    Looped,
}

struct Clip {
    seconds: f32,
    /// In the model.
    index: usize,
    /// By the blend's phase, in `(0, 1]`.
    events: Vec<(f32, What)>,
}

#[derive(Clone, Copy)]
struct Track {
    phase: f32,
    speed: f32,
    clips: [usize; 2],
    /// The weight of the second clip.
    weight: f32,
}

struct Character {
    track: Track,
    outgoing: Track,
    fade_left: f32,
}

pub struct PerObject {
    clips: Vec<Clip>,
    poses: Tuned,
    characters: Vec<Character>,
    queue: Vec<(usize, What)>,
    motion: Vec<RootMotion>,
    matrices: Vec<Mat3x4>,
    pub tally: Tally,
}

fn clip(model: &Model, name: &str, offset: f32) -> Clip {
    let info = model.clip_info(model.clip(name).unwrap()).unwrap();
    let seconds = info.length().seconds() as f32;
    let phase = |time: Ticks| 1.0 - (1.0 + offset - time.seconds() as f32 / seconds).fract();
    let mut events = vec![(phase(Ticks(0)), What::Looped)];
    for event in info.events() {
        events.extend(
            event.payload::<Footstep>().map(|step| (phase(event.time()), What::Footstep(*step == Footstep::RIGHT))),
        );
        let edges = |until| [(phase(event.time()), What::Begin(event.id())), (phase(until), What::End(event.id()))];
        events.extend(event.until().map(edges).into_iter().flatten());
    }
    Clip { seconds, index: info.index(), events }
}

impl Character {
    fn new(phase: f32) -> Character {
        let track = Track { phase, speed: 1.0, clips: [0, 1], weight: 0.0 };
        Character { track, outgoing: track, fade_left: 0.0 }
    }
}

impl Track {
    /// Moves on by a frame, and gives the phases that it went from and to, and the ground that it covered.
    #[inline(always)]
    fn advance(&mut self, clips: &[Clip]) -> (f32, f32, f32) {
        let mean =
            |of: &dyn Fn(usize) -> f32| of(self.clips[0]) + (of(self.clips[1]) - of(self.clips[0])) * self.weight;
        let (from, by) = (self.phase, FRAME.seconds() as f32 * self.speed / mean(&|clip| clips[clip].seconds));
        let ground = by * mean(&|clip| CLIPS[clip].1 * clips[clip].seconds);
        self.phase = if from + by >= 1.0 { from + by - 1.0 } else { from + by };
        (from, from + by, ground)
    }
}

impl PerObject {
    /// It has room for the palettes of `skinned` characters.
    pub fn new(model: &Model, phases: &[f32], skinned: usize) -> PerObject {
        PerObject {
            clips: CLIPS.iter().map(|&(name, _, offset)| clip(model, name, offset)).collect(),
            poses: Tuned::new(model, FPS),
            characters: phases.iter().map(|&phase| Character::new(phase)).collect(),
            queue: Vec::new(),
            motion: vec![RootMotion::default(); phases.len()],
            matrices: vec![Mat3x4::IDENTITY; skinned * model.skeleton().palette_len()],
            tally: Tally::default(),
        }
    }

    #[inline(always)]
    pub fn frame(&mut self, orders: &Orders) {
        for &(who, phase) in &orders.respawns {
            self.characters[who] = Character::new(phase);
        }
        for &(who, phase) in &orders.changes {
            let attack = Track { clips: [ATTACK; 2], ..Character::new(0.0).track };
            let track = phase.map_or(attack, |phase| Character::new(phase).track);
            self.characters[who] = Character { track, outgoing: self.characters[who].track, fade_left: FADE };
        }
        self.step(orders);
        for &(_, what) in &self.queue {
            if let What::Footstep(right) = what {
                self.tally.footsteps[usize::from(right)] += 1;
            }
        }
        self.tally.hits += self.queue.iter().filter(|(_, what)| *what == What::Begin(HIT)).count() as u64;
        self.tally.laps += self.queue.iter().filter(|(_, what)| *what == What::Looped).count() as u64;
        for (place, &who) in orders.visible.iter().enumerate() {
            self.skin(who, place);
        }
    }

    #[inline(always)]
    fn step(&mut self, orders: &Orders) {
        self.queue.clear();
        for (who, Character { track, outgoing, fade_left }) in self.characters.iter_mut().enumerate() {
            let pace = orders.paces[who];
            track.speed = orders.speeds[who];
            (track.clips, track.weight) = match track.clips {
                [ATTACK, _] => (track.clips, 0.0),
                _ if pace < WALK_SPEED => ([0, 1], pace / WALK_SPEED),
                _ => ([1, 2], ((pace - WALK_SPEED) / (RUN_SPEED - WALK_SPEED)).min(1.0)),
            };
            let (from, to, mut ground) = track.advance(&self.clips);
            let events = &self.clips[track.clips[usize::from(track.weight > 0.5)]].events;
            let passed = events.iter().filter(|&&(phase, _)| (from < phase && phase <= to) || phase + 1.0 <= to);
            self.queue.extend(passed.map(|&(_, what)| (who, what)));
            if *fade_left > 0.0 {
                *fade_left -= FRAME.seconds() as f32;
                ground += (outgoing.advance(&self.clips).2 - ground) * fade_left.max(0.0) / FADE;
            }
            self.motion[who] = RootMotion { translation: Vec3::Z * ground, turn: 0.0 };
        }
    }

    #[inline(always)]
    fn skin(&mut self, who: usize, place: usize) {
        let character = &self.characters[who];
        let fading = character.fade_left.max(0.0) / FADE;
        let (mut playing, mut used) = ([Playing { clip: 0, seconds: 0.0, weight: 0.0 }; 4], 0);
        for (track, share) in [(&character.track, 1.0 - fading), (&character.outgoing, fading)] {
            for (clip, weight) in
                [(track.clips[0], share * (1.0 - track.weight)), (track.clips[1], share * track.weight)]
            {
                if weight > 1e-4 {
                    let seconds = (track.phase + CLIPS[clip].2).fract() * self.clips[clip].seconds;
                    (playing[used], used) = (Playing { clip: self.clips[clip].index, seconds, weight }, used + 1);
                }
            }
        }
        let (out, [a, b, c, _]) = (&mut self.matrices[place * self.poses.palette.len()..], playing);
        match used {
            1 => self.poses.skin(&[a], out),
            2 => self.poses.skin(&[a, b], out),
            3 => self.poses.skin(&[a, b, c], out),
            _ => self.poses.skin(&playing, out),
        }
    }
}
