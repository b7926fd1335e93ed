//! The clock, and the medians of what it read.

use serde::Serialize;
use std::{fmt, time::Instant};
use throng::{Crowd, Simd};

/// Adds the seconds that `work` takes to `total`.
pub fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed().as_secs_f64();
    result
}

/// Each side's mean seconds per frame, round by round.
pub struct Times {
    pub bevy: Vec<f64>,
    pub throng: Vec<(Simd, Vec<f64>)>,
}

impl Times {
    pub fn new(crowds: &[Crowd]) -> Times {
        Times { bevy: Vec::new(), throng: crowds.iter().map(|crowd| (crowd.simd(), Vec::new())).collect() }
    }

    /// Bevy's row, then each back end's. The first round warmed up, and is left out. A frame handles `items` items.
    pub fn rows(&self, items: usize) -> Vec<Row> {
        let bevy = spread(&self.bevy[1..])[1];
        let row = |side, rounds: &[f64]| {
            let [least, median, most] = spread(&rounds[1..]);
            let ns_per_item = median * 1e9 / items as f64;
            let [min_ms, median_ms, max_ms] = [least, median, most].map(|seconds| seconds * 1e3);
            Row { side, median_ms, min_ms, max_ms, ns_per_item, times_bevy: bevy / median }
        };
        let throng = self.throng.iter().map(|(simd, rounds)| row(format!("throng {simd}"), rounds));
        [row("bevy".to_owned(), &self.bevy)].into_iter().chain(throng).collect()
    }
}

/// The least, the median and the greatest.
fn spread(values: &[f64]) -> [f64; 3] {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.len() - 1;
    [sorted[0], sorted[last / 2].midpoint(sorted[last.div_ceil(2)]), sorted[last]]
}

/// One side's time for a frame.
#[derive(Serialize)]
pub struct Row {
    side: String,
    median_ms: f64,
    min_ms: f64,
    max_ms: f64,
    ns_per_item: f64,
    times_bevy: f64,
}

/// What the sides were found to agree on.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Agreement {
    Events { events: u64, loops: u64 },
    Poses { matrices: usize, worst_mm: f32, limit_mm: f32 },
}

/// One case's results.
#[derive(Serialize)]
pub struct Report {
    pub case: &'static str,
    pub players: u32,
    pub clips: usize,
    pub rounds: u32,
    pub frames_per_round: u32,
    /// What `ns_per_item` counts.
    pub item: &'static str,
    pub rows: Vec<Row>,
    pub agreement: Agreement,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { case, players, clips, rounds, frames_per_round, item, .. } = self;
        writeln!(
            f,
            "{case}: {players} players, {clips} clips, median of {rounds} rounds of {frames_per_round} frames"
        )?;
        let per_item = format!("ns/{item}");
        writeln!(f, "{:16}{:>10}{:>10}{:>10}{per_item:>11}{:>9}", "", "ms/frame", "min", "max", "speed")?;
        for Row { side, median_ms, min_ms, max_ms, ns_per_item, times_bevy } in &self.rows {
            writeln!(f, "{side:16}{median_ms:10.3}{min_ms:10.3}{max_ms:10.3}{ns_per_item:11.2}{times_bevy:8.1}x")?;
        }
        match self.agreement {
            Agreement::Events { events, loops } => {
                writeln!(f, "each side reported the same {events} events and {loops} loops, in the same frames")
            }
            Agreement::Poses { matrices, worst_mm, limit_mm } => {
                writeln!(f, "{matrices} matrices agree with Bevy's to {worst_mm:.2} mm (the limit is {limit_mm} mm)")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_hold_medians_without_the_warm_up() {
        let throng = vec![(Simd::Portable, vec![99.0, 1.0, 3.0, 0.5, 1.0])];
        let rows = Times { bevy: vec![99.0, 8.0, 2.0, 6.0, 4.0], throng }.rows(1_000);
        assert_eq!([rows[0].min_ms, rows[0].median_ms, rows[0].max_ms], [2e3, 5e3, 8e3]);
        assert_eq!([rows[1].ns_per_item, rows[1].times_bevy], [1e6, 5.0]);
    }
}
