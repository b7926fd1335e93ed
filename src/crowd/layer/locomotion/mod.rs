//! What a playing locomotion blend has that another blend doesn't.

pub(crate) mod parked;
pub(crate) mod shown;
pub(crate) mod synced;
