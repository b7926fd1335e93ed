//! A payload as a loaded model holds it.

use super::{declaration::Payload, id::EventId, payload_type::Typed, raw::RawPayload};
use std::{any::TypeId, fmt, sync::Arc};

/// A payload that is ready to poll. Cloning shares it.
#[derive(Clone)]
pub(crate) struct LoadedPayload {
    /// Kept outside the `Arc`, so that passing over a payload of another type follows no pointer.
    pub(super) type_id: TypeId,
    pub(super) typed: Option<Typed>,
    pub(super) data: Arc<Data>,
}

pub(super) struct Data {
    pub(super) raw: RawPayload,
    pub(super) type_name: EventId,
    pub(super) leaves: Box<[u64]>,
    pub(super) sync_key: u64,
    pub(super) declares_sync_key: bool,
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
