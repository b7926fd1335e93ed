//! Saving and restoring a whole crowd, and a checksum of its state.

use super::Crowd;
use crate::{
    crowd::persist::{checksum::checksum, read::read, snapshot::Snapshot},
    error::Result,
};
use std::sync::Arc;

impl Crowd {
    /// Copies the crowd into `snapshot`. That allocates only if the crowd has grown since `snapshot` was last used.
    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.state.copy_from(&self.state);
        snapshot.catalog.clone_from(&self.catalog);
    }

    /// Puts the crowd back as `snapshot` has it. The same commands then give the same handles, events and root motion.
    ///
    /// The crowd keeps its own models. If they have not changed since the save, this is a plain copy; otherwise it goes by
    /// name, as [`Crowd::restore_bytes`] does.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        if !Arc::ptr_eq(&self.catalog, &snapshot.catalog) {
            return self.restore_bytes(&snapshot.to_bytes()?);
        }
        self.state.copy_from(&snapshot.state);
        Ok(())
    }

    /// Puts the crowd back as the bytes of [`Snapshot::to_bytes`] have it.
    ///
    /// The crowd must have each model that they use, with the timing and logic of every clip, blend and machine in use
    /// unchanged; poses and the order of things may differ. Bytes that don't fit, or are damaged, are refused with the
    /// reason, and leave the crowd as it was.
    pub fn restore_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        (self.state, self.catalog) = read(bytes, &self.catalog)?;
        Ok(())
    }

    /// A hash of all that decides the crowd's future, for spotting desyncs. It is the same on every platform, and leaves
    /// out detail levels, listeners and what is waiting for the queue.
    pub fn checksum(&self) -> u64 {
        checksum(&self.state, &self.catalog)
    }
}
