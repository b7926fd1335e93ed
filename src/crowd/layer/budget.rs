//! How many records a player may add to a step, and what happens when it has more.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The length of the list of records at which it is spent.
    end: usize,
    overrun: Overrun,
}

/// What a player does about records that it has no room for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Overrun {
    /// It counts them instead.
    Fold,
    /// It stops where it is. Its records and its layers are then worth nothing, and the caller has to start again.
    GiveUp,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { end: usize::MAX, overrun: Overrun::Fold };

    /// Room for `records` more in a list that has `used`. There must be room for at least one.
    #[inline]
    pub fn new(used: usize, records: usize, overrun: Overrun) -> Budget {
        debug_assert!(records > 0, "an end of 0 stands for having given up");
        Budget { end: used.saturating_add(records), overrun }
    }

    /// How many more records fit in a list that has `used`.
    #[inline]
    pub fn room(self, used: usize) -> usize {
        self.end.saturating_sub(used)
    }

    /// Notes that the player's records would at least fill the budget, and says whether it may fold them. If not, it has
    /// given up.
    pub fn overrun(&mut self) -> bool {
        if self.overrun == Overrun::GiveUp {
            self.end = 0;
        }
        !self.has_given_up()
    }

    #[inline]
    pub fn has_given_up(self) -> bool {
        self.end == 0
    }
}
