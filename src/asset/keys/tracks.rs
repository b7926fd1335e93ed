//! What tracks hold, and the neutral poses as blocks of them.

use crate::{
    asset::transform::Transform,
    simd::{BLOCK, Block, Quad},
};

/// The most joints in a model.
pub(crate) const MAX_JOINTS: usize = 16_384;
/// The most morph targets in a model.
pub(crate) const MAX_MORPHS: usize = 16_384;

/// Larger numbers are refused, so that the kernels can scale any key's square by 0 and get 0.
pub(crate) const MAX_VALUE: f32 = 1e18;

pub(crate) fn in_range(values: &[f32]) -> bool {
    values.iter().all(|value| value.abs() <= MAX_VALUE)
}

/// The size of a skeleton's pose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrackCounts {
    pub joints: usize,
    pub morphs: usize,
}

impl TrackCounts {
    /// How many tracks of one kind the pose has.
    pub(super) fn of(self, kind: Kind) -> usize {
        match kind {
            Kind::Morphs => self.morphs.div_ceil(4),
            _ => self.joints,
        }
    }
}

/// What a track holds. Track `n` of the first three kinds is joint `n`'s; a track of morph weights holds four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Rotation,
    Translation,
    Scale,
    Morphs,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Rotation, Kind::Translation, Kind::Scale, Kind::Morphs];

    /// One track of a pose. A track past the pose's end, which pads a block, holds the identity.
    pub(super) fn of(self, track: usize, joints: &[Transform], morphs: &[f32]) -> Quad {
        let joint = joints.get(track).unwrap_or(&Transform::IDENTITY);
        match self {
            Kind::Rotation => joint.rotation.to_array(),
            Kind::Translation => joint.translation.extend(0.0).to_array(),
            Kind::Scale => joint.scale.extend(0.0).to_array(),
            Kind::Morphs => std::array::from_fn(|i| morphs.get(track * 4 + i).copied().unwrap_or(0.0)),
        }
    }
}

/// For each [`Kind`], the block of an additive clip that changes nothing.
static NO_CHANGE: [Block; 4] = [
    Block::constant([[0.0, 0.0, 0.0, 1.0]; BLOCK]),
    Block::constant([[0.0; 4]; BLOCK]),
    Block::constant([[1.0, 1.0, 1.0, 0.0]; BLOCK]),
    Block::constant([[0.0; 4]; BLOCK]),
];

/// A skeleton's rest pose, in blocks.
#[derive(Clone, Debug)]
pub(crate) struct Rest {
    counts: TrackCounts,
    blocks: [Vec<Block>; 4],
}

impl Rest {
    pub fn new(joints: &[Transform], morphs: &[f32]) -> Rest {
        let counts = TrackCounts { joints: joints.len(), morphs: morphs.len() };
        let blocks = Kind::ALL.map(|kind| {
            let block = |first| Block::constant(std::array::from_fn(|track| kind.of(first + track, joints, morphs)));
            (0..counts.of(kind)).step_by(BLOCK).map(block).collect()
        });
        Rest { counts, blocks }
    }

    pub(super) fn counts(&self) -> TrackCounts {
        self.counts
    }

    /// What stands in for a block that a clip doesn't store.
    #[inline(always)]
    pub fn neutral(&self, kind: Kind, block: usize, additive: bool) -> &Block {
        if additive { &NO_CHANGE[kind as usize] } else { &self.blocks[kind as usize][block] }
    }
}

/// The joints whose translation or scale a clip ever moves from the neutral pose. Joints 128 apart share a bit, which
/// at worst has the kernels do needless work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Live(pub [u128; 2]);

impl Live {
    #[inline]
    pub fn insert(&mut self, kind: Kind, track: usize) {
        if let Kind::Translation | Kind::Scale = kind {
            self.0[kind as usize - 1] |= 1 << (track % 128);
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Live) {
        self.0 = [self.0[0] | other.0[0], self.0[1] | other.0[1]];
    }

    /// A bit for each of a group's 64 joints: for their translations, and for their scales.
    #[inline(always)]
    pub fn of(&self, group: usize) -> [u64; 2] {
        self.0.map(|joints| (joints >> (group % 2 * 64)) as u64)
    }
}
