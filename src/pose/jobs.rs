//! Checks a batch, and shares it out: between threads by place in the output, and within a thread by rig.

use super::{
    adjust::checked::{Checked, Checker},
    batch::{Batch, PoseKind},
    job::Job,
    mixing::given::{Given, GivenPlayer},
    models::{Met, Models, Size},
    scratch::{Home, with_scratch},
};
use crate::{
    asset::model::Model,
    crowd::Crowd,
    error::{Error, Result},
    player::Player,
    simd::{MAX_LANES, Out, Token},
    time::Ticks,
};
use std::cell::Cell;

/// The least work, in joints, that repays waking another thread: some hundreds of microseconds.
const MIN_SHARE: usize = 24_000;
/// More shares than threads let a thread that is delayed, or has more expensive players, hand work over.
const SHARES_PER_THREAD: usize = 4;

/// Players of one rig and joint set, and the part of the output that holds them.
pub(super) struct Run<'a, 'out, T> {
    pub crowd: &'a Crowd,
    /// One of the players' models. It stands for all of them in everything but its clips.
    pub model: &'a Model,
    pub reduced: bool,
    pub ahead: Ticks,
    pub adjustments: Checked<'a>,
    pub given: Option<Given<'a>>,
    pub token: Token,
    pub jobs: &'a [Job],
    pub out: &'a mut Out<'out, T>,
    /// The offset at which `out` starts.
    pub origin: u32,
}

#[derive(Default)]
struct Lists {
    jobs: Vec<Job>,
    models: Models,
    checker: Checker,
    given_players: Vec<GivenPlayer>,
}

thread_local!(static LISTS: Home<Lists> = const { Cell::new(None) });

/// What listing a batch found.
struct Totals {
    players: usize,
    /// The end of the furthest player.
    len: usize,
    cost: u64,
    /// Whether every player starts at or after the end of the one before.
    rising: bool,
    /// Whether all players are of one model and joint set.
    all_alike: bool,
}

/// Checks each player, and hands it on as a job.
#[inline(always)]
fn list(
    crowd: &Crowd,
    batch: &Batch<'_>,
    models: &mut Models,
    size_of: &dyn Fn(&Model) -> Result<Size>,
    mut each: impl FnMut(Job),
) -> Result<Totals> {
    let listed = batch.players.listed();
    let count = listed.map_or(crowd.len(), <[Player]>::len);
    if let Some(offsets) = batch.offsets.filter(|offsets| offsets.len() != count) {
        return Err(Error::Length { what: "the list of offsets", needed: count, given: offsets.len() });
    }

    models.clear();
    let mut end = 0u64;
    let mut cost = 0;
    let mut rising = true;
    // Neighbours are mostly of one model and joint set, so the model is looked up only where those change.
    let mut last = None;
    let mut changes = 0usize;
    let mut met = Met { size: Size::one_item(0), rig: 0 };
    let mut index = 0;
    for place in 0..listed.map_or(crowd.slot_count(), <[Player]>::len) {
        let Some(player) = listed.map_or_else(|| crowd.player_at(place as u32), |listed| Some(listed[place])) else {
            continue;
        };
        let model = crowd.model_index(player)?;
        let reduced = crowd.detail_at(player.slot).is_reduced();
        if last != Some((model, reduced)) {
            met = models.meet(crowd, model, size_of)?;
            if reduced {
                met.size.len = met.size.reduced_len;
            }
            last = Some((model, reduced));
            changes += 1;
        }
        let Met { size, rig } = met;
        let offset = batch.offsets.map_or(end, |offsets| offsets[index].into());
        if size.len > 0 {
            rising &= offset >= end;
            end = end.max(offset + u64::from(size.len));
            cost += u64::from(size.cost);
        }
        each(Job { slot: player.slot, place: index as u32, offset: offset as u32, len: size.len, model, rig, reduced });
        index += 1;
    }
    match u32::try_from(end) {
        Ok(len) => Ok(Totals { players: count, len: len as usize, cost, rising, all_alike: changes <= 1 }),
        Err(_) => {
            Err(Error::OutOfRange { what: "the output's length", value: end as f64, min: 0.0, max: u32::MAX.into() })
        }
    }
}

/// The length of an output of this kind. `each` gets every player's offset.
pub(super) fn measure(crowd: &Crowd, batch: &Batch<'_>, kind: PoseKind, mut each: impl FnMut(u32)) -> Result<usize> {
    let size_of = |model: &Model| Ok(Size::of(kind, model, batch.is_compact));
    with_scratch(&LISTS, |lists| Ok(list(crowd, batch, &mut lists.models, &size_of, |job| each(job.offset))?.len))
}

