// Turns pose requests into what `Crowd::skin`, `Crowd::model_matrices` or `Crowd::morph_weights` would write.
//
// A workgroup poses one player, 64 joints at a time with a lane for each. All of its lanes mix the same samples, so they
// take the same branches and read neighbouring keys. The manual's `gpu.md` has every layout.

struct Request {
    offset: u32,
    model: u32,
    moment: vec2u,
    members_and_leader: u32,
    shares: u32,
    // Bits 0-2: flags. Bits 3-8: the leader's lap. Bits 9-31: the tick at which a clip that stands is parked.
    state: u32,
    // Bits 0-7: how many. Bits 8-31: the first.
    samples: u32,
}

struct Sample {
    moment: vec2u,
    weight: f32,
    layer_and_mirrored: u32,
}

struct Plan {
    first_request: u32,
    first_sample: u32,
    page_start: u32,
    page_len: u32,
    samples: array<Sample>,
}

@group(0) @binding(0) var<storage, read> models: array<vec4u>;
@group(0) @binding(1) var<storage, read> requests: array<Request>;
@group(0) @binding(2) var<storage, read> plan: Plan;
// An entry point uses one of these two. Each column of a `mat3x4f` here is a row of the affine matrix.
@group(0) @binding(3) var<storage, read_write> matrices: array<mat3x4f>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;

const LANES = 64u;
// In place of a member, a lane or a slot.
const NONE = 255u;
// In place of a clip.
const REST = 65535u;

const MIRRORED = 1u;
const REDUCED = 2u;
const BLEND = 4u;

const ROTATION = 0u;
const TRANSLATION = 1u;
const SCALE = 2u;
const MORPHS = 3u;

// Keeps a division by a length or a sum of weights finite.
const TINY = 1e-30f;

// ---- Reading models. An address counts 32-bit words.

fn word(address: u32) -> u32 {
    return models[address / 4u][address % 4u];
}

fn pair(address: u32) -> vec2u {
    let both = models[address / 4u];
    return select(both.xy, both.zw, address % 4u == 2u);
}

fn quad(address: u32) -> vec4u {
    return models[address / 4u];
}

fn floats(address: u32) -> vec4f {
    return bitcast<vec4f>(quad(address));
}

fn byte(bytes: u32, index: u32) -> u32 {
    return (bytes >> (8u * index)) & 255u;
}

// ---- What a blend shows.

// One of a blend's clips.
struct Member {
    clip: u32,
    ticks: f32,
    spans: u32,
    span_count: u32,
    // The rest is for locomotion blends. In any other, no member stands, or has a half stride or shifts.
    stands: bool,
    half_stride: u32,
    shifts: u32,
    shift_count: u32,
}

fn load_member(members: u32, position: u32) -> Member {
    let sync = quad(members + 8u * position);
    let gait = quad(members + 8u * position + 4u);
    return Member(sync.x, f32(sync.y), sync.z, sync.w, gait.x != 0u, gait.y, gait.z, gait.w);
}

// A blend's weights, by its request's three corners. They sum to 1.
struct Mix {
    // A bit for each *part* that has weight, in the order that the CPU mixes them. Part `2 * corner` is a corner's half
    // stride, the next is its clip, and the last is `STANDING`.
    parts: u32,
    half_strides: vec3f,
    clips: vec3f,
    standing: f32,
    standing_clip: u32,
}

const STANDING = 6u;

