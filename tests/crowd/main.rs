//! The crowd: clocks, events, ranges, fades, blends, machines and root motion.

mod clocks;
mod support;
