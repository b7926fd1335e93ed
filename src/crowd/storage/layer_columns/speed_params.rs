//! The lanes of one layer whose states take their speed from a parameter.
//!
//! Setting a parameter costs them nothing extra. Instead each step compares it with what the lane last took up. The columns
//! have all that it takes to work out a lane's scale, so that its machine need not be read.

use crate::{
    asset::tables::Tables,
    crowd::{
        layer::{
            machine::{MachineState, speed::Multiplier},
            params::Params,
        },
        storage::mask::Mask,
    },
    simd::Grouped,
};

/// The columns are empty until a lane needs them, and mean nothing outside `lanes`.
#[derive(Debug, Default)]
pub(crate) struct SpeedParams {
    pub lanes: Mask,
    /// The position of each state's parameter in its model.
    pub params: Grouped<u32>,
    /// Each [`Multiplier`]'s size, and then its sign. The machine's own copy is out of date.
    pub sizes: Grouped<i32>,
    pub negative: Mask,
    /// Each state's scale at a multiplier of 1.
    pub own_scales: Grouped<i32>,
}

impl SpeedParams {
    /// That of a lane whose state has a speed parameter.
    #[inline(always)]
    pub fn multiplier(&self, index: usize) -> Option<Multiplier> {
        let size = *self.sizes.get(index).filter(|_| self.lanes.has(index))?;
        Some(Multiplier { size: size as u32, negative: self.negative.has(index) })
    }

    /// Whether a lane has yet to take up a new value of its parameter.
    #[inline(always)]
    pub fn is_pending(&self, index: usize, params: Params<'_>) -> bool {
        self.multiplier(index).is_some_and(|old| old.following(params.get(self.params[index] as u16)) != old)
    }

    /// Follows a lane's machine, and says whether its state has a speed parameter.
    #[inline]
    pub fn store(&mut self, index: usize, machine: Option<&MachineState>, model: &Tables, groups: usize) -> bool {
        let Some((machine, param)) = machine.and_then(|machine| Some((machine, machine.state(model).speed_param?)))
        else {
            if !self.sizes.is_empty() {
                self.lanes.set(index, false);
            }
            return false;
        };
        self.params.cover(groups, 0);
        self.sizes.cover(groups, 0);
        self.own_scales.cover(groups, 0);
        self.lanes.add(index);
        self.params[index] = param.into();
        self.sizes[index] = machine.multiplier.size as i32;
        self.negative.set(index, machine.multiplier.negative);
        self.own_scales[index] = machine.own_scale(model);
        true
    }

    pub fn copy_from(&mut self, other: &SpeedParams) {
        self.lanes.clone_from(&other.lanes);
        self.params.copy_from(&other.params);
        self.sizes.copy_from(&other.sizes);
        self.negative.clone_from(&other.negative);
        self.own_scales.copy_from(&other.own_scales);
    }

    pub fn bytes(&self) -> usize {
        2 * size_of::<Mask>() + size_of_val(&*self.params) + size_of_val(&*self.sizes) + size_of_val(&*self.own_scales)
    }
}
