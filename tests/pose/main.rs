//! Poses, sockets and detail levels, against a plain model that works on one joint at a time with glam.

mod adjust;
mod allocation;
mod batches;
mod bodies;
mod bounds;
#[cfg(feature = "import")]
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;
mod detail;
mod given;
mod humanoids;
mod keys;
mod mixing;
mod motion_ahead;
mod plain;
mod rig;
mod rigid;
mod roles;
mod scene;
mod sizes;
mod sockets;