// The mix of a blend whose leader doesn't stand. In an ordinary blend, that is each corner's clip at its share.
// This is a port of `for_each_shown` in `crowd/layer/locomotion/shown.rs`, and the viewer's tests hold the two together.
fn blend_mix(request: Request, members: u32) -> Mix {
    // Even the first corner may have no member to load. Its share has to be exactly 0 then, and a GPU's division need not be exact.
    let later = vec2u(request.shares & 0xFFFFu, request.shares >> 16u);
    let shares = vec3f(vec3u(32768u - later.x - later.y, later)) / 32768.0;
    var shown: Mix;
    // 1 at each corner that has a half stride.
    var trades = vec3f();
    for (var corner = 0u; corner < 3u; corner++) {
        if shares[corner] > 0.0 {
            let member = load_member(members, byte(request.members_and_leader, corner));
            if member.stands {
                shown.standing = shares[corner];
                shown.standing_clip = member.clip;
            } else {
                let here = vec3f(vec3u(0u, 1u, 2u) == vec3u(corner));
                shown.clips += here * shares;
                trades += here * f32(member.half_stride != REST);
            }
        }
    }

    // What each moving clip's weight gives to its half stride, and takes from the standing clip's to go with it.
    let traded = trades * shown.clips * min(shown.standing / max(1.0 - shown.standing, TINY), 1.0);
    shown.half_strides = 2.0 * traded;
    shown.clips -= traded;
    shown.standing -= traded.x + traded.y + traded.z;

    let bits = vec3u(shown.half_strides > vec3f()) | (vec3u(shown.clips > vec3f()) << vec3u(1u));
    // Less than this is rounding.
    let stands = shown.standing > 1e-6;
    shown.parts = bits.x | (bits.y << 2u) | (bits.z << 4u) | (u32(stands) << STANDING);
    return shown;
}

// ---- Players.

// A request, with what it needs of its model and its rig.
struct Player {
    request: Request,
    // Where its samples start in the plan.
    first_sample: u32,
    // Where its items start in the bound page.
    offset: u32,
    clips: u32,
    // The clip that its request's time is in.
    clip: u32,
    // Those of its blend, or 0 if its request shows one clip.
    members: u32,
    blend: Mix,
    joints: u32,
    // The joints from this one on stay at rest.
    moving: u32,
    morphs: u32,
    turns: u32,
    rest: u32,
    owners: u32,
    // A bit for each additive layer.
    additive: u32,
    masks: u32,
    // How many clips the request itself has, and their weight together.
    own_clips: u32,
    own_weight: f32,
    // The same with its samples.
    all_clips: u32,
}

// Whether a workgroup's player is in the page of the output that is bound.
fn is_in_page(workgroup: u32) -> bool {
    return requests[plan.first_request + workgroup].offset - plan.page_start < plan.page_len;
}

fn load_player(workgroup: u32) -> Player {
    let request = requests[plan.first_request + workgroup];
    let first_sample = plan.first_sample + (request.samples >> 8u);
    let sample_count = byte(request.samples, 0u);
    let model = quad(request.model);
    let counts = quad(model.x);
    let rig = quad(model.x + 4u);

    var own_weight = 1.0;
    for (var n = 0u; n < sample_count; n++) {
        let other = plan.samples[first_sample + n];
        if (other.layer_and_mirrored & 0xFFFFu) == 0u {
            own_weight -= other.weight;
        }
    }

    var player: Player;
    player.request = request;
    player.clip = request.moment.y >> 16u;
    var own_clips = 1u;
    if (request.state & BLEND) != 0u {
        let members = word(model.z + 2u * (request.moment.y >> 16u) + (request.state & MIRRORED));
        let leader = load_member(members, byte(request.members_and_leader, 3u));
        player.clip = leader.clip;
        // A leader that stands is shown alone.
        if !leader.stands {
            player.members = members;
            player.blend = blend_mix(request, members);
            own_clips = countOneBits(player.blend.parts);
        }
    }
    player.first_sample = first_sample;
    player.offset = request.offset - plan.page_start;
    player.clips = model.y;
    player.joints = counts.x;
    player.moving = select(counts.x, counts.y, (request.state & REDUCED) != 0u);
    player.morphs = counts.z;
    player.turns = rig.x;
    player.rest = rig.y;
    player.owners = rig.z;
    player.additive = rig.w;
    player.masks = model.x + 8u;
    player.own_clips = own_clips;
    player.own_weight = max(own_weight, 0.0);
    player.all_clips = own_clips + sample_count;
    return player;
}

