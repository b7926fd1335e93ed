//! Writes the requests of a call that has been checked.
//!
//! Most players take the **fast path**: their columns go into a request as they are, and the shader looks a blend's
//! followers up. The **general path** sends the very samples that the CPU would mix, so it serves whatever a player plays.

use super::{
    parts::{Call, Part},
    request::{Request, Sample, split_time},
};
use crate::{
    crowd::api::pose_lanes::{selection::Run, view::RunView},
    simd::{Bits, GROUP, Out},
};

/// Writing fewer parts than this is over before other threads would have woken.
const WORTH_THREADS: usize = 3;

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
        staged: [Request::default(); 2 * GROUP],
        len: 0,
        places: [0; GROUP],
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

/// Makes one part's requests, a few fields at a time in short loops, and copies them out when a group's worth are whole.
/// Mapped memory is then written once and in order, and no wide load has to wait for the narrow stores just before it.
struct Writer<'a, 'out> {
    call: &'a Call<'a>,
    /// Until they are flushed they have no offset, and their `model` is the crowd's index of it.
    staged: [Request; 2 * GROUP],
    len: usize,
    /// For each lane of the present run, its place in `staged`.
    places: [u8; GROUP],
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
        let mut general = view.changing() | self.add_heads(&view, run.lanes);
        let blends = view.blends() & !general;
        if blends != 0 {
            general |= self.add_corners(&view, blends);
        }
        for lane in Bits(general | view.layered()) {
            self.add_samples(run.first_slot + lane as u32, lane, general >> lane & 1 == 1);
        }
        for lane in Bits(view.reduced()) {
            self.request(lane).state |= Request::REDUCED;
        }
    }

    #[inline(always)]
    fn request(&mut self, lane: usize) -> &mut Request {
        &mut self.staged[usize::from(self.places[lane]) % (2 * GROUP)]
    }

    /// Starts a request for each lane, with its model and its playhead. Gives the lanes that need the general path.
    #[inline(always)]
    fn add_heads(&mut self, view: &RunView<'_>, lanes: u64) -> u64 {
        let mut general = 0;
        let mut place = self.len;
        for lane in Bits(lanes) {
            self.places[lane] = place as u8;
            let request = &mut self.staged[place % (2 * GROUP)];
            place += 1;
            let model = view.model(lane).into();
            let Some(head) = view.head(lane) else {
                std::hint::cold_path();
                request.model = model;
                general |= 1 << lane;
                continue;
            };
            let (tick, fine) = split_time(head.time);
            let state = u32::from(head.mirrored) * Request::MIRRORED;
            *request = Request { model, tick, fine, source: head.source, state, ..Request::default() };
        }
        self.len = place;
        general
    }

    /// Adds their blends to the requests of these lanes. Gives those whose followers the shader can't look up.
    #[inline(always)]
    fn add_corners(&mut self, view: &RunView<'_>, lanes: u64) -> u64 {
        let bindings = self.call.bindings;
        let periods = self.call.models.periods();
        let mut general = 0;
        view.for_each_blend(
            lanes,
            #[inline(always)]
            |lane, corners| {
                let request = self.request(lane);
                let first_period = bindings[request.model as usize].first_period;
                let period = periods[first_period as usize + usize::from(request.source)];
                let Some(corners) = corners.filter(|_| period > 0) else {
                    std::hint::cold_path();
                    general |= 1 << lane;
                    return;
                };
                let lap = if period == 1 { 0 } else { corners.lap.rem_euclid(period.into()) as u32 };
                let [first, second, third] = corners.members;
                request.members_and_leader = [first, second, third, corners.leader];
                request.shares = corners.shares;
                request.state |= Request::BLEND | lap << Request::LAP_SHIFT;
            },
        );
        general
    }

    /// Adds the samples of a player's upper layers, and on the general path those of its base layer too. Its request then
    /// holds the first of them.
    #[inline(never)]
    fn add_samples(&mut self, slot: u32, lane: usize, is_general: bool) {
        let Call { crowd, batch, .. } = self.call;
        let request = &mut self.staged[usize::from(self.places[lane])];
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
                        let Sample { tick, fine, clip, mirrored, .. } = sample;
                        let state = u32::from(mirrored) * Request::MIRRORED;
                        *request =
                            Request { model: request.model, tick, fine, source: clip, state, ..Request::default() };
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
