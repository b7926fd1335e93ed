//! Turns raw payloads into shared values, each stored once.

use super::{
    hash,
    id::EventId,
    loaded::{Data, LoadedPayload},
    payload_type::{RustType, Typed},
    raw::RawPayload,
    registry::Registry,
    shape::Shape,
};
use std::{any::TypeId, collections::HashMap};

/// Loads payloads through a registry, and shares the equal ones among all that it has loaded.
///
/// Rust values are shared by their type's own equality, which can be looser than that of their data. The data is
/// shared only when it is the same, so patterns and sync keys never depend on which model was loaded first.
pub(crate) struct Interner {
    registry: Registry,
    /// By the data as it was written: as authored, and mirrored.
    written: [HashMap<RawPayload, LoadedPayload>; 2],
    /// By the data in its normal form.
    resolved: HashMap<RawPayload, LoadedPayload>,
    values: HashMap<(TypeId, u64), Vec<Typed>>,
}

impl Interner {
    pub fn new(registry: &Registry) -> Interner {
        Interner {
            registry: registry.clone(),
            written: Default::default(),
            resolved: HashMap::new(),
            values: HashMap::new(),
        }
    }

    /// The error names the type and the field.
    pub fn load(&mut self, payload: &RawPayload, mirrored: bool) -> Result<LoadedPayload, String> {
        if let Some(loaded) = self.written[usize::from(mirrored)].get(payload) {
            return Ok(loaded.clone());
        }
        let (raw, typed) = self.registry.read(payload, mirrored)?;
        let loaded = self.resolved.entry(raw).or_insert_with_key(|raw| {
            let known = self.registry.get(raw.type_name());
            let rust = known.and_then(|known| known.rust.as_ref());
            let data = Data {
                raw: raw.clone(),
                type_name: EventId::new(raw.type_name()),
                leaves: hash::payload_leaves(raw.fields(), known.map_or(&Shape::Any, |known| &known.shape)),
                sync_key: self.registry.key_of(raw).to_bits(),
                declares_sync_key: self.registry.declares_sync(raw.type_name()),
            };
            LoadedPayload {
                type_id: rust.map_or(TypeId::of::<Data>(), |rust| rust.id),
                typed: rust.zip(typed).map(|(rust, typed)| share(&mut self.values, rust, typed)),
                data: data.into(),
            }
        });
        self.written[usize::from(mirrored)].insert(payload.clone(), loaded.clone());
        Ok(loaded.clone())
    }
}

fn share(values: &mut HashMap<(TypeId, u64), Vec<Typed>>, rust: &RustType, new: Typed) -> Typed {
    let bucket = values.entry((rust.id, (rust.bucket)(&new))).or_default();
    bucket.iter().find(|old| (rust.equal)(old, &new)).cloned().unwrap_or_else(|| {
        bucket.push(new.clone());
        new
    })
}
