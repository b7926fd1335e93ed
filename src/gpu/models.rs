//! The models that a GPU has, as one buffer.

use super::{export::Exporter, sync_tables::SyncTables};
use crate::{
    asset::{model::Model, skeleton::MAX_JOINTS, transform::Mat3x4},
    crowd::Crowd,
    error::{Error, Result},
    pose::PoseKind,
};
use std::{collections::HashMap, fmt};

/// WebGPU's default `maxStorageBufferBindingSize`.
const DEFAULT_LIMIT: u64 = 128 << 20;
/// Vulkan and Direct3D count a binding's bytes in 32 bits.
const GREATEST_LIMIT: u64 = u32::MAX as u64;
/// Pages start at multiples of this many items, which for every kind is a multiple of the 256 bytes that a binding needs.
const PAGE_UNIT: usize = 64;

/// Models' keys, skeletons, masks and inverse binds as flat bytes, to upload once.
///
/// A clip or a rig that several models share is there once. It keeps its models alive, and serves any crowd that has them.
#[derive(Clone)]
pub struct Models {
    exporter: Exporter,
    /// By the address in memory of each model's tables.
    entries: HashMap<usize, Entry>,
    /// The [`SyncTables::period`] of every blend, model after model, or 0 for one that has no tables.
    periods: Vec<u16>,
    /// The most bytes in one binding.
    limit: u64,
}

#[derive(Clone)]
struct Entry {
    model: Model,
    address: u32,
    first_period: u32,
}

/// What a call needs of one of its crowd's models.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Binding {
    /// It is 0 if the GPU doesn't have the model.
    pub address: u32,
    /// The items of output that each of its players takes.
    pub len: u32,
    /// Where its blends start in [`Models::periods`].
    pub first_period: u32,
}

fn key(model: &Model) -> usize {
    std::ptr::from_ref(model.tables()).addr()
}

/// The bytes of one item of an output.
pub(super) fn item_size(kind: PoseKind) -> u64 {
    match kind {
        PoseKind::Skin | PoseKind::Joints => size_of::<Mat3x4>() as u64,
        PoseKind::Morphs => size_of::<f32>() as u64,
    }
}

impl Models {
    /// No models, for a device with WebGPU's default limits.
    pub fn new() -> Models {
        Models { exporter: Exporter::new(), entries: HashMap::new(), periods: Vec::new(), limit: DEFAULT_LIMIT }
    }

    /// No models, for a device that can bind so many `bytes` of a storage buffer. That makes room for more models, and
    /// makes [pages](Models::page_len) longer. No more than 4 GiB are used.
    ///
    /// # Errors
    ///
    /// If `bytes` is under WebGPU's default of 128 MiB.
    pub fn with_binding_limit(bytes: u64) -> Result<Models> {
        if bytes < DEFAULT_LIMIT {
            let range = DEFAULT_LIMIT as f64..=f64::INFINITY;
            return Err(Error::out_of_range("the binding limit", bytes as f64, range));
        }
        Ok(Models { limit: bytes.min(GREATEST_LIMIT), ..Models::new() })
    }

