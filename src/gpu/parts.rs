//! Cuts a call into *parts*. A part is what one thread checks and writes, and the most that one dispatch poses.
//!
//! Parts have a fixed size, so the bytes don't depend on the threads. That size keeps a dispatch within WebGPU's default
//! limits whatever its players play.

use super::{
    models::{Binding, Models},
    request::{Request, Sample},
};
use crate::{
    crowd::{
        Crowd,
        api::{pose_lanes::selection::Selection, pose_requests::MAX_SAMPLES},
    },
    error::Error,
    pose::PlainBatch,
    simd::GROUP,
};
use std::ops::Range;

/// The most players in a part.
const PART: usize = 16_384;

const _: () = assert!(PART <= 65_535 && PART * MAX_SAMPLES * size_of::<Sample>() <= 64 << 20);
const _: () = assert!(PART * MAX_SAMPLES <= 1 << (u32::BITS - Request::FIRST_SAMPLE_SHIFT));

/// What all of a call's parts have in common.
pub(super) struct Call<'a> {
    pub crowd: &'a Crowd,
    pub batch: PlainBatch<'a>,
    pub models: &'a Models,
    /// By the crowd's index of a model.
    pub bindings: &'a [Binding],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    /// Its place among the call's parts.
    pub number: usize,
    /// Its players' places in the batch.
    pub requests: Range<usize>,
    /// From the first to the last item of the output that its players take.
    pub items: Range<u64>,
    /// How many of those the furthest player takes.
    pub furthest_len: u64,
    /// Whether each of its players starts at or after the end of the one before.
    pub rising: bool,
    /// The first thing that is wrong with its players.
    pub error: Option<Error>,
    pub samples: Vec<Sample>,
}

impl<'a> Call<'a> {
    /// Gives the call's parts, which are the first of `parts`. The others keep their memory for a later call.
    pub fn cut<'p>(&self, parts: &'p mut Vec<Part>) -> &'p mut [Part] {
        let count = self.batch.listed.map_or(self.crowd.slot_count(), <[_]>::len).div_ceil(PART);
        parts.resize_with(parts.len().max(count), Part::default);
        let mut first = 0;
        for (number, part) in parts[..count].iter_mut().enumerate() {
            part.number = number;
            part.requests = first..first + self.crowd.count_players(&self.players(part));
            first = part.requests.end;
        }
        &mut parts[..count]
    }

    pub fn players(&self, part: &Part) -> Selection<'a> {
        let within = |size: usize, total: usize| part.number * size..total.min((part.number + 1) * size);
        match self.batch.listed {
            Some(players) => Selection::Listed(&players[within(PART, players.len())]),
            None => Selection::Groups(within(PART / GROUP, self.crowd.group_count())),
        }
    }

    /// The offsets that the batch gives a part's players, if it gives any.
    pub fn offsets(&self, part: &Part) -> Option<&'a [u32]> {
        self.batch.offsets.map(|offsets| &offsets[part.requests.clone()])
    }

    /// Whether to share out work that repays waking other threads from `least` parts up.
    pub fn uses_threads(&self, parts: &[Part], least: usize) -> bool {
        parts.len() >= least && !self.crowd.is_serial() && rayon::current_num_threads() > 1
    }
}
