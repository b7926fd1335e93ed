//! A player's parameters, as its layers read them.

use crate::simd::Grouped;

/// One player's entries in columns of parameters. Column `i` holds parameter `i` of the player's model.
#[derive(Clone, Copy)]
pub(crate) struct Params<'a> {
    pub columns: &'a [Grouped<f32>],
    pub index: usize,
}

impl Params<'_> {
    #[inline(always)]
    pub fn get(self, param: u16) -> f32 {
        self.columns[usize::from(param)][self.index]
    }
}
