//! From the types that a pack stores to a model's data.
//!
//! Only what the data's types can't hold is refused here. The result has yet to be validated.

use super::{
    blend::{BlendData, LocomotionData, Shape, Weight},
    data::{
        ClipData, EventData, GaitData, LayerBlend, LayerData, ModelData, Motion, ParamData, Role, RootTrack,
        TriggerData,
    },
    v2 as wire,
};
use crate::{
    asset::{
        keys::{BlockParts, Frames, Keys, Live, Parts},
        machine::{Compare, Easing, MachineData, Source, StateData, Test, TransitionData},
        mode::Mode,
        skeleton::{
            Attachment, Conversion, Girth, Joint, Morph, Skeleton, Skin, Stature,
            humanoid::{Head, Humanoid, LimbJoints},
        },
        transform::{Mat3x4, Transform},
    },
    payload::{
        fields::Fields,
        pattern::RawPattern,
        raw::RawPayload,
        stored::{self, Token},
    },
    time::Ticks,
};
use bytemuck::pod_read_unaligned;
use glam::Quat;
use std::{cell::OnceCell, sync::Arc};

fn each<T, U>(items: Vec<T>, convert: impl FnMut(T) -> U) -> Vec<U> {
    items.into_iter().map(convert).collect()
}

fn try_each<T, U>(items: Vec<T>, mut convert: impl FnMut(T) -> Result<U, String>) -> Result<Vec<U>, String> {
    // Collecting results would lose the length, and leave spare capacity in every loaded model.
    let mut converted = Vec::with_capacity(items.len());
    for item in items {
        converted.push(convert(item)?);
    }
    Ok(converted)
}

fn item<'a, T>(what: &str, items: &'a [T], index: u32) -> Result<&'a T, String> {
    items.get(index as usize).ok_or_else(|| format!("it refers to {what} {index}, but the pack has {}", items.len()))
}

/// Decodes the models of one pack.
pub(crate) struct Decoder<'a> {
    shared: &'a wire::Shared<'a>,
    /// Each of the shared keys, once a model has used it.
    keys: Vec<OnceCell<Result<Arc<Keys>, String>>>,
}

impl<'a> Decoder<'a> {
    pub fn new(shared: &'a wire::Shared<'a>) -> Decoder<'a> {
        Decoder { shared, keys: vec![OnceCell::new(); shared.keys.len()] }
    }

    pub fn model(&self, model: wire::Model<'_>) -> Result<ModelData, String> {
        Ok(ModelData {
            name: model.name.into(),
            class: model.class.map(Into::into),
            skeleton: self.skeleton(model.skeleton)?,
            clips: try_each(model.clips, |clip| self.clip(clip))?,
            payloads: try_each(model.payloads, payload)?,
            layers: each(model.layers, layer),
            params: each(model.params, |param| ParamData { name: param.name.into(), default: param.default }),
            triggers: each(model.triggers, |wire::Trigger { name, lapses }| TriggerData { name: name.into(), lapses }),
            blends: each(model.blends, blend),
            machines: try_each(model.machines, machine)?,
        })
    }

    fn skeleton(&self, skeleton: wire::Skeleton<'_>) -> Result<Skeleton, String> {
        Ok(Skeleton::new(
            item("joint list", &self.shared.joint_lists, skeleton.joints)?.iter().map(joint).collect(),
            skeleton.reduced as usize,
            try_each(skeleton.skins, |index| item("skin", &self.shared.skins, index).map(skin))?,
            each(skeleton.attachments, attachment),
            each(skeleton.morphs, |wire::Morph { name, joint, default }| Morph { name: name.into(), joint, default }),
            Conversion { unit_meters: skeleton.unit_meters, rotation: Quat::from_array(skeleton.axes) },
        )
        .with_stature(skeleton.stature.map(|wire::Stature { height, heading }| Stature { height, heading }))
        .with_humanoid(skeleton.humanoid.map(humanoid))
        .with_girth(skeleton.girth.map(|wire::Girth { radii, swells }| Girth { radii, swells })))
    }

    fn clip(&self, clip: wire::Clip<'_>) -> Result<ClipData, String> {
        let motion = |motion| self.motion(motion).map_err(|why| format!("clip {:?}: {why}", clip.name));
        Ok(ClipData {
            name: clip.name.into(),
            role: role(clip.role),
            placeholder: clip.placeholder,
            mode: mode(clip.mode),
            length: Ticks(clip.length),
            additive: clip.additive,
            events: each(clip.events, event),
            sync_track: clip.sync_track.map(Into::into),
            motion: motion(clip.motion)?,
            mirrored: clip.mirrored.map(motion).transpose()?,
            gait: clip.gait.map(|wire::Gait { velocity, shifts }| GaitData { velocity: velocity.into(), shifts }),
        })
    }

    fn motion(&self, motion: wire::Motion) -> Result<Motion, String> {
        let stored = item("keys", &self.shared.keys, motion.keys)?;
        let root = motion.root.map(|index| item("root track", &self.shared.root_tracks, index));
        Ok(Motion {
            keys: self.keys[motion.keys as usize].get_or_init(|| keys(stored)).clone()?,
            root: root.transpose()?.map(root_track),
            bounds: motion.bounds.map(Into::into),
        })
    }
}

