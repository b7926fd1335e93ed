//! Turns a value that can only be evaluated into a channel that follows it between frames.
//!
//! Each gap between two samples gets the cubic through four evenly spaced points of the true curve, and is halved until
//! that fits. The channel then has few keys besides the frames, and the bake adds the frames that its tolerance needs.

use crate::{
    Ticks,
    author::{Channel, Interpolation, Values, slerp},
    import::formats::limits::Budget,
};
use glam::{DQuat, DVec4, Quat};

/// Where in a gap a fit is checked: a cubic through four even points strays most near these.
const PROBES: [f64; 3] = [0.125, 0.5, 0.875];
/// The dot product of two quaternions that are 45° apart.
const FLIP: f64 = 0.924;

/// A moment at which to evaluate.
#[derive(Clone, Copy)]
pub struct Sample {
    /// From the take's start.
    pub tick: u32,
    /// Below or above 0 for the value just before or after a stepped key.
    pub side: i8,
    /// On the file's timeline.
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Translation,
    Rotation,
    Scale,
    Weight,
}

/// One value of one joint or morph target, through a take.
pub struct Track<'a> {
    pub target: usize,
    pub kind: Kind,
    /// The true value at a time on the file's timeline, padded with zeros.
    pub evaluate: &'a dyn Fn(f64) -> DVec4,
    /// How far the channel may be from it.
    pub precision: f64,
}

#[derive(Clone, Copy)]
struct Key {
    sample: Sample,
    value: DVec4,
    /// Per second, on the way in and on the way out.
    slopes: [DVec4; 2],
}

impl Key {
    fn new(sample: Sample, value: DVec4) -> Key {
        Key { sample, value, slopes: [DVec4::ZERO; 2] }
    }
}

