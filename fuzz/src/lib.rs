//! What the fuzz targets share. Everything here uses throng's public API only.

pub mod cast;
pub mod commands;
#[path = "../../tests/corpus/write/container.rs"]
mod container;
pub mod envelope;
pub mod exercise;
pub mod glb;
pub mod mutate;
pub mod scratch;
pub mod seeds;
pub mod tape;
