//! Turns raw payloads into shared values, each stored once.

use super::{
    EventId, Payload, RawPayload, Registry, hash,
    registry::{RustType, Typed},
    shape::Shape,
};
use std::{any::TypeId, collections::HashMap, fmt, sync::Arc};

/// A payload that is ready to poll. Cloning shares it.
#[derive(Clone)]
pub(crate) struct LoadedPayload {
    /// Kept outside the `Arc`, so that passing over a payload of another type follows no pointer.
    type_id: TypeId,
    typed: Option<Typed>,
    data: Arc<Data>,
}

struct Data {
    raw: RawPayload,
    type_name: EventId,
    leaves: Box<[u64]>,
    sync_key: u64,
    declares_sync_key: bool,
}

impl LoadedPayload {
    #[inline]
    pub fn get<T: Payload>(&self) -> Option<&T> {
        if self.type_id == TypeId::of::<T>() { self.typed.as_ref()?.downcast_ref() } else { None }
    }

    /// The data, after upgrading and mirroring.
    pub fn raw(&self) -> &RawPayload {
        &self.data.raw
    }

    pub fn sync_key(&self) -> u64 {
        self.data.sync_key
    }

    pub fn declares_sync_key(&self) -> bool {
        self.data.declares_sync_key
    }

    #[inline]
    pub(super) fn matches(&self, type_name: Option<EventId>, leaves: &[[u64; 2]]) -> bool {
        let data = &*self.data;
        type_name.is_none_or(|name| name == data.type_name)
            && leaves.iter().all(|forms| forms.iter().any(|leaf| data.leaves.binary_search(leaf).is_ok()))
    }
}

impl fmt::Debug for LoadedPayload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.raw())
    }
}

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
        let (written, resolved, values) = Default::default();
        Interner { registry: registry.clone(), written, resolved, values }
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
