//! One clip's packed frames, with a moment in them for each lane.
//!
//! Bounds are checked once for all lanes, so that reading a key costs a kernel only the load.

use super::{MAX_LANES, Packed};
use std::marker::PhantomData;

/// For each lane, where its first frame starts, and the two frames' weights.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Moments {
    pub(super) weights: [u32; MAX_LANES],
    starts: [u32; MAX_LANES],
    /// No start is later.
    latest: u32,
}

impl Moments {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, start: u32, weights: u32) {
        (self.starts[lane], self.weights[lane], self.latest) = (start, weights, self.latest.max(start));
    }
}

/// A clip's keys, known to have both frames of every lane's moment.
#[derive(Clone, Copy)]
pub(crate) struct Frames<'a> {
    /// From any of the moments' starts it has two frames and one key more.
    keys: &'a [Packed],
    stride: usize,
    moments: &'a Moments,
}

impl<'a> Frames<'a> {
    /// `stride` is the number of keys in a frame.
    #[inline(always)]
    pub fn new(keys: &'a [Packed], stride: u32, moments: &'a Moments) -> Frames<'a> {
        assert!(u64::from(moments.latest) + 2 * u64::from(stride) < keys.len() as u64);
        Frames { keys, stride: stride as usize, moments }
    }

    /// The key at `place` of each frame, and the one after it.
    #[inline(always)]
    pub fn pair(self, place: usize) -> Pair<'a> {
        assert!(place < self.stride);
        let from = self.keys.as_ptr().wrapping_add(place);
        Pair { frames: [from, from.wrapping_add(self.stride)], moments: self.moments, borrow: PhantomData }
    }
}

/// Two neighbouring tracks of [`Frames`].
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    frames: [*const Packed; 2],
    pub(super) moments: &'a Moments,
    borrow: PhantomData<&'a [Packed]>,
}

impl Pair<'_> {
    /// Both tracks' keys in a lane's first `frame` or its second.
    #[inline(always)]
    pub(super) fn keys(self, lane: usize, frame: usize) -> [Packed; 2] {
        // SAFETY: the second key is at most `latest + (stride - 1) + stride + 1` into the keys, which `Frames::new`
        // checked, and the moments have been borrowed since.
        unsafe { self.frames[frame].add(self.moments.starts[lane] as usize).cast::<[Packed; 2]>().read() }
    }
}
