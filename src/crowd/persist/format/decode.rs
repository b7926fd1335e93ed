//! From the types that a snapshot stores to a crowd's. What they hold has yet to be fitted to a model.

use super::{
    malformed::{malformed, require},
    v1, v2,
};
use crate::{
    asset::{
        blend::weights::Weights,
        clip::root::RootDelta,
        handles::ModelId,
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
            parked::Parked,
            playhead::{Playhead, Stage},
            request::{PlayRequest, Start},
            state::LayerState,
        },
        storage::detail::Level,
    },
    error::Result,
    player::Player,
    time::Ticks,
};

pub(crate) fn listening(v1::Listening { kinds, muted_tracks, chosen }: v1::Listening) -> Listening {
    Listening { kinds, muted_tracks, chosen }
}

pub(crate) fn record(record: &v1::Record) -> Record {
    let &v1::Record { slot, generation, tag, tick, model, detail, flags, kind, owner } = record;
    let body = RecordBody { model: ModelId(model), detail, flags, kind, owner };
    Record { player: Player { slot, generation }, tag, tick, body }
}

pub(crate) fn root_delta(&v1::RootDelta { offset, turn }: &v1::RootDelta) -> RootDelta {
    RootDelta { offset: offset.into(), turn }
}

pub(crate) fn layer(layer: v1::Layer, extras: v2::Extras) -> Result<LayerState> {
    let [own, others @ ..] = extras.locomotion;
    let transitions = Transitions {
        fade: Ticks(layer.fade),
        easing: easing(layer.easing),
        fading: layer.fading.into_iter().zip(others).map(fading).collect::<Result<_>>()?,
        queued: layer.queued.map(|queued| request(queued, &extras)),
    };
    let v1::Layer { age, weight, layer: number, .. } = layer;
    Ok(LayerState {
        instance: instance(layer.instance, own)?,
        age,
        machine: layer.machine.map(|running| machine(running, &extras)),
        weight,
        layer: number,
        transitions,
    })
}

fn instance(instance: v1::Instance, locomotion: Option<v2::Locomotion>) -> Result<Instance> {
    let v1::Instance { head, source: what, speed, rate, leader, suppressed, count, members, shares } = instance;
    let v2::Locomotion { cadence, parked_member, parked_time } = locomotion.unwrap_or_default();
    let parked = Parked::checked(parked_member, Ticks(parked_time))
        .ok_or_else(|| malformed("a playhead is outside its clip"))?;
    let mut weights = Weights::NONE.with_cadence(cadence);
    for (member, share) in members.into_iter().zip(shares).take(count.into()) {
        weights.push(member, share);
    }
    require(weights.members().len() == usize::from(count), "a weight is out of range")?;
    Ok(Instance { head: playhead(head), source: source(what), speed, rate, leader, suppressed, weights, parked })
}

fn playhead(head: v1::Playhead) -> Playhead {
    let v1::Playhead { lap, along, length, laps, clip, ping_pong, reversed, mirrored, stage: reached } = head;
    Playhead { lap, along, length, laps, clip, ping_pong, reversed, mirrored, stage: stage(reached) }
}

fn machine(machine: v1::Machine, extras: &v2::Extras) -> MachineState {
    let v1::Machine { triggers, matched, speed, index, state, reversed, chain } = machine;
    let multiplier = match extras.multiplier {
        Some(v2::Multiplier { size, negative }) => Multiplier { size, negative },
        None => Multiplier::ONE,
    };
    let draws = Draws { seed: extras.seed, count: extras.draws };
    MachineState { triggers, matched, speed, index, state, reversed, chain, multiplier, draws }
}

fn fading((fading, locomotion): (v1::Fading, Option<v2::Locomotion>)) -> Result<FadingInstance> {
    let v1::Fading { instance: outgoing, share, synced } = fading;
    Ok(FadingInstance { instance: instance(outgoing, locomotion)?, share, synced })
}

fn request(request: v1::Request, extras: &v2::Extras) -> PlayRequest {
    let v1::Request { machine, speed, reversed, mirrored, synced, .. } = request;
    PlayRequest {
        machine,
        state: extras.queued_state,
        seed: extras.queued_seed,
        source: source(request.source),
        mode: mode(request.mode),
        speed,
        reversed,
        start: start(request.start),
        mirrored,
        fade: Ticks(request.fade),
        easing: easing(request.easing),
        synced,
    }
}

pub(crate) fn level(level: v1::Level) -> Level {
    match level {
        v1::Level::Full => Level::Full,
        v1::Level::Reduced => Level::Reduced,
        v1::Level::Baked => Level::Baked,
    }
}

fn stage(stage: v1::Stage) -> Stage {
    match stage {
        v1::Stage::Fresh => Stage::Fresh,
        v1::Stage::Placed => Stage::Placed,
        v1::Stage::Moving => Stage::Moving,
        v1::Stage::Finished => Stage::Finished,
    }
}

fn source(source: v1::Source) -> Source {
    match source {
        v1::Source::Nothing => Source::Nothing,
        v1::Source::Clip(clip) => Source::Clip(clip),
        v1::Source::Blend(blend) => Source::Blend(blend),
    }
}

fn easing(easing: v1::Easing) -> Easing {
    match easing {
        v1::Easing::Linear => Easing::Linear,
        v1::Easing::In => Easing::In,
        v1::Easing::Out => Easing::Out,
        v1::Easing::Smooth => Easing::Smooth,
    }
}

fn mode(mode: v1::Mode) -> Mode {
    match mode {
        v1::Mode::Loop => Mode::Loop,
        v1::Mode::Once => Mode::Once,
        v1::Mode::PingPong => Mode::PingPong,
        v1::Mode::Laps(laps) => Mode::Laps(laps),
    }
}

fn start(start: v1::Start) -> Start {
    match start {
        v1::Start::Edge => Start::Edge,
        v1::Start::Time(time) => Start::Time(time),
        v1::Start::Phase(phase) => Start::Phase(phase),
    }
}
