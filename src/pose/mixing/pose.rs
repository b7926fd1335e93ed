//! The local transforms of a rig's joints, with one player in each lane.

use crate::{
    asset::{keys::Kind, skeleton::hierarchy::GROUP},
    pose::math::rotation::dot,
    simd::{Lanes, Line, MAX_LANES, Tile, Vector},
};

/// One [`GROUP`] of joints across the lanes: x, y, z and w of each track.
type Across<V> = [[V; 4]; GROUP];

/// Every joint's tracks, and the working memory to mix them in.
#[derive(Default)]
pub(in crate::pose) struct Pose {
    /// For each [`GROUP`], a bit for each joint whose rotation, translation or scale it holds. The others are at rest.
    pub made: Vec<[u64; 3]>,
    /// The rotations, translations and scales: four vectors for each joint.
    tracks: [Vec<Line>; 3],
    /// An upper layer's sums for one group.
    upper: Vec<Line>,
    /// A lane that has no sample in a pass keeps an earlier sample's values, which are finite.
    tiles: [Tile; MAX_LANES],
}

impl Pose {
    /// Makes room for so many joints.
    pub fn prepare(&mut self, joints: usize) {
        let groups = joints.div_ceil(GROUP);
        self.made.resize(groups, [0; 3]);
        for lines in &mut self.tracks {
            lines.resize(lines.len().max(groups * GROUP * 4), Line::default());
        }
        self.upper.resize(GROUP * 4, Line::default());
    }

    /// The rotations, translations and scales, by joint, and which of them it holds.
    #[inline(always)]
    pub fn parts<L: Lanes>(&mut self, lanes: L) -> Parts<'_, L::V> {
        let [rotations, translations, scales] = &mut self.tracks;
        Parts {
            rotations: lanes.vectors(rotations).as_chunks_mut().0,
            translations: lanes.vectors(translations).as_chunks_mut().0,
            scales: lanes.vectors(scales).as_chunks_mut().0,
            made: &mut self.made,
        }
    }

    /// One group's tracks of one kind, the sums of an upper layer, and the tiles.
    #[inline(always)]
    pub fn group<L: Lanes>(&mut self, lanes: L, kind: Kind, group: usize) -> Mixing<'_, L::V> {
        Mixing {
            own: across(lanes, &mut self.tracks[kind as usize], group),
            upper: across(lanes, &mut self.upper, 0),
            tiles: &mut self.tiles,
        }
    }
}

#[inline(always)]
fn across<L: Lanes>(lanes: L, lines: &mut [Line], group: usize) -> &mut Across<L::V> {
    &mut lanes.vectors(lines).as_chunks_mut().0.as_chunks_mut().0[group]
}

/// A [`Pose`] as vectors.
pub(in crate::pose) struct Parts<'a, V> {
    pub rotations: &'a mut [[V; 4]],
    pub translations: &'a mut [[V; 4]],
    pub scales: &'a mut [[V; 4]],
    pub made: &'a mut [[u64; 3]],
}

impl<V> Parts<'_, V> {
    #[inline(always)]
    pub fn holds(&self, kind: Kind, joint: usize) -> bool {
        self.made[joint / GROUP][kind as usize] >> (joint % GROUP) & 1 == 1
    }

    #[inline(always)]
    pub fn hold(&mut self, kind: Kind, joint: usize) {
        self.made[joint / GROUP][kind as usize] |= 1 << (joint % GROUP);
    }
}

/// What mixing one kind of track of one group works in.
pub(in crate::pose) struct Mixing<'a, V> {
    pub own: &'a mut Across<V>,
    pub upper: &'a mut Across<V>,
    pub tiles: &'a mut [Tile; MAX_LANES],
}

/// 2 over a rotation's squared length. A division has a long latency, so this is computed well before it is used.
#[inline(always)]
pub(in crate::pose) fn factor<V: Vector, const EXACT: bool>(rotation: [V; 4]) -> V {
    let squared = dot::<_, EXACT>(rotation, rotation);
    if EXACT { squared.constant(2.0) / squared } else { squared.two_over() }
}

#[inline(always)]
pub(in crate::pose) fn scaled<V: Vector>([x, y, z, w]: [V; 4], by: V) -> [V; 4] {
    [x * by, y * by, z * by, w * by]
}
