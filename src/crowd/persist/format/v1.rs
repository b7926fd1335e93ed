//! Version 1 of a snapshot's body, as postcard reads and writes it. **Nothing here ever changes.**
//!
//! postcard stores neither names nor types, so the order and type of every field, and the order of every variant, are
//! the format. That is why this file names no type from the rest of the crate.
//!
//! ```text
//! Head | for each slot: its generation (u32), and if that is odd a Player and an f32 for each parameter of its model
//! ```
//!
//! It holds layers, not columns or alarms, and models by name, so it depends on neither the crowd's layout nor the order
//! of loading. Times count ticks of 1/36,000 s. Positions, speeds and rates count ten-thousandths.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU8;

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub now: u64,
    /// In billionths of a tick.
    pub remainder: i32,
    pub slots: u32,
    /// The last is used first.
    pub free: Vec<u32>,
    /// Those that players or pending records name, by rising id.
    pub models: Vec<(u32, Manifest)>,
    pub listenings: Vec<Listening>,
    pub pending: Vec<Record>,
    /// By slot.
    pub carried: Vec<(u32, RootDelta)>,
}

/// A model by its names. Every index in the snapshot is into one of these lists.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub name: String,
    pub clips: Vec<Item>,
    pub blends: Vec<Item>,
    pub machines: Vec<Item>,
    /// For each machine.
    pub states: Vec<Vec<Item>>,
    pub layers: Vec<Item>,
    pub params: Vec<Item>,
    pub triggers: Vec<Item>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Item {
    pub name: String,
    /// A hash of the timing and logic behind the name.
    pub fingerprint: u64,
    /// That of its mirrored side, if it is a clip or blend that has one. Only what plays that side depends on it.
    pub mirrored: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Listening {
    /// A bit for each kind of record.
    pub kinds: u32,
    pub muted_tracks: Vec<String>,
    /// Pairs of clip and event.
    pub chosen: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub slot: u32,
    pub generation: u32,
    pub tag: u64,
    pub tick: u32,
    pub model: u32,
    /// The index of the event or state.
    pub detail: u32,
    /// From bit 0: mirrored, backward, two bits of layer, and four of the reason for an `End`: completed, finished,
    /// reversed, seek, switch, stop, despawn, muted, reload.
    pub flags: u8,
    /// From 0: event, begin, end, looped, turned, finished, interrupted, entered, exited.
    pub kind: u8,
    /// The index of the clip, or of the machine.
    pub owner: u16,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RootDelta {
    pub offset: [f64; 3],
    pub turn: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Player {
    pub model: u32,
    pub tag: u64,
    pub paused: bool,
    /// An index into the head's listenings.
    pub listener: u16,
    pub detail: Level,
    pub detail_interval: NonZeroU8,
    pub layers: ArrayVec<Layer, 4>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Level {
    Full,
    Reduced,
    Baked,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Layer {
    pub instance: Instance,
    pub age: u64,
    pub machine: Option<Machine>,
    pub weight: f32,
    pub layer: u8,
    pub fade: u32,
    pub easing: Easing,
    pub fading: ArrayVec<Fading, 4>,
    pub queued: Option<Request>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Instance {
    pub head: Playhead,
    pub source: Source,
    pub speed: u32,
    pub rate: u32,
    pub leader: u8,
    pub suppressed: bool,
    /// How many of `members` and `shares` count. The rest are 0.
    pub count: u8,
    pub members: [u8; 8],
    /// In 32,768ths.
    pub shares: [u16; 8],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Playhead {
    pub lap: i64,
    pub along: i64,
    pub length: u32,
    pub laps: i32,
    pub clip: u16,
    pub ping_pong: bool,
    pub reversed: bool,
    pub mirrored: bool,
    pub stage: Stage,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Stage {
    Fresh,
    Placed,
    Moving,
    Finished,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Source {
    Nothing,
    Clip(u16),
    Blend(u16),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Machine {
    pub triggers: u64,
    pub matched: u64,
    pub speed: u32,
    pub index: u16,
    pub state: u16,
    pub reversed: bool,
    pub chain: u8,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Easing {
    Linear,
    In,
    Out,
    Smooth,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fading {
    pub instance: Instance,
    pub share: u16,
    pub synced: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub machine: Option<u16>,
    pub source: Source,
    pub mode: Mode,
    pub speed: u32,
    pub reversed: bool,
    pub start: Start,
    pub mirrored: bool,
    pub fade: u32,
    pub easing: Easing,
    pub synced: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Mode {
    Loop,
    Once,
    PingPong,
    Laps(u32),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Start {
    Edge,
    Time(i64),
    Phase(f32),
}
