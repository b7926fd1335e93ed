//! Evaluates a window on a take exactly as its file defines it, at any tick.

use crate::{
    Ticks,
    author::{
        Interpolation,
        check::{
            clips::Footage,
            cut::Window,
            takes::{BoundChannel, Property},
        },
        math::{Pose, Side, hermite, slerp},
    },
};
use glam::{DQuat, DVec4};
use std::{collections::HashSet, ops::Range};

/// A tick at which some curve has a key.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub tick: u32,
    /// Whether a curve has one value just before it, and another from then on.
    pub jumps: bool,
}

/// The keys of one channel that bear on a window.
#[derive(Clone)]
struct Curve {
    target: usize,
    property: Property,
    interpolation: Interpolation,
    /// In ticks from the clip's start.
    times: Vec<i64>,
    values: Vec<DVec4>,
    /// Each key's in- and out-tangents, if the curve is cubic.
    tangents: Vec<[DVec4; 2]>,
}

/// All of a clip's curves.
pub(super) struct Curves {
    pub window: Window,
    /// The rest pose, with the values of the curves that don't move.
    base: Pose,
    moving: Vec<Curve>,
}

/// The keys inside the window, and the nearest on each side of it.
fn keys_near(bound: &BoundChannel, window: &Window) -> Range<usize> {
    let times = &bound.channel.times;
    let after = |tick: u32| times.partition_point(|time| window.tick_of(*time) <= tick.into());
    after(0).saturating_sub(1)..(after(window.played) + 1).min(times.len())
}

/// How many frames the densest channel calls for, unless it turns out not to move.
pub(super) fn fewest_frames(footage: &Footage) -> usize {
    let densest = footage.channels.iter().max_by_key(|bound| bound.channel.times.len());
    densest.map_or(1, |bound| keys_near(bound, &footage.window).len())
}

impl Curve {
    fn new(bound: &BoundChannel, window: &Window) -> Curve {
        let BoundChannel { target, channel } = *bound;
        let keys = keys_near(bound, window);
        let property = channel.property();
        let stride = channel.stride();
        let mut curve = Curve {
            target,
            property,
            interpolation: channel.interpolation,
            times: channel.times[keys.clone()].iter().map(|time| window.tick_of(*time)).collect(),
            values: keys.clone().map(|key| channel.key(key)).collect(),
            tangents: keys.filter(|_| stride == 3).map(|key| [0, 2].map(|at| channel.value(key * 3 + at))).collect(),
        };
        // A spline runs through the values as they are, and only its result is normalised.
        if property == Property::Rotation && stride == 1 {
            for value in &mut curve.values {
                *value = value.normalize();
            }
        }
        curve
    }

    fn moves(&self) -> bool {
        let bends = self.times.len() > 1 && self.tangents.as_flattened().iter().any(|slope| *slope != DVec4::ZERO);
        bends || self.values.iter().any(|value| *value != self.values[0])
    }

    fn at(&self, tick: i64, side: Side) -> DVec4 {
        let next = self.times.partition_point(|time| *time < tick + i64::from(side == Side::After));
        let key = next.saturating_sub(1);
        let holds = next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step;
        if holds || self.times[key] == tick {
            return self.values[key];
        }
        if self.times[next] == tick {
            return self.values[next];
        }
        let from = self.values[key];
        let to = self.values[next];
        let gap = (self.times[next] - self.times[key]) as f64;
        let t = (tick - self.times[key]) as f64 / gap;
        match (self.interpolation, self.property) {
            (Interpolation::Cubic, _) => {
                let seconds = gap / f64::from(Ticks::PER_SECOND);
                hermite(from, to, [self.tangents[key][1], self.tangents[next][0]], seconds, t)
            }
            _ if from == to => from,
            (_, Property::Rotation) => slerp(DQuat::from_vec4(from), DQuat::from_vec4(to), t).into(),
            _ => from + (to - from) * t,
        }
    }

    fn write(&self, value: DVec4, pose: &mut Pose) {
        match self.property {
            Property::Translation => pose.joints[self.target].translation = value.truncate(),
            Property::Scale => pose.joints[self.target].scale = value.truncate(),
            Property::Weight => pose.morphs[self.target] = value.x,
            Property::Rotation => {
                let unit = if self.tangents.is_empty() { value } else { value.normalize_or(DVec4::W) };
                pose.joints[self.target].rotation = DQuat::from_vec4(unit);
            }
        }
    }
}

impl Curves {
    pub fn new(footage: &Footage, rest: &Pose) -> Curves {
        let mut curves = Curves { window: footage.window, base: rest.clone(), moving: Vec::new() };
        for curve in footage.channels.iter().map(|bound| Curve::new(bound, &footage.window)) {
            curve.write(curve.values[0], &mut curves.base);
            curves.moving.extend(curve.moves().then_some(curve));
        }
        curves
    }

    pub fn at(&self, tick: u32, side: Side) -> Pose {
        let mut pose = self.base.clone();
        for curve in &self.moving {
            curve.write(curve.at(tick.into(), side), &mut pose);
        }
        pose
    }

    /// The pose just before a closed loop's end: its first, but with the stepped curves still holding their last value.
    pub fn closing(&self) -> Pose {
        let mut pose = self.at(0, Side::After);
        let stepped = self.moving.iter().filter(|curve| curve.interpolation == Interpolation::Step);
        for curve in stepped {
            curve.write(curve.at(self.window.played.into(), Side::After), &mut pose);
        }
        pose
    }

    /// The keys after tick 0, and the window's end, in order.
    pub fn keys(&self) -> Vec<Key> {
        let end = self.window.played;
        let mut keys = vec![Key { tick: end, jumps: false }];
        for (index, curve) in self.moving.iter().enumerate() {
            for &tick in curve.times.iter().filter(|tick| (1..=end.into()).contains(*tick)) {
                let jumps = curve.at(tick, Side::Before) != curve.at(tick, Side::After);
                keys.push(Key { tick: tick as u32, jumps });
            }
            // Curves mostly share their times, so merging as it goes keeps the list short.
            if index % 16 == 15 || index + 1 == self.moving.len() {
                keys.sort_by_key(|key| (key.tick, !key.jumps));
                keys.dedup_by_key(|key| key.tick);
            }
        }
        keys.retain(|key| key.tick > 0);
        keys
    }

    /// Whether any curve is a spline, which can swing out between two keys however near they are.
    pub fn bends(&self) -> bool {
        self.moving.iter().any(|curve| curve.interpolation == Interpolation::Cubic)
    }

    /// The same with only these joints moving, which is quicker to evaluate.
    pub fn of_joints(&self, joints: impl Iterator<Item = usize>) -> Curves {
        let joints: HashSet<_> = joints.collect();
        let moving = self.moving.iter().filter(|it| it.property != Property::Weight && joints.contains(&it.target));
        Curves { window: self.window, base: self.base.clone(), moving: moving.cloned().collect() }
    }

    /// Whether each joint's own transform changes.
    pub fn moving_joints(&self) -> Vec<bool> {
        let mut moving = vec![false; self.base.joints.len()];
        for curve in self.moving.iter().filter(|curve| curve.property != Property::Weight) {
            moving[curve.target] = true;
        }
        moving
    }
}
