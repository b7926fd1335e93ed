//! Poses, sockets and detail levels, against a plain model that works on one joint at a time with glam.

mod adjust;
mod allocation;
mod batches;
mod bodies;
mod bounds;
#[cfg(feature = "import")]
#[path = "../common/mod.rs"]
mod common;
mod compact;
#[path = "../common/counting.rs"]
mod counting;
mod detail;
mod given;
mod held;
mod humanoid;
mod keys;
mod mixing;
mod motion_ahead;
mod rigid;
mod sizes;
mod sockets;
mod support;

use support::{humanoids, plain, rig, scene};
