//! The crowd: clocks, events, ranges, fades, blends, machines and root motion.

mod bad_input;
mod blends;
mod by_slot;
mod clocks;
mod fades;
mod long_steps;
mod machines;
mod motion;
mod persist;
mod queue;
mod random;
mod ranges;
mod squads;
mod steering;
mod strides;
mod support;
