//! Looking up a row for each lane of a group, each in a table of its own, with no branch for any lane.

use crate::simd::GROUP;
use std::marker::PhantomData;

/// A row for each lane of a group.
pub(crate) type Picked<'t, R> = [&'t R; GROUP];

/// A table for each lane of a group.
#[repr(align(64))]
pub(crate) struct LaneTables<'t, R> {
    /// Each is the start of a slice that lives for `'t`, and has a row at that lane's `lasts`.
    starts: [*const R; GROUP],
    lasts: [u32; GROUP],
    /// The one row of a lane whose table is empty.
    spare: &'t R,
    tables: PhantomData<&'t [R]>,
}

/// The start of `table`, or of `spare` if that is empty, and an index that it has.
#[inline(always)]
fn start_and_last<R>(table: &[R], spare: &R) -> (*const R, u32) {
    match table.len().checked_sub(1) {
        Some(last) => (table.as_ptr(), last as u32),
        None => (spare, 0),
    }
}

impl<'t, R> LaneTables<'t, R> {
    /// With `table` in every lane.
    #[inline(always)]
    pub fn new(table: &'t [R], spare: &'t R) -> LaneTables<'t, R> {
        let (start, last) = start_and_last(table, spare);
        LaneTables { starts: [start; GROUP], lasts: [last; GROUP], spare, tables: PhantomData }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, table: &'t [R]) {
        (self.starts[lane], self.lasts[lane]) = start_and_last(table, self.spare);
    }

    /// Gives each lane the row at its index, or its table's last if the index is past that.
    #[inline(always)]
    pub fn pick(&self, indices: &[u32; GROUP], picked: &mut Picked<'t, R>) {
        for lane in 0..GROUP {
            let index = indices[lane].min(self.lasts[lane]);
            // SAFETY: the lane's slice has a row at `lasts`, and so at `index`.
            picked[lane] = unsafe { &*self.starts[lane].add(index as usize) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_gets_a_row_of_its_own_table_whatever_its_index() {
        let mut tables = LaneTables::new(&[10, 11, 12], &-1);
        tables.set(2, &[20, 21]);
        tables.set(3, &[20, 21]);
        tables.set(4, &[]);
        let mut indices = [0; GROUP];
        indices[..5].copy_from_slice(&[1, u32::MAX, 0, 2, 0]);
        let mut picked = [&0; GROUP];
        tables.pick(&indices, &mut picked);
        assert_eq!(picked[..6], [&11, &12, &20, &21, &-1, &10]);
    }
}
