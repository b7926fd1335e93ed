//! One copy of each distinct value, for as long as anything holds it.
//!
//! Models come from packs, files and code, one by one and on any thread, and never change afterwards. So what they can
//! share is found as each is made, in a pool for the whole process.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

pub(super) struct Pool<T>(Mutex<Held<T>>);

struct Held<T> {
    /// By hash.
    values: BTreeMap<u64, Vec<Weak<T>>>,
    /// The number of hashes at which those of dropped values are next swept out.
    sweep_at: usize,
}

impl<T: PartialEq> Pool<T> {
    pub const fn new() -> Pool<T> {
        Pool(Mutex::new(Held { values: BTreeMap::new(), sweep_at: 0 }))
    }

    /// The living copy that equals `value`, or else `value` itself. Equal values must have the same `hash`.
    pub fn share(&self, hash: u64, value: T) -> Arc<T> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Sweeping when the pool has doubled costs a constant time for each value added.
        if held.values.len() >= held.sweep_at {
            held.values.retain(|_, alike| alike.iter().any(|value| value.strong_count() > 0));
            held.sweep_at = (2 * held.values.len()).max(64);
        }
        let alike = held.values.entry(hash).or_default();
        alike.retain(|value| value.strong_count() > 0);
        if let Some(same) = alike.iter().filter_map(Weak::upgrade).find(|other| **other == value) {
            return same;
        }
        let value = Arc::new(value);
        alike.push(Arc::downgrade(&value));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_shared_by_equality_and_not_by_hash() {
        let pool = Pool::new();
        let [one, two, again] = [1, 2, 1].map(|value| pool.share(0, value));
        assert!(Arc::ptr_eq(&one, &again));
        assert_eq!(*two, 2);
    }

    #[test]
    fn dropped_values_are_forgotten() {
        let pool = Pool::new();
        for value in 0..10_000 {
            pool.share(value, value);
        }
        assert!(pool.0.lock().unwrap().values.len() <= 64);
    }
}
