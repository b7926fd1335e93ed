//! Tells curves that were keyed by hand from those that an exporter baked to every frame.
//!
//! Between the keys of the first, tangents are what the animator saw. Between those of the second they are only the
//! exporter's guess, and following them would multiply a clip's frames for nothing.

use ufbx::{AnimCurve, Interpolation, Keyframe};

/// This many keys that are each a frame from the next were written by a program.
const BAKED_KEYS: usize = 8;
/// A change of less than this, in degrees, percent or the file's units, is an exporter's rounding.
const NOISE: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq)]
pub enum Keying {
    /// It has a key on every frame in which it bends.
    Baked,
    /// It bends between keys that are several frames apart.
    Spline,
    /// It has too few keys to tell. Exporters drop those of a baked curve where it is straight.
    Sparse,
}

impl Keying {
    /// `take_frames` is the length of the curve's take.
    pub fn of(curve: &AnimCurve, fps: f64, take_frames: usize) -> Keying {
        let is_one_frame = |pair: &&[Keyframe]| (pair[1].time - pair[0].time) * fps < 1.01;
        let bends = |pair: &[Keyframe]| {
            let slopes = pair[0].right.dy.abs() + pair[1].left.dy.abs();
            let change = (pair[1].value - pair[0].value).abs() + f64::from(slopes);
            pair[0].interpolation == Interpolation::Cubic && change > NOISE
        };
        let spans = || curve.keyframes.windows(2);
        if spans().filter(|pair| !is_one_frame(pair)).any(bends) {
            Keying::Spline
        } else if spans().filter(is_one_frame).count() >= BAKED_KEYS.min(take_frames) {
            Keying::Baked
        } else {
            Keying::Sparse
        }
    }

    /// Whether the curves of one property are followed between frames.
    pub fn is_followed(mut curves: impl Iterator<Item = Keying> + Clone) -> bool {
        curves.clone().any(|it| it == Keying::Spline) || curves.all(|it| it != Keying::Baked)
    }

    /// Whether all the curves of a take are. Where splines prevail, a curve with a key on every frame is one that
    /// needed them all.
    pub fn follows_all(curves: impl Iterator<Item = Keying> + Clone) -> bool {
        let count = |keying: Keying| curves.clone().filter(|it| *it == keying).count();
        count(Keying::Spline) > count(Keying::Baked)
    }
}
