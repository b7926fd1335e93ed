//! Crowd animation: one call steps every player and fills an event queue, and one more writes skinning matrices.
//!
//! ```
//! use throng::{Crowd, EventQueue, Footstep, Mat3x4, Play, author::builtin};
//!
//! let model = builtin::model();
//! let mut crowd = Crowd::from(&model);
//! let player = crowd.spawn(Play::looping(model.clip("Walk")?))?;
//!
//! let mut events = EventQueue::new();
//! crowd.step(0.75, &mut events)?;
//! let feet: Vec<_> = events.of::<Footstep>().map(|(_, step)| *step).collect();
//! assert_eq!(feet, [Footstep::LEFT, Footstep::RIGHT]);
//!
//! let mut matrices = vec![Mat3x4::IDENTITY; model.skeleton().palette_len()];
//! crowd.skin(player, &mut matrices)?;
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | load a model or a pack | [`open`], [`Library`], [`Model`] |
//! | make or edit one in code | [`author::ModelSource`] |
//! | give many bodies the same clips | [`author::Retarget`], [`ClipId`] |
//! | spawn, command and step players | [`Crowd`], [`Play`] |
//! | walk them at a simulation's velocities | [`Follower`] |
//! | read what they fired | [`EventQueue`], [`Payload`], [`Pattern`] |
//! | draw them | [`Crowd::skin`], [`Batch`], [`Detail`] |
//! | hang props on them | [`Crowd::socket`], [`JointRef`] |
//! | turn their heads and plant their feet | [`adjust`] |
//! | pose them on a GPU | [`gpu`] |
//! | rewind or save them | [`Snapshot`] |
//!
//! The manual, in the crate's `docs` folder, has a tutorial, guides by task, the rules for events and blending, and the
//! keys of a sidecar.
//!
//! Unoptimised builds pose very slowly, so set `opt-level = 3` under `[profile.dev.package.throng]`.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | the runtime, packs, [`author`] and the built-in character |
//! | `import` (default) | glTF, FBX and sidecars, in [`open`] and the module `import`; it needs a C and C++ compiler |
//! | `cli` (default) | the `throng` command |
//! | `lua` | the module `lua`, with its own copy of Lua 5.4 |
//!
//! # What later releases keep
//!
//! They keep this API, the command's flags and JSON fields, Lua's names and the sidecar's keys, and they open this
//! release's packs and snapshots. They may add to all of these. They may change:
//!
//! - the wording of errors, and of whatever is printed for people or by `Debug`;
//! - how a clip is baked, within its tolerance, and so its frame count, its size and the last bits of a pose;
//! - what is made for the GPU at run time: [`gpu::SHADER`] with the layouts that it reads, and a model's
//!   [compact palette](Batch::compact), so store neither;
//! - [`Crowd::checksum`] and the bytes of a [`Record`], so peers that compare them need the same release;
//! - the serde form of a type with private fields, other than a [`Player`]'s, a [`Course`]'s and a [`RawPayload`]'s.
//!
//! Signatures name types of [`glam`], [`bytemuck`] and [`serde_json`], which are re-exported so that a game needn't match
//! their versions. A [`Payload`] type derives the traits of `serde` 1.

#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("throng lays records and keys out for little-endian targets");

mod asset;
pub mod author;
mod crowd;
mod error;
mod follow;
pub mod gpu;
#[cfg(feature = "import")]
pub mod import;
#[cfg(feature = "lua")]
pub mod lua;
mod open;
mod payload;
mod player;
mod pose;
#[allow(unsafe_code)]
mod simd;
mod time;

pub use asset::*;
pub use crowd::*;
pub use error::{Error, Origin, Problem, Result, Severity};
pub use follow::{Course, Follower};
pub use open::{open, open_with};
pub use payload::*;
pub use player::Player;
pub use pose::*;
pub use simd::{Out, Simd};
pub use time::{Span, Ticks};
pub use {bytemuck, glam, serde_json};

/// The manual's pages, so that their examples are compiled and run as tests.
#[cfg(all(doctest, feature = "import"))]
mod manual {
    macro_rules! pages {
        ($($page:ident)*) => {$(
            #[doc = include_str!(concat!("../docs/", stringify!($page), ".md"))]
            mod $page {}
        )*};
    }

    #[doc = include_str!("../README.md")]
    mod readme {}

    mod guides {
        #[doc = include_str!("../docs/guides/drawing.md")]
        mod drawing {}
        #[doc = include_str!("../docs/guides/many-bodies.md")]
        mod many_bodies {}
        #[doc = include_str!("../docs/guides/simulation.md")]
        mod simulation {}
        #[doc = include_str!("../docs/guides/terrain.md")]
        mod terrain {}
    }

    pages! {
        adjustments architecture authoring blender blending cli content events formats gpu integration locomotion lua
        packs payloads performance poses retargeting snapshots testing tutorial
    }
}
