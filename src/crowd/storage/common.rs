//! A value that all of a block's lanes may have in common, which spares a pass from reading their column.

/// It only ever loosens: lanes that once differed count as differing from then on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Common<T> {
    /// No lane has had a value yet.
    #[default]
    Unset,
    Same(T),
    Mixed,
}

impl<T: Copy + PartialEq> Common<T> {
    /// Notes that a lane has `value`.
    #[inline(always)]
    pub fn note(&mut self, value: T) {
        *self = if self.admits(value) && *self != Common::Mixed { Common::Same(value) } else { Common::Mixed };
    }

    /// Whether a lane can have `value`, or be the first to.
    #[inline(always)]
    pub fn admits(self, value: T) -> bool {
        !matches!(self, Common::Same(same) if same != value)
    }
}
