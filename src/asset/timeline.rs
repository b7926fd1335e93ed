//! Finds the frames around a time, in constant time where frames are anywhere near evenly spaced.

use crate::time::FINE;

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The frames' times in ticks, then `u32::MAX` twice, so that a search needs no test for the end.
    times: Box<[u32]>,
    /// For each run of `1 << shift` ticks, the last frame at or before its start, or frame 0.
    buckets: Box<[u32]>,
    shift: u32,
    /// The first and last frames' times, in fine units.
    first: i64,
    last: i64,
}

impl Timeline {
    /// `times` must not be empty, fall, or reach `u32::MAX`.
    pub fn new(times: &[u32]) -> Timeline {
        let first = times[0];
        let last = times[times.len() - 1];
        // No wider than the mean gap, so that evenly spaced frames never share a bucket.
        let shift = (last / times.len() as u32).max(1).ilog2();
        let frame_at = |bucket: u32| times.partition_point(|time| *time <= bucket << shift).saturating_sub(1) as u32;
        Timeline {
            times: [times, &[u32::MAX; 2]].concat().into(),
            buckets: (0..=last >> shift).map(frame_at).collect(),
            shift,
            first: i64::from(first) * FINE,
            last: i64::from(last) * FINE,
        }
    }

    pub fn times(&self) -> &[u32] {
        &self.times[..self.times.len() - 2]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.times[..]) + size_of_val(&self.buckets[..])
    }

    /// The frames before and after `time`, which is in fine units, and how far it is from the one to the other.
    #[inline(always)]
    pub fn locate(&self, time: i64) -> (usize, usize, f32) {
        if time < self.first {
            return (0, 0, 0.0);
        }
        if time >= self.last {
            return (self.times.len() - 3, self.times.len() - 3, 0.0);
        }
        let (frame, from, to) = self.around(time);
        (frame, frame + 1, (time - i64::from(from) * FINE) as f32 / (i64::from(to - from) * FINE) as f32)
    }

    /// The last frame at or before `time`, which must be from the first frame's to the last's, with its tick and the next
    /// frame's.
    #[inline(always)]
    pub fn around(&self, time: i64) -> (usize, u32, u32) {
        let tick = (time as u64 / FINE as u64) as u32;
        let mut frame = self.buckets[(tick >> self.shift) as usize] as usize;
        let near = &self.times[frame..frame + 3];
        let later = usize::from(near[1] <= tick);
        let mut from = near[later];
        let mut to = near[later + 1];
        frame += later;
        if to <= tick {
            frame = self.search(frame, tick);
            from = self.times[frame];
            to = self.times[frame + 1];
        }
        (frame, from, to)
    }

    /// The last frame at or before `tick`, where several frames after `frame` share its bucket.
    #[cold]
    fn search(&self, frame: usize, tick: u32) -> usize {
        let next_bucket = self.buckets.get((tick >> self.shift) as usize + 1);
        let end = next_bucket.map_or(self.times.len() - 1, |frame| *frame as usize);
        frame + self.times[frame + 1..=end].partition_point(|time| *time <= tick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookup_agrees_with_a_linear_search_on_uneven_and_doubled_frames() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut now = rng.u32(0..3) * 50;
            let gap = |rng: &mut fastrand::Rng| [0, 1, 7, 1_200, 40_000][rng.usize(0..5)];
            let times: Vec<_> = (0..rng.usize(1..40)).map(|_| (now, now += gap(&mut rng)).0).collect();
            let timeline = Timeline::new(&times);
            for time in times.iter().flat_map(|tick| [-1, 0, 1, 5 * FINE].map(|off| i64::from(*tick) * FINE + off)) {
                let fine = |frame: usize| i64::from(times[frame]) * FINE;
                let (from, to, fraction) = timeline.locate(time);
                match (0..times.len()).rfind(|frame| fine(*frame) <= time) {
                    None => assert_eq!((from, to), (0, 0)),
                    Some(frame) if frame + 1 == times.len() => assert_eq!((from, to), (frame, frame)),
                    Some(frame) => {
                        assert_eq!((from, to), (frame, frame + 1));
                        let expected = (time - fine(from)) as f64 / (fine(to) - fine(from)) as f64;
                        assert!((f64::from(fraction) - expected).abs() < 1e-6);
                    }
                }
            }
        }
    }
}
