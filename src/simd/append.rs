//! Pushing to a vector from a hot loop.

/// Pushes `make(0)`, `make(1)` and so on, up to `most` items or the first `None`, and gives how many that was.
/// `Vec::extend` would check for room and store the length with each.
#[inline(always)]
pub(crate) fn extend_while<T: Copy>(
    items: &mut Vec<T>,
    most: usize,
    mut make: impl FnMut(usize) -> Option<T>,
) -> usize {
    items.reserve(most);
    let len = items.len();
    let room = &mut items.spare_capacity_mut()[..most];
    let mut count = 0;
    while count < most
        && let Some(item) = make(count)
    {
        room[count].write(item);
        count += 1;
    }
    // SAFETY: the `count` items after the old length were just written.
    unsafe { items.set_len(len + count) };
    count
}
