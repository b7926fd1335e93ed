//! Writes the requests of a call that has been checked.
//!
//! Most players take the **fast path**: their columns go into a request as they are, and the shader works out what a
//! blend shows. The **general path** sends the very samples that the CPU would mix, so it serves whatever a player plays.

use super::{
    parts::{Call, Part},
    request::{Moment, Request, Sample},
};
use crate::{
    crowd::api::pose_lanes::{
        selection::Run,
        view::{Corners, Head, RunView},
    },
    simd::{Bits, GROUP, Out},
};

/// Writing fewer parts than this is over before other threads would have woken.
const WORTH_THREADS: usize = 3;

/// Fewer than a group's worth of requests are waiting when a run comes, and a run has no more than that.
const STAGE: usize = 2 * GROUP;

type Stage = [Request; STAGE];

pub(super) fn requests(call: &Call<'_>, parts: &mut [Part], out: Out<'_, Request>) {
    share(call, call.uses_threads(parts, WORTH_THREADS), parts, out);
}

/// Writes `parts` by halving them. `out` starts at the first one's first request.
fn share(call: &Call<'_>, uses_threads: bool, parts: &mut [Part], out: Out<'_, Request>) {
    match parts {
        [] => {}
        [part] => write_part(call, part, out),
        _ => {
            let (earlier, later) = parts.split_at_mut(parts.len() / 2);
            let (out, later_out) = out.split_at(later[0].requests.start - earlier[0].requests.start);
            let earlier = || share(call, uses_threads, earlier, out);
            let later = || share(call, uses_threads, later, later_out);
            if uses_threads {
                rayon::join(earlier, later);
            } else {
                earlier();
                later();
            }
        }
    }
}

fn write_part(call: &Call<'_>, part: &mut Part, out: Out<'_, Request>) {
    let mut writer = Writer {
        call,
        staged: [Request::default(); STAGE],
        len: 0,
        // Neighbouring parts share cache lines, so the list whose length changes is kept here meanwhile.
        samples: std::mem::take(&mut part.samples),
        offsets: call.offsets(part),
        next_offset: part.items.start as u32,
        out,
        written: 0,
    };
    writer.samples.clear();
    call.crowd.for_each_run(&call.players(part), |run| {
        writer.add(run);
        if writer.len >= GROUP {
            writer.flush();
        }
    });
    writer.flush();
    part.samples = writer.samples;
}

/// Stages one part's requests run by run, and copies them out when a group's worth are whole. Mapped memory is then written
/// once and in order, and no wide load has to wait for the narrow stores just before it.
struct Writer<'a, 'out> {
    call: &'a Call<'a>,
    /// Until they are flushed they have no offset, and their `model` is the crowd's index of it.
    staged: Stage,
    len: usize,
    samples: Vec<Sample>,
    offsets: Option<&'a [u32]>,
    /// If the batch has no offsets, where the next player's items start.
    next_offset: u32,
    out: Out<'out, Request>,
    written: usize,
}

impl Writer<'_, '_> {
    #[inline(never)]
    fn add(&mut self, run: Run) {
        let view = RunView::new(self.call.crowd, run, self.call.batch.ahead);
        view.prefetch_fades();
        // Each lane is staged at this plus its number, as if the run had no gaps.
        let first = run.lanes.trailing_zeros() as usize;
        let origin = self.len + STAGE - first;
        let mut general = view.changing() | view.counted_blends();
        general |= match self.call.batch.ahead.0 {
            0 => self.add_columns::<false>(&view, origin, run.lanes),
            _ => self.add_columns::<true>(&view, origin, run.lanes),
        };
        for lane in Bits(general | view.layered()) {
            self.add_samples(run.first_slot + lane as u32, (origin + lane) % STAGE, general >> lane & 1 == 1);
        }
        for lane in Bits(view.reduced()) {
            self.staged[(origin + lane) % STAGE].state |= Request::REDUCED;
        }

        let before_gap = (run.lanes >> first).trailing_ones();
        self.len += before_gap as usize;
        for lane in Bits(run.lanes & u64::MAX.unbounded_shl(first as u32 + before_gap)) {
            self.staged[self.len % STAGE] = self.staged[(origin + lane) % STAGE];
            self.len += 1;
        }
    }

