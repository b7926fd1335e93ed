//! Saving and restoring a whole crowd in memory, and a checksum of its state.

use super::saved;
use crate::{
    Result,
    crowd::{
        Crowd,
        layer::state::Layers,
        storage::{catalog::Catalog, columns::PlayerRow, state::State},
    },
};
use postcard::ser_flavors::Flavor;
use std::{fmt, sync::Arc};
use xxhash_rust::xxh3::Xxh3Default;

/// A copy of all of a crowd's state. Saving into the same one again reuses its memory.
#[derive(Clone)]
pub struct Snapshot {
    state: State,
    catalog: Arc<Catalog>,
}

impl Snapshot {
    /// The snapshot of a crowd with no models and no players, to save into.
    pub fn new() -> Snapshot {
        Snapshot { state: State::default(), catalog: Arc::new(Catalog::new(&[])) }
    }

    /// The snapshot as versioned bytes for [`Crowd::restore_bytes`], which are the same on every platform.
    ///
    /// It is an error if records of a model that was removed or replaced were still waiting for a step.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        saved::write(&self.state, &self.catalog)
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
        (self.state, self.catalog) = saved::read(bytes, &self.catalog)?;
        Ok(())
    }

    /// A hash of all that decides the crowd's future, for spotting desyncs. It is the same on every platform, and leaves
    /// out detail levels, listeners and what is waiting for the queue.
    pub fn checksum(&self) -> u64 {
        let (state, mut decks) = (&self.state, Layers::new());
        let mut hasher = Hasher { state: Xxh3Default::new(), buffer: [0; 1024], filled: 0 };
        hasher.add(&(state.now, state.remainder, &state.free));
        for block in &state.blocks {
            for (index, (clock, info)) in block.columns.clocks.iter().zip(&block.columns.infos).enumerate() {
                hasher.add(&clock.generation);
                if clock.is_live() {
                    let model = self.model_at(info.model);
                    block.columns.load(index, state.now, &self.catalog, &mut decks);
                    hasher.add(&(model.id().0.to_le_bytes(), clock.tag, info.is(PlayerRow::PAUSED), &decks));
                    block.params[..model.params().len()].iter().for_each(|column| hasher.add(&column[index]));
                }
            }
            hasher.add(&block.carried);
        }
        hasher.flush();
        hasher.state.digest()
    }
}

/// Hashes values in their stored form, without keeping that.
struct Hasher {
    state: Xxh3Default,
    buffer: [u8; 1024],
    filled: usize,
}

impl Hasher {
    fn add(&mut self, value: &impl serde::Serialize) {
        postcard::serialize_with_flavor(value, self).expect("plain data always serialises");
    }

    #[cold]
    fn flush(&mut self) {
        self.state.update(&self.buffer[..std::mem::take(&mut self.filled)]);
    }
}

impl Flavor for &mut Hasher {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        if self.filled >= self.buffer.len() {
            self.flush();
        }
        self.buffer[self.filled] = byte;
        self.filled += 1;
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
