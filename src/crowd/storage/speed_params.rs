//! The lanes of one layer whose states take their speed from a parameter.
//!
//! Setting a parameter costs them nothing extra. Instead each step compares it with what the lane last took up.

use super::mask::Mask;
use crate::{
    asset::tables::Tables,
    crowd::layer::{
        machine::{MachineState, speed::Multiplier},
        params::Params,
    },
    simd::Grouped,
};

/// All that it takes to work out a lane's scale, so that its machine need not be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpeedParam {
    /// The machine's own copy is out of date.
    pub multiplier: Multiplier,
    /// The state's scale at a multiplier of 1.
    pub own_scale: i32,
    param: u16,
}

impl SpeedParam {
    /// What the multiplier is to become, if that is not what it is.
    #[inline(always)]
    pub fn pending(&self, params: Params<'_>) -> Option<Multiplier> {
        Some(self.multiplier.following(params.get(self.param))).filter(|&new| new != self.multiplier)
    }
}

#[derive(Debug, Default)]
pub(crate) struct SpeedParams {
    pub lanes: Mask,
    /// It is empty until a lane needs it, and means nothing in the others.
    pub column: Grouped<SpeedParam>,
}

impl SpeedParams {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&SpeedParam> {
        self.column.get(index).filter(|_| self.lanes.has(index))
    }

    /// Follows a lane's machine, and says whether its state has a speed parameter.
    #[inline]
    pub fn store(&mut self, index: usize, machine: Option<&MachineState>, model: &Tables, groups: usize) -> bool {
        let Some((machine, param)) = machine.and_then(|machine| Some((machine, machine.state(model).speed_param?)))
        else {
            if !self.column.is_empty() {
                self.lanes.set(index, false);
            }
            return false;
        };
        let lane = SpeedParam { multiplier: machine.multiplier, own_scale: machine.own_scale(model), param };
        self.column.cover(groups, lane);
        self.column[index] = lane;
        self.lanes.add(index);
        true
    }

    pub fn copy_from(&mut self, other: &SpeedParams) {
        self.lanes.clone_from(&other.lanes);
        self.column.copy_from(&other.column);
    }

    pub fn bytes(&self) -> usize {
        size_of::<Mask>() + size_of_val(&*self.column)
    }
}
