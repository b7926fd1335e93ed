//! One checked player of a pose call.

/// One player to pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub slot: u32,
    /// Where its items start in the output, and how many there are.
    pub offset: u32,
    pub len: u32,
    pub model: u16,
    pub reduced: bool,
}

impl Job {
    /// Jobs can share a vector if this is equal.
    pub fn rig(&self) -> (u16, bool) {
        (self.model, self.reduced)
    }
}
