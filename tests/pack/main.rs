//! The pack file: what survives it, and what is refused.

#[path = "../common/counting.rs"]
mod counting;
mod damage;
mod excess;
mod fixture;
mod nonsense;
mod round_trip;
mod sharing;
