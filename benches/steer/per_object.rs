//! A steered crowd per object, as a careful engineer writes it: contiguous, in float time, with the next marker cached.
//!
//! It does less than a crowd. It only loops, only forward; all its clips have their footfalls at the same phases; it has
//! no machine and no handles; and its time drifts.

use crate::cast::{Clip, LINE, MARKS, Orders, PLANE, SAMPLES, phases};
use std::hint::black_box;
use throng::glam::{Vec2, Vec4, Vec4Swizzles};

#[expect(dead_code, reason = "writing them is the work")]
pub struct Fired {
    slot: u32,
    generation: u32,
    tag: u64,
    moment: f32,
    what: [u32; 3],
}

struct Playhead {
    phase: f32,
    next_phase: f32,
    next: u32,
}

impl Playhead {
    fn new(phase: f32) -> Playhead {
        let next = MARKS.partition_point(|&mark| mark <= phase);
        Playhead { phase, next_phase: MARKS[next], next: next as u32 }
    }

    /// Moves on `by` a part of a lap, and calls `fire` with each marker that it passes and the moment in the frame.
    #[inline(always)]
    fn advance(&mut self, by: f32, mut fire: impl FnMut(u32, f32)) {
        self.phase += by;
        while self.phase >= self.next_phase {
            fire(self.next, 1.0 - (self.phase - self.next_phase) / by);
            if self.next as usize == MARKS.len() - 1 {
                self.phase -= 1.0;
                self.next = 0;
            } else {
                self.next += 1;
            }
            self.next_phase = MARKS[self.next as usize];
        }
    }
}

/// The root's place and heading at each sample of two laps, so that the seam needs no test.
struct Path(Vec<Vec4>);

impl Path {
    fn new(clip: Clip, turning: bool) -> Path {
        let lap = clip.root(1.0, turning);
        let place = |sample: usize| {
            let within = clip.root((sample % SAMPLES) as f32 / SAMPLES as f32, turning);
            (0..sample / SAMPLES).fold(within, |place, _| lap + turned(place, lap.w))
        };
        Path((0..2 * SAMPLES + 2).map(place).collect())
    }

    #[inline(always)]
    fn at(&self, phase: f32) -> Vec4 {
        let place = phase * SAMPLES as f32;
        let sample = place as u32 as usize;
        self.0[sample].lerp(self.0[sample + 1], place - sample as f32)
    }

    #[inline(always)]
    fn travel<const TURNING: bool>(&self, phase: f32, by: f32) -> Vec4 {
        let from = self.at(phase);
        let travel = self.at(phase + by) - from;
        if TURNING { turned(travel, -from.w) } else { travel }
    }
}

#[inline(always)]
fn turned(travel: Vec4, yaw: f32) -> Vec4 {
    let (sin, cos) = yaw.sin_cos();
    travel * Vec4::new(cos, 1.0, cos, 1.0) + travel.zyxw() * Vec4::new(sin, 0.0, -sin, 0.0)
}

/// The first of the two clips of the line that play at `place`, the second's weight, and a frame's part of a lap.
#[inline(always)]
fn on_line(clips: &[Clip; 3], place: f32, speed: f32) -> (usize, f32, f32) {
    let first = usize::from(place >= clips[1].velocity.y);
    let [near, far] = [&clips[first], &clips[first + 1]];
    let weight = ((place - near.velocity.y) / (far.velocity.y - near.velocity.y)).clamp(0.0, 1.0);
    (first, weight, speed / (60.0 * (near.seconds + (far.seconds - near.seconds) * weight)))
}

pub struct PerObject {
    playheads: Vec<Playhead>,
    /// The upper layer's playheads, each with the layer's weight.
    arms: Vec<(Playhead, f32)>,
    tags: Vec<u64>,
    line_paths: [Path; 3],
    plane_paths: [Path; 5],
    pub queue: Vec<Fired>,
    pub motion: Vec<Vec4>,
}

