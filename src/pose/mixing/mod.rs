//! Makes the local transforms of a vector of players, from their clips or from the game's own.
//!
//! 1. `order` sorts the players of one rig by the keys that they mix. They then go a vector's width at a time.
//! 2. `schedule` finds the frames that the lanes need, and arranges them in blend passes.
//! 3. `sample` reads those frames, and `blend` mixes them into a `pose`, 64 joints at a time.
//!
//! `given` stands in for all of that where the game has the transforms.

pub(super) mod blend;
pub(super) mod given;
pub(super) mod order;
pub(super) mod pose;
mod sample;
pub(super) mod schedule;
