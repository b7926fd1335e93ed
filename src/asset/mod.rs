//! Immutable runtime data: what a pack stores, and the tables derived from it on load.
//!
//! Each of these imports only from those before it: `keys`, `skeleton`, `machine`, `format` (a model's data, and its
//! stored forms), `held`, `rig`, `clip`, `blend`, `bounds`, `step`, `tables`, `info`, `model`, `pack`, `library`.

pub(crate) mod blend;
pub(crate) mod bounds;
pub(crate) mod clip;
pub(crate) mod format;
pub(crate) mod handles;
pub(crate) mod held;
pub(crate) mod info;
pub(crate) mod keys;
pub(crate) mod library;
pub(crate) mod machine;
pub(crate) mod mode;
pub(crate) mod model;
pub(crate) mod pack;
mod pool;
pub(crate) mod rig;
pub(crate) mod skeleton;
pub(crate) mod step;
pub(crate) mod sync_warnings;
pub(crate) mod tables;
mod timeline;
pub(crate) mod transform;

pub use format::data::{LayerBlend, Role};
pub use handles::{
    Blend, BlendId, BlendRef, ClassId, Clip, ClipId, ClipIndex, ClipRef, Layer, Machine, MachineId, MachineRef,
    ModelId, Param, StateId, Trigger,
};
pub use info::{BlendInfo, ClipInfo, EventInfo, MachineInfo};
pub use library::Library;
pub use machine::Easing;
pub use mode::Mode;
pub use model::Model;
pub use skeleton::{Attachment, Conversion, Joint, Morph, Skeleton, Skin, Stature, humanoid::Humanoid};
pub use transform::{Mat3x4, Transform};
