//! Sync markers, and the mapping between clips that share them.
//!
//! A clip's markers spell a repeating pattern of keys, such as left, right. Counting markers from a canonical
//! start of that pattern gives a [`Phase`] that means the same in every clip with the pattern, whichever foot the clip
//! starts on and however many cycles it holds.

use xxhash_rust::xxh3::xxh3_64;

/// The longest pattern that can be matched. An unmarked clip of one tick must still divide into that many markers.
const MAX_PATTERN: usize = 1_000;

/// A sync marker: when, in fine units within `[0, length)`, which of its model's keys, and which of its clip's events.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SyncMarker {
    pub time: i64,
    pub key: u8,
    pub event: u16,
}

/// A place in a pattern: so far through the segment that starts at a marker.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phase {
    pub marker: i64,
    pub fraction: f64,
}

impl Phase {
    /// How many markers later than `earlier` this is.
    pub fn since(self, earlier: Phase) -> f64 {
        self.marker.wrapping_sub(earlier.marker) as f64 + (self.fraction - earlier.fraction)
    }

    pub fn plus(self, markers: f64) -> Phase {
        let total = self.fraction + markers;
        Phase { marker: self.marker.wrapping_add(total.floor() as i64), fraction: total - total.floor() }
    }
}

/// One clip's markers, for one set of keys.
#[derive(Clone, Debug)]
pub(crate) struct Cycle {
    /// The markers' times, rising and at least one, between the last of the lap before and the first of the lap after.
    edges: Box<[i64]>,
    length: i64,
    /// Markers in one repeat of the pattern.
    pattern_len: usize,
    /// The index of the first marker that starts the pattern.
    origin: usize,
    pattern: u64,
}

fn edges(times: &[i64], length: i64) -> Box<[i64]> {
    [&[times[times.len() - 1] - length], times, &[times[0] + length]].concat().into()
}

impl Cycle {
    /// The cycle of those `markers`, sorted by time, whose keys are in the bit set `keys`.
    fn of(markers: &[SyncMarker], keys: u64, length: i64) -> Option<Cycle> {
        let mut markers: Vec<SyncMarker> =
            markers.iter().copied().filter(|marker| keys >> marker.key & 1 == 1).collect();
        markers.dedup_by_key(|marker| marker.time);
        let keys: Vec<u8> = markers.iter().map(|marker| marker.key).collect();
        let repeats = |&n: &usize| keys.len().is_multiple_of(n) && keys[n..] == keys[..keys.len() - n];
        let period = (1..=keys.len().min(MAX_PATTERN)).find(repeats)?;
        let twice = keys[..period].repeat(2);
        let (origin, least) = twice.windows(period).take(period).enumerate().min_by_key(|&(_, rotation)| rotation)?;
        let pattern = xxh3_64(least);
        let edges = edges(&Vec::from_iter(markers.iter().map(|marker| marker.time)), length);
        Some(Cycle { edges, length, pattern_len: period, origin, pattern })
    }

    /// A stand-in for a clip with no markers: one repeat of this pattern, spread evenly over `length`.
    fn spread_over(&self, length: i64) -> Cycle {
        let times: Vec<_> =
            (0..self.pattern_len as i64).map(|marker| marker * length / self.pattern_len as i64).collect();
        Cycle { edges: edges(&times, length), length, origin: 0, ..*self }
    }

    fn matches(&self, other: &Cycle) -> bool {
        self.pattern == other.pattern
    }

