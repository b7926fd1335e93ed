//! Runs a bench's comparisons, under criterion or side by side.
//!
//! `cargo bench --bench NAME` uses criterion. With `-- --ratios [FILTER]` the sides of each comparison whose name contains
//! `FILTER` take turns instead, so that a noisy machine slows them alike, and a table gives their medians and ratios.

use criterion::{Criterion, Throughput};
use std::time::{Duration, Instant};

/// A call too short to time alone is repeated for about this long.
const SHORTEST: Duration = Duration::from_micros(20);
/// How long a side runs in its turn, and how many turns it gets.
const TURN: Duration = Duration::from_millis(40);
const TURNS: usize = 9;

type Work<'a> = Box<dyn FnMut() + 'a>;

/// Ways to do one job. The first is the baseline of the ratios.
pub struct Comparison<'a> {
    /// How many of the things that times are given per one call handles.
    items: usize,
    sides: Vec<(String, Work<'a>)>,
    before_each: Option<Work<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(items: usize) -> Self {
        Comparison { items, sides: Vec::new(), before_each: None }
    }

    pub fn side(&mut self, name: impl ToString, work: impl FnMut() + 'a) {
        self.sides.push((name.to_string(), Box::new(work)));
    }

    /// Adds the baseline that `make` sets up twice: as it is, and compiled for AVX2 and FMA if the CPU has them, since the
    /// crowd uses them then. All of the work has to be `#[inline(always)]` for that to reach it.
    #[allow(dead_code, reason = "not every bench has a per-object baseline")]
    pub fn baseline<W: FnMut() + 'a>(&mut self, name: &str, mut make: impl FnMut() -> W) {
        self.side(name, make());
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn with_avx2(work: &mut impl FnMut()) {
                work();
            }
            let mut work = make();
            // SAFETY: the CPU was just found to have both.
            self.side(format!("{name}, AVX2"), move || unsafe { with_avx2(&mut work) });
        }
    }

    /// Empties the caches before each call, outside its time.
    #[allow(dead_code, reason = "not every bench has a cold case")]
    pub fn cold(&mut self) {
        let mut junk = vec![0u8; 96 << 20];
        self.before_each = Some(Box::new(move || {
            junk.iter_mut().step_by(64).for_each(|byte| *byte = byte.wrapping_add(1));
            std::hint::black_box(&mut junk);
        }));
    }

    fn time(&mut self, side: usize, calls: u64) -> Duration {
        let work = &mut self.sides[side].1;
        let mut timed = |calls| {
            let start = Instant::now();
            (0..calls).for_each(|_| work());
            start.elapsed()
        };
        match &mut self.before_each {
            None => timed(calls),
            Some(before) => (0..calls).inspect(|_| before()).map(|_| timed(1)).sum(),
        }
    }

    /// Each side's median, in nanoseconds per item.
    fn medians(&mut self) -> Vec<f64> {
        let mut samples = vec![Vec::new(); self.sides.len()];
        for _ in 0..TURNS {
            for (side, samples) in samples.iter_mut().enumerate() {
                // The first calls of a turn bring the side's data back into the caches.
                let (start, mut calls) = (Instant::now(), 1);
                while self.time(side, calls) < SHORTEST && self.before_each.is_none() {
                    calls *= 2;
                }
                loop {
                    samples.push(self.time(side, calls).as_secs_f64() * 1e9 / (calls as f64 * self.items as f64));
                    if start.elapsed() > TURN {
                        break;
                    }
                }
            }
        }
        samples.iter_mut().for_each(|samples| samples.sort_by(f64::total_cmp));
        samples.iter().map(|samples| samples[samples.len() / 2]).collect()
    }
}

pub enum Runner {
    Criterion(Box<Criterion>),
    Ratios { filter: String },
}

impl Runner {
    pub fn from_args() -> Runner {
        let args: Vec<String> = std::env::args().skip(1).collect();
        if !args.iter().any(|arg| arg == "--ratios") {
            return Runner::Criterion(Box::new(Criterion::default().sample_size(20).configure_from_args()));
        }
        Runner::Ratios { filter: args.into_iter().find(|arg| !arg.starts_with('-')).unwrap_or_default() }
    }

    /// Runs the comparison that `make` sets up. `item` names what its times are per.
    pub fn compare<'a>(&mut self, name: &str, item: &str, make: impl FnOnce() -> Comparison<'a>) {
        match self {
            Runner::Ratios { filter } if !name.contains(&**filter) => {}
            Runner::Ratios { .. } => {
                let mut comparison = make();
                let medians = comparison.medians();
                println!("{name}: ns per {item}, and the first side's time over this one's");
                for ((side, _), median) in comparison.sides.iter().zip(&medians) {
                    println!("  {side:<34} {median:>10.3} {:>8.2}x", medians[0] / median);
                }
            }
            Runner::Criterion(criterion) => {
                let (mut comparison, mut group) = (make(), criterion.benchmark_group(name));
                group.throughput(Throughput::Elements(comparison.items as u64));
                for side in 0..comparison.sides.len() {
                    let name = comparison.sides[side].0.clone();
                    group.bench_function(name, |bencher| bencher.iter_custom(|calls| comparison.time(side, calls)));
                }
            }
        }
    }
}
