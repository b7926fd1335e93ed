//! The game's frame with contiguous per-object players and glam. Its sync is a fixed phase offset, its root motion a
//! constant velocity, and it keeps one outgoing clip, so it does a little less than a crowd.

use crate::{FADE, FRAME, HIT, Orders, Tally};
use throng::{
    Crowd, EventId, Footstep, Library, Mat3x4, Model, Play, RootMotion, Ticks, Transform,
    author::builtin::{RUN_SPEED, WALK_SPEED},
    glam::{Affine3A, Quat, Vec3, Vec3A},
};

const FPS: f32 = 30.0;
/// Each clip's name, ground speed, and the phase at which it is when the blend's is 0.
const CLIPS: [(&str, f32, f32); 4] =
    [("Idle", 0.0, 0.0), ("Walk", WALK_SPEED, 0.0), ("Run", RUN_SPEED, 0.5), ("Attack", 0.0, 0.0)];
const ATTACK: usize = 3;

#[derive(Clone, Copy)]
struct Key {
    rotation: Quat,
    translation: Vec3A,
    scale: Vec3A,
}

#[derive(Clone, Copy, PartialEq)]
enum What {
    Footstep(bool),
    Begin(EventId),
    End(EventId),
    Looped,
}

struct Clip {
    seconds: f32,
    /// Frame after frame.
    keys: Vec<Key>,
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
    parents: Vec<Option<usize>>,
    skin: Vec<(usize, Affine3A)>,
    characters: Vec<Character>,
    queue: Vec<(usize, What)>,
    motion: Vec<RootMotion>,
    joints: Vec<Affine3A>,
    matrices: Vec<Mat3x4>,
    pub tally: Tally,
}

fn clip(model: &Model, name: &str, offset: f32) -> Clip {
    let info = model.clip_info(model.clip(name).unwrap()).unwrap();
    let (seconds, mut crowd) = (info.length().seconds() as f32, Crowd::new(&Library::from(model.clone())));
    let frames = (seconds * FPS).round() as usize;
    let players =
        crowd.spawn_many((0..=frames).map(|at| Play::once(info.handle()).phase(at as f32 / frames as f32))).unwrap();
    let mut locals = vec![Transform::IDENTITY; players.len() * model.skeleton().joints().len()];
    crowd.local_transforms(&players, &mut locals).unwrap();
    let key = |local: &Transform| Key {
        rotation: local.rotation,
        translation: local.translation.into(),
        scale: local.scale.into(),
    };
    let phase = |time: Ticks| 1.0 - (1.0 + offset - time.seconds() as f32 / seconds).fract();
    let mut events = vec![(phase(Ticks(0)), What::Looped)];
    for event in info.events() {
        events.extend(
            event.payload::<Footstep>().map(|step| (phase(event.time()), What::Footstep(*step == Footstep::RIGHT))),
        );
        let edges = |until| [(phase(event.time()), What::Begin(event.id())), (phase(until), What::End(event.id()))];
        events.extend(event.until().map(edges).into_iter().flatten());
    }
    Clip { seconds, keys: locals.iter().map(key).collect(), events }
}

impl Character {
    fn new(phase: f32) -> Character {
        let track = Track { phase, speed: 1.0, clips: [0, 1], weight: 0.0 };
        Character { track, outgoing: track, fade_left: 0.0 }
    }
}

impl Track {
    /// Moves on by a frame, and gives the phases that it went from and to, and the ground that it covered.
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
    pub fn new(model: &Model, phases: &[f32]) -> PerObject {
        let (joints, skin) = (model.skeleton().joints(), &model.skeleton().skins()[0]);
        PerObject {
            clips: CLIPS.iter().map(|&(name, _, offset)| clip(model, name, offset)).collect(),
            parents: joints.iter().map(|joint| joint.parent()).collect(),
            skin: skin
                .joints()
                .iter()
                .zip(skin.inverse_binds())
                .map(|(&joint, bind)| (joint.into(), bind.to_affine()))
                .collect(),
            characters: phases.iter().map(|&phase| Character::new(phase)).collect(),
            queue: Vec::new(),
            motion: vec![RootMotion::default(); phases.len()],
            joints: vec![Affine3A::IDENTITY; joints.len()],
            matrices: vec![Mat3x4::IDENTITY; phases.len() * skin.joints().len()],
            tally: Tally::default(),
        }
    }

    pub fn frame(&mut self, orders: &Orders) {
        orders.respawns.iter().for_each(|&(who, phase)| self.characters[who] = Character::new(phase));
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
        orders.visible.iter().enumerate().for_each(|(place, &who)| self.skin(who, place));
    }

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

    fn skin(&mut self, who: usize, place: usize) {
        let (character, count) = (&self.characters[who], self.parents.len());
        let fading = character.fade_left.max(0.0) / FADE;
        let (mut taps, mut used) = ([(&[][..], &[][..], 0.0, 0.0); 4], 0);
        for (track, share) in [(&character.track, 1.0 - fading), (&character.outgoing, fading)] {
            for (clip, weight) in
                [(track.clips[0], share * (1.0 - track.weight)), (track.clips[1], share * track.weight)]
            {
                if weight > 1e-4 {
                    let (keys, phase) = (&self.clips[clip].keys, (track.phase + CLIPS[clip].2).fract());
                    let frame = phase * (keys.len() / count - 1) as f32;
                    let (from, to) = keys[frame as usize * count..][..2 * count].split_at(count);
                    (taps[used], used) = ((from, to, frame.fract(), weight), used + 1);
                }
            }
        }
        for (joint, parent) in self.parents.iter().enumerate() {
            let (mut rotation, mut translation, mut scale) = (Quat::from_array([0.0; 4]), Vec3A::ZERO, Vec3A::ZERO);
            for &(from, to, alpha, weight) in &taps[..used] {
                let (from, to): (&Key, &Key) = (&from[joint], &to[joint]);
                let turn = from.rotation + (to.rotation - from.rotation) * alpha;
                rotation += turn * weight.copysign(rotation.dot(turn));
                translation += from.translation.lerp(to.translation, alpha) * weight;
                scale += from.scale.lerp(to.scale, alpha) * weight;
            }
            let local =
                Affine3A::from_scale_rotation_translation(scale.into(), rotation.normalize(), translation.into());
            self.joints[joint] = parent.map_or(local, |parent| self.joints[parent] * local);
        }
        for (matrix, (joint, bind)) in self.matrices[place * self.skin.len()..].iter_mut().zip(&self.skin) {
            *matrix = (self.joints[*joint] * *bind).into();
        }
    }
}
