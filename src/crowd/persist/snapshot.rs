//! A copy of a crowd's state in memory.

use super::write::write;
use crate::{
    crowd::storage::{catalog::Catalog, state::State},
    error::{Error, Result},
};
use std::{fmt, sync::Arc};

/// A copy of all of a crowd's state. Saving into the same one again reuses its memory.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) state: State,
    pub(crate) catalog: Arc<Catalog>,
}

impl Snapshot {
    /// The snapshot of a crowd with no models and no players, to save into.
    pub fn new() -> Snapshot {
        Snapshot { state: State::default(), catalog: Arc::new(Catalog::new(&[])) }
    }

    /// The snapshot as versioned bytes for [`Crowd::restore_bytes`](crate::Crowd::restore_bytes), which are the same on every platform.
    ///
    /// It is an error if records of a model that was removed or replaced were still waiting for a step.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        if let Some(model) = self.state.retired.first() {
            let model = model.label();
            let why = format!("records of the old {model} are waiting for the queue; step before saving");
            return Err(Error::Snapshot(why));
        }
        Ok(write(&self.state, &self.catalog))
    }

    /// The bytes that saving or restoring it copies, to budget a ring of snapshots by. [`Snapshot::to_bytes`] has another
    /// length.
    pub fn size(&self) -> usize {
        self.state.bytes()
    }
}

impl Default for Snapshot {
    fn default() -> Snapshot {
        Snapshot::new()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("players", &self.state.live())
            .field("tick", &self.state.now)
            .finish_non_exhaustive()
    }
}
