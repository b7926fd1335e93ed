//! Where a clip is: pure arithmetic on a position, with no events.
//!
//! A position is a lap and a distance *along* that lap in the direction of travel. Measuring it that way makes forward,
//! backward and ping-pong one case, and settles the seam: a playhead on it is always at the start of the lap ahead.

use crate::{
    asset::{
        clip::{
            ring::{Course, Marker},
            sync::SyncTrack,
        },
        mode::Mode,
        tables::Tables,
    },
    time::FINE,
};

/// The most laps that a clip can be told to play.
pub(crate) const MAX_LAPS: u32 = i32::MAX as u32;

/// Which records a playhead has yet to make at the place where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It has not moved since it was played. Its first move fires the events here, and opens the ranges.
    Fresh,
    /// Likewise, but the point events here are not its to fire.
    Placed,
    /// It has made them all, and the ranges that hold it are open.
    Moving,
    /// It has reported `Finished` here. If it has been reversed since, it is as good as `Placed`.
    Finished,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Playhead {
    /// Rises going forward and falls going back, from 0.
    pub lap: i64,
    /// Less than the period, except at the very end of a last lap.
    pub along: i64,
    /// The clip's, in ticks. A clip of no length is a *still*.
    pub length: u32,
    /// 0 for no end; else how many laps it plays, negative if it started backward.
    pub laps: i32,
    pub clip: u16,
    pub ping_pong: bool,
    /// Whether its speed is negative.
    pub reversed: bool,
    pub mirrored: bool,
    pub stage: Stage,
}

impl Playhead {
    /// The playhead of no clip, which is finished and so never does anything.
    pub const NONE: Playhead = Playhead {
        lap: 0,
        along: 0,
        length: 0,
        laps: 1,
        clip: 0,
        ping_pong: false,
        reversed: false,
        mirrored: false,
        stage: Stage::Finished,
    };

    /// A fresh playhead, which [`Playhead::start_at`] has yet to place.
    pub fn new(model: &Tables, clip: u16, mode: Mode, reversed: bool, mirrored: bool) -> Playhead {
        let laps = match mode {
            Mode::Loop | Mode::PingPong => 0,
            Mode::Once => 1,
            Mode::Laps(laps) => laps.clamp(1, MAX_LAPS) as i32,
        };
        let laps = if reversed { -laps } else { laps };
        let length = model.clip(clip).0.length.0;
        let ping_pong = mode == Mode::PingPong;
        Playhead { lap: 0, along: 0, length, laps, clip, ping_pong, reversed, mirrored, stage: Stage::Fresh }
    }

    /// Puts it at `time` of lap 0. On a seam that is the start of the lap.
    pub fn start_at(&mut self, time: i64) {
        self.lap = 0;
        self.place(time, self.reversed);
        self.lap = 0;
    }

    pub fn mode(&self) -> Mode {
        match self.laps.unsigned_abs() {
            0 if self.ping_pong => Mode::PingPong,
            0 => Mode::Loop,
            1 => Mode::Once,
            laps => Mode::Laps(laps),
        }
    }

