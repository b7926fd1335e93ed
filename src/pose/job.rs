//! One checked player of a pose call.

/// One player to pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub slot: u32,
    /// Its place among the batch's players.
    pub place: u32,
    /// Where its items start in the output, and how many there are.
    pub offset: u32,
    pub len: u32,
    pub model: u16,
    /// The batch's first model that is on the same rig as this one.
    pub rig: u16,
    pub reduced: bool,
}

impl Job {
    pub fn can_share_a_vector(&self, other: &Job) -> bool {
        self.rig == other.rig && self.reduced == other.reduced
    }

    /// Sorting by this brings together the jobs that can share a vector. Among them each model's are together, in case
    /// it has clips of its own.
    pub fn sort_key(&self) -> u128 {
        let run = u64::from(self.rig) << 17 | u64::from(self.reduced) << 16 | u64::from(self.model);
        u128::from(run) << 32 | u128::from(self.offset)
    }
}