// ---- Which clips a player mixes, at which times.

struct Time {
    tick: u32,
    // How far into that tick, from 0 to 1.
    part: f32,
}

// One moment of one clip, and its place in the mix.
struct Pick {
    keys: u32,
    time: Time,
    // A layer's weights sum to its own, which for the base layer is 1.
    weight: f32,
    layer: u32,
}

// A moment's low 48 bits count ten-thousandths of a tick, and its high 16 are its clip or blend.
fn time_of(moment: vec2u) -> Time {
    // Long division, 16 bits at a time.
    let high = (moment.y << 16u) | (moment.x >> 16u);
    let low = ((high % 10000u) << 16u) | (moment.x & 0xFFFFu);
    return Time(((high / 10000u) << 16u) + low / 10000u, f32(low % 10000u) / 10000.0);
}

fn keys_of(player: Player, clip: u32, mirrored: u32) -> u32 {
    if clip == REST {
        return player.rest;
    }
    return word(player.clips + 2u * clip + mirrored);
}

// The time of the blend's member at `position`, which lasts `ticks`, while its `leader` is at `time` of `lap`.
// A span is its start, its end, the other clips' times, and how many of those a lap has.
fn time_in_step(leader: Member, lap: u32, time: Time, position: u32, ticks: f32) -> Time {
    // Whole ticks are subtracted first, which rounds nothing.
    let tick = f32(time.tick);
    var span = quad(leader.spans);
    for (var n = 1u; n < leader.span_count && time.part >= bitcast<f32>(span.y) - tick; n++) {
        span = quad(leader.spans + 4u * n);
    }
    let edges = bitcast<vec2f>(span.xy);
    let fraction = ((tick - edges.x) + time.part) / max(edges.y - edges.x, TINY);
    let times = bitcast<vec2f>(pair(span.z + 2u * (lap * span.w + position)));
    var now = times.x + saturate(fraction) * (times.y - times.x);
    if times.y > ticks && now >= ticks {
        now -= ticks;
    }
    return Time(u32(now), fract(now));
}

// The time that a member shows at `time`, so that a planted foot keeps one speed.
// This is a port of `GaitData::evened` in `asset/format/data.rs`, and the viewer's tests hold the two together.
fn evened(member: Member, time: Time) -> Time {
    if member.shift_count == 0u {
        return time;
    }
    var now = f32(time.tick) + time.part;
    let position = now * f32(member.shift_count) / member.ticks;
    let knot = min(u32(position), member.shift_count - 1u);
    let shifts = bitcast<vec2f>(vec2u(word(member.shifts + knot), word(member.shifts + knot + 1u)));
    now += mix(shifts.x, shifts.y, position - f32(knot));
    now += member.ticks * (f32(now < 0.0) - f32(now > member.ticks));
    return Time(u32(now), fract(now));
}

// The `n`-th part of a player's blend that has any weight.
fn pick_of_blend(player: Player, n: u32) -> Pick {
    let request = player.request;
    let mirrored = request.state & MIRRORED;
    var parts = player.blend.parts;
    for (var earlier = 0u; earlier < n; earlier++) {
        parts &= parts - 1u;
    }
    let part = firstTrailingBit(parts);
    if part == STANDING {
        let keys = keys_of(player, player.blend.standing_clip, mirrored);
        return Pick(keys, Time(request.state >> 9u, 0.0), player.blend.standing * player.own_weight, 0u);
    }

    let corner = part / 2u;
    let position = byte(request.members_and_leader, corner);
    let leader = byte(request.members_and_leader, 3u);
    let member = load_member(player.members, position);
    var time = time_of(request.moment);
    if position != leader {
        let lap = (request.state >> 3u) & 63u;
        time = time_in_step(load_member(player.members, leader), lap, time, position, member.ticks);
    }
    let is_half_stride = part % 2u == 0u;
    let keys = keys_of(player, select(member.clip, member.half_stride, is_half_stride), mirrored);
    let share = select(player.blend.clips, player.blend.half_strides, is_half_stride)[corner];
    return Pick(keys, evened(member, time), share * player.own_weight, 0u);
}