impl PerObject {
    pub fn new(players: usize, turning: bool) -> PerObject {
        PerObject {
            playheads: phases(players).into_iter().map(Playhead::new).collect(),
            arms: phases(players).into_iter().map(|phase| (Playhead::new(phase), 1.0)).collect(),
            tags: (0..players as u64).collect(),
            line_paths: LINE.map(|clip| Path::new(clip, turning)),
            plane_paths: PLANE.map(|clip| Path::new(clip, turning)),
            queue: Vec::new(),
            motion: vec![Vec4::ZERO; players],
        }
    }

    #[inline(always)]
    pub fn step_line<const MOTION: bool, const TURNING: bool>(&mut self, orders: &Orders) {
        self.queue.clear();
        let clips = black_box(LINE);
        let inputs = orders.speeds.iter().zip(&orders.z);
        for (slot, ((head, motion), (&speed, &z))) in
            self.playheads.iter_mut().zip(&mut self.motion).zip(inputs).enumerate()
        {
            let (first, weight, by) = on_line(&clips, z, speed);
            if MOTION {
                let near = self.line_paths[first].travel::<TURNING>(head.phase, by);
                *motion = near.lerp(self.line_paths[first + 1].travel::<TURNING>(head.phase, by), weight);
            }
            head.advance(by, |marker, moment| {
                let what = [first as u32 + u32::from(weight > 0.5), marker, 0];
                self.queue.push(Fired { slot: slot as u32, generation: 1, tag: self.tags[slot], moment, what });
            });
        }
    }

    /// Its records come after the base layer's, where a crowd puts them in order.
    #[inline(always)]
    pub fn step_arms(&mut self, orders: &Orders) {
        let clips = black_box(LINE);
        let inputs = orders.x.iter().zip(&orders.weights);
        for (slot, ((head, layer_weight), (&x, &new_weight))) in self.arms.iter_mut().zip(inputs).enumerate() {
            *layer_weight = new_weight;
            let (first, weight, by) = on_line(&clips, x, 1.0);
            head.advance(by, |marker, moment| {
                let what = [first as u32 + u32::from(weight > 0.5), marker, 1];
                self.queue.push(Fired { slot: slot as u32, generation: 1, tag: self.tags[slot], moment, what });
            });
        }
    }

    /// It knows that the plane's points lie on its axes, so a quadrant is a triangle.
    #[inline(always)]
    pub fn step_plane<const MOTION: bool>(&mut self, orders: &Orders) {
        self.queue.clear();
        let clips = black_box(PLANE);
        let inputs = orders.speeds.iter().zip(orders.x.iter().zip(&orders.z));
        for (slot, ((head, motion), (&speed, (&x, &z)))) in
            self.playheads.iter_mut().zip(&mut self.motion).zip(inputs).enumerate()
        {
            let corners = [0, 1 + usize::from(x > 0.0), 3 + usize::from(z > 0.0)];
            let outer = Vec2::new(x / clips[corners[1]].velocity.x, z / clips[corners[2]].velocity.y);
            let outer = outer / outer.element_sum().max(1.0);
            let weights = [1.0 - outer.element_sum(), outer.x, outer.y];
            let mut seconds = 0.0;
            for corner in 0..3 {
                seconds += clips[corners[corner]].seconds * weights[corner];
            }
            let by = speed / (60.0 * seconds);
            if MOTION {
                let mut total = Vec4::ZERO;
                for corner in 0..3 {
                    total += self.plane_paths[corners[corner]].travel::<false>(head.phase, by) * weights[corner];
                }
                *motion = total;
            }
            head.advance(by, |marker, moment| {
                let heaviest = (0..3).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
                let what = [corners[heaviest] as u32, marker, 0];
                self.queue.push(Fired { slot: slot as u32, generation: 1, tag: self.tags[slot], moment, what });
            });
        }
    }
}
