//! What tracks hold, and the neutral poses as blocks of them.

use super::Keys;
use crate::{
    asset::skeleton::{Skeleton, transform::Transform},
    simd::{BLOCK, Block, Quad},
};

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

    /// How many tracks of this kind a pose has.
    pub(super) fn tracks(self, skeleton: &Skeleton) -> usize {
        match self {
            Kind::Morphs => skeleton.morphs().len().div_ceil(4),
            _ => skeleton.joints().len(),
        }
    }

    /// One track of a pose. Past the pose's end it is no change.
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
    blocks: [Vec<Block>; 4],
    keys: Keys,
}

impl Rest {
    pub fn new(skeleton: &Skeleton) -> Rest {
        let joints: Vec<_> = skeleton.joints().iter().map(|joint| joint.rest).collect();
        let morphs: Vec<_> = skeleton.morphs().iter().map(|morph| morph.default).collect();
        let blocks = Kind::ALL.map(|kind| {
            let block = |first| Block::constant(std::array::from_fn(|track| kind.of(first + track, &joints, &morphs)));
            (0..kind.tracks(skeleton)).step_by(BLOCK).map(block).collect()
        });
        Rest { blocks, keys: Keys::still() }
    }

    /// The rest pose as a clip's keys.
    #[inline(always)]
    pub fn keys(&self) -> &Keys {
        &self.keys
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
    pub(super) fn insert(&mut self, kind: Kind, track: usize) {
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
