//! Crowd animation: one call steps every player and fills an event queue, one more writes skinning matrices.

#[cfg(target_endian = "big")]
compile_error!("throng lays records and keys out for little-endian targets");

mod asset;
pub mod author;
mod crowd;
mod error;
mod event;
#[cfg(feature = "import")]
pub mod import;
#[cfg(feature = "lua")]
pub mod lua;
mod open;
mod pose;
mod simd;
mod time;

pub use asset::*;
pub use crowd::*;
pub use error::{Error, Origin, Problem, Result, Severity};
pub use event::*;
pub use glam;
pub use open::{open, open_with};
pub use pose::*;
pub use simd::{Out, Simd};
pub use time::{Span, Ticks};
