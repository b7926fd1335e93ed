//! Storage for what only some of a block's players need.

use crate::simd::{prefetch_byte, prefetch_lines};

/// A place in a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link(u16);

impl Link {
    pub const NONE: Link = Link(u16::MAX);
}

/// The place that was freed last is used first, while it is still in the cache.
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
    #[inline(always)]
    pub fn get(&self, link: Link) -> Option<&T> {
        self.items.get(usize::from(link.0))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, link: Link) -> Option<&mut T> {
        self.items.get_mut(usize::from(link.0))
    }

    /// How many places are in use.
    pub fn len(&self) -> usize {
        self.items.len() - self.vacant.len()
    }

    /// Asks for the first `LINES` cache lines of an item, if there is one.
    #[inline(always)]
    pub fn prefetch<const LINES: usize>(&self, link: Link) {
        if link != Link::NONE {
            prefetch_lines::<LINES, _>(&self.items, link.0.into());
        }
    }

    /// Asks for the cache line at `offset` bytes into an item, if there is one.
    #[inline(always)]
    pub fn prefetch_field(&self, link: Link, offset: usize) {
        if link != Link::NONE {
            prefetch_byte(&self.items, usize::from(link.0) * size_of::<T>() + offset);
        }
    }

    /// Calls `fill` on the item at `link`, or in another place if that is none, and gives the place. If the pool has to
    /// grow, `blank` makes the item. Filling an item where it lies spares the cache lines that it doesn't use.
    #[inline(always)]
    pub fn put(&mut self, link: Link, blank: impl FnOnce() -> T, fill: impl FnOnce(&mut T)) -> Link {
        let place = if link == Link::NONE { self.vacant.pop().map(Link) } else { Some(link) };
        let link = place.unwrap_or_else(|| self.grow(blank));
        fill(&mut self.items[usize::from(link.0)]);
        link
    }

    #[cold]
    fn grow(&mut self, blank: impl FnOnce() -> T) -> Link {
        self.items.push(blank());
        // Freeing must not be what allocates, many frames after the pool has stopped growing.
        self.vacant.reserve(self.items.capacity());
        Link(self.items.len() as u16 - 1)
    }

    /// The place that is to be used next, unless the pool has to grow for that.
    #[inline(always)]
    pub fn next_vacant(&self) -> Link {
        self.vacant.last().map_or(Link::NONE, |&place| Link(place))
    }

    /// Frees the place at `link`, if there is one, and gives no place.
    #[inline(always)]
    pub fn free(&mut self, link: Link) -> Link {
        if link != Link::NONE {
            self.vacant.push(link.0);
        }
        Link::NONE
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

/// Copies a list of things that own memory, each by `copy_from`. Any that `to` has beyond those are emptied the same way,
/// and keep their memory too.
pub(crate) fn copy_each<T: Default>(to: &mut Vec<T>, from: &[T], copy_from: impl Fn(&mut T, &T)) {
    if to.len() < from.len() {
        to.reserve_exact(from.len() - to.len());
        to.resize_with(from.len(), T::default);
    }
    let (copies, spare) = to.split_at_mut(from.len());
    for (to, from) in copies.iter_mut().zip(from) {
        copy_from(to, from);
    }
    for to in spare {
        copy_from(to, &T::default());
    }
}
