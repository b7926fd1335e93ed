//! A step, in its order: its `length` is measured, `params` and each `velocity` are set, and `movement` steps the crowd and moves
//! its characters.

pub(crate) mod length;
pub(crate) mod movement;
pub(crate) mod params;
pub(crate) mod velocity;

pub use movement::Movement;
pub use params::Params;
pub use velocity::Velocity;