/// Checks the whole call, and then has `pose` write all of it, a run at a time. Returns the length that it spans.
pub(super) fn run<T: Copy + Send>(
    crowd: &Crowd,
    batch: Batch<'_>,
    out: Out<'_, T>,
    size_of: &dyn Fn(&Model) -> Result<Size>,
    pose: &(dyn Fn(Run<'_, '_, T>) + Sync),
) -> Result<usize> {
    let ahead = batch.ticks_ahead()?;
    with_scratch(&LISTS, |Lists { jobs, models, checker, given_players }| {
        jobs.clear();
        let totals = list(crowd, &batch, models, size_of, |job| {
            if job.len > 0 {
                jobs.push(job);
            }
        })?;
        if totals.len > out.len() {
            return Err(Error::Length { what: "the output", needed: totals.len, given: out.len() });
        }
        if !totals.rising {
            jobs.sort_unstable_by_key(|job| job.offset);
            check_overlap(crowd, jobs)?;
        }
        let adjustments = match batch.adjustments {
            [] => Checked::default(),
            list => checker.check(crowd, list, totals.players, jobs, models.rigs())?,
        };
        let given = batch.locals.map(|transforms| {
            given_players.clear();
            let mut end = 0;
            list(crowd, &batch, models, size_of, |job| {
                given_players.push(GivenPlayer::new(job.model, end));
                end += crowd.model_at(job.model).skeleton().joints().len();
            })?;
            Given::check(crowd, transforms, given_players, end)
        });
        let given = given.transpose()?;

        let listed = jobs.len().max(1);
        if let Some(pacer) = batch.pacer {
            pacer.keep_due(crowd, jobs);
        }
        let most_shares = (totals.cost / listed as u64 * jobs.len() as u64 / MIN_SHARE as u64) as usize;
        let threads = if most_shares < 2 || crowd.is_serial() { 1 } else { rayon::current_num_threads() };
        let shares = if threads == 1 { 1 } else { most_shares.min(threads * SHARES_PER_THREAD) };
        Call { crowd, ahead, adjustments, given, all_alike: totals.all_alike, pose }.share(jobs, out, 0, shares);
        Ok(totals.len)
    })
}

/// `jobs` must be sorted by offset.
fn check_overlap(crowd: &Crowd, jobs: &[Job]) -> Result<()> {
    let Some([a, b]) = jobs.array_windows().find(|[a, b]| a.offset + a.len > b.offset) else { return Ok(()) };
    let describe = |job: &Job| {
        let player = crowd.player_at(job.slot).map(|player| player.to_string()).unwrap_or_default();
        format!("{player} takes items {}..{}", job.offset, job.offset + job.len)
    };
    Err(Error::Invalid(format!("the offsets overlap: {}, and {}", describe(a), describe(b))))
}

/// What all the runs of one call have in common.
struct Call<'a, T> {
    crowd: &'a Crowd,
    ahead: Ticks,
    adjustments: Checked<'a>,
    given: Option<Given<'a>>,
    all_alike: bool,
    pose: &'a (dyn Fn(Run<'_, '_, T>) + Sync),
}

impl<T: Copy + Send> Call<'_, T> {
    /// Poses `jobs` in so many `shares`, by halving. They are in the order of their offsets, and `out` starts at `origin`.
    fn share(&self, jobs: &mut [Job], mut out: Out<'_, T>, origin: u32, shares: usize) {
        let middle = (jobs.len() / shares * (shares / 2)).next_multiple_of(MAX_LANES);
        if 0 < middle && middle < jobs.len() {
            let (jobs, later_jobs) = jobs.split_at_mut(middle);
            let later_origin = later_jobs[0].offset;
            let (out, later_out) = out.split_at((later_origin - origin) as usize);
            rayon::join(
                || self.share(jobs, out, origin, shares / 2),
                || self.share(later_jobs, later_out, later_origin, shares - shares / 2),
            );
            return;
        }

        let Call { crowd, ahead, adjustments, given, all_alike, pose } = *self;
        let token = crowd.simd().token();
        let mut pose = |jobs: &[Job]| {
            let model = crowd.model_at(jobs[0].model);
            let reduced = jobs[0].reduced;
            pose(Run { crowd, model, reduced, ahead, adjustments, given, token, jobs, out: &mut out, origin });
        };
        if !all_alike {
            jobs.sort_unstable_by_key(Job::sort_key);
            jobs.chunk_by(Job::can_share_a_vector).for_each(pose);
        } else if !jobs.is_empty() {
            pose(jobs);
        }
    }
}