// The `n`-th clip that a player mixes: first the request's own, and then its samples.
fn pick(player: Player, n: u32) -> Pick {
    let request = player.request;
    if n >= player.own_clips {
        let other = plan.samples[player.first_sample + n - player.own_clips];
        let keys = keys_of(player, other.moment.y >> 16u, other.layer_and_mirrored >> 16u);
        return Pick(keys, time_of(other.moment), other.weight, other.layer_and_mirrored & 0xFFFFu);
    }
    if player.members != 0u {
        return pick_of_blend(player, n);
    }
    return Pick(keys_of(player, player.clip, request.state & MIRRORED), time_of(request.moment), player.own_weight, 0u);
}

// ---- Sampling keys.

// Two frames of a clip, and how far it is from the first to the second.
struct Cursor {
    frames: vec2u,
    fraction: f32,
    // 2 for keys of 16 bits, and 4 for keys of 32.
    key_words: u32,
    // For each kind of track: how many the clip has, and where they are.
    counts: vec4u,
    rows: vec4u,
}

// The first and last frames hold outside the timeline, and of two frames at one time the second counts.
fn seek(keys: u32, time: Time) -> Cursor {
    let timeline = quad(keys);
    let times = timeline.x;
    let last = timeline.y - 1u;
    // Where frames are evenly spaced, the guess is the last frame at or before the time.
    var frame = min(u32((f32(time.tick) + 0.5) * bitcast<f32>(timeline.z)), last);
    if word(times + frame) > time.tick || (frame < last && word(times + frame + 1u) <= time.tick) {
        frame = 0u;
        var past = last + 1u;
        while past - frame > 1u {
            let middle = (frame + past) / 2u;
            if word(times + middle) <= time.tick {
                frame = middle;
            } else {
                past = middle;
            }
        }
    }
    let next = min(frame + 1u, last);
    let start = word(times + frame);
    var fraction = 0.0;
    if next > frame && time.tick >= start {
        fraction = (f32(time.tick - start) + time.part) / f32(word(times + next) - start);
    }
    let frames = quad(keys + 4u);
    return Cursor(frames.x + vec2u(frame, next) * frames.y, fraction, frames.z, quad(keys + 8u), quad(keys + 12u));
}

fn key(cursor: Cursor, frame: u32, place: u32) -> vec4f {
    if cursor.key_words == 4u {
        return floats(frame + 4u * place);
    }
    let halves = bitcast<vec2i>(pair(frame + 2u * place));
    return vec4f((halves.xxyy << vec4u(16u, 0u, 16u, 0u)) >> vec4u(16u));
}

fn at_rest(player: Player, kind: u32, index: u32) -> vec4f {
    return floats(word(player.rest + 12u + kind) + 4u * index);
}

// A track that the clip doesn't have is at rest, or in an additive clip changes nothing.
fn track(player: Player, cursor: Cursor, additive: bool, kind: u32, index: u32) -> vec4f {
    let count = cursor.counts[kind];
    if index >= count {
        if additive {
            return vec4f(vec3f(f32(kind == SCALE)), f32(kind == ROTATION));
        }
        return at_rest(player, kind, index);
    }
    let row = cursor.rows[kind];
    let base = floats(row + 4u * index);
    let movement = pair(row + 4u * count + 2u * index);
    let unit = bitcast<f32>(movement.x);
    if unit == 0.0 {
        return base;
    }
    let before = key(cursor, cursor.frames.x, movement.y);
    let after = key(cursor, cursor.frames.y, movement.y);
    return base + unit * mix(before, after, cursor.fraction);
}

