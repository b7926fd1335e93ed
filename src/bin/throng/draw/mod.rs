//! Draws posed characters on the CPU, for `render` and `follow`.
//!
//! ```text
//! a player ─ shape ─→ triangles ─ camera, raster ─→ a canvas ─ encode ─→ PNG or GIF
//! ```

pub mod args;
pub mod camera;
pub mod canvas;
pub mod encode;
pub mod raster;
pub mod shape;

/// The most pixels in all of a picture's shots. They are all held in memory, for a GIF's palette.
pub const MAX_PIXELS: usize = 200_000_000;
