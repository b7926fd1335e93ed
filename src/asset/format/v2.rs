//! Version 2 of a pack's body, as postcard reads and writes it: one [`Body`].
//!
//! What bodies on one rig have in common is stored once, in [`Shared`], and models refer to it by index. Types that are
//! as they were in version 1 are re-exported from there.
//!
//! No release has written this version yet, so it can still change. To add a field:
//!
//! 1. If its struct is re-exported, copy that here from `v1`, with any re-exported struct that holds it.
//! 2. In `upgrade`, give the field the value that version 1 meant.
//! 3. Fill it in `encode`, read it in `decode`, and check it in `validate`.

pub(crate) use super::v1::{
    Attachment, Blend, Block, Compare, Easing, Event, Joint, Keys, Layer, LayerBlend, Machine, Mode, Morph, Param,
    Pattern, Payload, Quaternion, Role, RootTrack, Shape, Skin, Source, State, Test, Token, Transition, Weight,
};
use serde::{Deserialize, Serialize};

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
    pub triggers: Vec<&'a str>,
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

/// Adds an item to one of [`Shared`]'s lists, and returns its index.
pub(super) fn add<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    u32::try_from(list.len() - 1).expect("so many items would not fit in memory")
}
