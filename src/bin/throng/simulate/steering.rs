//! What `--steer` tells the crowd in each frame, as a crowd simulation would.

use std::ops::RangeInclusive;
use throng::{BlendInfo, Crowd, Model, Param, Result};

/// The range in which speeds drift.
const SPEEDS: RangeInclusive<f32> = 0.8..=1.2;
/// The seconds that a value takes to drift across its range and back.
const PERIODS: RangeInclusive<f32> = 4.0..=12.0;

/// The model's first line or plane blend that the base layer can play.
pub fn steered_blend(model: &Model) -> Option<BlendInfo<'_>> {
    model.blends().find(|blend| blend.axes().len() > 0 && !blend.clips().any(|clip| clip.is_additive()))
}

/// The value `fraction` of the way through `range`.
fn within(range: &RangeInclusive<f32>, fraction: f32) -> f32 {
    // The range's length might overflow, so it is never worked out.
    (range.start() * (1.0 - fraction) + range.end() * fraction).clamp(*range.start(), *range.end())
}

/// One player's way to and fro.
struct Wave {
    /// From 0 to 1.
    phase: f32,
    period: f32,
}

/// A column by slot, whose values each go smoothly to and fro in one range.
struct Drift {
    range: RangeInclusive<f32>,
    waves: Vec<Wave>,
    values: Vec<f32>,
}

impl Drift {
    fn new(range: RangeInclusive<f32>, slots: usize, random: &mut fastrand::Rng) -> Drift {
        let waves = (0..slots).map(|_| Wave { phase: random.f32(), period: within(&PERIODS, random.f32()) });
        Drift { range, waves: waves.collect(), values: vec![0.0; slots] }
    }

    fn advance(&mut self, seconds: f32) {
        for (wave, value) in self.waves.iter_mut().zip(&mut self.values) {
            wave.phase = (wave.phase + seconds / wave.period).fract();
            // An eased triangle wave. Unlike a sine it has the same bits on every platform, and so has the checksum.
            let rise = (2.0 * wave.phase - 1.0).abs();
            *value = within(&self.range, rise * rise * (3.0 - 2.0 * rise));
        }
    }
}

/// Every player's speed, and its place in the blend.
pub struct Steering {
    speeds: Drift,
    params: Vec<(Param, Drift)>,
}

impl Steering {
    pub fn new(blend: Option<BlendInfo<'_>>, slots: usize, random: &mut fastrand::Rng) -> Steering {
        let speeds = Drift::new(SPEEDS, slots, random);
        let axes = blend.iter().flat_map(BlendInfo::axes);
        Steering { speeds, params: axes.map(|(param, range)| (param, Drift::new(range, slots, random))).collect() }
    }

    /// Makes up the values for a frame that is `seconds` later.
    pub fn advance(&mut self, seconds: f32) {
        self.speeds.advance(seconds);
        for (_, drift) in &mut self.params {
            drift.advance(seconds);
        }
    }

    pub fn apply(&self, crowd: &mut Crowd) -> Result<()> {
        crowd.set_speeds_by_slot(&self.speeds.values)?;
        self.params.iter().try_for_each(|(param, drift)| crowd.set_params_by_slot(*param, &drift.values))
    }
}

#[cfg(test)]
mod tests {
    use super::Drift;

    #[test]
    fn a_value_drifts_through_all_of_its_range_in_small_steps() {
        let mut drift = Drift::new(-1.0..=3.0, 1, &mut fastrand::Rng::with_seed(1));
        let frames = (0..12 * 60).map(|_| {
            drift.advance(1.0 / 60.0);
            drift.values[0]
        });
        let values: Vec<f32> = frames.collect();
        assert!(values.iter().all(|value| (-1.0..=3.0).contains(value)));
        assert!(values.iter().any(|&value| value < -0.99) && values.iter().any(|&value| value > 2.99));
        // At its quickest it crosses the range of 4 in 120 frames, and the easing's steepest slope is 1.5.
        assert!(values.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 1.5 * 4.0 / 120.0 + 1e-4));
    }
}
