//! What to bind and dispatch for one call's requests.
//!
//! There is a dispatch for each part and each page from that of its least offset to that of its greatest. It runs a
//! workgroup for each of the part's requests, and those of other pages end at once. The plan's bytes are, for each part:
//!
//! ```text
//! ┌ header, padded to 256 bytes ┬ header ┬ … ┬ samples, padded to 256 bytes ┐
//! └─ the first page's binding ──────────────────────────────────────────────┤
//!                               └─ the second's ────────────────────────────┘
//! ```

use super::{
    models::{Binding, item_size},
    parts::Part,
    request::{Request, Sample},
    survey::OverlapScratch,
};
use crate::pose::PoseKind;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use std::{fmt, ops::Range};

/// WebGPU's default `minStorageBufferOffsetAlignment`.
const ALIGNMENT: usize = 256;

/// All that one call of [`Crowd::pose_requests`](crate::Crowd::pose_requests) gives besides its requests: the dispatches
/// to run, and the bytes of binding 2.
///
/// Keep it from frame to frame. Once it has held as large a call, filling it allocates nothing.
#[derive(Clone)]
pub struct Plan {
    kind: PoseKind,
    /// Words, so that the bytes are aligned as samples are.
    words: Vec<u32>,
    dispatches: Vec<Dispatch>,
    output_len: usize,
    pub(super) scratch: Scratch,
}

/// A call's working memory.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    pub bindings: Vec<Binding>,
    pub parts: Vec<Part>,
    pub overlap: OverlapScratch,
}

/// One run of the shader. Its ranges are of bytes, are never empty, and start at multiples of 256.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// What to bind of the requests, as binding 1.
    pub requests: Range<u64>,
    /// What to bind of [`Plan::bytes`], as binding 2.
    pub plan: Range<u64>,
    /// What to bind of the whole output, as binding 3. If each page has a buffer of its own, bind as many bytes from the
    /// start of that.
    pub output: Range<u64>,
    /// The [page](super::Models::page_len) of the output that it writes to.
    pub page: usize,
    /// How many workgroups to run along x. There is one along y and z.
    pub workgroups: u32,
}

/// The start of a dispatch's binding of the plan.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Workgroup 0's request, counted from the start of its binding.
    first_request: u32,
    /// Where its requests count samples from, in samples after this header.
    first_sample: u32,
    /// The offset of the first item of the output's binding.
    page_start: u32,
    /// It poses the players whose offsets are less than this far past that.
    page_len: u32,
}

impl Plan {
    /// An empty plan, for an output of this kind.
    pub fn new(kind: PoseKind) -> Plan {
        Plan { kind, words: Vec::new(), dispatches: Vec::new(), output_len: 0, scratch: Scratch::default() }
    }

    /// What the output holds: palettes, model-space matrices or morph weights.
    pub fn kind(&self) -> PoseKind {
        self.kind
    }

    /// The entry point of [`SHADER`](super::SHADER) that writes its kind. It is named after the call that does so on the CPU.
    pub fn entry_point(&self) -> &'static str {
        match self.kind {
            PoseKind::Skin => "skin",
            PoseKind::Joints => "model_matrices",
            PoseKind::Morphs => "morph_weights",
        }
    }

    /// What to upload for binding 2: 256 bytes for each dispatch, and 16 for each clip that a request doesn't hold itself.
    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.words)
    }

    /// The dispatches to run, in any order. There are none if there is nothing to write.
    pub fn dispatches(&self) -> &[Dispatch] {
        &self.dispatches
    }

    /// How many items the output needs, as [`Crowd::pose_len`](crate::Crowd::pose_len) gives it.
    pub fn output_len(&self) -> usize {
        self.output_len
    }

    /// Becomes the plan for so many of its scratch memory's `parts`, which have been written.
    pub(super) fn fill(&mut self, parts: usize, output_len: usize, page_len: usize, binding_len: usize) {
        let Plan { kind, words, dispatches, scratch, .. } = self;
        let page_len = page_len as u64;
        let bytes_in = |items: Range<u64>, size: u64| items.start * size..items.end * size;
        words.clear();
        dispatches.clear();
        for part in scratch.parts[..parts].iter().filter(|part| !part.items.is_empty()) {
            let greatest_offset = part.items.end - part.furthest_len;
            let pages = part.items.start / page_len..greatest_offset / page_len + 1;
            let first_bound = part.requests.start - part.requests.start % (ALIGNMENT / size_of::<Request>());
            let requests = bytes_in(first_bound as u64..part.requests.end as u64, size_of::<Request>() as u64);
            let samples_start = size_of_val(&words[..]) + (pages.end - pages.start) as usize * ALIGNMENT;
            let end = samples_start + size_of_val(&part.samples[..]);
            for page in pages {
                let start = size_of_val(&words[..]);
                let page_start = page * page_len;
                let header = Header {
                    first_request: (part.requests.start - first_bound) as u32,
                    first_sample: ((samples_start - start - size_of::<Header>()) / size_of::<Sample>()) as u32,
                    page_start: page_start as u32,
                    // A whole page could reach past 2³², where the shader's test would wrap round to the lowest offsets.
                    page_len: page_len.min(part.items.end - page_start) as u32,
                };
                push_padded(words, bytes_of(&header));
                dispatches.push(Dispatch {
                    requests: requests.clone(),
                    plan: start as u64..end as u64,
                    output: bytes_in(page_start..part.items.end.min(page_start + binding_len as u64), item_size(*kind)),
                    page: page as usize,
                    workgroups: part.requests.len() as u32,
                });
            }
            push_padded(words, cast_slice(&part.samples));
        }
        self.output_len = output_len;
    }
}

/// Adds `bytes`, which are aligned as words are, and zeros up to where a binding can start.
fn push_padded(words: &mut Vec<u32>, bytes: &[u8]) {
    words.extend_from_slice(cast_slice(bytes));
    words.resize(words.len().next_multiple_of(ALIGNMENT / size_of::<u32>()), 0);
}

impl Default for Plan {
    /// An empty plan for palettes.
    fn default() -> Plan {
        Plan::new(PoseKind::Skin)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("kind", &self.kind).field("dispatches", &self.dispatches).finish_non_exhaustive()
    }
}
