//! Payloads, their registry and schema, patterns and sync keys.

mod crowd;
#[path = "../common/hoof.rs"]
mod hoof;
mod loading;
mod patterns;
mod registry;
mod schema;
mod sync;
mod types;
