//! Sync markers, and the mapping between clips that share them.
//!
//! A clip's markers spell a repeating pattern of keys, such as left, right. Counting markers (*beats*) from a canonical
//! start of that pattern gives a [`Phase`] that means the same in every clip with the pattern, whichever foot the clip
//! starts on and however many cycles it holds.

use xxhash_rust::xxh3::xxh3_64;

/// The longest pattern that can be matched. An unmarked clip of one tick must still divide into that many beats.
const MAX_PATTERN: usize = 1_000;

/// A sync marker: when, in fine units within `[0, length)`, which of its model's keys, and which of its clip's events.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SyncMarker {
    pub time: i64,
    pub key: u8,
    pub event: u16,
}

/// A place in a gait: so far through the segment that starts at a beat.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phase {
    pub beat: i64,
    pub fraction: f64,
}

impl Phase {
    /// How many beats later than `earlier` this is.
    pub fn since(self, earlier: Phase) -> f64 {
        self.beat.wrapping_sub(earlier.beat) as f64 + (self.fraction - earlier.fraction)
    }

    pub fn plus(self, beats: f64) -> Phase {
        let total = self.fraction + beats;
        Phase { beat: self.beat.wrapping_add(total.floor() as i64), fraction: total - total.floor() }
    }
}

/// One clip's beats, for one set of keys.
#[derive(Clone, Debug)]
pub(crate) struct Cycle {
    /// The beats' times, rising and at least one, between the last of the lap before and the first of the lap after.
    edges: Box<[i64]>,
    length: i64,
    /// Beats in one repeat of the pattern.
    beats: usize,
    /// The index of the first beat that starts the pattern.
    origin: usize,
    pattern: u64,
}

fn edges(times: &[i64], length: i64) -> Box<[i64]> {
    [&[times[times.len() - 1] - length], times, &[times[0] + length]].concat().into()
}

impl Cycle {
    /// The cycle of those `beats`, sorted by time, whose keys are in the bit set `keys`.
    fn of(beats: &[SyncMarker], keys: u64, length: i64) -> Option<Cycle> {
        let mut beats: Vec<SyncMarker> = beats.iter().copied().filter(|beat| keys >> beat.key & 1 == 1).collect();
        beats.dedup_by_key(|beat| beat.time);
        let keys: Vec<u8> = beats.iter().map(|beat| beat.key).collect();
        let repeats = |&n: &usize| keys.len().is_multiple_of(n) && keys[n..] == keys[..keys.len() - n];
        let period = (1..=keys.len().min(MAX_PATTERN)).find(repeats)?;
        let twice = keys[..period].repeat(2);
        let (origin, least) = twice.windows(period).take(period).enumerate().min_by_key(|&(_, rotation)| rotation)?;
        let pattern = xxh3_64(least);
        let edges = edges(&Vec::from_iter(beats.iter().map(|beat| beat.time)), length);
        Some(Cycle { edges, length, beats: period, origin, pattern })
    }

    /// A stand-in for a clip with no markers: one repeat of this pattern, spread evenly over `length`.
    fn spread_over(&self, length: i64) -> Cycle {
        let times: Vec<_> = (0..self.beats as i64).map(|beat| beat * length / self.beats as i64).collect();
        Cycle { edges: edges(&times, length), length, origin: 0, ..*self }
    }

    fn matches(&self, other: &Cycle) -> bool {
        self.pattern == other.pattern
    }

    /// The mean length of one repeat of the pattern, in fine units.
    #[inline]
    pub fn duration(&self) -> f64 {
        self.length as f64 * self.beats as f64 / self.count() as f64
    }

