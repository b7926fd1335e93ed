//! Puts players that play the same clips next to each other.
//!
//! A vector whose lanes all read one clip is sampled along that clip's moving tracks alone, and its keys stay in the cache
//! while a big output flushes it. The output is then written out of order, though never far out: stretches of players come
//! in the order of their first.

use crate::{
    asset::skeleton::hierarchy::make_room,
    crowd::{
        Crowd,
        api::pose_requests::{MAX_SAMPLES, Sample},
    },
    pose::job::Job,
    simd::prefetch,
    time::Ticks,
};

/// How many players are put in order at a time. A larger window fills more vectors with one clip.
const WINDOW: usize = 16_384;
/// How many players of one kind are posed in a row. A longer stretch keeps a clip's keys in the cache for longer, but
/// scatters its writes over more pages. It is a whole number of any back end's vectors.
const STRETCH: u16 = 32;
/// A window has room for this many samples for each player, and ends early if they mix more.
const MEAN_SAMPLES: usize = 3;
/// The most combinations of clips that a window tells apart. Any more are left together.
const MAX_KINDS: usize = 1_023;
/// The bits of a hash that pick its place in the table of kinds, which is at most half full.
const TABLE_BITS: u32 = 11;

/// A player: its samples, and where it goes in the output.
#[derive(Clone, Copy, Default)]
pub(in crate::pose) struct Entry {
    /// Where its samples start among the window's, and how many it has.
    first: u32,
    pub count: u8,
    pub is_adjusted: bool,
    /// A number for the combination of clips that it mixes.
    kind: u16,
    /// The model whose clips its samples name.
    pub model: u16,
    /// Which of the window's jobs it is.
    pub job: u16,
    pub offset: u32,
}

impl Entry {
    #[inline(always)]
    pub fn prefetch(&self, all: &[Sample]) {
        prefetch(all, self.first as usize);
    }

    #[inline(always)]
    pub fn samples<'a>(&self, all: &'a [Sample]) -> &'a [Sample] {
        &all[self.first as usize..][..self.count.into()]
    }
}

/// Sets [`Entry::is_adjusted`] in the entries of these jobs, one for each.
pub(in crate::pose) type FlagAdjusted<'a> = &'a dyn Fn(&[Job], &mut [Entry]);

/// One window of players.
#[derive(Default)]
pub(in crate::pose) struct Order {
    pub samples: Vec<Sample>,
    /// In the order to pose them in.
    pub entries: Vec<Entry>,
    /// The same, in the order of their jobs.
    listed: Vec<Entry>,
    /// A hash of each entry's keys, which is the same for bodies that share them.
    hashes: Vec<u32>,
}