fn joint(&wire::Joint { name, parent, node, translation, rotation, scale }: &wire::Joint<'_>) -> Joint {
    let rest = Transform { translation: translation.into(), rotation: Quat::from_array(rotation), scale: scale.into() };
    Joint { name: name.into(), parent, node, rest }
}

fn skin(skin: &wire::Skin<'_>) -> Skin {
    let inverse_binds = skin.inverse_binds.iter().map(|&rows| Mat3x4 { rows }).collect();
    Skin { name: skin.name.into(), joints: skin.joints.clone(), inverse_binds }
}

fn humanoid(wire::Humanoid { hips, spine, neck, head, legs, arms, toes }: wire::Humanoid) -> Humanoid {
    let limb = |wire::Limb { joints, bend }| LimbJoints { joints, bend: bend.into() };
    let head = head.map(|wire::Head { joint, forward, up }| Head { joint, forward: forward.into(), up: up.into() });
    Humanoid { hips, spine, neck, head, legs: legs.map(limb), arms: arms.map(limb), toes }
}

fn attachment(wire::Attachment { name, node, joint, offset }: wire::Attachment<'_>) -> Attachment {
    Attachment { name: name.into(), node, joint, offset: Mat3x4 { rows: offset } }
}

fn role(role: wire::Role) -> Role {
    match role {
        wire::Role::Required => Role::Required,
        wire::Role::Optional => Role::Optional,
        wire::Role::Disabled => Role::Disabled,
    }
}

fn mode(mode: wire::Mode) -> Mode {
    match mode {
        wire::Mode::Loop => Mode::Loop,
        wire::Mode::Once => Mode::Once,
        wire::Mode::PingPong => Mode::PingPong,
        wire::Mode::Laps(laps) => Mode::Laps(laps),
    }
}

fn keys(keys: &wire::Keys<'_>) -> Result<Arc<Keys>, String> {
    if keys.rows.iter().any(|row| row.0.len() % wire::BLOCK_BYTES != 0) {
        return Err("a row of the keys ends in the middle of a block".into());
    }
    let block = |bytes: &[u8]| {
        let (base, step) = bytes.split_at(size_of::<[[f32; 4]; 8]>());
        BlockParts { base: pod_read_unaligned(base), step: pod_read_unaligned(step) }
    };
    Keys::assemble(Parts {
        additive: keys.additive,
        times: &keys.times,
        live: Live(keys.live),
        blocks: keys.rows.each_ref().map(|row| row.0.chunks_exact(wire::BLOCK_BYTES).map(block).collect()),
        frames: Frames::from_bytes(keys.frames, keys.packed)?,
    })
}

fn root_track(wire::RootTrack { times, samples }: &wire::RootTrack) -> RootTrack {
    RootTrack { times: times.clone(), samples: samples.clone() }
}

fn event(wire::Event { name, track, time, until, survives_fade, payloads }: wire::Event<'_>) -> EventData {
    EventData {
        name: name.into(),
        track: track.into(),
        time: Ticks(time),
        until: until.map(Ticks),
        survives_fade,
        payloads,
    }
}

fn payload(payload: wire::Payload<'_>) -> Result<RawPayload, String> {
    Ok(RawPayload::new(payload.type_name).with_version(payload.version).with_fields(fields(payload.fields)?))
}