    /// Beats in a lap.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.edges.len() - 2
    }

    /// The times of a lap's beats.
    pub fn beats(&self) -> impl Iterator<Item = i64> {
        self.edges[1..=self.count()].iter().copied()
    }

    /// How many beats of a lap are at or before `time`, which is the index of the edge before it.
    #[inline(always)]
    fn passed(&self, time: i64) -> usize {
        self.edges[1..self.edges.len() - 1].partition_point(|&beat| beat <= time)
    }

    /// The phase at `time`, from 0 to the clip's length, of a lap.
    #[inline(always)]
    pub fn phase(&self, lap: i64, time: i64) -> Phase {
        let passed = self.passed(time);
        let (from, to) = (self.edges[passed], self.edges[passed + 1]);
        let beat = lap.wrapping_mul(self.count() as i64).wrapping_add(passed as i64 - 1 - self.origin as i64);
        if time == to {
            std::hint::cold_path();
            return Phase { beat: beat.wrapping_add(1), fraction: 0.0 };
        }
        Phase { beat, fraction: (time - from) as f64 / (to - from) as f64 }
    }

    /// The lap, and the time in `[0, length)`, of a phase. Rounding never carries a playhead on to the beat ahead of it.
    #[inline(always)]
    pub fn place(&self, phase: Phase, backward: bool) -> (i64, i64) {
        let (index, count) = (phase.beat.wrapping_add(self.origin as i64), self.count() as i64);
        // On many CPUs a 64-bit division takes several times as long.
        let lap = u32::try_from(index).map_or_else(|_| index.div_euclid(count), |index| (index / count as u32).into());
        let segment = index.wrapping_sub(lap.wrapping_mul(count)) as usize;
        let (from, to) = (self.edges[segment + 1], self.edges[segment + 2]);
        let into = phase.fraction * (to - from) as f64;
        let time = from + if backward { into.ceil() as i64 } else { (into as i64).min(to - from - 1) };
        let over = i64::from(time >= self.length);
        (lap.wrapping_add(over), time - over * self.length)
    }

    /// How far a playhead at `time` has to go to arrive at a beat.
    pub fn to_next_beat(&self, time: i64, backward: bool) -> i64 {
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
    pub beats: Vec<SyncMarker>,
    /// A bit for each key that it has.
    pub keys: u64,
    cycles: Vec<(u64, Cycle)>,
}

impl SyncTrack {
    pub fn new(mut beats: Vec<SyncMarker>) -> SyncTrack {
        beats.sort_by_key(|beat| (beat.time, beat.key));
        SyncTrack { keys: beats.iter().fold(0, |keys, beat| keys | 1 << beat.key), beats, cycles: Vec::new() }
    }

    /// Makes ready to be matched with a gait that has these keys.
    pub fn prepare(&mut self, keys: u64, length: i64) {
        let shared = self.keys & keys;
        if self.cycle(shared).is_none() {
            self.cycles.extend(Cycle::of(&self.beats, shared, length).map(|cycle| (shared, cycle)));
        }
    }

    fn cycle(&self, keys: u64) -> Option<&Cycle> {
        self.cycles.iter().find(|(prepared, _)| *prepared == keys).map(|(_, cycle)| cycle)
    }

    /// The two cycles by which this gait and `other` line up, if their shared keys come in the same order.
    pub fn matched<'a>(&'a self, other: &'a SyncTrack) -> Option<(&'a Cycle, &'a Cycle)> {
        let shared = self.keys & other.keys;
        Some((self.cycle(shared)?, other.cycle(shared)?)).filter(|(a, b)| a.matches(b))
    }
}

/// A cycle for each of a blend's clips, given with their lengths, if at least two have markers and all that do match.
pub(crate) fn match_all(clips: &[(&SyncTrack, i64)]) -> Option<Box<[Cycle]>> {
    let marked = || clips.iter().filter(|(gait, _)| gait.keys != 0);
    let shared = marked().fold(!0, |keys, (gait, _)| keys & gait.keys);
    let (second, length) = marked().nth(1)?;
    let model = Cycle::of(&second.beats, shared, *length)?;
    let cycle = |&(gait, length): &(&SyncTrack, i64)| match gait.keys {
        0 => Some(model.spread_over(length)),
        _ => Cycle::of(&gait.beats, shared, length).filter(|cycle| cycle.matches(&model)),
    };
    clips.iter().map(cycle).collect()
}
