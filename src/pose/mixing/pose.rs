//! The local transforms of a group of joints, with one player in each lane.

use crate::{
    asset::skeleton::hierarchy::GROUP,
    simd::{Lanes, Line, MAX_LANES, Tile, Vector},
};

/// One group across the lanes: x, y, z and w of each track.
type Across<V> = [[V; 4]; GROUP];

type Parts<'a, V> = (&'a mut [Across<V>; 4], &'a mut [V; GROUP], &'a mut [Tile; MAX_LANES]);

/// One [`GROUP`] of joints, and the working memory to mix it in.
pub(in crate::pose) struct Pose {
    /// A bit for each joint whose rotation, translation or scale it holds. The others are at rest.
    pub made: [u64; 3],
    /// Four of [`Across`], and a vector for each track.
    lines: Vec<Line>,
    /// A lane that has no sample in a pass keeps an earlier sample's values, which are finite.
    tiles: [Tile; MAX_LANES],
}

impl Default for Pose {
    fn default() -> Pose {
        Pose { made: [0; 3], lines: vec![Line::default(); (4 * 4 + 1) * GROUP], tiles: Default::default() }
    }
}

impl Pose {
    /// The rotations, translations, scales and the sums of an upper layer; room for each rotation's [`factor`]; and the tiles.
    #[inline(always)]
    pub fn parts<L: Lanes>(&mut self, lanes: L) -> Parts<'_, L::V> {
        let (factors, groups) = lanes.vectors(&mut self.lines).split_first_chunk_mut().expect("a line holds a vector");
        let groups = groups.as_chunks_mut().0.as_chunks_mut().0;
        (groups.first_chunk_mut().expect("a line holds a vector"), factors, &mut self.tiles)
    }
}

/// 2 over a rotation's squared length. A division has a long latency, so this is computed well before it is used.
#[inline(always)]
pub(in crate::pose) fn factor<V: Vector, const EXACT: bool>(rotation: [V; 4]) -> V {
    let squared = dot::<_, EXACT>(rotation, rotation);
    if EXACT { squared.constant(2.0) / squared } else { squared.two_over() }
}

#[inline(always)]
pub(in crate::pose) fn dot<V: Vector, const EXACT: bool>(a: [V; 4], b: [V; 4]) -> V {
    a[1].mul_add::<EXACT>(b[1], a[0] * b[0]) + a[3].mul_add::<EXACT>(b[3], a[2] * b[2])
}

#[inline(always)]
pub(in crate::pose) fn scaled<V: Vector>([x, y, z, w]: [V; 4], by: V) -> [V; 4] {
    [x * by, y * by, z * by, w * by]
}
