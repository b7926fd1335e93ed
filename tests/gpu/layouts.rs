//! Reads requests, plans and models' bytes by the manual's tables alone, as a port of the shader would.

use bytemuck::{Pod, Zeroable, cast, cast_slice};
use throng::gpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub offset: u32,
    pub model: u32,
    pub time: u64,
    pub source: u16,
    pub members: [u8; 3],
    pub leader: u8,
    pub shares: [u16; 2],
    pub flags: u32,
    pub lap: u32,
    pub parked: u32,
    pub sample_count: u8,
    pub first_sample: u32,
}

impl Request {
    pub const MIRRORED: u32 = 1;
    pub const REDUCED: u32 = 2;
    pub const BLEND: u32 = 4;

    pub fn all(requests: &[gpu::Request]) -> Vec<Request> {
        let read = |&[offset, model, low, high_and_source, members, shares, state, samples]: &[u32; 8]| {
            let [high, source]: [u16; 2] = cast(high_and_source);
            let [first, second, third, leader] = members.to_le_bytes();
            Request {
                offset,
                model,
                time: u64::from(high) << 32 | u64::from(low),
                source,
                members: [first, second, third],
                leader,
                shares: cast(shares),
                flags: state % 8,
                lap: state / 8 % 64,
                parked: state >> 9,
                sample_count: samples as u8,
                first_sample: samples >> 8,
            }
        };
        cast_slice(requests).iter().map(read).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    time_low: u32,
    time_high: u16,
    pub clip: u16,
    pub weight: f32,
    pub layer: u16,
    pub mirrored: u16,
}

impl Sample {
    pub const REST: u16 = 65_535;

    pub fn time(&self) -> u64 {
        u64::from(self.time_high) << 32 | u64::from(self.time_low)
    }
}

/// The four numbers at the start of a dispatch's binding of the plan.
pub fn header(plan: &gpu::Plan, dispatch: &gpu::Dispatch) -> [u32; 4] {
    bytemuck::pod_read_unaligned(&plan.bytes()[dispatch.plan.start as usize..][..16])
}

pub fn samples<'a>(plan: &'a gpu::Plan, dispatch: &gpu::Dispatch, request: &Request) -> &'a [Sample] {
    let [_, first_sample, ..] = header(plan, dispatch);
    let bound: &[Sample] = cast_slice(&plan.bytes()[dispatch.plan.start as usize + 16..dispatch.plan.end as usize]);
    &bound[(first_sample + request.first_sample) as usize..][..request.sample_count.into()]
}

/// One clip of a player's base layer.
#[derive(Clone, Copy, Debug)]
pub struct Shown {
    pub clip: u16,
    pub ticks: f64,
    pub weight: f32,
}

/// How many of the clips that were looked up were of each sort.
#[derive(Debug, Default)]
pub struct Tally {
    pub moving: usize,
    pub evened: usize,
    pub half_strides: usize,
    pub parked: usize,
    pub standing_alone: usize,
}

pub fn ticks(time: u64) -> f64 {
    time as f64 / 10_000.0
}

pub fn float(word: u32) -> f64 {
    f32::from_bits(word).into()
}

/// The clips of a request that names a blend.
pub fn look_up(words: &[u32], request: &Request, tally: &mut Tally) -> Vec<Shown> {
    let word = |address: u32| words[address as usize];
    let record = |list: u32, index: u32| [0, 1, 2, 3].map(|field| word(list + 4 * index + field));
    let members = word(word(request.model + 2) + 2 * u32::from(request.source) + request.flags % 2);
    let member = |position: u8| [0, 1].map(|half| record(members, 2 * u32::from(position) + half));
    let now = ticks(request.time);
    let [[leader, _, spans, span_count], [leader_stands, ..]] = member(request.leader);
    if leader_stands == 1 {
        tally.standing_alone += 1;
        return vec![Shown { clip: leader as u16, ticks: now, weight: 1.0 }];
    }
    let time_of = |position: u8, length: f64| {
        if position == request.leader {
            return now;
        }
        let mut spans = (0..span_count).map(|span| record(spans, span));
        let [start, end, followers, stride] = spans.rfind(|span| float(span[0]) <= now).unwrap();
        let pair = followers + 2 * (request.lap * stride + u32::from(position));
        let [from, to] = [pair, pair + 1].map(|address| float(word(address)));
        let time = from + (to - from) * (now - float(start)) / (float(end) - float(start));
        if to > length && time >= length { time - length } else { time }
    };

    let [second, third] = request.shares;
    let corners = request.members.into_iter().zip([32_768 - second - third, second, third]);
    let corners = corners.filter(|&(_, share)| share > 0).map(|(at, share)| (at, f32::from(share) / 32_768.0));
    let (standing, moving): (Vec<_>, Vec<_>) = corners.partition(|&(position, _)| member(position)[1][0] == 1);
    let mut standing_weight = standing.first().map_or(0.0, |&(_, share)| share);
    let traded = (standing_weight / (1.0 - standing_weight)).min(1.0);
    let mut shown = Vec::new();
    for (position, mut weight) in moving {
        let [[clip, length, ..], [_, half_stride, shifts, shift_count]] = member(position);
        let length = f64::from(length);
        let mut ticks = time_of(position, length);
        if shift_count > 0 {
            let knot = ticks / length * f64::from(shift_count);
            let [from, to] = [0, 1].map(|next| float(word(shifts + knot as u32 + next)));
            ticks = (ticks + from + (to - from) * knot.fract()).rem_euclid(length);
            tally.evened += 1;
        }
        if half_stride != 65_535 && traded > 0.0 {
            shown.push(Shown { clip: half_stride as u16, ticks, weight: 2.0 * traded * weight });
            standing_weight -= traded * weight;
            weight -= traded * weight;
            tally.half_strides += 1;
        }
        if weight > 0.0 {
            shown.push(Shown { clip: clip as u16, ticks, weight });
            tally.moving += 1;
        }
    }
    if standing_weight > 1e-6 {
        let [[clip, ..], _] = member(standing[0].0);
        shown.push(Shown { clip: clip as u16, ticks: request.parked.into(), weight: standing_weight });
        tally.parked += 1;
    }
    shown
}
