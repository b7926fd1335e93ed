//! Where each of a crowd's models has a parameter, a layer or a trigger. Their handles stand for names, and each model
//! has its own order.

use super::runs::Run;
use crate::{
    asset::{
        format::data::ModelData,
        handles::{Layer, Param, Trigger},
        model::Model,
        tables::Tables,
    },
    crowd::storage::{block::Block, catalog::Catalog},
    error::Error,
    simd::{GROUP, step::StepLanes},
};

/// A handle that stands for a name.
pub(super) trait Named: Copy + PartialEq {
    /// What errors call it.
    const WHAT: &'static str;

    fn all(model: &Tables) -> &[Self];
    fn name(data: &ModelData, position: usize) -> &str;

    #[inline]
    fn position(self, model: &Tables) -> Option<usize> {
        Self::all(model).iter().position(|&other| other == self)
    }

    /// The error for a `model` that lacks it. Another model may know its name.
    #[cold]
    fn missing_from(self, model: &Model, catalog: &Catalog) -> Error {
        let name_in = |other: &Model| self.position(other.tables()).map(|at| Self::name(other.data(), at).to_owned());
        let not_found = |name| Error::NotFound { owner: model.label(), what: Self::WHAT, name, nearest: None };
        catalog.models().find_map(name_in).map_or(Error::StaleHandle { what: Self::WHAT }, not_found)
    }
}

impl Named for Param {
    const WHAT: &'static str = "parameter";

    fn all(model: &Tables) -> &[Param] {
        &model.params
    }

    fn name(data: &ModelData, position: usize) -> &str {
        &data.params[position].name
    }
}

impl Named for Layer {
    const WHAT: &'static str = "layer";

    fn all(model: &Tables) -> &[Layer] {
        &model.layers
    }

    fn name(data: &ModelData, position: usize) -> &str {
        &data.layers[position].name
    }
}

impl Named for Trigger {
    const WHAT: &'static str = "trigger";

    fn all(model: &Tables) -> &[Trigger] {
        &model.triggers
    }

    fn name(data: &ModelData, position: usize) -> &str {
        &data.triggers[position].name
    }
}

/// The position of one handle in every model, looked up once for a call that sets many players.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// By the catalog's index; [`Route::NOWHERE`] if the model lacks it.
    positions: Vec<u16>,
    /// The different positions that there are. Models that share their markup have one.
    distinct: Vec<u16>,
    everywhere: bool,
    /// For a parameter: every number that any model's transitions compare it with.
    pub thresholds: Vec<f32>,
}

impl Route {
    const NOWHERE: u16 = u16::MAX;

    /// Looks `handle` up in each model. It is an error if none has it.
    pub fn find<T: Named>(&mut self, handle: T, catalog: &Catalog) -> Result<(), Error> {
        self.positions.clear();
        self.positions.resize(catalog.entries.len(), Route::NOWHERE);
        self.distinct.clear();
        self.everywhere = true;
        for (index, model) in catalog.indexed_models() {
            let Some(position) = handle.position(model.tables()) else {
                self.everywhere = false;
                continue;
            };
            self.positions[usize::from(index)] = position as u16;
            if !self.distinct.contains(&(position as u16)) {
                self.distinct.push(position as u16);
            }
        }
        if self.distinct.is_empty() { Err(Error::StaleHandle { what: T::WHAT }) } else { Ok(()) }
    }

    /// [`Route::find`] for a parameter, with its thresholds.
    pub fn find_param(&mut self, param: Param, catalog: &Catalog) -> Result<(), Error> {
        self.find(param, catalog)?;
        self.thresholds.clear();
        for (index, model) in catalog.indexed_models() {
            if let Some(position) = self.position(index) {
                self.thresholds.extend(&model.tables().thresholds[position]);
            }
        }
        self.thresholds.sort_unstable_by(f32::total_cmp);
        self.thresholds.dedup();
        Ok(())
    }

    #[inline(always)]
    pub fn position(&self, model: u16) -> Option<usize> {
        self.positions.get(usize::from(model)).filter(|&&position| position != Route::NOWHERE).map(|&at| at.into())
    }

    pub fn is_everywhere(&self) -> bool {
        self.everywhere
    }

    /// Calls `visit` with each position that live players of `run` have the handle at, and those players' lanes.
    #[inline(always)]
    pub fn split<L: StepLanes>(
        &self,
        lanes: L,
        block: &mut Block,
        run: Run<'_>,
        mut visit: impl FnMut(&mut Block, usize, u64),
    ) {
        let live = run.lanes & block.live.lanes(run.group);
        if live == 0 {
            return;
        }
        let is_uniform = self.everywhere && self.distinct.len() == 1;
        let mut positions = [0; GROUP];
        if !is_uniform {
            for (position, &model) in positions.iter_mut().zip(block.models.group(run.group)) {
                *position = self.positions.get(usize::from(model)).copied().unwrap_or(Route::NOWHERE);
            }
        }
        for &position in &self.distinct {
            let here = if is_uniform { live } else { live & lanes.lanes_where(|lane| positions[lane] == position) };
            if here != 0 {
                visit(block, position.into(), here);
            }
        }
    }
}
