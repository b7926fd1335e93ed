//! A hash of all that decides a crowd's future. It goes by the stored form, and so not by how the columns have it.

use super::format::encode;
use crate::crowd::{
    layer::state::Layers,
    storage::{catalog::Catalog, mask::BLOCK, state::State},
};
use postcard::ser_flavors::Flavor;
use xxhash_rust::xxh3::Xxh3Default;

pub(crate) fn checksum(state: &State, catalog: &Catalog) -> u64 {
    let mut hasher = Hasher { state: Xxh3Default::new(), buffer: [0; 1024], filled: 0 };
    let mut layers = Layers::new();
    hasher.add(&(state.now, state.remainder, &state.free));
    for (number, block) in state.blocks.iter().enumerate() {
        for index in 0..BLOCK.min(state.slots - number * BLOCK) {
            hasher.add(&block.generations[index]);
            if block.live.has(index) {
                let model = catalog.tables(block.models[index]);
                block.load(index, state.now, model, &mut layers);
                hasher.add(&(model.id.0.to_le_bytes(), block.tag(index), block.paused.has(index), layers.len()));
                for layer in &layers {
                    hasher.add(&encode::layer(layer));
                    if let Some(extras) = encode::extras(layer) {
                        hasher.add(&extras);
                    }
                }
                for column in &block.params[..model.params.len()] {
                    hasher.add(&column[index]);
                }
            }
        }
        hasher.add(&block.carried.len());
        for (index, travel) in &block.carried {
            hasher.add(&(index, encode::root_delta(travel)));
        }
    }
    hasher.flush();
    hasher.state.digest()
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
