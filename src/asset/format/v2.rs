//! Version 2 of a pack's body, as postcard reads and writes it: one [`Body`]. **None of its types ever changes.**
//!
//! What bodies on one rig have in common is stored once, in [`Shared`], and models refer to it by index. Types that are
//! as they were in version 1 are re-exported from there.
//!
//! A new field takes a version 3, which is made from this one as this one was from version 1:
//!
//! 1. Give it a file with each struct that changes or holds one that does, and re-export the rest.
//! 2. In `upgrade`, give the field the value that version 2 meant.
//! 3. Fill it in `encode`, read it in `decode`, and check it in `validate`.
//! 4. Put a pack of that version in `tests/fixtures`.

pub(crate) use super::v1::{
    Attachment, Compare, Easing, Event, Joint, Layer, LayerBlend, Mode, Morph, Param, Pattern, Payload, Quaternion,
    Role, RootTrack, Shape, Skin, Source, Test, Token, Transition, Weight,
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
pub(crate) struct Body<'a> {
    #[serde(borrow)]
    pub shared: Shared<'a>,
    pub entries: Vec<Entry<'a>>,
}

/// Each list is in order of first use, and holds nothing twice.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shared<'a> {
    #[serde(borrow)]
    pub joint_lists: Vec<Vec<Joint<'a>>>,
    pub skins: Vec<Skin<'a>>,
    pub keys: Vec<Keys<'a>>,
    pub root_tracks: Vec<RootTrack>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry<'a> {
    /// What the packer noted about the model's input files.
    pub stamps: &'a [u8],
    pub model: Model<'a>,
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
    pub triggers: Vec<Trigger<'a>>,
    pub blends: Vec<Blend<'a>>,
    pub machines: Vec<Machine<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Skeleton<'a> {
    /// An index into [`Shared::joint_lists`].
    pub joints: u32,
    /// How many of the first joints make up the reduced set.
    pub reduced: u32,
    /// Indices into [`Shared::skins`].
    pub skins: Vec<u32>,
    #[serde(borrow)]
    pub attachments: Vec<Attachment<'a>>,
    pub morphs: Vec<Morph<'a>>,
    /// Metres in one of the source file's units.
    pub unit_meters: f32,
    /// The rotation from the source file's axes to the model's.
    pub axes: Quaternion,
    pub stature: Option<Stature>,
    pub humanoid: Option<Humanoid>,
    pub girth: Option<Girth>,
}

/// A humanoid's joints. Pairs are left, then right, and chains start nearest the hips.
#[derive(Serialize, Deserialize)]
pub(crate) struct Humanoid {
    pub hips: u16,
    pub spine: Vec<u16>,
    pub neck: Vec<u16>,
    pub head: Option<Head>,
    pub legs: [Limb; 2],
    pub arms: [Limb; 2],
    pub toes: [Option<u16>; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub joint: u16,
    /// The face's directions, of unit length, in the joint's own space.
    pub forward: [f32; 3],
    pub up: [f32; 3],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Limb {
    pub joints: [u16; 3],
    /// Which way the middle joint sticks out, of unit length, in the space of its parent.
    pub bend: [f32; 3],
}

/// How far the meshes reach from each joint, in its own space.
#[derive(Serialize, Deserialize)]
pub(crate) struct Girth {
    pub radii: Vec<f32>,
    /// How much further, with every morph weight at 1. Empty if no morph target moves a vertex.
    pub swells: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stature {
    /// In metres.
    pub height: f32,
    /// In radians about +Y from +Z.
    pub heading: Option<f32>,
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
    pub motion: Motion,
    pub mirrored: Option<Motion>,
    pub gait: Option<Gait>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Blend<'a> {
    pub name: &'a str,
    pub mode: Mode,
    pub clips: Vec<u16>,
    pub shape: Shape,
    pub locomotion: Option<Locomotion>,
}

/// Directions are x and z.
#[derive(Serialize, Deserialize)]
pub(crate) struct Locomotion {
    /// For each clip, in metres a second.
    pub speeds: Vec<f32>,
    /// For each clip, the index of one that shows it at half its stride.
    pub half_strides: Vec<Option<u16>>,
    pub forward: [f32; 2],
    /// What mirroring reverses.
    pub across: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Gait {
    /// Along x and z, in metres a second.
    pub velocity: [f32; 2],
    /// In ticks, at even intervals round the clip.
    pub shifts: Vec<i32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Trigger<'a> {
    pub name: &'a str,
    pub lapses: bool,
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
    /// The clips that it may pick in place of `source`.
    pub alternatives: Vec<u16>,
    pub mode: Option<Mode>,
    /// In 1/10,000ths.
    pub speed: i32,
    pub speed_param: Option<u16>,
    pub ignores_player_speed: bool,
    pub mirrored: bool,
    pub random_phase: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Motion {
    /// An index into [`Shared::keys`].
    pub keys: u32,
    /// An index into [`Shared::root_tracks`].
    pub root: Option<u32>,
    /// The least corner, and the greatest. They are the body's own, because they hold its mesh.
    pub bounds: [[f32; 3]; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Keys<'a> {
    pub additive: bool,
    pub times: Vec<u32>,
    /// Bit `joint % 128` is set if the joint's translation (first) or scale (second) differs from the neutral pose.
    pub live: [u128; 2],
    /// Rotations, translations, scales and morph weights, each up to the last block that differs from the neutral pose.
    pub rows: [Row<'a>; 4],
    pub packed: bool,
    /// Frame after frame, four numbers for each moving track: little-endian `i16`s if `packed`, or else `f32`s.
    #[serde(serialize_with = "super::v1::in_one_piece")]
    pub frames: &'a [u8],
}

/// Blocks of eight tracks, as bytes that reading can borrow. Each is [`BLOCK_BYTES`] of little-endian `f32`s: four for
/// each track's base, and then each track's step. A track whose step is 0 is constant at its base.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row<'a>(#[serde(borrow, serialize_with = "super::v1::in_one_piece")] pub Cow<'a, [u8]>);

pub(crate) const BLOCK_BYTES: usize = 160;

impl Row<'_> {
    /// From each block's bases and steps.
    pub(super) fn new<'a>(blocks: impl ExactSizeIterator<Item = (&'a [[f32; 4]; 8], &'a [f32; 8])>) -> Row<'static> {
        let mut bytes = Vec::with_capacity(blocks.len() * BLOCK_BYTES);
        for (base, step) in blocks {
            bytes.extend_from_slice(bytemuck::bytes_of(base));
            bytes.extend_from_slice(bytemuck::bytes_of(step));
        }
        Row(bytes.into())
    }
}

/// Adds an item to one of [`Shared`]'s lists, and returns its index.
pub(super) fn add<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    u32::try_from(list.len() - 1).expect("so many items would not fit in memory")
}
