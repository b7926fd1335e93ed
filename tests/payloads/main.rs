//! Payloads, their registry and schema, patterns and sync keys.

mod crowd;
mod loading;
mod patterns;
mod registry;
mod schema;
mod sync;
mod types;
