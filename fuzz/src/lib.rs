//! What the fuzz targets share. Everything here uses throng's public API only.

pub mod adjustments;
pub mod cast;
pub mod commands;
#[path = "../../tests/corpus/write/container.rs"]
mod container;
pub mod envelope;
pub mod exercise;
pub mod glb;
#[path = "../../tests/gpu/layouts.rs"]
mod layouts;
pub mod mutate;
pub mod person;
#[path = "../../tests/gpu/port.rs"]
mod port;
pub mod poses;
pub mod scratch;
pub mod seeds;
mod steering;
pub mod tape;
