//! One model in a pack: a listing that is read without touching the model, and the model's bytes.
//!
//! An entry is self-contained, so a rebuild copies it from the old pack into the new one as it is.

use crate::asset::{
    blend::members,
    clip::ring::MAX_GAP,
    format::{
        data::ModelData,
        decode, encode,
        v1::{self, Listing},
    },
};
use serde::Serialize;
use std::borrow::Cow;

#[derive(Clone, Debug)]
pub(crate) struct PackEntry<'a> {
    pub listing: Listing,
    /// What the packer noted about the model's input files. The runtime never reads it.
    pub stamps: Vec<u8>,
    pub(super) bytes: Cow<'a, [u8]>,
    /// The most bytes that [`table_bytes`] may come to.
    pub(super) allowance: u64,
}

impl PackEntry<'_> {
    pub fn new(data: &ModelData, stamps: Vec<u8>) -> PackEntry<'static> {
        let bytes = append(&encode::model(data), Vec::new()).into();
        PackEntry { listing: encode::listing(data), stamps, bytes, allowance: u64::MAX }
    }

    /// The names of the clips that the model's class requires, in order.
    #[cfg(feature = "import")]
    pub fn required_clips(&self) -> impl Iterator<Item = &str> {
        self.listing.clips.iter().filter(|clip| clip.role == v1::Role::Required).map(|clip| &*clip.name)
    }

    /// The model, checked to be safe to run.
    pub fn data(&self) -> Result<ModelData, String> {
        let data = match postcard::take_from_bytes::<v1::Model>(&self.bytes) {
            Err(why) => Err(format!("it can't be decoded ({why})")),
            Ok((_, [_, ..])) => Err("stray bytes follow it".into()),
            Ok((model, _)) => decode::model(model),
        };
        let data = data.and_then(|data| match encode::listing(&data) == self.listing {
            true => data.validate().map(|()| data),
            false => Err("its name table is not that of its clips".into()),
        });
        let name = &self.listing.name;
        let data = data.map_err(|why| format!("the pack is malformed: model {name:?}: {why}"))?;
        match table_bytes(&data) {
            bytes if bytes <= self.allowance => Ok(data),
            bytes => Err(format!(
                "the pack asks for too much memory: model {name:?} needs {} MiB for its clips' lengths and its blends' \
                 tables, and its share is {} MiB; shorten them, or split the pack",
                bytes >> 20,
                self.allowance >> 20
            )),
        }
    }
}

/// The bytes, roughly, of those tables of a valid model that are not in proportion to its stored size.
fn table_bytes(data: &ModelData) -> u64 {
    // Three rings go four times through a clip. Each of their markers takes 16 bytes, and 32 more in a crowd.
    let markers: u64 = data.clips.iter().map(|clip| (4 * clip.length.fine() / MAX_GAP) as u64).sum();
    48 * markers + data.blends.iter().map(|blend| members::most_bytes(blend, data)).sum::<u64>()
}

/// Adds a value's postcard form to `bytes`.
pub(super) fn append(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_io(value, bytes).expect("a vector has room, and every list in a model knows its length")
}
