//! Fits a clip that has more keys than it may have frames, by dropping those that the tolerance doesn't need.

use super::{
    curves::Key,
    fit::{Errors, Fit, Fitter, Frame, SHARE, probes},
    limits::BakeError,
};
use crate::author::math::Side;

/// Between linear keys this many ticks apart, a curve is as near to a line as the keys themselves are.
const STRAIGHT_GAP: u32 = 1_200;

impl Fitter<'_> {
    /// Each frame skips about as many keys as the last did, so nearly every key is evaluated only once.
    pub(super) fn thinned(&self, mut keys: &[Key], bends: bool) -> Result<Fit, BakeError> {
        let mut taken = 0;
        self.limits.take(&mut taken, 1)?;
        let mut fit = Fit { frames: vec![(self.exact)(0, Side::After)], used: Errors::default() };
        let mut skip = 0;
        while !keys.is_empty() {
            skip = skip.min(keys.len() - 1);
            let Key { tick, jumps } = keys[skip];
            let to = (self.exact)(tick, Side::Before);
            if skip == 0 {
                self.reach(to, &mut fit, &mut taken)?;
            } else if let Some(errors) = self.errors_without(&keys[..skip], fit.last(), &to, bends) {
                fit.push(to, errors);
            } else {
                skip = skip * 3 / 4;
                continue;
            }
            self.limits.take(&mut taken, 1 + usize::from(jumps))?;
            fit.frames.extend(jumps.then(|| (self.exact)(tick, Side::After)));
            keys = &keys[skip + 1..];
            skip += skip / 3 + 1;
        }
        Ok(fit)
    }

    /// The errors of going straight from one frame to another past the `skipped` keys, unless they are too great.
    fn errors_without(&self, skipped: &[Key], from: &Frame, to: &Frame, bends: bool) -> Option<Errors> {
        let mut worst = Errors::default();
        let mut measure = |tick: u32, side: Side| {
            worst = worst.max(self.errors_at(from, to, tick, side));
            (worst.largest() <= SHARE).then_some(())
        };
        // A gap that is too long nearly always shows here, before its keys are gone through.
        for tick in probes(from.tick, to.tick) {
            measure(tick, Side::After)?;
        }
        let mut previous = from.tick;
        for &Key { tick, jumps } in skipped.iter().chain([&Key { tick: to.tick, jumps: false }]) {
            if bends || tick - previous > STRAIGHT_GAP {
                for between in probes(previous, tick) {
                    measure(between, Side::After)?;
                }
            }
            if tick < to.tick {
                measure(tick, Side::Before)?;
            }
            if jumps {
                measure(tick, Side::After)?;
            }
            previous = tick;
        }
        Some(worst)
    }
}
