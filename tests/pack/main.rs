//! The pack file: what survives it, and what is refused.

mod damage;
mod excess;
mod fixture;
mod nonsense;
mod round_trip;
