//! Which block of a pose holds what, and the neutral poses in that form.

use super::Keys;
use crate::{
    asset::{skeleton::Skeleton, transform::Transform},
    simd::{BLOCK, Block, Quad},
};

/// What a joint's track holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Rotation,
    Translation,
    Scale,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Rotation, Kind::Translation, Kind::Scale];

    /// The block that holds this track of `joint`, at `joint % BLOCK`.
    #[inline(always)]
    pub fn block_of(self, joint: usize) -> usize {
        joint / BLOCK * 3 + self as usize
    }

    pub fn of(self, transform: &Transform) -> Quad {
        match self {
            Kind::Rotation => transform.rotation.to_array(),
            Kind::Translation => transform.translation.extend(0.0).to_array(),
            Kind::Scale => transform.scale.extend(0.0).to_array(),
        }
    }
}

/// The blocks of an additive clip that changes nothing: one for each [`Kind`], then one for morph weights.
static NO_CHANGE: [Block; 4] = [
    Block::constant([[0.0, 0.0, 0.0, 1.0]; BLOCK]),
    Block::constant([[0.0; 4]; BLOCK]),
    Block::constant([[1.0, 1.0, 1.0, 0.0]; BLOCK]),
    Block::constant([[0.0; 4]; BLOCK]),
];

/// A skeleton's rest pose, in blocks.
#[derive(Clone, Debug)]
pub(crate) struct Tracks {
    blocks: Vec<Block>,
    first_morph_block: usize,
    still: Keys,
}

impl Tracks {
    pub fn rest(skeleton: &Skeleton) -> Tracks {
        let mut blocks = Vec::new();
        for joints in skeleton.joints().chunks(BLOCK) {
            let rest = |track: usize| joints.get(track).map_or(Transform::IDENTITY, |joint| joint.rest);
            blocks.extend(Kind::ALL.map(|kind| Block::constant(std::array::from_fn(|track| kind.of(&rest(track))))));
        }
        let first_morph_block = blocks.len();
        for morphs in skeleton.morphs().chunks(BLOCK * 4) {
            let weights: [f32; BLOCK * 4] = std::array::from_fn(|i| morphs.get(i).map_or(0.0, |morph| morph.default));
            blocks.push(Block::constant(bytemuck::cast(weights)));
        }
        Tracks { still: Keys::still(blocks.len()), blocks, first_morph_block }
    }

    /// The rest pose as a clip's keys.
    #[inline(always)]
    pub fn keys(&self) -> &Keys {
        &self.still
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    #[inline(always)]
    pub fn first_morph_block(&self) -> usize {
        self.first_morph_block
    }

    /// What a block holds; `None` is morph weights.
    #[inline(always)]
    pub fn kind(&self, block: usize) -> Option<Kind> {
        (block < self.first_morph_block).then(|| Kind::ALL[block % 3])
    }

    /// What stands in for a block that a clip doesn't store.
    #[inline(always)]
    pub fn neutral(&self, block: usize, additive: bool) -> &Block {
        match additive {
            true => &NO_CHANGE[self.kind(block).map_or(3, |kind| kind as usize)],
            false => &self.blocks[block],
        }
    }
}
