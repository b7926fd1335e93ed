//! The pack file: a header, a directory, and each model's bytes.
//!
//! The checksum finds accidents, but anyone can compute one, so every model is validated as it is read. Tables are
//! postcard; the keys, which are nearly all of a pack, are little-endian arrays that are copied whole.

mod entry;

pub(crate) use entry::PackEntry;

use super::format::{
    envelope::{Contents, Envelope, HEADER},
    v1,
};
use entry::append;
use std::{collections::HashSet, fs::File, io::Read, path::Path};

const PACK: Envelope = Envelope { magic: *b"\x89THRNG\r\n", version: 1, what: "pack", maker: "throng pack" };

/// A few bytes can ask for a clip of 24 hours, or a blend of clips with thousands of markers, and loading makes tables to
/// match. So a model's tables may take an even share of this many bytes, plus [`ALLOWANCE_PER_BYTE`] times its stored size.
const SHARED_ALLOWANCE: u64 = 512 << 20;
const ALLOWANCE_PER_BYTE: u64 = 64;

/// Whether a file that starts with these bytes is meant as a pack.
#[cfg(feature = "import")]
pub(crate) fn is_pack(start: &[u8]) -> bool {
    PACK.has_magic(start)
}

/// A pack of these entries, in this order. Their names must be distinct.
pub(crate) fn write(entries: &[PackEntry<'_>]) -> Vec<u8> {
    let listed = |entry: &PackEntry| v1::Entry {
        listing: entry.listing.clone(),
        stamps: entry.stamps.clone(),
        length: entry.bytes.len(),
    };
    let directory: v1::Directory = entries.iter().map(listed).collect();
    let mut file = append(&directory, vec![0; HEADER]);
    file.reserve_exact(entries.iter().map(|entry| entry.bytes.len()).sum());
    for entry in entries {
        file.extend_from_slice(&entry.bytes);
    }
    PACK.seal(&mut file);
    file
}

/// The entries of a pack whose checksum is right. No model is decoded until [`PackEntry::data`] is called.
pub(crate) fn read(file: &[u8]) -> Result<Vec<PackEntry<'_>>, String> {
    let malformed = |why: &str| format!("the pack is malformed: {why}");
    let Contents { version, body } = PACK.unseal(file)?;
    debug_assert_eq!(version, 1, "the header refuses every other version");
    let directory = postcard::take_from_bytes::<v1::Directory>(body);
    let (directory, mut rest) =
        directory.map_err(|why| malformed(&format!("its directory can't be decoded ({why})")))?;
    let mut names = HashSet::new();
    if let Some(v1::Entry { listing, .. }) = directory.iter().find(|entry| !names.insert(&entry.listing.name)) {
        return Err(malformed(&format!("it holds two models called {:?}", listing.name)));
    }
    let share = SHARED_ALLOWANCE / directory.len().max(1) as u64;
    let entry = |v1::Entry { listing, stamps, length }| {
        let bytes = rest.split_off(..length)?.into();
        Some(PackEntry { listing, stamps, bytes, allowance: share + ALLOWANCE_PER_BYTE * length as u64 })
    };
    let entries = directory.into_iter().map(entry).collect::<Option<_>>();
    entries.filter(|_| rest.is_empty()).ok_or_else(|| malformed("its directory doesn't add up to its length"))
}

/// Reads a file, unless its header shows that reading the rest is of no use.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |why: std::io::Error| format!("the pack can't be read: {why}");
    // Opening a named pipe would wait for a writer.
    let about = path.metadata().map_err(unreadable)?;
    if !about.is_file() {
        return Err("this is not a pack: it is not a regular file".into());
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    (&mut file).take(HEADER as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    // The size is the open file's, because `throng pack` may have replaced the one at `path` by now.
    PACK.check_header(&bytes, file.metadata().map_err(unreadable)?.len())?;
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}