    /// The mean length of one repeat of the pattern, in fine units.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.length as f64 * self.pattern_len as f64 / self.count() as f64
    }

    /// Markers in a lap.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.edges.len() - 2
    }

    /// The times of a lap's markers.
    pub fn marker_times(&self) -> impl Iterator<Item = i64> {
        self.edges[1..=self.count()].iter().copied()
    }

    /// How many markers of a lap are at or before `time`, which is the index of the edge before it.
    #[inline(always)]
    fn passed(&self, time: i64) -> usize {
        self.edges[1..self.edges.len() - 1].partition_point(|&marker| marker <= time)
    }

    /// The phase at `time`, from 0 to the clip's length, of a lap.
    #[inline(always)]
    pub fn phase(&self, lap: i64, time: i64) -> Phase {
        let passed = self.passed(time);
        let from = self.edges[passed];
        let to = self.edges[passed + 1];
        let marker = lap.wrapping_mul(self.count() as i64).wrapping_add(passed as i64 - 1 - self.origin as i64);
        if time == to {
            std::hint::cold_path();
            return Phase { marker: marker.wrapping_add(1), fraction: 0.0 };
        }
        Phase { marker, fraction: (time - from) as f64 / (to - from) as f64 }
    }

    /// The lap, and the time in `[0, length)`, of a phase. Rounding never carries a playhead on to the marker ahead of it.
    #[inline(always)]
    pub fn place(&self, phase: Phase, backward: bool) -> (i64, i64) {
        let index = phase.marker.wrapping_add(self.origin as i64);
        let count = self.count() as i64;
        // On many CPUs a 64-bit division takes several times as long.
        let lap = u32::try_from(index).map_or_else(|_| index.div_euclid(count), |index| (index / count as u32).into());
        let segment = index.wrapping_sub(lap.wrapping_mul(count)) as usize;
        let from = self.edges[segment + 1];
        let to = self.edges[segment + 2];
        let into = phase.fraction * (to - from) as f64;
        let time = from + if backward { into.ceil() as i64 } else { (into as i64).min(to - from - 1) };
        let over = i64::from(time >= self.length);
        (lap.wrapping_add(over), time - over * self.length)
    }

    /// How far a playhead at `time` has to go to arrive at a marker.
    pub fn to_next_marker(&self, time: i64, backward: bool) -> i64 {
        let time = time % self.length;
        if backward {
            let time = if time == 0 { self.length } else { time };
            time - self.edges[self.passed(time - 1)]
        } else {
            self.edges[self.passed(time) + 1] - time
        }
    }
}

/// One side of a clip's markers, with a cycle for each set of keys that it shares with other clips.
#[derive(Debug, Default)]
pub(crate) struct SyncTrack {
    pub markers: Vec<SyncMarker>,
    /// A bit for each key that it has.
    pub keys: u64,
    cycles: Vec<(u64, Cycle)>,
}

impl SyncTrack {
    pub fn new(mut markers: Vec<SyncMarker>) -> SyncTrack {
        markers.sort_by_key(|marker| (marker.time, marker.key));
        SyncTrack { keys: markers.iter().fold(0, |keys, marker| keys | 1 << marker.key), markers, cycles: Vec::new() }
    }

    /// Makes ready to be matched with a track that has these keys.
    pub fn prepare(&mut self, keys: u64, length: i64) {
        let shared = self.keys & keys;
        if self.cycle(shared).is_none() {
            self.cycles.extend(Cycle::of(&self.markers, shared, length).map(|cycle| (shared, cycle)));
        }
    }

    fn cycle(&self, keys: u64) -> Option<&Cycle> {
        self.cycles.iter().find(|(prepared, _)| *prepared == keys).map(|(_, cycle)| cycle)
    }

    /// The two cycles by which this track and `other` line up, if their shared keys come in the same order.
    pub fn matched<'a>(&'a self, other: &'a SyncTrack) -> Option<(&'a Cycle, &'a Cycle)> {
        let shared = self.keys & other.keys;
        Some((self.cycle(shared)?, other.cycle(shared)?)).filter(|(a, b)| a.matches(b))
    }
}

/// A cycle for each of a blend's clips, given with their lengths, if at least two have markers and all that do match.
pub(crate) fn match_all(clips: &[(&SyncTrack, i64)]) -> Option<Box<[Cycle]>> {
    let marked = || clips.iter().filter(|(track, _)| track.keys != 0);
    let shared = marked().fold(!0, |keys, (track, _)| keys & track.keys);
    let (second, length) = marked().nth(1)?;
    let model = Cycle::of(&second.markers, shared, *length)?;
    let cycle = |&(track, length): &(&SyncTrack, i64)| match track.keys {
        0 => Some(model.spread_over(length)),
        _ => Cycle::of(&track.markers, shared, length).filter(|cycle| cycle.matches(&model)),
    };
    clips.iter().map(cycle).collect()
}
