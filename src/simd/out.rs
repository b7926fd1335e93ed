//! The caller's output memory, which the kernels write. Mapped memory is never read.
//!
//! Threads get disjoint parts of it by splitting, as with a slice. Within a part, rows are only checked to be in
//! bounds: one thread writing the same bytes twice through raw pointers is harmless.

use super::{MAX_LANES, cache::hint};
use bytemuck::Pod;
use std::{fmt, marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

/// Where a pose call writes. Slices, arrays and vectors of `T` convert into it; a vector is never resized.
///
/// For memory mapped from a GPU use [`Out::bytes`], [`Out::uninit`] or [`Out::from_raw`]. That memory needs no
/// alignment, is never read, and gets each player's items in one rising run, which is what write-combining needs.
pub struct Out<'a, T> {
    /// Valid for writes of `len` items. Unless `mapped`, they are a slice, and so are aligned and may be read.
    start: *mut T,
    len: usize,
    mapped: bool,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut [T]`.
unsafe impl<T: Send> Send for Out<'_, T> {}

impl<'a, T: Pod> Out<'a, T> {
    /// As many whole items as fit in these bytes.
    pub fn bytes(bytes: &'a mut [u8]) -> Out<'a, T> {
        // SAFETY: the bytes are borrowed for `'a`, and a `Pod` item leaves every byte initialised.
        unsafe { Out::from_raw(NonNull::from(bytes)) }
    }

    /// As many whole items as fit in these bytes, which need not be initialised.
    pub fn uninit(bytes: &'a mut [MaybeUninit<u8>]) -> Out<'a, T> {
        let len = bytes.len();
        // SAFETY: the bytes are borrowed for `'a`.
        unsafe { Out::from_raw(NonNull::slice_from_raw_parts(NonNull::from(bytes).cast(), len)) }
    }

    /// As many whole items as fit in these bytes, such as those behind wgpu's `WriteOnly<[u8]>`.
    ///
    /// # Safety
    ///
    /// For `'a`, the bytes must be valid for writes from any thread, and nothing else may read or write them.
    pub unsafe fn from_raw(bytes: NonNull<[u8]>) -> Out<'a, T> {
        let len = bytes.len().checked_div(size_of::<T>()).unwrap_or(0);
        Out { start: bytes.as_ptr().cast(), len, mapped: true, borrow: PhantomData }
    }
}

impl<'a, T> From<&'a mut [T]> for Out<'a, T> {
    fn from(items: &'a mut [T]) -> Out<'a, T> {
        Out { len: items.len(), start: items.as_mut_ptr(), mapped: false, borrow: PhantomData }
    }
}

impl<'a, T, const N: usize> From<&'a mut [T; N]> for Out<'a, T> {
    fn from(items: &'a mut [T; N]) -> Out<'a, T> {
        items.as_mut_slice().into()
    }
}

impl<'a, T> From<&'a mut Vec<T>> for Out<'a, T> {
    fn from(items: &'a mut Vec<T>) -> Out<'a, T> {
        items.as_mut_slice().into()
    }
}

impl<T> fmt::Debug for Out<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Out").field("len", &self.len).finish_non_exhaustive()
    }
}

impl<'a, T: Copy> Out<'a, T> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Whether it may be write-combined memory, where scattered stores are slow.
    pub(crate) fn is_mapped(&self) -> bool {
        self.mapped
    }

    pub(crate) fn split_at(self, middle: usize) -> (Out<'a, T>, Out<'a, T>) {
        assert!(middle <= self.len);
        (Out { len: middle, ..self }, Out { start: self.start.wrapping_add(middle), len: self.len - middle, ..self })
    }

    /// The start of `len` items from `offset`, which must be in bounds.
    #[inline(always)]
    fn run(&self, offset: usize, len: usize) -> *mut T {
        assert!(offset <= self.len && len <= self.len - offset);
        self.start.wrapping_add(offset)
    }

    #[inline(always)]
    pub(crate) fn copy(&mut self, offset: usize, items: &[T]) {
        let to = self.run(offset, items.len()).cast::<u8>();
        // SAFETY: the run is in bounds, and `items` can't overlap memory that `self` has sole use of.
        unsafe { to.copy_from_nonoverlapping(items.as_ptr().cast(), size_of_val(items)) }
    }

    /// A row of `len` items for each of up to [`MAX_LANES`] offsets. Lanes past the offsets share lane 0's row, so a
    /// kernel can write all of its lanes with no test, as long as it writes lane 0 last.
    #[inline]
    pub(crate) fn rows(&mut self, mut offsets: impl Iterator<Item = usize>, len: usize) -> Rows<'_, T> {
        assert!(!self.mapped, "rows can be read back");
        let mut starts = [self.run(offsets.next().expect("a vector has a player"), len); MAX_LANES];
        starts[1..].iter_mut().zip(offsets).for_each(|(start, offset)| *start = self.run(offset, len));
        Rows { single: starts[1] == starts[0], starts, len, borrow: PhantomData }
    }

    /// The rows of `len` items at up to so many `lanes` of offsets, to prefetch. `lanes` is a power of two.
    #[inline]
    pub(crate) fn upcoming(&self, offsets: impl Iterator<Item = usize>, len: usize, lanes: usize) -> Upcoming {
        // Lanes past the offsets repeat the start of the output, which does no harm.
        let mut starts = [self.start.cast_const().cast::<u8>(); MAX_LANES];
        let bytes = len * size_of::<T>();
        for (start, offset) in starts.iter_mut().zip(offsets) {
            *start = self.start.wrapping_add(offset).cast();
            // A page's lookup holds up all that follows it, but the CPU can make several at once.
            hint::<false>(*start);
            hint::<false>(start.wrapping_add(bytes).wrapping_sub(1));
        }
        for later in lanes..MAX_LANES {
            starts[later] = starts[later - lanes].wrapping_add(PIECE);
        }
        let stride = MAX_LANES / lanes * PIECE;
        Upcoming { starts, stride, along: 0, end: bytes, half: 0, period: PERIOD, credit: 0 }
    }
}

