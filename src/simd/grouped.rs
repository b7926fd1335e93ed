//! A column of values in groups of 64, so that one word has a bit for each lane of a group.

use super::cache::prefetch;
use std::ops::{Deref, DerefMut};

/// The lanes in a group.
pub(crate) const GROUP: usize = 64;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Group<T>([T; GROUP]);

/// Whole groups, each starting on a cache line. As a slice it includes the lanes that pad the last one.
///
/// A column that few players need stays empty until one of them does. The methods that take a `usual` value serve such a
/// column: every lane past its end has that value.
#[derive(Debug)]
pub(crate) struct Grouped<T>(Vec<Group<T>>);

impl<T> Default for Grouped<T> {
    fn default() -> Grouped<T> {
        Grouped(Vec::new())
    }
}

impl<T: Copy> Grouped<T> {
    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn group(&self, group: usize) -> &[T; GROUP] {
        &self.0[group].0
    }

    #[inline(always)]
    pub fn group_mut(&mut self, group: usize) -> &mut [T; GROUP] {
        &mut self.0[group].0
    }

    #[inline(always)]
    pub fn group_or<'a>(&'a self, group: usize, usual: &'a [T; GROUP]) -> &'a [T; GROUP] {
        self.0.get(group).map_or(usual, |group| &group.0)
    }

    #[inline(always)]
    pub fn get_or(&self, index: usize, usual: T) -> T {
        self.get(index).copied().unwrap_or(usual)
    }

    /// Asks for the cache line of a lane, if the column has that lane.
    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        if index / GROUP < self.0.len() {
            prefetch(self, index);
        }
    }

    /// Sets a lane. If that is past the end, and `value` is not the usual one, it first grows to `groups`.
    #[inline(always)]
    pub fn put(&mut self, index: usize, value: T, usual: T, groups: usize)
    where
        T: PartialEq,
    {
        if let Some(lane) = self.get_mut(index) {
            *lane = value;
        } else if value != usual {
            self.cover(groups, usual);
            self[index] = value;
        }
    }

    /// Grows to at least `groups`, with `value` in the new lanes.
    #[inline(always)]
    pub fn cover(&mut self, groups: usize, value: T) {
        if self.0.len() < groups {
            self.grow(groups, value);
        }
    }

    #[cold]
    fn grow(&mut self, groups: usize, value: T) {
        // A block has a power of two of groups, so a full one has no room to spare.
        self.0.reserve_exact(groups.next_power_of_two() - self.0.len());
        self.0.resize(groups, Group([value; GROUP]));
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn copy_from(&mut self, other: &Grouped<T>) {
        self.0.clear();
        self.0.reserve_exact(other.0.len());
        self.0.extend_from_slice(&other.0);
    }
}

impl<T> Deref for Grouped<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: 64 of anything take a multiple of 64 bytes, so groups have no padding and their lanes are contiguous.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * GROUP) }
    }
}

impl<T> DerefMut for Grouped<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * GROUP) }
    }
}
