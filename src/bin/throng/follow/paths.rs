//! Tracks as smooth paths, with a place for each frame.
//!
//! A tracked head sways from side to side at each step. Taken as it is, that would turn a character to and fro.

use super::tracks::{Recording, Track};
use throng::glam::{DVec2, Vec2};

/// Frames a second, of the crowd and of its picture.
pub const RATE: f64 = 25.0;
/// The most places in all the paths: 1,000 people for over half an hour.
const MAX_PLACES: f64 = 5e7;
/// Within this many metres of the origin, an `f32` holds a place to a millimetre. Further out, a walk would go in jerks.
const MAX_REACH: f64 = 30_000.0;

pub struct Path {
    pub id: String,
    /// The frame at which it starts.
    pub first: u64,
    /// As x and z in the world. There is at least one.
    pub places: Vec<Vec2>,
}

impl Path {
    pub fn last(&self) -> u64 {
        self.first + self.places.len() as u64 - 1
    }

    pub fn place(&self, frame: u64) -> Vec2 {
        self.places[(frame.clamp(self.first, self.last()) - self.first) as usize]
    }

    /// From `frame` to the next.
    pub fn velocity(&self, frame: u64) -> Vec2 {
        (self.place(frame + 1) - self.place(frame)) * RATE as f32
    }

    /// The way that it first goes, if it ever leaves its place.
    pub fn first_direction(&self) -> Option<Vec2> {
        self.places.iter().map(|place| place - self.places[0]).find(|way| way.length() > 0.1)?.try_normalize()
    }
}

/// How a recording lies in the world.
///
/// Its x and y are the ground and its z is up, so its y is the world's −Z. It is moved to the origin, because map
/// coordinates are too large for `f32`s.
#[derive(Clone, Copy)]
pub struct Survey {
    start: f64,
    origin: DVec2,
}

impl Survey {
    pub fn of(recording: &Recording) -> Survey {
        // A tracker that has yet to find somebody may hold them at 0, far from everybody else.
        let first = &recording.tracks[0];
        let first_to_move = recording.tracks.iter().find(|track| track.goes_anywhere()).unwrap_or(first);
        Survey { start: first.points[0].time, origin: first_to_move.points[0].place.round() }
    }

    /// The recording's time at a frame.
    pub fn time(self, frame: u64) -> f64 {
        self.start + frame as f64 / RATE
    }

    /// The frame nearest to a time of the recording's, or the first.
    pub fn frame(self, time: f64) -> u64 {
        ((time - self.start) * RATE).round() as u64
    }

    /// The recording's x and y, in metres, of a place in the world.
    pub fn place(self, world: Vec2) -> DVec2 {
        self.origin + DVec2::new(world.x.into(), (-world.y).into())
    }

    fn world(self, place: DVec2) -> Vec2 {
        ((place - self.origin) * DVec2::new(1.0, -1.0)).as_vec2()
    }
}

/// The paths, in order of their starts. `smoothing` is the standard deviation of a Gaussian window, in seconds.
pub fn smooth(recording: &Recording, survey: Survey, smoothing: f64) -> Result<Vec<Path>, String> {
    let duration = |track: &Track| track.points[track.points.len() - 1].time - track.points[0].time;
    let seconds: f64 = recording.tracks.iter().map(duration).sum();
    if seconds * RATE > MAX_PLACES {
        let most = MAX_PLACES / RATE / 3_600.0;
        let hours = seconds / 3_600.0;
        return Err(format!(
            "its people walk for {hours:.0} hours in all, and the most is {most:.0}; check --fps, or cut it"
        ));
    }
    let mut walked = recording.tracks.iter().filter(|track| track.goes_anywhere()).flat_map(|track| &track.points);
    if let Some(far) = walked.find(|point| point.place.distance(survey.origin) > MAX_REACH) {
        let [away, most] = [far.place.distance(survey.origin), MAX_REACH].map(|metres| metres / 1e3);
        return Err(format!(
            "line {}: somebody walks {away:.0} km from the first to set off, and the most is {most}; give each place a run of \
             its own",
            far.line
        ));
    }
    let deviation = smoothing * RATE;
    let window = Vec::from_iter((0..=(3.0 * deviation) as u32).map(|away| match away {
        0 => 1.0,
        _ => (-0.5 * (f64::from(away) / deviation).powi(2)).exp(),
    }));
    let path = |track: &Track| {
        let first = survey.frame(track.points[0].time);
        let last = survey.frame(track.points[track.points.len() - 1].time);
        let raw = Vec::from_iter((first..=last).map(|frame| place_at(track, survey.time(frame))));
        let places = (0..raw.len()).map(|at| survey.world(fitted(&raw, at, &window))).collect();
        Path { id: track.id.clone(), first, places }
    };
    Ok(recording.tracks.iter().map(path).collect())
}

/// On the straight line through the points to either side, or through the two at an end.
fn place_at(Track { points, .. }: &Track, time: f64) -> DVec2 {
    if let [only] = points[..] {
        return only.place;
    }
    let later = points.partition_point(|point| point.time < time).clamp(1, points.len() - 1);
    let from = points[later - 1];
    let to = points[later];
    from.place.lerp(to.place, ((time - from.time) / (to.time - from.time)).clamp(-1.0, 2.0))
}

/// The place `at` an index on the line that best fits its neighbours, weighed by `window`. Unlike their mean, that doesn't
/// slow a path at its ends.
fn fitted(places: &[DVec2], at: usize, window: &[f64]) -> DVec2 {
    let reach = window.len() - 1;
    // The weighted sums of 1, of the distance in frames and of its square; and of the place, and of that times the distance.
    let [mut total, mut first, mut second] = [0.0; 3];
    let [mut sum, mut moment] = [DVec2::ZERO; 2];
    for index in at.saturating_sub(reach)..places.len().min(at + reach + 1) {
        let weight = window[index.abs_diff(at)];
        let away = index as f64 - at as f64;
        let offset = places[index] - places[at];
        total += weight;
        first += weight * away;
        second += weight * away * away;
        sum += offset * weight;
        moment += offset * (weight * away);
    }
    let spread = total * second - first * first;
    places[at] + if spread > 0.0 { (sum * second - moment * first) / spread } else { DVec2::ZERO }
}