    /// The sync markers of its clip, on the side that it plays.
    pub fn sync_track<'a>(&self, model: &'a Tables) -> &'a SyncTrack {
        &model.clip(self.clip).1.sync_tracks[usize::from(self.mirrored)]
    }

    /// The clip's length in fine units.
    #[inline]
    pub fn end(&self) -> i64 {
        i64::from(self.length) * FINE
    }

    /// The distance of one lap, which for a ping-pong is there and back.
    #[inline]
    pub fn period(&self) -> i64 {
        self.end() << u8::from(self.ping_pong)
    }

    #[inline]
    pub fn sign(&self) -> i64 {
        if self.reversed { -1 } else { 1 }
    }

    #[inline]
    pub fn course(&self) -> Course {
        match (self.ping_pong, self.reversed) {
            (true, _) => Course::PingPong,
            (false, true) => Course::Backward,
            (false, false) => Course::Forward,
        }
    }

    /// Clip time, in fine units.
    #[inline]
    pub fn time(&self) -> i64 {
        match self.course() {
            Course::Forward => self.along,
            Course::Backward => self.end() - self.along,
            Course::PingPong => self.end() - (self.along - self.end()).abs(),
        }
    }

    /// How far through the clip it is, from 0 to 1.
    pub fn phase(&self) -> f64 {
        if self.length == 0 { 0.0 } else { self.time() as f64 / self.end() as f64 }
    }

    /// Whether clip time falls from here.
    pub fn is_backward(&self) -> bool {
        if self.ping_pong && self.length > 0 { self.along >= self.end() } else { self.reversed }
    }

    #[inline]
    pub fn is_finished(&self) -> bool {
        self.stage == Stage::Finished && self.along == self.period()
    }

    /// Whether its next move, however short, does more than move it: it sets out, or it finishes.
    #[inline]
    pub fn has_yet_to_act(&self) -> bool {
        !self.is_finished() && (self.stage != Stage::Moving || (self.laps != 0 && self.along == self.period()))
    }

    /// One lap of the markers ahead of it, each with the distance to it.
    pub fn lap_ahead<'a>(&self, model: &'a Tables) -> impl Iterator<Item = (i64, &'a Marker)> + Clone + use<'a> {
        let ring = model.clip(self.clip).1.ring(self.course());
        let along = self.along;
        let to_seam = self.period() - along;
        let (behind, ahead) = ring.split_at(ring.partition_point(|marker| marker.at <= along));
        let behind = behind.iter().map(move |marker| (to_seam + marker.at, marker));
        ahead.iter().map(move |marker| (marker.at - along, marker)).chain(behind)
    }

    /// Laps completed, net of any travelled the other way.
    pub fn laps_done(&self) -> i64 {
        let ran_out = self.is_finished() && self.length > 0 && self.reversed == (self.laps < 0);
        if ran_out { self.laps.into() } else { self.lap }
    }

    /// Whether `lap` is one of those that it plays.
    pub fn has_lap(&self, lap: i64) -> bool {
        self.laps == 0
            || (lap.unsigned_abs() < self.laps.unsigned_abs().into() && lap * i64::from(self.laps.signum()) >= 0)
    }

    /// The lap on which it finishes, going the way that it goes.
    fn last_lap(&self) -> i64 {
        if self.reversed == (self.laps < 0) { i64::from(self.laps - self.laps.signum()) } else { 0 }
    }

    /// The distance to where it finishes, if it does.
    #[inline]
    pub fn until_finish(&self) -> Option<i64> {
        let laps = || (self.last_lap() - self.lap).abs() + 1;
        (self.laps != 0).then(|| laps().saturating_mul(self.period()) - self.along)
    }

    /// Moves it on by `distance`, up to its finish.
    #[inline(always)]
    pub fn skip(&mut self, distance: i64) {
        if distance == 0 {
            return;
        }
        let period = self.period();
        self.stage = Stage::Moving;
        if self.until_finish().is_some_and(|left| left <= distance) {
            self.along = period;
            self.stage = Stage::Finished;
            self.lap = if period == 0 { 0 } else { self.last_lap() };
        } else if period > 0 {
            self.along += distance;
            if self.along >= period {
                let laps = if self.along < 2 * period { 1 } else { self.along / period };
                self.along -= laps * period;
                self.lap = self.lap.wrapping_add(laps * self.sign());
            }
        }
    }

    #[inline(always)]
    pub fn skipped(mut self, distance: i64) -> Playhead {
        self.skip(distance);
        self
    }

    /// The distance along this lap of `time`; for a ping-pong, on the way back if `backward`.
    pub fn along_of(&self, time: i64, backward: bool) -> i64 {
        if backward { self.period() - time } else { time }
    }

    /// Puts it at `time` of this lap. If that is the lap's end and another follows, that is the start of the next.
    pub fn place(&mut self, time: i64, backward: bool) {
        self.along = self.along_of(time, backward);
        self.wrap();
    }

    fn wrap(&mut self) {
        let next = self.lap.wrapping_add(self.sign());
        if self.along == self.period() && self.length > 0 && self.has_lap(next) {
            self.lap = next;
            self.along = 0;
        }
    }

    /// Turns it round where it stands.
    pub fn reverse(&mut self) {
        let lap = self.lap;
        self.reversed = !self.reversed;
        self.along = self.period() - self.along;
        self.wrap();
        if self.stage == Stage::Fresh && self.laps == 0 {
            self.lap = lap;
        }
    }

    /// The same phase and lap of another clip.
    pub fn scaled_to(&self, clip: u16, length: u32) -> Playhead {
        let mut other = Playhead { clip, length, ..*self };
        other.along = if self.along == self.period() && (self.length > 0 || self.is_finished()) {
            other.lap = if self.laps == 0 { 0 } else { other.last_lap() };
            other.period()
        } else if self.length == length {
            self.along
        } else if self.length == 0 || length == 0 {
            0
        } else {
            ((self.along as f64 * f64::from(length) / f64::from(self.length)) as i64).min(other.period() - 1)
        };
        // A still finishes on lap 0, however many it was to play.
        if length == 0 && self.laps != 0 {
            other.lap = 0;
        }
        other
    }

    /// Whether a playhead of `model` can be in this state.
    pub fn fits(&self, model: &Tables) -> bool {
        let Some(clip) = model.data.clips.get(usize::from(self.clip)) else { return false };
        clip.length.0 == self.length && (clip.mirrored.is_some() || !self.mirrored) && self.is_sound()
    }

    /// Whether a playhead can be in this state, in a clip of its length.
    pub fn is_sound(&self) -> bool {
        let at_end = self.along == self.period()
            && match self.length {
                0 => self.laps == 0 || self.lap == 0,
                _ => self.laps != 0 && self.lap == self.last_lap(),
            };
        (self.laps == 0 || (!self.ping_pong && self.laps != i32::MIN))
            && (self.laps != 0 || self.stage != Stage::Finished)
            && self.has_lap(self.lap)
            && ((0..self.period()).contains(&self.along) || at_end)
    }
}
