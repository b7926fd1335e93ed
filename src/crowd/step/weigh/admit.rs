//! Which lanes may take the shares that a pass has found for them, and storing those.

use crate::{
    asset::blend::weights::WHOLE,
    crowd::storage::{flags::Flag, layer_columns::LayerColumns},
    simd::{
        GROUP, prefetch_next,
        step::{StepLanes, copy_lanes},
    },
};

/// Gives the `shares` of their second clips, and `rates`, to those of the `wanted` lanes that may take them, and gives those
/// lanes. A negative share is never taken.
#[inline(always)]
pub(super) fn admit_pairs<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    wanted: u64,
    shares: &[i32; GROUP],
    rates: &[i32; GROUP],
) -> u64 {
    let weighed = Ranking::of_pairs(lanes, layer.blends.shares[0].group(group), shares).admit(layer, group, wanted);
    copy_lanes(layer.blends.shares[0].group_mut(group), shares, weighed);
    copy_lanes(layer.rates.group_mut(group), rates, weighed & layer.index.lanes(Flag::Running, group));
    layer.note_rates(group);
    weighed
}

/// Gives the `new` shares of their second and third corners, and `paces`, to those of the `wanted` lanes that may take them,
/// and gives those lanes.
#[inline(always)]
pub(super) fn admit_triples<L: StepLanes>(
    lanes: L,
    layer: &mut LayerColumns,
    group: usize,
    wanted: u64,
    new: [&[i32; GROUP]; 2],
    paces: &[f64; GROUP],
) -> u64 {
    let old = [layer.blends.shares[0].group(group), layer.blends.shares[1].group(group)];
    let all = |[second, third]: [&[i32; GROUP]; 2], lane: usize| {
        [i32::from(WHOLE).wrapping_sub(second[lane]).wrapping_sub(third[lane]), second[lane], third[lane]]
    };
    let ranking = Ranking::compare(
        lanes,
        #[inline(always)]
        |lane| [all(old, lane), all(new, lane)],
    );
    let weighed = ranking.admit(layer, group, wanted);
    for (shares, new) in layer.blends.shares.iter_mut().zip(new) {
        copy_lanes(shares.group_mut(group), new, weighed);
    }
    layer.blends.paces.cover(layer.clocks.groups(), 1.0);
    prefetch_next(layer.blends.paces.group(group));
    copy_lanes(layer.blends.paces.group_mut(group), paces, weighed);
    weighed
}

/// The lanes of a group in which the ranking of the shares has changed.
struct Ranking {
    /// A share has come to or left 0, or is negative.
    other_clips: u64,
    reordered: u64,
}

impl Ranking {
    /// `shares` gives a lane's old shares and its new ones.
    #[inline(always)]
    fn compare<L: StepLanes, const N: usize>(lanes: L, shares: impl Fn(usize) -> [[i32; N]; 2]) -> Ranking {
        // In each of these only the sign counts, so the comparisons are subtractions.
        let mut other_clips = [0; GROUP];
        let mut reordered = [0; GROUP];
        for lane in 0..GROUP {
            let [old, new] = shares(lane);
            let differ = |old: [i32; 2], new: [i32; 2]| old[0].wrapping_sub(old[1]) ^ new[0].wrapping_sub(new[1]);
            for a in 0..N {
                other_clips[lane] |= differ([0, old[a]], [0, new[a]]) | new[a];
                for b in 0..a {
                    reordered[lane] |=
                        differ([old[a], old[b]], [new[a], new[b]]) | differ([old[b], old[a]], [new[b], new[a]]);
                }
            }
        }
        Ranking { other_clips: lanes.signs(&other_clips), reordered: lanes.signs(&reordered) }
    }

    /// [`Ranking::compare`] for two clips, from the shares of the second.
    #[inline(always)]
    fn of_pairs<L: StepLanes>(lanes: L, old: &[i32; GROUP], new: &[i32; GROUP]) -> Ranking {
        // A ranking changes as the share comes to or leaves none, half or the whole, which are the multiples of 2¹⁴. Then
        // the high bits change of the share, or of the number below it: bit 14 at each, and bit 15 at none and the whole.
        let mut other_clips = [0; GROUP];
        let mut reordered = [0; GROUP];
        for lane in 0..GROUP {
            let changed = (old[lane] ^ new[lane]) | (old[lane].wrapping_sub(1) ^ new[lane].wrapping_sub(1));
            other_clips[lane] = changed << (31 - 15) | new[lane];
            reordered[lane] = changed << (31 - 14);
        }
        Ranking { other_clips: lanes.signs(&other_clips), reordered: lanes.signs(&reordered) }
    }

    /// Those of the `wanted` lanes that may take their new shares with no more ado. Any that is reordered is contested.
    #[inline(always)]
    fn admit(self, layer: &mut LayerColumns, group: usize, wanted: u64) -> u64 {
        let admitted = wanted & !self.other_clips & (!self.reordered | layer.index.lanes(Flag::Reorderable, group));
        layer.blends.contested.add_lanes(group, admitted & self.reordered);
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Portable;

    #[test]
    fn pairs_are_ranked_as_by_the_general_comparison() {
        let whole = i32::from(WHOLE);
        let shares = [0, 1, 2, whole / 2 - 1, whole / 2, whole / 2 + 1, whole - 1, whole];
        let old = std::array::from_fn(|lane| shares[lane / 8]);
        for new in [std::array::from_fn(|lane| shares[lane % 8]), [-1; GROUP], [1 - whole; GROUP]] {
            let general = Ranking::compare(Portable, |lane| [old[lane], new[lane]].map(|share| [whole - share, share]));
            let pairs = Ranking::of_pairs(Portable, &old, &new);
            assert_eq!(pairs.other_clips, general.other_clips);
            assert_eq!(pairs.reordered & !pairs.other_clips, general.reordered & !general.other_clips);
        }
    }
}
