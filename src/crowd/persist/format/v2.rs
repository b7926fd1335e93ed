//! Version 2 of a snapshot's body, as postcard reads and writes it: a list of [`Entry`], and then a body of version 1.
//!
//! The list has what version 1 has no place for. A crowd that needs no entry is written as version 1.
//!
//! **Nothing here ever changes.** Like `v1`, it names no type from the rest of the crate.

use serde::{Deserialize, Serialize};

/// Entries are in order of their slots, and then of their layers.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub slot: u32,
    /// The layer's position in its model.
    pub layer: u8,
    pub extras: Extras,
}

/// A layer with no entry has the default.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extras {
    /// The seed of its machine, if the game gave one.
    pub seed: Option<u32>,
    /// How many draws its machine has made, less whole rounds of 256.
    pub draws: u8,
    /// Unless that is 1.
    pub multiplier: Option<Multiplier>,
    /// The state in which a queued machine is to start, if not in its first.
    pub queued_state: Option<u16>,
    pub queued_seed: Option<u32>,
    /// For its instance, and then for each that is fading.
    pub locomotion: [Option<Locomotion>; 5],
}

/// What an instance of a locomotion blend has besides, unless all of it is 0.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Locomotion {
    /// In cycles for each ten-thousandth of a tick.
    pub cadence: f32,
    /// The clip that waits while the leader plays, as a position in the blend, and its time in ticks.
    pub parked_member: u8,
    pub parked_time: u32,
}

/// The value of a state's speed parameter, as its machine last took it up.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Multiplier {
    /// In ten-thousandths.
    pub size: u32,
    pub negative: bool,
}
