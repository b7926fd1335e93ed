//! What the shaders compute, against the CPU.

#[path = "../../../../tests/gpu/cast.rs"]
mod cast;
#[path = "../../../../tests/common/mod.rs"]
mod common;
#[path = "../../../../tests/gpu/extremes.rs"]
mod extremes;
mod poses;
mod vertices;
