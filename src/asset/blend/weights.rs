//! The weights of a blend's clips.
//!
//! Weights set a blend's pace, so they are integers, reached by arithmetic that is the same on every platform.

use crate::{asset::format::blend::MAX_ACTIVE, simd::step::Real};

/// A weight of 1.
pub(crate) const WHOLE: u16 = 1 << 15;
/// The member of a corner that has no clip, and so never a share.
pub(crate) const NO_MEMBER: u8 = u8::MAX;

/// A share as a part of 1.
#[inline(always)]
pub(crate) fn fraction(share: u16) -> f64 {
    f64::from(share) / f64::from(WHOLE)
}

/// Scales weights of 0 or more to whole shares that sum to [`WHOLE`]. What rounding leaves over goes to the heaviest, the
/// first in a tie. So the first takes all if none has any weight.
#[inline(always)]
pub(crate) fn normalise<R: Real>(weights: &mut [R]) {
    let zero = weights[0].constant(0.0);
    let whole = zero.constant(WHOLE.into());
    let mut total = zero;
    for &weight in weights.iter() {
        total = total + weight;
    }
    let mut rest = whole;
    let mut heaviest = zero;
    for weight in weights.iter_mut() {
        *weight = (*weight / total * whole).whole();
        rest = rest - *weight;
        heaviest = heaviest.greater(*weight);
    }
    for share in weights {
        let gift = rest.only(heaviest.at_most(*share));
        *share = *share + gift;
        rest = rest - gift;
    }
}

/// The clips of a blend that count just now, in the blend's order. Their shares sum to [`WHOLE`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Weights {
    count: u8,
    members: [u8; MAX_ACTIVE],
    shares: [u16; MAX_ACTIVE],
    /// That of a [locomotion blend](super::locomotion), in cycles per fine unit at normal speed, and 0 for any other.
    pub cadence: f32,
}

impl Weights {
    /// Those of what is not a blend.
    pub const NONE: Weights = Weights { count: 0, members: [0; MAX_ACTIVE], shares: [0; MAX_ACTIVE], cadence: 0.0 };

    #[inline(always)]
    pub fn with_cadence(self, cadence: f32) -> Weights {
        Weights { cadence, ..self }
    }

    /// Gives a share to a member that is later than all that have one. A share of 0 is left out.
    #[inline(always)]
    pub fn push(&mut self, member: u8, share: u16) {
        if share > 0 {
            let at = usize::from(self.count);
            self.members[at] = member;
            self.shares[at] = share;
            self.count += 1;
        }
    }

    /// The weights of two members in either order, of which the second has `share`.
    #[inline(always)]
    pub fn of_pair([first, second]: [u8; 2], share: u16) -> Weights {
        let mut ends = [(first, WHOLE - share), (second, share)];
        if second < first {
            ends.reverse();
        }
        let mut weights = Weights::NONE;
        for (member, share) in ends {
            weights.push(member, share);
        }
        weights
    }

    /// Those of rising `members` in proportion to `raw`, which are 0 or more.
    #[inline]
    pub fn in_proportion(members: &[u8], raw: &mut [f64]) -> Weights {
        normalise(raw);
        let mut weights = Weights::NONE;
        for (&member, &share) in members.iter().zip(raw.iter()) {
            weights.push(member, share as u16);
        }
        weights
    }

    /// The members that have a share, as positions in the blend.
    #[inline(always)]
    pub fn members(&self) -> &[u8] {
        &self.members[..MAX_ACTIVE.min(self.count.into())]
    }

    /// Each member's position in the blend, and its share.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, u16)> + Clone + '_ {
        self.members().iter().zip(&self.shares).map(|(&member, &share)| (member.into(), share))
    }

    /// The share of a member, which is 0 unless it counts.
    #[inline(always)]
    pub fn share_of(&self, member: u8) -> u16 {
        self.iter().map(|(other, share)| if other == usize::from(member) { share } else { 0 }).sum()
    }

    /// The heaviest of the members that `allowed` accepts; the first listed in a tie.
    #[inline(always)]
    pub fn heaviest(&self, allowed: impl Fn(usize) -> bool) -> Option<usize> {
        // A rank is the share, and under it the member with its bits flipped, so that an earlier member wins a tie.
        let rank = |(member, share): (usize, u16)| {
            if allowed(member) { u32::from(share) << 8 | !member as u32 & 255 } else { 0 }
        };
        let best = self.iter().map(rank).fold(0, u32::max);
        (best > 255).then_some(!best as usize & 255)
    }

    /// Whether a blend of this many clips can have these weights.
    pub fn fit(&self, members: usize) -> bool {
        let total: u32 = self.iter().map(|(_, share)| u32::from(share)).sum();
        let rising = self.members().is_sorted_by(|a, b| a < b);
        total == u32::from(WHOLE) && rising && self.iter().all(|(member, _)| member < members)
    }
}