impl Order {
    /// Takes as many of `jobs` as make a window, with offsets counted from `origin`, and gives how many that is.
    /// Adjusted players don't share a vector with the others if they can fill their own.
    pub fn arrange(
        &mut self,
        crowd: &Crowd,
        jobs: &[Job],
        ahead: Ticks,
        origin: u32,
        lanes: usize,
        flag_adjusted: Option<FlagAdjusted<'_>>,
    ) -> usize {
        let Order { samples, entries, listed, hashes } = self;
        // Room for the worst case, so that whether a call allocates depends on the number of players alone.
        let most = jobs.len().min(WINDOW);
        make_room(samples, most * MEAN_SAMPLES + MAX_SAMPLES);
        make_room(hashes, most);
        make_room(listed, most);
        make_room(entries, most);
        // Equal windows, so that the last is not too small to sort.
        let jobs = &jobs[..jobs.len().div_ceil(jobs.len().div_ceil(WINDOW))];
        // Jobs come sorted by model. Within one, a clip's index tells as much as its keys do, and is at hand.
        let is_one_model = jobs[0].model == jobs[jobs.len() - 1].model;
        let room = jobs.len() * MEAN_SAMPLES;
        for (at, job) in jobs.iter().enumerate() {
            // Only players that mix clips have layers to prefetch. There are more samples than players once one has.
            if samples.len() > at
                && let Some([soon, .., later]) = jobs.get(at + 4..at + 12)
            {
                crowd.prefetch_layers(soon.slot, later.slot);
            }
            let first = samples.len();
            let model = (!is_one_model).then(|| crowd.model_at(job.model));
            let mut hash = 0u32;
            crowd.for_each_sample(
                job.slot,
                ahead,
                #[inline(always)]
                |sample| {
                    let keys =
                        model.map_or(sample.keys.0.wrapping_add(2), |model| sample.keys.keys(model).hash() as u32);
                    hash = (hash.rotate_left(13) ^ keys).wrapping_mul(0x9E37_79B9);
                    samples.push(sample);
                },
            );
            const { assert!(MAX_SAMPLES <= u8::MAX as usize) };
            let count = (samples.len() - first) as u8;
            listed.push(Entry {
                first: first as u32,
                count,
                is_adjusted: false,
                kind: 0,
                model: job.model,
                job: at as u16,
                offset: job.offset - origin,
            });
            hashes.push(hash);
            if samples.len() > room {
                break;
            }
        }
        if let Some(flag_adjusted) = flag_adjusted {
            flag_adjusted(jobs, listed);
            for (entry, hash) in listed.iter().zip(hashes) {
                *hash ^= u32::from(entry.is_adjusted) << 31;
            }
        }
        if listed.len() < 2 * lanes {
            entries.extend_from_slice(listed);
        } else {
            self.sort(lanes);
        }
        self.entries.len()
    }

    /// A counting sort of `listed` into `entries`, by *kind*: the combination of clips that a player mixes.
    fn sort(&mut self, lanes: usize) {
        // An open-addressed table of kinds, which count from 1. Kind 0 takes what there is no room for.
        let mut table = [0u16; 1 << TABLE_BITS];
        let mut kinds = 0;
        let mut hashes = [0; MAX_KINDS + 1];
        let mut counts = [0u16; MAX_KINDS + 1];
        for (entry, &hash) in self.listed.iter_mut().zip(&self.hashes) {
            let mut at = (hash >> (u32::BITS - TABLE_BITS)) as usize;
            while table[at] != 0 && hashes[usize::from(table[at])] != hash {
                at = (at + 1) % table.len();
            }
            if table[at] == 0 && kinds < MAX_KINDS {
                kinds += 1;
                table[at] = kinds as u16;
                hashes[kinds] = hash;
            }
            entry.kind = table[at];
            counts[usize::from(entry.kind)] += 1;
        }

        // Each kind fills as many whole vectors as it can, and takes room for a stretch of them whenever its last is full.
        // What is left of them all comes last, and shares vectors.
        let whole = |count: u16| count - count % lanes as u16;
        let mut back: u16 = counts[..=kinds].iter().copied().map(whole).sum();
        let mut places = [Places::default(); MAX_KINDS + 1];
        for (places, &count) in places.iter_mut().zip(&counts[..=kinds]) {
            *places = Places { next: 0, end: 0, waiting: whole(count), rest: back };
            back += count - whole(count);
        }
        self.entries.resize(self.listed.len(), Entry::default());
        let mut front = 0;
        for entry in &self.listed {
            let Places { next, end, waiting, rest } = &mut places[usize::from(entry.kind)];
            if next == end {
                let room = STRETCH.min(*waiting);
                *waiting -= room;
                match room {
                    0 => (*next, *end) = (*rest, u16::MAX),
                    _ => (*next, *end) = (front, front + room),
                }
                front += room;
            }
            self.entries[usize::from(*next)] = *entry;
            *next += 1;
        }
    }
}

/// Where one kind's next entry goes: from `next` to `end`, then in further stretches while any are `waiting` for one, and then
/// from `rest`.
#[derive(Clone, Copy, Default)]
struct Places {
    next: u16,
    end: u16,
    waiting: u16,
    rest: u16,
}
