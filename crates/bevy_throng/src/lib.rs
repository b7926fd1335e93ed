#![doc = include_str!("../README.md")]

// A frame goes through the modules in this order:
//
//   load, model → animation, character → step → messages → look → joints → detail → draw → render
//
// `draw` is the main world's half of drawing, and names nothing of the renderer.
mod animation;
mod character;
mod convert;
mod detail;
#[cfg_attr(not(feature = "render"), allow(dead_code, reason = "only the renderer reads what it makes"))]
mod draw;
mod joints;
mod load;
mod look;
mod messages;
mod model;
mod plugin;
#[cfg(feature = "render")]
mod render;
mod report;
mod step;

pub use animation::Animation;
pub use character::{Animated, Character};
pub use detail::ReduceBeyond;
pub use draw::{Parts, Tint};
pub use joints::{Joints, Socket};
pub use load::CharacterPack;
pub use look::LookAt;
pub use messages::{CrowdEvent, Fired};
pub use model::CharacterModel;
pub use plugin::{CrowdApp, CrowdPlugin, CrowdSystems, Stepping};
#[cfg(feature = "render")]
pub use render::{CrowdMaterial, Skinning};
pub use step::{Movement, Params, Velocity};
pub use throng;
