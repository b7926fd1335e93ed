//! Writes the requests of a call that has been checked.
//!
//! Most players take the **fast path**: their columns go into a request as they are, and the shader looks a blend's
//! followers up. The **general path** sends the very samples that the CPU would mix, so it serves whatever a player plays.

use super::{
    parts::{Call, Part},
    request::{Request, Sample},
};
use crate::{
    crowd::api::{
        pose_lanes::{BaseLayer, Lane},
        pose_requests,
    },
    simd::Out,
    time::FINE,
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

fn write_part(call: &Call<'_>, part: &mut Part, mut out: Out<'_, Request>) {
    let players = call.players(part);
    let offsets = call.offsets(part).unwrap_or_default();
    let bindings = call.bindings;
    let periods = call.models.periods();
    // Neighbouring parts share cache lines, so the list whose length changes is kept here meanwhile.
    let mut samples = std::mem::take(&mut part.samples);
    samples.clear();
    let mut next_offset = part.items.start as u32;
    let mut place = 0;
    call.crowd.for_each_lane(
        &players,
        call.batch.ahead,
        #[inline(always)]
        |Lane { slot, model, reduced, layered, base }| {
            let binding = bindings[usize::from(model)];
            let period_of = |blend: u16| periods[binding.first_period as usize + usize::from(blend)];
            let mut request = match base.and_then(|base| from_columns(base, period_of)) {
                Some(request) if layered => {
                    let first = samples.len();
                    add_upper_samples(call, slot, &mut samples);
                    Request { first_sample: first as u32, sample_count: (samples.len() - first) as u8, ..request }
                }
                Some(request) => request,
                None => from_samples(call, slot, &mut samples),
            };
            request.offset = offsets.get(place).copied().unwrap_or(next_offset);
            request.model = binding.address;
            request.flags |= u8::from(reduced) * Request::REDUCED;
            out.copy(place, &[request]);
            next_offset = next_offset.wrapping_add(binding.len);
            place += 1;
        },
    );
    part.samples = samples;
}

/// A time in fine units, as whole ticks and the rest.
#[inline(always)]
fn split_time(time: i64) -> (u32, u16) {
    ((time as u64 / FINE as u64) as u32, (time as u64 % FINE as u64) as u16)
}

/// What a request says of a base layer, unless that plays a blend that has no tables of its followers.
#[inline(always)]
fn from_columns(base: BaseLayer, period_of: impl Fn(u16) -> u16) -> Option<Request> {
    let (tick, fine) = split_time(base.time);
    let flags = u8::from(base.mirrored) * Request::MIRRORED;
    let request = Request { tick, fine, source: base.source, flags, ..Request::default() };
    let Some(corners) = base.blend else { return Some(request) };
    let lap = match period_of(base.source) {
        1 => 0,
        0 => return None,
        period => base.lap.rem_euclid(period.into()) as u16,
    };
    Some(Request {
        members: corners.members,
        leader: corners.leader,
        shares: corners.shares,
        lap,
        flags: flags | Request::BLEND,
        ..request
    })
}

/// A request that holds a player's first sample. The others are added to `samples`.
#[inline(never)]
fn from_samples(call: &Call<'_>, slot: u32, samples: &mut Vec<Sample>) -> Request {
    let first_sample = samples.len();
    let mut first = None;
    call.crowd.for_each_sample(slot, call.batch.ahead, |sample| match first {
        None => first = Some(encode(sample)),
        Some(_) => samples.push(encode(sample)),
    });
    let Sample { tick, fine, clip, mirrored, .. } = first.expect("the base layer always has a sample");
    Request {
        tick,
        fine,
        source: clip,
        flags: mirrored as u8 * Request::MIRRORED,
        sample_count: (samples.len() - first_sample) as u8,
        first_sample: first_sample as u32,
        ..Request::default()
    }
}

#[inline(never)]
fn add_upper_samples(call: &Call<'_>, slot: u32, samples: &mut Vec<Sample>) {
    call.crowd.for_each_upper_sample(slot, call.batch.ahead, |sample| samples.push(encode(sample)));
}

#[inline(always)]
fn encode(sample: pose_requests::Sample) -> Sample {
    let (tick, fine) = split_time(sample.time);
    Sample {
        tick,
        fine,
        // The rest pose's id has every bit set.
        clip: (sample.keys.0 / 2) as u16,
        weight: sample.weight * sample.layer_weight,
        layer: sample.layer.into(),
        mirrored: sample.keys.0 as u16 % 2,
    }
}
