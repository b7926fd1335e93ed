//! Turns a clip's frames or seconds into a window on its take.

use crate::{
    Ticks,
    author::{ClipSource, Cut, Take, report::decimal},
};

const TICKS_PER_SECOND: f64 = Ticks::PER_SECOND as f64;

pub(in crate::author) const NO_RATE: &str = "there is no frame rate; set fps";

/// The part of a take that a clip plays.
#[derive(Clone, Copy, Debug)]
pub(in crate::author) struct Window {
    /// In seconds of the take.
    start: f64,
    /// Frames per second, if that is known.
    pub rate: Option<f64>,
    /// How many ticks of the take it covers.
    pub played: u32,
    /// The ticks of the frame that closes the loop, if there is one.
    pub closing: u32,
}

/// The nearest tick, of either sign.
pub(in crate::author) fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_PER_SECOND).round() as i64
}

/// Files hold times as `f32`, which past a few minutes is coarser than a tick. A time that is a frame's to that
/// precision is that frame's.
fn snap(seconds: f64, rate: Option<f64>) -> f64 {
    let frame = rate.map(|rate| (seconds * rate).round() / rate);
    frame.filter(|frame| (frame - seconds).abs() <= seconds.abs() * f64::from(f32::EPSILON)).unwrap_or(seconds)
}

pub(in crate::author) fn check_rate(fps: f64) -> Result<f64, String> {
    match (1e-3..=TICKS_PER_SECOND).contains(&fps) {
        true => Ok(fps),
        false => Err(format!("fps is {fps}; it must be from 0.001 to {TICKS_PER_SECOND}")),
    }
}

impl Window {
    /// `take_label` is the take as messages call it.
    pub fn new(clip: &ClipSource, take: &Take, take_label: &str, model_fps: Option<f64>) -> Result<Window, String> {
        let seconds = take.seconds();
        if !(0.0..f64::INFINITY).contains(&seconds) {
            return Err(format!("{take_label} is {} s long", decimal(seconds)));
        }
        let rate = match clip.frame_count {
            Some(0) => return Err("its frame count is 0; it must be at least 1".into()),
            Some(1) if ticks(seconds) > 0 => {
                return Err(format!("one frame can't be spread over the {} s of {take_label}", decimal(seconds)));
            }
            // The take is a pose: its one frame is at time 0 whatever the rate.
            Some(1) => Some(1.0),
            Some(count) if ticks(seconds) == 0 => {
                return Err(format!("{count} frames can't be spread over {take_label}, which has no length"));
            }
            Some(count) => Some(f64::from(count - 1) / seconds),
            None => clip.fps.or(model_fps).or(take.fps).map(check_rate).transpose()?,
        };
        let seconds = snap(seconds, rate);

        let (first, last, per_second, unit) = match clip.cut {
            Cut::All => (0.0, seconds, 1.0, "seconds"),
            Cut::Seconds(start, end) => (start, end, 1.0, "seconds"),
            Cut::Frames(first, last) => {
                (first, last, rate.ok_or_else(|| format!("it is cut by frames, but {NO_RATE}"))?, "frames")
            }
        };
        let range = |first: f64, last: f64| format!("{unit} {} to {}", decimal(first), decimal(last));
        let mut start = first / per_second;
        let end = last / per_second;
        if !(first.is_finite() && last.is_finite()) {
            return Err(format!("{} are not both numbers", range(first, last)));
        }
        if first > last {
            return Err(format!("{} run backward; did you mean {}?", range(first, last), range(last, first)));
        }
        if ticks(start) < 0 || ticks(end - seconds) > 0 {
            let at_rate = rate.filter(|_| unit == "frames").map(|rate| format!(" at {} fps", decimal(rate)));
            let given = range(first, last);
            let valid = range(0.0, seconds * per_second);
            return Err(format!("{given} are outside {take_label} ({valid}{})", at_rate.unwrap_or_default()));
        }

        if clip.trim {
            start = take.first_key_time().map_or(start, |key| snap(key, rate).max(start).min(end));
        }
        let closing = match clip.close_loop {
            true => ticks(1.0 / rate.ok_or_else(|| format!("closing its loop adds a frame, but {NO_RATE}"))?).max(1),
            false => 0,
        };
        let played = ticks(end - start);
        if played.saturating_add(closing) > Ticks::MAX.0.into() {
            return Err(format!("it is {} s long; the most is {} s", decimal(end - start), Ticks::MAX.seconds()));
        }
        Ok(Window { start, rate, played: played as u32, closing: closing as u32 })
    }

    /// A window on just the take's first moment, unless this one starts there.
    pub fn take_start(&self) -> Option<Window> {
        (ticks(self.start) > 0).then_some(Window { start: 0.0, rate: self.rate, played: 0, closing: 0 })
    }

    pub fn length(&self) -> Ticks {
        Ticks(self.played + self.closing)
    }

    /// A time of the take, in ticks from the clip's start.
    pub fn tick_of(&self, seconds: f64) -> i64 {
        ticks(snap(seconds, self.rate) - self.start)
    }

    /// The clip's first and last frames, in the take's numbering.
    pub fn frames(&self, rate: f64) -> [f64; 2] {
        // The length was rounded to a tick, so an end within one of a whole frame is that frame.
        [self.start, self.start + self.length().seconds()].map(|seconds| {
            let whole = (seconds * rate).round();
            if ticks(whole / rate - seconds).abs() <= 1 { whole } else { seconds * rate }
        })
    }
}
