//! From a crowd's types to those that a snapshot stores.
//!
//! Each struct is taken apart in full, so that a new field doesn't compile until it has a place in the format.

use super::{v1, v2};
use crate::{
    asset::{
        clip::root::RootDelta,
        machine::{Easing, Source},
        mode::Mode,
    },
    crowd::{
        events::{
            listening::Listening,
            record::{Record, RecordBody},
        },
        layer::{
            fade::{FadingInstance, Transitions},
            instance::Instance,
            machine::{MachineState, draws::Draws, speed::Multiplier},
            playhead::{Playhead, Stage},
            request::{PlayRequest, Start},
            state::LayerState,
        },
        storage::detail::Level,
    },
    player::Player,
};

pub(crate) fn listening(Listening { kinds, muted_tracks, chosen }: &Listening) -> v1::Listening {
    v1::Listening { kinds: *kinds, muted_tracks: muted_tracks.clone(), chosen: chosen.clone() }
}

pub(crate) fn record(&Record { player, tag, tick, body }: &Record) -> v1::Record {
    let Player { slot, generation } = player;
    let RecordBody { model, detail, flags, kind, owner } = body;
    v1::Record { slot, generation, tag, tick, model: model.0, detail, flags, kind, owner }
}

pub(crate) fn root_delta(&RootDelta { offset, turn }: &RootDelta) -> v1::RootDelta {
    v1::RootDelta { offset: offset.to_array(), turn }
}

#[inline]
pub(crate) fn layer(state: &LayerState) -> v1::Layer {
    let LayerState { instance: active, age, machine: running, weight, layer, transitions } = state;
    let Transitions { fade, easing: curve, fading: outgoing, queued } = transitions;
    v1::Layer {
        instance: instance(active),
        age: *age,
        machine: running.map(machine),
        weight: *weight,
        layer: *layer,
        fade: fade.0,
        easing: easing(*curve),
        fading: outgoing.iter().map(fading).collect(),
        queued: queued.map(request),
    }
}

/// What [`layer`] leaves out, if there is anything.
#[inline]
pub(crate) fn extras(layer: &LayerState) -> Option<v2::Extras> {
    let Draws { seed, count } = layer.machine.map(|machine| machine.draws).unwrap_or_default();
    let multiplier = layer.machine.map(|machine| machine.multiplier).filter(|&it| it != Multiplier::ONE);
    let queued = layer.transitions.queued.as_ref();
    let mut instances = [&layer.instance].into_iter().chain(layer.transitions.fading.iter().map(|it| &it.instance));
    let extras = v2::Extras {
        locomotion: std::array::from_fn(|_| instances.next().and_then(locomotion)),
        seed,
        draws: count,
        multiplier: multiplier.map(|Multiplier { size, negative }| v2::Multiplier { size, negative }),
        queued_state: queued.and_then(|request| request.state),
        queued_seed: queued.and_then(|request| request.seed),
    };
    (extras != v2::Extras::default()).then_some(extras)
}

fn locomotion(Instance { weights, parked, .. }: &Instance) -> Option<v2::Locomotion> {
    let stored =
        v2::Locomotion { cadence: weights.cadence, parked_member: parked.member(), parked_time: parked.ticks().0 };
    (stored != v2::Locomotion::default()).then_some(stored)
}

fn instance(instance: &Instance) -> v1::Instance {
    // What is parked is among the extras, as is the cadence of the weights.
    let &Instance { head, source: what, speed, rate, leader, suppressed, weights, parked: _ } = instance;
    let mut members = [0; 8];
    let mut shares = [0; 8];
    for (at, (member, share)) in weights.iter().enumerate() {
        members[at] = member as u8;
        shares[at] = share;
    }
    let count = weights.members().len() as u8;
    v1::Instance { head: playhead(head), source: source(what), speed, rate, leader, suppressed, count, members, shares }
}

fn playhead(head: Playhead) -> v1::Playhead {
    let Playhead { lap, along, length, laps, clip, ping_pong, reversed, mirrored, stage: reached } = head;
    v1::Playhead { lap, along, length, laps, clip, ping_pong, reversed, mirrored, stage: stage(reached) }
}

fn machine(machine: MachineState) -> v1::Machine {
    // The last two are among the extras.
    let MachineState { triggers, matched, speed, index, state, reversed, chain, multiplier: _, draws: _ } = machine;
    v1::Machine { triggers, matched, speed, index, state, reversed, chain }
}

fn fading(&FadingInstance { instance: outgoing, share, synced }: &FadingInstance) -> v1::Fading {
    v1::Fading { instance: instance(&outgoing), share, synced }
}

fn request(request: PlayRequest) -> v1::Request {
    let PlayRequest {
        machine,
        // These two are among the extras.
        state: _,
        seed: _,
        source: what,
        mode: at_end,
        speed,
        reversed,
        start: from,
        mirrored,
        fade,
        easing: curve,
        synced,
    } = request;
    v1::Request {
        machine,
        source: source(what),
        mode: mode(at_end),
        speed,
        reversed,
        start: start(from),
        mirrored,
        fade: fade.0,
        easing: easing(curve),
        synced,
    }
}

pub(crate) fn level(level: Level) -> v1::Level {
    match level {
        Level::Full => v1::Level::Full,
        Level::Reduced => v1::Level::Reduced,
        Level::Baked => v1::Level::Baked,
    }
}

fn stage(stage: Stage) -> v1::Stage {
    match stage {
        Stage::Fresh => v1::Stage::Fresh,
        Stage::Placed => v1::Stage::Placed,
        Stage::Moving => v1::Stage::Moving,
        Stage::Finished => v1::Stage::Finished,
    }
}

fn source(source: Source) -> v1::Source {
    match source {
        Source::Nothing => v1::Source::Nothing,
        Source::Clip(clip) => v1::Source::Clip(clip),
        Source::Blend(blend) => v1::Source::Blend(blend),
    }
}

fn easing(easing: Easing) -> v1::Easing {
    match easing {
        Easing::Linear => v1::Easing::Linear,
        Easing::In => v1::Easing::In,
        Easing::Out => v1::Easing::Out,
        Easing::Smooth => v1::Easing::Smooth,
    }
}

fn mode(mode: Mode) -> v1::Mode {
    match mode {
        Mode::Loop => v1::Mode::Loop,
        Mode::Once => v1::Mode::Once,
        Mode::PingPong => v1::Mode::PingPong,
        Mode::Laps(laps) => v1::Mode::Laps(laps),
    }
}

fn start(start: Start) -> v1::Start {
    match start {
        Start::Edge => v1::Start::Edge,
        Start::Time(time) => v1::Start::Time(time),
        Start::Phase(phase) => v1::Start::Phase(phase),
    }
}
