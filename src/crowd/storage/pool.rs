//! Storage for what only some of a block's players need.

use crate::simd::prefetch_lines;

/// A place in a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link(u16);

impl Link {
    pub const NONE: Link = Link(u16::MAX);
}

/// The place freed last is used first, so a player that is stored again gets its own place back.
#[derive(Debug)]
pub(crate) struct Pool<T> {
    items: Vec<T>,
    vacant: Vec<u16>,
}

impl<T> Default for Pool<T> {
    fn default() -> Pool<T> {
        Pool { items: Vec::new(), vacant: Vec::new() }
    }
}

impl<T: Clone> Pool<T> {
    #[inline]
    pub fn get(&self, link: Link) -> Option<&T> {
        self.items.get(usize::from(link.0))
    }

    #[inline]
    pub fn get_mut(&mut self, link: Link) -> Option<&mut T> {
        self.items.get_mut(usize::from(link.0))
    }

    /// Asks for the first three cache lines of an item. No link counts as the first item's, which spares a branch.
    #[inline(always)]
    pub fn prefetch(&self, link: Link) {
        let index = if link == Link::NONE { 0 } else { link.0 };
        prefetch_lines::<3, _>(&self.items, index.into());
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> Link {
        if let Some(index) = self.vacant.pop() {
            self.items[usize::from(index)] = item;
            return Link(index);
        }
        self.items.push(item);
        // Freeing must not be what allocates, many frames after the pool has stopped growing.
        self.vacant.reserve(self.items.capacity());
        Link(self.items.len() as u16 - 1)
    }

    #[inline]
    pub fn free(&mut self, link: Link) {
        if link != Link::NONE {
            self.vacant.push(link.0);
        }
    }

    pub fn copy_from(&mut self, other: &Pool<T>) {
        copy_with_room(&mut self.items, &other.items);
        copy_with_room(&mut self.vacant, &other.vacant);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.items) + size_of_val(&*self.vacant)
    }
}

/// Copies a list whose length comes and goes, with as much room as the original, so that the next copy fits too.
pub(crate) fn copy_with_room<T: Clone>(to: &mut Vec<T>, from: &Vec<T>) {
    to.clear();
    to.reserve_exact(from.capacity());
    to.extend_from_slice(from);
}
