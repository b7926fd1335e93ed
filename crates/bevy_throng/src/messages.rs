//! The queue's records, as messages.

use crate::animation::Animation;
use bevy::prelude::*;
use throng::{Clip, EventId, Kind, Payload, Record};

/// One record of the crowd's queue.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrowdEvent {
    /// Whose it is. The `End` of a range that a despawn cut short names an entity that is gone.
    pub entity: Entity,
    /// What happened.
    pub kind: Kind,
    /// The clip that it comes from.
    pub clip: Option<Clip>,
    /// The name of the authored event, if it is one.
    pub name: Option<EventId>,
    /// The rest, such as its layer and its time within the step.
    pub record: Record,
}

/// An event whose payload is a `T`, for a system that needs nothing else. `Fired<Footstep>` is always sent, and
/// [`add_payload`](crate::CrowdApp::add_payload) adds the game's own types.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fired<T: Payload> {
    /// Whose it is.
    pub entity: Entity,
    /// Whether it is an instant, or the beginning or end of a range.
    pub kind: Kind,
    /// Its data, mirrored if its clip plays so.
    pub payload: T,
}

/// A condition for each system that sends. The queue keeps its records while a game's own condition holds the step back.
pub(crate) fn has_stepped(animation: Res<Animation>, mut sent: Local<u64>) -> bool {
    std::mem::replace(&mut *sent, animation.steps) != animation.steps
}

pub(crate) fn send_records(animation: Res<Animation>, mut messages: MessageWriter<CrowdEvent>) {
    messages.write_batch(animation.events.iter().filter_map(|event| {
        let entity = Entity::try_from_bits(event.tag())?;
        Some(CrowdEvent { entity, kind: event.kind(), clip: event.clip(), name: event.id(), record: *event })
    }));
}

pub(crate) fn send_payloads<T: Payload + Clone>(animation: Res<Animation>, mut messages: MessageWriter<Fired<T>>) {
    messages.write_batch(animation.events.of::<T>().filter_map(|(event, payload)| {
        Some(Fired { entity: Entity::try_from_bits(event.tag())?, kind: event.kind(), payload: payload.clone() })
    }));
}