    /// Stages each lane by the fast path. Gives the lanes that it doesn't serve, whose requests have only their model.
    #[inline(always)]
    fn add_columns<const AHEAD: bool>(&mut self, view: &RunView<'_>, origin: usize, lanes: u64) -> u64 {
        let mut general = 0;
        let clips = lanes & !view.blends();
        if clips != 0 {
            general |= stage(&mut self.staged, origin, view, clips, |lane| Some(of_head(view.head::<AHEAD>(lane)?)));
        }
        if clips != lanes {
            let blends = view.blend_view();
            let bindings = self.call.bindings;
            let periods = self.call.models.periods();
            let of_lane = |lane| {
                let head = view.head::<AHEAD>(lane)?;
                let first_period = bindings[usize::from(view.model(lane))].first_period;
                of_blend(head, blends.corners(lane)?, periods[first_period as usize + usize::from(head.source)])
            };
            general |= stage(&mut self.staged, origin, view, lanes & !clips, of_lane);
        }
        general
    }

    /// Adds the samples of a player's upper layers, and on the general path those of its base layer too. Its request then
    /// holds the first of them.
    #[inline(never)]
    fn add_samples(&mut self, slot: u32, place: usize, is_general: bool) {
        let Call { crowd, batch, .. } = self.call;
        let request = &mut self.staged[place];
        let samples = &mut self.samples;
        let first_sample = samples.len();
        if is_general {
            let mut is_first = true;
            crowd.for_each_sample(
                slot,
                batch.ahead,
                #[inline(always)]
                |sample| {
                    let sample = Sample::encode(sample);
                    if std::mem::take(&mut is_first) {
                        let state = u32::from(sample.mirrored) * Request::MIRRORED;
                        *request = Request { model: request.model, moment: sample.moment, state, ..Request::default() };
                    } else {
                        samples.push(sample);
                    }
                },
            );
        } else {
            crowd.for_each_upper_sample(
                slot,
                batch.ahead,
                #[inline(always)]
                |sample| samples.push(Sample::encode(sample)),
            );
        }
        request.samples = (first_sample << Request::FIRST_SAMPLE_SHIFT | (samples.len() - first_sample)) as u32;
    }

    /// Gives the staged requests their offsets and their models' addresses, and copies them out.
    #[inline(never)]
    fn flush(&mut self) {
        let staged = &mut self.staged[..self.len];
        let bindings = self.call.bindings;
        let mut offset = self.next_offset;
        for request in staged.iter_mut() {
            let binding = &bindings[request.model as usize];
            request.offset = offset;
            request.model = binding.address;
            offset = offset.wrapping_add(binding.len);
        }
        self.next_offset = offset;
        if let Some(offsets) = self.offsets {
            for (request, &offset) in staged.iter_mut().zip(&offsets[self.written..]) {
                request.offset = offset;
            }
        }
        self.out.copy(self.written, staged);
        self.written += self.len;
        self.len = 0;
    }
}

/// Stages what `of_lane` gives for each of `lanes`, and gives those for which it has nothing. It is a function of its own so
/// that the loop has all the registers.
#[inline(never)]
fn stage(
    staged: &mut Stage,
    origin: usize,
    view: &RunView<'_>,
    lanes: u64,
    of_lane: impl Fn(usize) -> Option<Request>,
) -> u64 {
    let mut unserved = 0;
    for lane in Bits(lanes) {
        let request = &mut staged[(origin + lane) % STAGE];
        let model = view.model(lane).into();
        if let Some(whole) = of_lane(lane) {
            *request = Request { model, ..whole };
        } else {
            std::hint::cold_path();
            request.model = model;
            unserved |= 1 << lane;
        }
    }
    unserved
}

#[inline(always)]
fn of_head(head: Head) -> Request {
    let state = u32::from(head.mirrored) * Request::MIRRORED;
    Request { moment: Moment::new(head.source, head.time), state, ..Request::default() }
}

/// `None` if the blend has no sync tables, and so a `period` of 0.
#[inline(always)]
fn of_blend(head: Head, corners: Corners, period: u16) -> Option<Request> {
    let lap = match period {
        1 => 0,
        0 => return None,
        _ => corners.lap.rem_euclid(period.into()) as u32,
    };
    let request = of_head(head);
    Some(Request {
        members_and_leader: corners.members_and_leader,
        shares: corners.shares,
        state: request.state | Request::BLEND | lap << Request::LAP_SHIFT | corners.parked.0 << Request::PARKED_SHIFT,
        ..request
    })
}
