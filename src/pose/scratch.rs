//! Working memory that each thread keeps between pose calls, so that a warm call allocates nothing.

use std::{cell::Cell, thread::LocalKey};

/// Where a thread keeps scratch memory between calls.
pub(super) type Home<S> = Cell<Option<Box<S>>>;

/// Lends out a thread's scratch memory. A thread that waits in rayon may start a second call, which gets a new one.
pub(super) fn with_scratch<S: Default, R>(home: &'static LocalKey<Home<S>>, work: impl FnOnce(&mut S) -> R) -> R {
    let mut scratch = home.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut scratch);
    // Fails only while the thread is ending, and then there is no next call to keep it for.
    let _ = home.try_with(|home| home.set(Some(scratch)));
    result
}
