//! Walking: finding feet, blends that travel at their parameter, and following velocities and trajectories.

#[path = "../common/mod.rs"]
mod common;

mod blends;
mod feet;
mod following;
mod support;
mod trajectories;