/// Where each lane of a vector writes.
pub(crate) struct Rows<'a, T> {
    /// Each is `len` items of a slice.
    starts: [*mut T; MAX_LANES],
    len: usize,
    single: bool,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T: Copy> Rows<'_, T> {
    /// One lane's row.
    #[inline(always)]
    pub fn row(&mut self, lane: usize) -> &mut [T] {
        // SAFETY: `Out::rows` refuses mapped memory, so the row is part of a slice that `self` has sole use of. Rows may
        // overlap, but each borrows `self`, so only one is alive at a time.
        unsafe { std::slice::from_raw_parts_mut(self.starts[lane], self.len) }
    }

    /// Item `at` of every row.
    #[inline(always)]
    pub fn column(&mut self, at: usize) -> Column<'_, T> {
        assert!(at < self.len);
        Column { starts: &self.starts, at, single: self.single }
    }
}

/// One item, known to be in bounds, of each lane's row.
pub(crate) struct Column<'a, T> {
    starts: &'a [*mut T; MAX_LANES],
    at: usize,
    /// Only lane 0 has a row of its own.
    pub(super) single: bool,
}

impl<T: Copy> Column<'_, T> {
    /// A pointer that is valid for one unaligned write.
    #[inline(always)]
    pub(super) fn item(&mut self, lane: usize) -> *mut T {
        self.starts[lane].wrapping_add(self.at)
    }

    #[inline(always)]
    pub fn write(&mut self, lane: usize, item: T) {
        // SAFETY: `Out::rows` checked that each row is in the output, and `Rows::column` that the item is in the row.
        unsafe { self.item(lane).write_unaligned(item) }
    }
}

/// The bytes in a cache line.
const LINE: usize = 64;
/// The bytes of one row that are prefetched together.
const PIECE: usize = 2 * LINE;
/// The pace is kept in this many parts of a line.
const SUBLINES: isize = 16;
/// How much a kernel asks for from one *burst* to the next. A burst is a piece from each of eight rows, so 16 lines, and kernels
/// ask for about an eighth more than their output has.
const PERIOD: isize = 18 * SUBLINES;

/// The rows that will be written next. They are only ever prefetched, so they need not be valid.
///
/// It goes through the first [`PIECE`] of every row, then the second of every row, and so on. While memory is busy that is
/// as fast as filling the output in order, and pieces of eight lines measured a fifth slower.
pub(crate) struct Upcoming {
    /// The first piece of each row, and then, if there are fewer rows than these, their second pieces and so on.
    starts: [*const u8; MAX_LANES],
    /// The bytes of each row that `starts` covers.
    stride: usize,
    /// How many bytes of each row have been prefetched, and how many it has.
    along: usize,
    end: usize,
    /// The half of `starts` that comes next.
    half: usize,
    /// How much a kernel asks for from one burst to the next, and how much more before the next, in [`SUBLINES`].
    period: isize,
    credit: isize,
}

impl Upcoming {
    /// Kernels ask for enough lines if they compose every item. This is for one that will ask for only a `part` of that `whole`.
    pub fn hurry(&mut self, part: usize, whole: usize) {
        self.period = (self.period * part as isize / whole as isize).max(1);
    }

    /// Asks for the next few cache lines to be brought from memory into the second-level cache, once they add up to a burst.
    /// `SKIP` is for a kernel whose output is too small to need it.
    #[inline(always)]
    pub fn prefetch<const SKIP: bool>(&mut self, lines: usize) {
        if SKIP {
            return;
        }
        self.credit -= lines as isize * SUBLINES;
        if self.credit < 0 {
            self.burst();
        }
    }

    #[inline(always)]
    fn burst(&mut self) {
        self.credit += self.period;
        if self.along >= self.end {
            return;
        }
        for start in self.starts.as_chunks::<{ MAX_LANES / 2 }>().0[self.half % 2] {
            hint::<false>(start.wrapping_add(self.along));
            hint::<false>(start.wrapping_add(self.along + LINE));
        }
        if self.half == 1 {
            self.along += self.stride;
        }
        self.half ^= 1;
    }
}