impl Track<'_> {
    /// A channel through `values` at `samples`. If it is to `follow` the true curve between them, and straight lines
    /// don't, it is cubic.
    pub fn channel(
        &self,
        samples: &[Sample],
        values: &[DVec4],
        follow: bool,
        budget: &mut Budget,
    ) -> Result<Channel, String> {
        let keys: Vec<_> = samples.iter().zip(values).map(|(&sample, &value)| Key::new(sample, value)).collect();
        if !follow || keys.windows(2).all(|gap| self.is_straight(&gap[0], &gap[1])) {
            return Ok(self.pack(&keys, Interpolation::Linear));
        }
        // A cubic key holds three values.
        budget.spend(2 * keys.len())?;
        let mut spline = vec![keys[0]];
        for &key in &keys[1..] {
            if self.is_flip(&spline[spline.len() - 1], &key) {
                self.go_straight(key, &mut spline);
            } else {
                self.reach(key, &mut spline, budget)?;
            }
        }
        Ok(self.pack(&spline, Interpolation::Cubic))
    }

    /// `value`, or for a rotation whichever of its two quaternions is nearer to `other`.
    fn beside(&self, value: DVec4, other: DVec4) -> DVec4 {
        if self.kind == Kind::Rotation && value.dot(other) < 0.0 { -value } else { value }
    }

    /// The true value at a fraction of a gap.
    fn inside(&self, from: &Key, to: &Key, fraction: f64) -> DVec4 {
        let seconds = from.sample.seconds + (to.sample.seconds - from.sample.seconds) * fraction;
        self.beside((self.evaluate)(seconds), from.value)
    }

    /// Whether `curve`, from a fraction of the gap to a value, is as near to the true one as it must be.
    fn fits(&self, from: &Key, to: &Key, curve: impl Fn(f64) -> DVec4) -> bool {
        PROBES.into_iter().all(|fraction| {
            let exact = self.inside(from, to, fraction);
            let found = if self.kind == Kind::Rotation { curve(fraction).normalize() } else { curve(fraction) };
            // Keys are stored as `f32`, so nothing finer can be had.
            self.beside(found, exact).distance(exact) <= self.precision + exact.length() * f64::from(f32::EPSILON)
        })
    }

    fn is_straight(&self, from: &Key, to: &Key) -> bool {
        let line = |fraction: f64| match self.kind {
            Kind::Rotation => slerp(DQuat::from_vec4(from.value), DQuat::from_vec4(to.value), fraction).into(),
            _ => from.value.lerp(to.value, fraction),
        };
        to.sample.tick - from.sample.tick <= 1 || self.fits(from, to, line)
    }

    /// Whether a rotation leaves its way within one gap and comes back. That is Euler angles changing over to another
    /// spelling of the same turn, which no frame shows and nobody meant.
    fn is_flip(&self, from: &Key, to: &Key) -> bool {
        let is_near = |other: DVec4| from.value.dot(other).abs() > FLIP;
        self.kind == Kind::Rotation && is_near(to.value) && !is_near(self.inside(from, to, 0.5))
    }

    fn go_straight(&self, mut to: Key, spline: &mut Vec<Key>) {
        let last = spline.len() - 1;
        let from = &mut spline[last];
        to.value = self.beside(to.value, from.value);
        from.slopes[1] = (to.value - from.value) / Ticks((to.sample.tick - from.sample.tick).max(1)).seconds();
        to.slopes[0] = from.slopes[1];
        spline.push(to);
    }

    /// Appends `to`, after as many keys as it takes to get there.
    fn reach(&self, mut to: Key, spline: &mut Vec<Key>, budget: &mut Budget) -> Result<(), String> {
        let last = spline.len() - 1;
        let from = spline[last];
        to.value = self.beside(to.value, from.value);
        let ticks = to.sample.tick - from.sample.tick;
        if ticks > 1 {
            // Offsets from the gap's start, so that a flat gap gets slopes of exactly 0.
            let [a, b] = [1.0 / 3.0, 2.0 / 3.0].map(|fraction| self.inside(&from, &to, fraction) - from.value);
            let end = to.value - from.value;
            let leaving = a * 9.0 - b * 4.5 + end;
            let arriving = a * 4.5 - b * 9.0 + end * 5.5;
            let hermite = |t: f64| {
                from.value + end * (t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t))
            };
            if !self.fits(&from, &to, hermite) {
                budget.spend(3)?;
                let fraction = f64::from(ticks / 2) / f64::from(ticks);
                let seconds = from.sample.seconds + (to.sample.seconds - from.sample.seconds) * fraction;
                let sample = Sample { tick: from.sample.tick + ticks / 2, side: 0, seconds };
                self.reach(Key::new(sample, (self.evaluate)(seconds)), spline, budget)?;
                return self.reach(to, spline, budget);
            }
            spline[last].slopes[1] = leaving / Ticks(ticks).seconds();
            to.slopes[0] = arriving / Ticks(ticks).seconds();
        }
        spline.push(to);
        Ok(())
    }

    /// The channel, without the keys inside a run of equal values.
    fn pack(&self, keys: &[Key], interpolation: Interpolation) -> Channel {
        let moves = |gap: usize| match keys.get(gap..gap + 2) {
            Some([from, to]) => {
                from.value.as_vec4() != to.value.as_vec4() || [from.slopes[1], to.slopes[0]] != [DVec4::ZERO; 2]
            }
            _ => false,
        };
        let mut times = Vec::new();
        let mut values = Vec::new();
        for (_, key) in keys.iter().enumerate().filter(|(at, _)| *at == 0 || moves(at - 1) || moves(*at)) {
            times.push(Ticks(key.sample.tick).seconds());
            match interpolation {
                Interpolation::Cubic => values.extend([key.slopes[0], key.value, key.slopes[1]]),
                _ => values.push(key.value),
            }
        }
        let values = values.into_iter().map(|value| value.as_vec4());
        let values = match self.kind {
            Kind::Translation => Values::Translation(values.map(|value| value.truncate()).collect()),
            Kind::Rotation => Values::Rotation(values.map(Quat::from_vec4).collect()),
            Kind::Scale => Values::Scale(values.map(|value| value.truncate()).collect()),
            Kind::Weight => Values::Weight(values.map(|value| value.x).collect()),
        };
        Channel::new(self.target, times, values).interpolation(interpolation)
    }
}