    /// All of these models, such as [`Crowd::models`], for a device with WebGPU's default limits.
    ///
    /// # Errors
    ///
    /// As for [`Models::add`].
    pub fn of<'a>(models: impl IntoIterator<Item = &'a Model>) -> Result<Models> {
        let mut all = Models::new();
        for model in models {
            all.add(model)?;
        }
        Ok(all)
    }

    /// Adds a model, unless it is there already. The bytes only grow, so only those past the old end need uploading.
    ///
    /// After a hot reload, add the new model. It takes room only for what changed, and the old one stays.
    ///
    /// # Errors
    ///
    /// If the bytes would no longer fit one binding. Nothing is changed then, and the CPU can still pose the model.
    pub fn add(&mut self, model: &Model) -> Result<()> {
        if self.contains(model) {
            return Ok(());
        }
        let before = self.bytes().len();
        let blends = 0..model.tables().blends.len() as u16;
        let sync_tables = Vec::from_iter(blends.map(|blend| SyncTables::of(model.tables(), blend)));
        let address = self.exporter.model(model, &sync_tables);
        let after = self.bytes().len();
        if after as u64 > self.limit {
            self.exporter.truncate(before);
            return Err(Error::Invalid(format!(
                "{} doesn't fit on the GPU: it needs {} bytes, and {} of a binding's {} are free; pose it on the CPU, or \
                 keep it in another `gpu::Models`",
                model.label(),
                after - before,
                self.limit - before as u64,
                self.limit,
            )));
        }
        let first_period = self.periods.len() as u32;
        self.periods.extend(sync_tables.iter().map(|tables| tables.as_ref().map_or(0, |tables| tables.period)));
        self.entries.insert(key(model), Entry { model: model.clone(), address, first_period });
        Ok(())
    }

    /// Whether it has this very model, and not merely one that was loaded from the same file.
    pub fn contains(&self, model: &Model) -> bool {
        self.entries.contains_key(&key(model))
    }

    /// The contents of binding 0. They are never empty.
    pub fn bytes(&self) -> &[u8] {
        self.exporter.bytes()
    }

    /// How many items there are from one *page* of an output to the next. A page is as much as one binding holds, and a
    /// player is in page `offset / page_len`. Adding a model leaves it as it is, unless that model's palette has over
    /// 16,384 matrices.
    pub fn page_len(&self, kind: PoseKind) -> usize {
        // A page's binding also has room for the whole of a player that starts on its last item.
        let longest = self.entries.values().map(|entry| kind.len(entry.model.skeleton())).fold(MAX_JOINTS, usize::max);
        (self.binding_len(kind) - longest) / PAGE_UNIT * PAGE_UNIT
    }

    /// The most items of an output that one binding holds.
    pub(super) fn binding_len(&self, kind: PoseKind) -> usize {
        (self.limit / item_size(kind)) as usize
    }

    pub(super) fn periods(&self) -> &[u16] {
        &self.periods
    }

    /// Replaces `bindings` with one for each of the crowd's indices of a model.
    pub(super) fn bind(&self, crowd: &Crowd, kind: PoseKind, bindings: &mut Vec<Binding>) {
        bindings.clear();
        for (index, model) in crowd.indexed_models() {
            bindings.resize(index.into(), Binding::default());
            bindings.push(self.entries.get(&key(model)).map_or(Binding::default(), |entry| Binding {
                address: entry.address,
                len: kind.len(model.skeleton()) as u32,
                first_period: entry.first_period,
            }));
        }
    }

    /// The error for a player whose `model` is not here.
    #[cold]
    pub(super) fn lacks(&self, model: &Model) -> Error {
        let why = match self.entries.values().any(|entry| entry.model.name() == model.name()) {
            true => "was loaded again after it was added to these `gpu::Models`; add the one that the crowd has now",
            false => "is not in these `gpu::Models`; add it, or pose its players on the CPU",
        };
        Error::Invalid(format!("{} {why}", model.label()))
    }
}

impl Default for Models {
    fn default() -> Models {
        Models::new()
    }
}

impl fmt::Debug for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Models");
        fields.field("models", &self.entries.len()).field("bytes", &self.bytes().len()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::{JointSource, ModelSource, builtin};

    #[test]
    fn a_model_that_does_not_fit_is_refused_by_name_and_leaves_no_trace() {
        let small = ModelSource::new("pebble").joint(JointSource::new("Root")).build().unwrap();
        let large = builtin::model();
        let mut models = Models { limit: 10_000, ..Models::of([&small]).unwrap() };
        let before = models.bytes().to_vec();

        let error = models.add(&large).unwrap_err().to_string();
        assert!(error.starts_with("model \"humanoid\" doesn't fit on the GPU"), "{error}");
        assert!(models.bytes() == before && !models.contains(&large));

        models.limit = DEFAULT_LIMIT;
        models.add(&large).unwrap();
        assert!(models.bytes() == Models::of([&small, &large]).unwrap().bytes());
    }
}
