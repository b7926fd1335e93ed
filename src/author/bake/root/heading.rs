//! Which way a joint faces, also while it rolls or flips.
//!
//! A joint's heading is the twist about Y of its turn from a reference moment. That is exact while it is upright, and
//! meaningless when it is upside down, where the least wobble spins it right round. So through each stretch of a clip in
//! which it overturns, the heading goes evenly from where it left upright to where it is upright again.

use crate::author::{
    bake::curves::{Curves, Key},
    check::rig::Rig,
    math::{Side, wrapped},
};
use glam::DMat3;

/// The cosine of a tilt of 60°, under which a joint is upright.
const UPRIGHT: f64 = 0.5;
/// The cosine of 115°: further than a body that lies down, and less far than one that rolls over a shoulder.
const OVERTURNED: f64 = -0.42;
/// The tilt is looked at this often, in ticks, but no more than `MAX_PARTS` times between two keys.
const SPACING: u32 = 300;
const MAX_PARTS: u32 = 16;

/// A turn from one orientation of a joint to another, whichever way its own axes point.
#[derive(Clone, Copy)]
pub(super) struct Turn(DMat3);

impl Turn {
    /// From model-space matrices, which may hold a scale.
    pub fn between(from: DMat3, to: DMat3) -> Turn {
        let unscaled = |matrix: DMat3| {
            let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).normalize_or_zero());
            DMat3::from_cols(x, y, z)
        };
        Turn(unscaled(to) * unscaled(from).transpose())
    }

    /// The twist about Y.
    pub fn yaw(self) -> f64 {
        let DMat3 { x_axis: x, z_axis: z, .. } = self.0;
        libm::atan2(z.x - x.z, x.x + z.z)
    }

    pub fn is_upright(self) -> bool {
        self.0.y_axis.y >= UPRIGHT
    }

    pub fn is_overturned(self) -> bool {
        self.0.y_axis.y < OVERTURNED
    }
}

/// A joint's model-space orientation through a clip, often enough to see it overturn. `keys` are the clip's.
pub(super) fn orientations(rig: &Rig, curves: &Curves, keys: &[Key], joint: usize) -> Vec<(u32, DMat3)> {
    let mut ticks = vec![0];
    for key in keys {
        let start = ticks[ticks.len() - 1];
        let gap = key.tick - start;
        let parts = gap.div_ceil(SPACING).min(MAX_PARTS);
        ticks.extend((1..=parts).map(|part| start + (u64::from(gap) * u64::from(part) / u64::from(parts)) as u32));
    }
    let chain = curves.of_joints(rig.chain(Some(joint)));
    let at = |tick: u32| rig.world_of(&chain.at(tick, Side::After).joints, Some(joint)).matrix3;
    ticks.into_iter().map(|tick| (tick, at(tick))).collect()
}

/// A stretch in which a joint overturns, by the ticks on each side at which it is upright. `None` is the clip's edge.
#[derive(Clone, Copy)]
struct Tumble {
    before: Option<u32>,
    after: Option<u32>,
}

/// Where a clip overturns a joint. It is the same for the clip's mirrored twin.
#[derive(Default)]
pub(super) struct Tumbles {
    /// The tick that counts as upright: the first, or the last if the joint spends more of the clip that way up.
    reference: u32,
    stretches: Vec<Tumble>,
}

impl Tumbles {
    pub fn find(orientations: &[(u32, DMat3)]) -> Tumbles {
        let (from_first, overturned) = Tumbles::seen_from(orientations[0], orientations);
        let (from_last, fewer) = Tumbles::seen_from(orientations[orientations.len() - 1], orientations);
        // After a whole roll the two are alike, and the first is kept.
        if fewer * 2 < overturned { from_last } else { from_first }
    }

    /// Also gives how many of the orientations are inside the stretches.
    fn seen_from((reference, upright): (u32, DMat3), orientations: &[(u32, DMat3)]) -> (Tumbles, usize) {
        let mut stretches = Vec::new();
        let mut inside = 0;
        let mut start = 0;
        let turn = |(_, matrix): &(u32, DMat3)| Turn::between(upright, *matrix);
        for run in orientations.chunk_by(|a, b| turn(a).is_upright() == turn(b).is_upright()) {
            let end = start + run.len();
            if run.iter().any(|it| turn(it).is_overturned()) {
                let before = orientations[..start].last().map(|(tick, _)| *tick);
                stretches.push(Tumble { before, after: orientations.get(end).map(|(tick, _)| *tick) });
                inside += run.len();
            }
            start = end;
        }
        (Tumbles { reference, stretches }, inside)
    }
}

/// The heading through a tumble.
struct Bridge {
    start: u32,
    end: u32,
    yaw: f64,
    change: f64,
}

/// A joint's heading through one clip or twin, from that of its first frame.
pub(super) struct Heading {
    upright: DMat3,
    bridges: Vec<Bridge>,
    /// The first frame's heading, from `upright`.
    first: f64,
}

impl Heading {
    /// `orientation` gives the joint's model-space matrix at a tick.
    pub fn new(tumbles: &Tumbles, orientation: impl Fn(u32) -> DMat3) -> Heading {
        let upright = orientation(tumbles.reference);
        let yaw_at = |tick: u32| Turn::between(upright, orientation(tick)).yaw();
        let bridge = |&Tumble { before, after }: &Tumble| {
            let yaw = before.or(after).map_or(0.0, yaw_at);
            let change = after.map_or(0.0, |after| wrapped(yaw_at(after) - yaw));
            Bridge { start: before.unwrap_or(0), end: after.unwrap_or(u32::MAX), yaw, change }
        };
        let mut heading = Heading { upright, bridges: tumbles.stretches.iter().map(bridge).collect(), first: 0.0 };
        if tumbles.reference > 0 {
            heading.first = heading.at(0, orientation(0));
        }
        heading
    }

    /// `orientation` is the joint's at `tick`.
    pub fn at(&self, tick: u32, orientation: DMat3) -> f64 {
        let next = self.bridges.partition_point(|bridge| bridge.end <= tick);
        let yaw = match self.bridges.get(next).filter(|bridge| bridge.start <= tick) {
            Some(Bridge { start, end, yaw, change }) => yaw + change * f64::from(tick - start) / f64::from(end - start),
            None => Turn::between(self.upright, orientation).yaw(),
        };
        yaw - self.first
    }
}
