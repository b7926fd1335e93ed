//! The plugin in whole apps: headless ones, and with the `render` feature one that draws.

mod game;
mod joints;
mod lives;
mod loading;
mod messages;
mod moving;
#[cfg(feature = "render")]
mod pictures;
#[cfg(feature = "render")]
mod puppet;
#[cfg(feature = "render")]
mod scene_types;
#[cfg(feature = "render")]
mod stage;
