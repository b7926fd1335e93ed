//! Bounds the memory that opening a pack can take.
//!
//! A few bytes can ask for a clip of 24 hours, a blend of clips with thousands of markers, or another copy of a large
//! skeleton, and loading makes tables to match. So each model has an allowance for those, in proportion to its size.

use crate::asset::{
    blend::members,
    clip::ring::MAX_GAP,
    format::{data::ModelData, v2},
};
use postcard::ser_flavors::Size;
use serde::Serialize;

/// The bytes that a pack's models may take between them, in even shares, whatever their size.
const SHARED_ALLOWANCE: u64 = 512 << 20;
/// What a model may take on top, for each of its stored bytes.
const ALLOWANCE_PER_BYTE: u64 = 64;
/// A shared item counts in full toward the stored size of this many users. More users divide that between them.
const FULL_USERS: u64 = 32;
/// About how much memory a model's copy of joints, a skin or a root track takes, with its tables, per stored byte.
const COPY_PER_BYTE: u64 = 8;

/// What one model may take, and what it is known to take before it is decoded.
pub(super) struct Allowance {
    pub bytes: u64,
    /// For its own copies of shared items.
    pub copies: u64,
}

/// The lists of [`v2::Shared`].
#[derive(Clone, Copy, PartialEq)]
enum List {
    Joints,
    Skins,
    Keys,
    RootTracks,
}

struct SharedItem {
    size: u64,
    users: u64,
}

fn stored_size(value: &impl Serialize) -> u64 {
    let size: usize = postcard::serialize_with_flavor(value, Size::default()).expect("every list knows its length");
    size as u64
}

fn unused_items(list: &[impl Serialize]) -> Vec<SharedItem> {
    list.iter().map(|item| SharedItem { size: stored_size(item), users: 0 }).collect()
}

/// Each of a model's references to a shared item.
fn references<'a>(model: &'a v2::Model<'_>) -> impl Iterator<Item = (List, u32)> + 'a {
    let motions = || model.clips.iter().flat_map(|clip| [Some(&clip.motion), clip.mirrored.as_ref()]).flatten();
    std::iter::once((List::Joints, model.skeleton.joints))
        .chain(model.skeleton.skins.iter().map(|&skin| (List::Skins, skin)))
        .chain(motions().map(|motion| (List::Keys, motion.keys)))
        .chain(motions().filter_map(|motion| Some((List::RootTracks, motion.root?))))
}

/// One for each of the body's entries. A reference to nothing is passed over, for decoding to report.
pub(super) fn of_each(body: &v2::Body<'_>) -> Vec<Allowance> {
    let v2::Shared { joint_lists, skins, keys, root_tracks } = &body.shared;
    let mut lists = [unused_items(joint_lists), unused_items(skins), unused_items(keys), unused_items(root_tracks)];
    for (list, index) in body.entries.iter().flat_map(|entry| references(&entry.model)) {
        if let Some(item) = lists[list as usize].get_mut(index as usize) {
            item.users += 1;
        }
    }
    let share = SHARED_ALLOWANCE / body.entries.len().max(1) as u64;
    let allowance = |entry: &v2::Entry| {
        let mut size = stored_size(&entry.model);
        let mut copies = 0u64;
        for (list, index) in references(&entry.model) {
            let Some(item) = lists[list as usize].get(index as usize) else { continue };
            size += item.size * item.users.min(FULL_USERS) / item.users;
            // Keys stay shared in memory.
            if list != List::Keys && item.users > 1 {
                copies = copies.saturating_add(item.size * COPY_PER_BYTE);
            }
        }
        Allowance { bytes: share + ALLOWANCE_PER_BYTE * size, copies }
    };
    body.entries.iter().map(allowance).collect()
}

/// The bytes, roughly, of those tables of a valid model that are not in proportion to its stored size.
pub(super) fn table_bytes(data: &ModelData) -> u64 {
    // Three rings go four times through a clip. Each of their markers takes 16 bytes, and 32 more in a crowd.
    let markers: u64 = data.clips.iter().map(|clip| (4 * clip.length.fine() / MAX_GAP) as u64).sum();
    48 * markers + data.blends.iter().map(|blend| members::most_bytes(blend, data)).sum::<u64>()
}