// ---- Mixing.

struct Transform {
    rotation: vec4f,
    translation: vec3f,
    scale: vec3f,
}

fn is_additive(player: Player, layer: u32) -> bool {
    return ((player.additive >> layer) & 1u) != 0u;
}

fn mask(player: Player, layer: u32, joint: u32) -> f32 {
    let address = word(player.masks + layer);
    if address == 0u {
        return 1.0;
    }
    return bitcast<f32>(word(address + joint));
}

fn normalised(rotation: vec4f) -> vec4f {
    return rotation * inverseSqrt(max(dot(rotation, rotation), TINY));
}

// `rotation` or its negation, whichever is on the near side of `other`.
fn near(rotation: vec4f, other: vec4f) -> vec4f {
    return select(rotation, -rotation, dot(rotation, other) < 0.0);
}

fn nlerp(start: vec4f, end: vec4f, share: f32) -> vec4f {
    return normalised(mix(start, near(end, start), share));
}

fn lay_over(under: Transform, over: Transform, additive: bool, share: f32) -> Transform {
    if !additive {
        let rotation = nlerp(under.rotation, over.rotation, share);
        return Transform(rotation, mix(under.translation, over.translation, share), mix(under.scale, over.scale, share));
    }
    let a = under.rotation;
    let b = nlerp(vec4f(0.0, 0.0, 0.0, 1.0), over.rotation, share);
    let rotation = vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
    return Transform(rotation, under.translation + share * over.translation, under.scale * mix(vec3f(1.0), over.scale, share));
}

fn local_transform(player: Player, joint: u32) -> Transform {
    var pose: Transform;
    if joint >= player.moving {
        pose.rotation = normalised(at_rest(player, ROTATION, joint));
        pose.translation = at_rest(player, TRANSLATION, joint).xyz;
        pose.scale = at_rest(player, SCALE, joint).xyz;
        return pose;
    }
    var n = 0u;
    var next = pick(player, 0u);
    while n < player.all_clips {
        let layer = next.layer;
        let additive = is_additive(player, layer);
        let reach = mask(player, layer, joint);
        var sum = Transform();
        var total = 0.0;
        while n < player.all_clips && next.layer == layer {
            if next.weight * reach > 0.0 {
                let cursor = seek(next.keys, next.time);
                let rotation = track(player, cursor, additive, ROTATION, joint);
                // The weight over the length of a key of nearly unit length, to first order.
                sum.rotation += near(rotation, sum.rotation) * next.weight * (1.5 - 0.5 * dot(rotation, rotation));
                sum.translation += next.weight * track(player, cursor, additive, TRANSLATION, joint).xyz;
                sum.scale += next.weight * track(player, cursor, additive, SCALE, joint).xyz;
                total += next.weight;
            }
            n++;
            if n < player.all_clips {
                next = pick(player, n);
            }
        }
        if total > TINY {
            let mixed = Transform(normalised(sum.rotation / total), sum.translation / total, sum.scale / total);
            if layer == 0u {
                pose = mixed;
            } else {
                pose = lay_over(pose, mixed, additive, total * reach);
            }
        }
    }
    return pose;
}

fn morph_weight(player: Player, morph: u32) -> f32 {
    let owner = word(player.owners + morph);
    var weight = 0.0;
    // What the layers under the present one gave.
    var under = 0.0;
    var layer = 0u;
    for (var n = 0u; n < player.all_clips; n++) {
        let next = pick(player, n);
        if next.layer != layer {
            layer = next.layer;
            under = weight;
        }
        let additive = is_additive(player, layer);
        let value = track(player, seek(next.keys, next.time), additive, MORPHS, morph / 4u)[morph % 4u];
        weight += mask(player, layer, owner) * next.weight * select(value - under, value, additive);
    }
    return weight;
}

