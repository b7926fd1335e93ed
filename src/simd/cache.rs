//! Asking for memory before it is needed, where the platform has a way to.

/// Asks for the cache line of `items[index]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_lines::<1, T>(items, index);
}

/// Likewise for that line and those that follow it.
#[inline(always)]
pub(crate) fn prefetch_lines<const LINES: usize, T>(items: &[T], index: usize) {
    for line in 0..LINES {
        hint::<true>(items.as_ptr().wrapping_add(index).cast::<u8>().wrapping_add(line * 64));
    }
}

/// Asks for the cache line that is `offset` bytes into `items`.
#[inline(always)]
pub(crate) fn prefetch_byte<T>(items: &[T], offset: usize) {
    hint::<true>(items.as_ptr().cast::<u8>().wrapping_add(offset));
}

/// Asks for the group that follows `group` in its column, which need not exist.
///
/// A block's part of a column is too short for the CPU's own prefetching to get far ahead.
#[inline(always)]
pub(crate) fn prefetch_next<T, const N: usize>(group: &[T; N]) {
    for line in 0..size_of_val(group).div_ceil(64) {
        hint::<true>(group.as_ptr_range().end.cast::<u8>().wrapping_add(line * 64));
    }
}

/// Asks for a line to be brought into the `NEAREST` cache, or else the second.
#[inline(always)]
pub(super) fn hint<const NEAREST: bool>(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it neither reads nor faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match NEAREST {
            true => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Asks for the whole of an item that is no longer than a cache line, and so may lie in two.
#[inline(always)]
pub(crate) fn prefetch_ends<T>(item: &T) {
    prefetch_byte(std::slice::from_ref(item), 0);
    prefetch_byte(std::slice::from_ref(item), size_of::<T>() - 1);
}
