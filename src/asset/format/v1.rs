//! Version 1 of a pack's body, as postcard reads and writes it. **Nothing here ever changes.**
//!
//! postcard stores neither names nor types, so the order and type of every field, and the order of every variant, are
//! the format. That is why this file names no type from the rest of the crate. Times count ticks of 1/36,000 s.
//!
//! ```text
//! Directory | the first model's bytes | the second's | ...
//! ```

use serde::{Deserialize, Serialize, Serializer};

pub(crate) type Directory = Vec<Entry>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub listing: Listing,
    /// What the packer noted about the model's input files.
    pub stamps: Vec<u8>,
    /// The length of its bytes, which are a [`Model`].
    pub length: usize,
}

/// What can be known of a model without decoding it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Listing {
    pub name: String,
    pub class: Option<String>,
    pub clips: Vec<ListedClip>,
    /// Each clip's index under the hash of its name, sorted.
    pub names: Vec<(u64, u16)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ListedClip {
    pub name: String,
    pub role: Role,
    pub placeholder: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Model<'a> {
    pub name: &'a str,
    pub class: Option<&'a str>,
    pub skeleton: Skeleton<'a>,
    pub clips: Vec<Clip<'a>>,
    pub payloads: Vec<Payload<'a>>,
    pub layers: Vec<Layer<'a>>,
    pub params: Vec<Param<'a>>,
    pub triggers: Vec<&'a str>,
    pub blends: Vec<Blend<'a>>,
    pub machines: Vec<Machine<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Skeleton<'a> {
    #[serde(borrow)]
    pub joints: Vec<Joint<'a>>,
    /// How many of the first joints make up the reduced set.
    pub reduced: u32,
    pub skins: Vec<Skin<'a>>,
    pub attachments: Vec<Attachment<'a>>,
    pub morphs: Vec<Morph<'a>>,
    /// Metres in one of the source file's units.
    pub unit_meters: f32,
    /// The rotation from the source file's axes to the model's.
    pub axes: Quaternion,
}

/// x, y, z, w.
pub(crate) type Quaternion = [f32; 4];
/// Three rows, with the translation last in each.
pub(crate) type Matrix = [[f32; 4]; 3];

#[derive(Serialize, Deserialize)]
pub(crate) struct Joint<'a> {
    pub name: &'a str,
    pub parent: Option<u16>,
    pub node: Option<u32>,
    pub translation: [f32; 3],
    pub rotation: Quaternion,
    pub scale: [f32; 3],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Skin<'a> {
    pub name: &'a str,
    pub joints: Vec<u16>,
    pub inverse_binds: Vec<Matrix>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Attachment<'a> {
    pub name: &'a str,
    pub node: Option<u32>,
    pub joint: u16,
    pub offset: Matrix,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Morph<'a> {
    pub name: &'a str,
    pub joint: u16,
    pub default: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Clip<'a> {
    pub name: &'a str,
    pub role: Role,
    pub placeholder: bool,
    pub mode: Mode,
    pub length: u32,
    pub additive: bool,
    pub events: Vec<Event<'a>>,
    pub sync_track: Option<&'a str>,
    pub motion: Motion<'a>,
    pub mirrored: Option<Motion<'a>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Role {
    Required,
    Optional,
    Disabled,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Mode {
    Loop,
    Once,
    PingPong,
    Laps(u32),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Motion<'a> {
    #[serde(borrow)]
    pub keys: Keys<'a>,
    pub root: Option<RootTrack>,
    /// The least corner, and the greatest.
    pub bounds: [[f32; 3]; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Keys<'a> {
    pub additive: bool,
    pub times: Vec<u32>,
    /// Bit `joint % 128` is set if the joint's translation (first) or scale (second) differs from the neutral pose.
    pub live: [u128; 2],
    /// Rotations, translations, scales and morph weights, each up to the last block that differs from the neutral pose.
    pub blocks: [Vec<Block>; 4],
    pub packed: bool,
    /// Frame after frame, four numbers for each moving track: little-endian `i16`s if `packed`, or else `f32`s.
    #[serde(serialize_with = "in_one_piece")]
    pub frames: &'a [u8],
}

/// Eight tracks. One whose step is 0 is constant at its base.
#[derive(Serialize, Deserialize)]
pub(crate) struct Block {
    pub base: [[f32; 4]; 8],
    pub step: [f32; 8],
}

/// serde would write a slice a byte at a time.
pub(super) fn in_one_piece<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RootTrack {
    pub times: Vec<u32>,
    /// x, y, z and the turn about +Y.
    pub samples: Vec<[f32; 4]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Event<'a> {
    pub name: &'a str,
    pub track: &'a str,
    pub time: u32,
    pub until: Option<u32>,
    pub survives_fade: bool,
    /// Indices into the model's payloads.
    pub payloads: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Payload<'a> {
    pub type_name: &'a str,
    pub version: u32,
    pub fields: Vec<Token>,
}

/// JSON, flattened. A payload's or a pattern's fields are one `Table`, with its keys sorted.
#[derive(Serialize, Deserialize)]
pub(crate) enum Token {
    Null,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(String),
    /// This many values follow.
    List(usize),
    /// This many keys follow, each a `Text` and then a value.
    Table(usize),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Layer<'a> {
    pub name: &'a str,
    pub blend: LayerBlend,
    pub mask: Option<Vec<f32>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum LayerBlend {
    Override,
    Additive,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Param<'a> {
    pub name: &'a str,
    pub default: f32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Blend<'a> {
    pub name: &'a str,
    pub mode: Mode,
    pub clips: Vec<u16>,
    pub shape: Shape,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Shape {
    Weights(Vec<Weight>),
    Line { param: u16, points: Vec<f32> },
    Plane { params: [u16; 2], points: Vec<[f32; 2]> },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Weight {
    Fixed(f32),
    Param(u16),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Machine<'a> {
    pub name: &'a str,
    pub layer: u8,
    pub initial: u16,
    pub states: Vec<State<'a>>,
    pub transitions: Vec<Transition>,
    pub patterns: Vec<Pattern<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct State<'a> {
    pub name: &'a str,
    pub source: Source,
    pub mode: Option<Mode>,
    /// In 1/10,000ths.
    pub speed: i32,
    pub mirrored: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Source {
    Nothing,
    Clip(u16),
    Blend(u16),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Transition {
    pub from: Option<u16>,
    pub to: u16,
    pub fade: u32,
    pub easing: Easing,
    pub synced: bool,
    pub conditions: Vec<Test>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Easing {
    Linear,
    In,
    Out,
    Smooth,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Test {
    Param(u16, Compare, f32),
    Trigger(u8),
    Event(u8),
    Finished,
    Laps(u32),
    Played(u32),
    Left(u32),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Compare {
    Less,
    AtMost,
    Equal,
    NotEqual,
    AtLeast,
    Greater,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Pattern<'a> {
    #[serde(borrow)]
    pub name: Option<&'a str>,
    pub track: Option<&'a str>,
    pub type_name: Option<&'a str>,
    pub fields: Vec<Token>,
}