// ---- The hierarchy.

fn matrix_of(transform: Transform) -> mat3x4f {
    let q = transform.rotation;
    let t = transform.translation;
    let s = transform.scale;
    let twice = 2.0 * q.xyz;
    let squares = q.xyz * twice;
    // yz, zx and xy; then wx, wy and wz.
    let products = q.yzx * twice.zxy;
    let turns = q.w * twice;
    return mat3x4f(
        vec4f(s * vec3f(1.0 - squares.y - squares.z, products.z - turns.z, products.y + turns.y), t.x),
        vec4f(s * vec3f(products.z + turns.z, 1.0 - squares.z - squares.x, products.x - turns.x), t.y),
        vec4f(s * vec3f(products.y - turns.y, products.x + turns.x, 1.0 - squares.x - squares.y), t.z),
    );
}

// The matrix that applies `inner`, then `outer`. Whole matrices are composed, so that shear survives.
fn compose(outer: mat3x4f, inner: mat3x4f) -> mat3x4f {
    let w = vec4f(0.0, 0.0, 0.0, 1.0);
    return mat3x4f(
        inner * outer[0].xyz + w * outer[0].w,
        inner * outer[1].xyz + w * outer[1].w,
        inner * outer[2].xyz + w * outer[2].w,
    );
}

// What each lane has composed so far.
var<workgroup> chains: array<mat3x4f, LANES>;
// The model-space matrices of the joints that have children in later rounds.
var<workgroup> slots: array<mat3x4f, 16>;

fn write_matrices(workgroup: u32, lane: u32, palette: bool) {
    if !is_in_page(workgroup) {
        return;
    }
    let player = load_player(workgroup);
    for (var first = 0u; first < player.joints; first += LANES) {
        let has_joint = first + lane < player.joints;
        let address = player.turns + 4u * (first + lane);
        var turn = vec4u(0xFFFFFFFFu);
        var chain = mat3x4f();
        if has_joint {
            turn = quad(address);
            chain = matrix_of(local_transform(player, turn.x & 0xFFFFu));
            let parent_slot = byte(turn.x, 2u);
            if parent_slot != NONE {
                chain = compose(slots[parent_slot], chain);
            }
        }

        // Each step doubles how far up its chain a lane has composed.
        let steps = byte(quad(player.turns + 4u * first).z, 3u);
        for (var n = 0u; n < steps; n++) {
            chains[lane] = chain;
            workgroupBarrier();
            let ancestor = byte(select(turn.y, turn.z, n >= 4u), n % 4u);
            if ancestor != NONE {
                chain = compose(chains[ancestor], chain);
            }
            workgroupBarrier();
        }

        if first + LANES < player.joints {
            // A slot that this round has read may be the one that it writes.
            workgroupBarrier();
            let slot = byte(turn.x, 3u);
            if slot != NONE {
                slots[slot] = chain;
            }
            workgroupBarrier();
        }

        if has_joint && palette {
            let end = quad(address + 4u).w;
            for (var entry = turn.w; entry < end; entry += 16u) {
                let inverse_bind = mat3x4f(floats(entry), floats(entry + 4u), floats(entry + 8u));
                matrices[player.offset + word(entry + 12u)] = compose(chain, inverse_bind);
            }
        } else if has_joint {
            matrices[player.offset + (turn.x & 0xFFFFu)] = chain;
        }
    }
}

@compute @workgroup_size(LANES)
fn skin(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    write_matrices(workgroup.x, lane, true);
}

@compute @workgroup_size(LANES)
fn model_matrices(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    write_matrices(workgroup.x, lane, false);
}

@compute @workgroup_size(LANES)
fn morph_weights(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !is_in_page(workgroup.x) {
        return;
    }
    let player = load_player(workgroup.x);
    for (var morph = lane; morph < player.morphs; morph += LANES) {
        weights[player.offset + morph] = morph_weight(player, morph);
    }
}
