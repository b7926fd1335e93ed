//! Small copyable names for models and the things in them.
//!
//! Handles are made from names, never from load order. They are the same in every process, outlive a hot reload that
//! keeps the model's names, and go stale when the model is removed or its names change.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use xxhash_rust::{
    const_xxh3,
    xxh3::{Xxh3Default, xxh3_64},
};

/// Hashes a sequence of names so that moving a boundary between two of them changes the result. Packs,
/// snapshots and generated code hold these hashes, so the function never changes.
pub(crate) fn hash_names<'a>(names: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = Xxh3Default::new();
    for name in names {
        hasher.update(&(name.len() as u64).to_le_bytes());
        hasher.update(name.as_bytes());
    }
    hasher.digest()
}

/// A model, as a hash of its name and of the names of its clips, blends and machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ModelId(pub(crate) u32);

macro_rules! model_handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) model: ModelId,
            pub(crate) index: u16,
        }

        impl $name {
            /// The model that it belongs to.
            pub fn model(self) -> ModelId {
                self.model
            }

            /// Its position in its model.
            pub fn index(self) -> usize {
                self.index.into()
            }
        }
    )*};
}

model_handles! {
    /// A clip of one model. Look it up once with [`Model::clip`](crate::Model::clip), and keep it.
    Clip;
    /// A blend or blend space of one model.
    Blend;
    /// A state machine of one model.
    Machine;
}

macro_rules! name_handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// It stands for a name, so it serves every model that has one of that name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u64);

        impl $name {
            pub(crate) fn named(name: &str) -> $name {
                $name(xxh3_64(name.as_bytes()))
            }
        }
    )*};
}

name_handles! {
    /// A layer of animation.
    Layer;
    /// A number that each player holds, for blends and transitions to read.
    Param;
    /// A flag that a game raises on a player, and that the transition it sets off lowers.
    Trigger;
}

impl Layer {
    /// The lowest layer of every model, whatever its name.
    pub const BASE: Layer = Layer(0);
}

/// A clip's index, resolved against each player's own model. A class's required clips have the same index in all its
/// models, so game code can keep these in constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClipIndex(pub(crate) u16);

impl ClipIndex {
    /// The clip at `index`.
    pub const fn new(index: u16) -> ClipIndex {
        ClipIndex(index)
    }

    /// The index as a number.
    pub const fn get(self) -> usize {
        self.0 as usize
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// It stands for a name, and is resolved against each player's own model. So it serves every model that has
        /// one of that name, and game code can keep it in a constant.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u64);

        impl $name {
            /// The one called `name`. Case matters, and nothing checks that any model has it until it is played.
            pub const fn new(name: &str) -> $name {
                $name(const_xxh3::xxh3_64(name.as_bytes()))
            }
        }
    )*};
}

ids! {
    /// A clip of any model. Where a model has several of the name, playing it is an error.
    ClipId;
    /// A blend or blend space of any model.
    ///
    /// ```
    /// use throng::{BlendId, Crowd, Play, author::builtin};
    ///
    /// const MOVE: BlendId = BlendId::new("Locomotion");
    /// let model = builtin::model();
    /// let mut crowd = Crowd::from(&model);
    /// let player = crowd.spawn(Play::new(MOVE).model(&model))?;
    /// assert_eq!(crowd.playback(player)?.blend(), Some(model.blend_info(MOVE)?.handle()));
    /// # Ok::<(), throng::Error>(())
    /// ```
    BlendId;
    /// A state machine of any model.
    MachineId;
}

/// A state of any machine.
///
/// It stands for a name, so it serves every machine that has a state of that name, and game code can keep it in a constant.
/// [`Play::in_state`](crate::Play::in_state) and [`Crowd::go_to_state`](crate::Crowd::go_to_state) take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u64);

impl StateId {
    /// The one called `name`. Nothing checks that a machine has it until it is used, as
    /// [`MachineInfo::state`](crate::MachineInfo::state) does at once.
    pub const fn new(name: &str) -> StateId {
        StateId(const_xxh3::xxh3_64(name.as_bytes()))
    }
}

/// A class's name and a hash of its required clips, as `throng codegen` writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassId<'a> {
    name: &'a str,
    hash: u64,
}

impl<'a> ClassId<'a> {
    /// A class whose hash is already known.
    pub const fn new(name: &'a str, hash: u64) -> Self {
        ClassId { name, hash }
    }

    /// The class that requires these clips, in this order.
    pub fn of(name: &'a str, required: &[impl AsRef<str>]) -> Self {
        ClassId { name, hash: hash_names(required.iter().map(AsRef::as_ref)) }
    }

    /// The class's name.
    pub const fn name(self) -> &'a str {
        self.name
    }

    /// The hash of its list.
    pub const fn hash(self) -> u64 {
        self.hash
    }
}

/// One of a model's things: by its index, in one model or in whichever is at hand, or by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reference<Id> {
    Index { model: Option<ModelId>, index: u16 },
    Id(Id),
}

macro_rules! references {
    ($($(#[$doc:meta])* $name:ident to $handle:ident or $id:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) Reference<$id>);

        impl From<$handle> for $name {
            fn from($handle { model, index }: $handle) -> $name {
                $name(Reference::Index { model: Some(model), index })
            }
        }

        impl From<$id> for $name {
            fn from(id: $id) -> $name {
                $name(Reference::Id(id))
            }
        }
    )*};
}

references! {
    /// A [`Clip`], a [`ClipId`] or a [`ClipIndex`], for calls that take any of them.
    ClipRef to Clip or ClipId;
    /// A [`Blend`] or a [`BlendId`], for calls that take either.
    BlendRef to Blend or BlendId;
    /// A [`Machine`] or a [`MachineId`], for calls that take either.
    MachineRef to Machine or MachineId;
}

impl From<ClipIndex> for ClipRef {
    fn from(index: ClipIndex) -> ClipRef {
        ClipRef(Reference::Index { model: None, index: index.0 })
    }
}
