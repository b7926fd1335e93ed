//! A game's payload types, and helpers that put them in a model.

pub use crate::hoof::Hoof;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use throng::{
    EventInfo, Fields, MirrorRule, Model, Payload, RawPayload, Registry, SyncRule,
    author::{ClipSource, EventSource, JointSource, ModelSource},
};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    #[serde(alias = "clip")]
    pub cue: String,
    #[serde(default = "full")]
    pub volume: f32,
    pub bus: Option<u8>,
}

fn full() -> f32 {
    1.0
}

impl Payload for Sound {
    const NAME: &str = "Sound";
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Paw {
    pub leg: f32,
}

impl Payload for Paw {
    const NAME: &str = "Paw";

    fn sync() -> Option<SyncRule> {
        Some(SyncRule::by_fields(["leg"]).shared_as("Hoof"))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftFoot;

impl Payload for LeftFoot {
    const NAME: &str = "LeftFoot";

    fn sync() -> Option<SyncRule> {
        Some(SyncRule::by_type())
    }

    fn mirror() -> MirrorRule {
        MirrorRule::new().swap_type::<RightFoot>()
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RightFoot {}

impl Payload for RightFoot {
    const NAME: &str = "RightFoot";
}

/// Version 1 had `hp`; version 2 called it `amount`; version 3 counts it in tenths.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Damage {
    pub amount: u32,
}

impl Payload for Damage {
    const NAME: &str = "Damage";
    const VERSION: u32 = 3;
    const EDITABLE: bool = false;

    fn upgrade(from: u32, fields: &mut Fields) -> Result<(), String> {
        let (old, scale) = if from == 1 { ("hp", 1) } else { ("amount", 10) };
        let amount = fields.remove(old).and_then(|value| value.as_u64()).ok_or(format!("it has no {old}"))?;
        fields.insert("amount".into(), (amount * scale).into());
        Ok(())
    }
}

/// One field of each kind that serde has.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Effect {
    pub socket: Socket,
    pub offset: throng::glam::Vec3,
    pub form: Form,
    #[serde(default)]
    pub tints: Vec<Tint>,
    #[serde(default)]
    pub extra_knobs: BTreeMap<String, i16>,
    #[serde(default)]
    pub looped: bool,
    pub key: Option<char>,
    pub then: Option<Box<Effect>>,
}

impl Payload for Effect {
    const NAME: &str = "Effect";
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Socket(pub String);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Point,
    Sphere(f32),
    Cone { angle: f32, length: f64 },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Tint {
    pub name: String,
    #[serde(default = "full")]
    pub alpha: f32,
}

pub fn game() -> Registry {
    let mut registry = Registry::new();
    registry.register::<Sound>().unwrap();
    registry.register::<Hoof>().unwrap();
    registry.register::<Paw>().unwrap();
    registry.register::<LeftFoot>().unwrap();
    registry.register::<RightFoot>().unwrap();
    registry.register::<Damage>().unwrap();
    registry.register::<Effect>().unwrap();
    registry
}

/// What the stock command knows of the game's types.
pub fn tools() -> Registry {
    Registry::from_schema(&game().to_schema()).unwrap()
}

pub fn raw(table: Value) -> RawPayload {
    RawPayload::from_json(table).unwrap()
}

/// A model whose clip `Act` has one event `Cue`, on track `Main`, with these payloads.
pub fn source(name: &str, payloads: impl IntoIterator<Item = Value>) -> ModelSource {
    let event = payloads.into_iter().map(raw).fold(EventSource::at("Cue", 0.5).track("Main"), EventSource::payload);
    ModelSource::new(name).joint(JointSource::new("root")).clip(ClipSource::still("Act", 1.0).event(event))
}

pub fn first_event(model: &Model) -> EventInfo<'_> {
    model.clips().next().unwrap().events().next().unwrap()
}
