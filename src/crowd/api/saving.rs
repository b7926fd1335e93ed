//! Saving and restoring a whole crowd, and a checksum of its state.

use super::Crowd;
use crate::{
    crowd::persist::{
        checksum::checksum,
        matching::change::ContentChange,
        read::{Rules, read},
        restore::{restore, restore_lenient},
        snapshot::Snapshot,
    },
    error::Result,
};

impl Crowd {
    /// Copies the crowd into `snapshot`. That allocates only if the crowd has grown since `snapshot` was last used.
    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.state.copy_from(&self.state);
        snapshot.catalog.clone_from(&self.catalog);
    }

    /// Puts the crowd back as `snapshot` has it. The same commands then give the same handles, events and root motion.
    ///
    /// The crowd keeps its own models and listeners. This is a plain copy unless a model that the snapshot uses has been
    /// removed or replaced since the save; then it goes by name, as [`Crowd::restore_bytes`] does.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        restore(&mut self.state, &mut self.catalog, snapshot)
    }

    /// Like [`Crowd::restore`], but where a model's timing or logic has changed since the save, its players carry on as
    /// they would through [`Crowd::replace_model`]. It lists what has changed in the models that the snapshot uses. If the
    /// list is empty, the restore was exact.
    ///
    /// It is still an error if the crowd lacks one of those models.
    pub fn restore_lenient(&mut self, snapshot: &Snapshot) -> Result<Vec<ContentChange>> {
        restore_lenient(&mut self.state, &mut self.catalog, snapshot)
    }

    /// Puts the crowd back as the bytes of [`Snapshot::to_bytes`] have it.
    ///
    /// The crowd must have each model that they use, with the timing and logic of every clip, blend and machine in use
    /// unchanged; poses and the order of things may differ. Bytes that don't fit, or are damaged, are refused with the
    /// reason, and leave the crowd as it was.
    pub fn restore_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        read(&mut self.state, &mut self.catalog, bytes, Rules { lenient: false, retired: &[] }).map(drop)
    }

    /// [`Crowd::restore_lenient`] from the bytes of [`Snapshot::to_bytes`]. A playhead whose clip or blend is unchanged
    /// stays exactly as it was, and any other carries on by name and phase.
    ///
    /// The bytes don't hold the old models, so nothing is reported that only those could name. In particular a range that
    /// was open in a changed clip gets no `End`: take it as closed.
    pub fn restore_bytes_lenient(&mut self, bytes: &[u8]) -> Result<Vec<ContentChange>> {
        read(&mut self.state, &mut self.catalog, bytes, Rules { lenient: true, retired: &[] })
    }

    /// A hash of all that decides the crowd's future, for spotting desyncs. It is the same on every platform, and leaves
    /// out detail levels, listeners and what is waiting for the queue.
    pub fn checksum(&self) -> u64 {
        checksum(&self.state, &self.catalog)
    }
}