fn fields(tokens: Vec<wire::Token>) -> Result<Fields, String> {
    stored::rebuild(each(tokens, |token| match token {
        wire::Token::Null => Token::Null,
        wire::Token::Bool(flag) => Token::Bool(flag),
        wire::Token::Unsigned(number) => Token::Unsigned(number),
        wire::Token::Negative(number) => Token::Negative(number),
        wire::Token::Float(number) => Token::Float(number),
        wire::Token::Text(text) => Token::Text(text),
        wire::Token::List(count) => Token::List(count),
        wire::Token::Table(count) => Token::Table(count),
    }))
}

fn layer(wire::Layer { name, blend, mask }: wire::Layer<'_>) -> LayerData {
    let blend = match blend {
        wire::LayerBlend::Override => LayerBlend::Override,
        wire::LayerBlend::Additive => LayerBlend::Additive,
    };
    LayerData { name: name.into(), blend, mask }
}

fn blend(blend: wire::Blend<'_>) -> BlendData {
    let weight = |weight| match weight {
        wire::Weight::Fixed(weight) => Weight::Fixed(weight),
        wire::Weight::Param(param) => Weight::Param(param),
    };
    let shape = match blend.shape {
        wire::Shape::Weights(weights) => Shape::Weights(each(weights, weight)),
        wire::Shape::Line { param, points } => Shape::Line { param, points },
        wire::Shape::Plane { params, points } => Shape::Plane { params, points },
    };
    let locomotion = blend.locomotion.map(|wire::Locomotion { speeds, half_strides, forward, across }| {
        LocomotionData { speeds, half_strides, forward: forward.into(), across: across.into() }
    });
    BlendData { name: blend.name.into(), mode: mode(blend.mode), clips: blend.clips, shape, locomotion }
}

fn machine(machine: wire::Machine<'_>) -> Result<MachineData, String> {
    Ok(MachineData {
        name: machine.name.into(),
        layer: machine.layer,
        initial: machine.initial,
        states: each(machine.states, state),
        transitions: each(machine.transitions, transition),
        patterns: try_each(machine.patterns, pattern)?,
    })
}

fn state(state: wire::State<'_>) -> StateData {
    let source = match state.source {
        wire::Source::Nothing => Source::Nothing,
        wire::Source::Clip(clip) => Source::Clip(clip),
        wire::Source::Blend(blend) => Source::Blend(blend),
    };
    StateData {
        name: state.name.into(),
        source,
        alternatives: state.alternatives,
        mode: state.mode.map(mode),
        speed: state.speed,
        speed_param: state.speed_param,
        ignores_player_speed: state.ignores_player_speed,
        mirrored: state.mirrored,
        random_phase: state.random_phase,
    }
}

fn transition(wire::Transition { from, to, fade, easing, synced, conditions }: wire::Transition) -> TransitionData {
    let easing = match easing {
        wire::Easing::Linear => Easing::Linear,
        wire::Easing::In => Easing::In,
        wire::Easing::Out => Easing::Out,
        wire::Easing::Smooth => Easing::Smooth,
    };
    TransitionData { from, to, fade: Ticks(fade), easing, synced, conditions: each(conditions, test) }
}

fn test(test: wire::Test) -> Test {
    match test {
        wire::Test::Param(param, how, with) => Test::Param(param, compare(how), with),
        wire::Test::Trigger(trigger) => Test::Trigger(trigger),
        wire::Test::Event(pattern) => Test::Event(pattern),
        wire::Test::Finished => Test::Finished,
        wire::Test::Laps(laps) => Test::Laps(laps),
        wire::Test::Played(ticks) => Test::Played(Ticks(ticks)),
        wire::Test::Left(ticks) => Test::Left(Ticks(ticks)),
    }
}

fn compare(compare: wire::Compare) -> Compare {
    match compare {
        wire::Compare::Less => Compare::Less,
        wire::Compare::AtMost => Compare::AtMost,
        wire::Compare::Equal => Compare::Equal,
        wire::Compare::NotEqual => Compare::NotEqual,
        wire::Compare::AtLeast => Compare::AtLeast,
        wire::Compare::Greater => Compare::Greater,
    }
}

fn pattern(pattern: wire::Pattern<'_>) -> Result<RawPattern, String> {
    Ok(RawPattern {
        name: pattern.name.map(Into::into),
        track: pattern.track.map(Into::into),
        type_name: pattern.type_name.map(Into::into),
        fields: fields(pattern.fields)?,
    })
}
