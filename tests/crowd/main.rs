//! The crowd: clocks, events, ranges, fades, blends, machines and root motion.

mod bad_input;
mod blends;
mod by_slot;
mod clocks;
mod fades;
mod lenient;
mod long_steps;
mod machines;
mod models;
mod motion;
mod queue;
mod random;
mod ranges;
mod reload;
mod snapshots;
mod squads;
mod steering;
mod strides;
mod support;
