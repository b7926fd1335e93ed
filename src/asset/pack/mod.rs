//! The pack file: a header, and a body in one of the forms of `format`.
//!
//! The checksum finds accidents, but anyone can compute one, so every model is validated as it is read.

mod allowance;

use super::format::{
    data::ModelData,
    decode::Decoder,
    encode,
    envelope::{Contents, Envelope, HEADER},
    upgrade, v2,
};
use allowance::Allowance;
use std::{collections::HashSet, fs::File, io::Read, path::Path};

const PACK: Envelope = Envelope { magic: *b"\x89THRNG\r\n", version: 2, what: "pack", maker: "throng pack" };

/// One model, as it was read from a pack.
#[cfg_attr(not(feature = "import"), expect(dead_code, reason = "only the packer reads stamps"))]
pub(crate) struct PackEntry {
    pub name: String,
    /// What the packer noted about the model's input files.
    pub stamps: Vec<u8>,
    /// The model, checked to be safe to run, or why it is refused.
    pub data: Result<ModelData, String>,
}

/// Whether a file that starts with these bytes is meant as a pack.
#[cfg(feature = "import")]
pub(crate) fn is_pack(start: &[u8]) -> bool {
    PACK.has_magic(start)
}

/// A pack of these models, each with its stamps, in this order. Their names must be distinct.
pub(crate) fn write<'a>(models: impl Iterator<Item = (&'a ModelData, &'a [u8])>) -> Vec<u8> {
    let file = postcard::to_io(&encode::body(models), vec![0; HEADER]);
    let mut file = file.expect("a vector has room, and every list in a model knows its length");
    PACK.seal(&mut file);
    file
}

/// The entries of a pack of any version.
pub(crate) fn read(file: &[u8]) -> Result<Vec<PackEntry>, String> {
    let body = read_body(PACK.unseal(file)?).map_err(|why| format!("the pack is malformed: {why}"))?;
    let allowances = allowance::of_each(&body);
    let decoder = Decoder::new(&body.shared);
    let entry = |(v2::Entry { stamps, model }, allowance)| PackEntry {
        name: model.name.to_owned(),
        stamps: stamps.to_vec(),
        data: read_model(model, &decoder, allowance),
    };
    Ok(body.entries.into_iter().zip(allowances).map(entry).collect())
}

fn read_body(Contents { version, body }: Contents<'_>) -> Result<v2::Body<'_>, String> {
    let body = match version {
        1 => upgrade::body(body)?,
        _ => match postcard::take_from_bytes(body) {
            Ok((body, [])) => body,
            Ok(_) => return Err("stray bytes follow its last model".into()),
            Err(why) => return Err(format!("it can't be decoded ({why})")),
        },
    };
    let mut names = HashSet::new();
    match body.entries.iter().map(|entry| entry.model.name).find(|name| !names.insert(*name)) {
        Some(name) => Err(format!("it holds two models called {name:?}")),
        None => Ok(body),
    }
}

fn read_model(model: v2::Model<'_>, decoder: &Decoder<'_>, allowance: Allowance) -> Result<ModelData, String> {
    let name = model.name;
    let afford = |bytes: u64| match bytes <= allowance.bytes {
        true => Ok(()),
        false => Err(format!(
            "the pack asks for too much memory: model {name:?} needs {} KiB for its skeleton, its clips' lengths and \
             its blends' tables, and its share is {} KiB; shorten them, or split the pack",
            bytes >> 10,
            allowance.bytes >> 10
        )),
    };
    afford(allowance.copies)?;
    let data = decoder.model(model).and_then(|data| data.validate().map(|()| data));
    let data = data.map_err(|why| format!("the pack is malformed: model {name:?}: {why}"))?;
    afford(allowance.copies + allowance::table_bytes(&data))?;
    Ok(data)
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
