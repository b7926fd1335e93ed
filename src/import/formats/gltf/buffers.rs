//! The bytes behind buffer views. A buffer is fetched, and a view decompressed, on first use.

use super::{
    json::{Buffer, Document, Int},
    meshopt,
};
use crate::import::{
    files::Storage,
    formats::{
        limits::{self, Budget},
        reader::Context,
    },
};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;
use std::{
    borrow::Cow,
    collections::HashMap,
    path::{Path, PathBuf},
};

pub struct Buffers<'a> {
    pub document: &'a Document,
    chunk: Option<&'a [u8]>,
    folder: &'a Path,
    storage: &'a Storage,
    loaded: HashMap<usize, Cow<'a, [u8]>>,
    decoded: HashMap<usize, Vec<u8>>,
    files: Vec<PathBuf>,
    bytes: Budget,
}

impl<'a> Buffers<'a> {
    pub fn new(document: &'a Document, chunk: Option<&'a [u8]>, path: &'a Path, storage: &'a Storage) -> Buffers<'a> {
        let (loaded, decoded) = Default::default();
        let folder = path.parent().unwrap_or(Path::new(""));
        Buffers {
            document,
            chunk,
            folder,
            storage,
            loaded,
            decoded,
            files: vec![path.into()],
            bytes: limits::BYTES.budget(),
        }
    }

    /// The model's file, then each buffer's that was opened.
    pub fn into_files(self) -> Vec<PathBuf> {
        self.files
    }

    /// A view's bytes, and its stride if it declares one.
    pub fn view(&mut self, index: Int) -> Result<(&[u8], Option<usize>), String> {
        let view = index.of(&self.document.buffer_views, "buffer view")?;
        let place = || format!("buffer view {index}");
        // Old exporters wrote a stride of 0 for tightly packed data.
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0);
        let Some(packed) = &view.extensions.meshopt else {
            return Ok((self.slice(view.buffer, view.byte_offset, view.byte_length).at(place)?, stride));
        };
        if !self.decoded.contains_key(&index.0) {
            self.bytes.spend(packed.count.0.saturating_mul(packed.byte_stride.0)).at(place)?;
            let bytes = self.slice(packed.buffer, packed.byte_offset, packed.byte_length).at(place)?;
            let decoded = meshopt::decode(packed, bytes).at(place)?;
            self.decoded.insert(index.0, decoded);
        }
        Ok((&self.decoded[&index.0], stride))
    }

    fn slice(&mut self, index: Int, offset: Int, length: Int) -> Result<&[u8], String> {
        let buffer = index.of(&self.document.buffers, "buffer")?;
        if !self.loaded.contains_key(&index.0) {
            let bytes = self.load(index, buffer).at(|| format!("buffer {index}"))?;
            self.loaded.insert(index.0, bytes);
        }
        let bytes = &self.loaded[&index.0];
        let slice = bytes.get(offset.0..).and_then(|bytes| bytes.get(..length.0));
        slice.ok_or_else(|| {
            format!("{length} bytes from {offset} on don't fit in the {} of buffer {index}", bytes.len())
        })
    }

    fn load(&mut self, index: Int, buffer: &Buffer) -> Result<Cow<'a, [u8]>, String> {
        let is_whole = |held: usize| match held >= buffer.byte_length.0 {
            true => Ok(()),
            false => Err(format!("it is cut short: it holds {held} of {} bytes", buffer.byte_length)),
        };
        let bytes = match buffer.uri.as_deref() {
            None => Cow::from(self.chunk.filter(|_| index.0 == 0).ok_or("it has neither a \"uri\" nor a GLB chunk")?),
            Some(uri) if uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:")) => {
                self.bytes.spend(uri.len() / 4 * 3)?;
                decode_data(uri)?.into()
            }
            Some(uri) => {
                let path = locate(self.folder, uri, self.storage)?;
                let place = || format!("{path:?}");
                let bytes = self.storage.read(&path, limits::BYTES.most).at(place)?;
                is_whole(bytes.len()).at(place)?;
                self.bytes.spend(bytes.len())?;
                self.files.push(path);
                bytes.into()
            }
        };
        is_whole(bytes.len()).map(|()| bytes)
    }
}

fn decode_data(uri: &str) -> Result<Vec<u8>, String> {
    let (header, data) = uri.split_once(',').ok_or("its data URI has no comma")?;
    let mut data: Vec<u8> = percent_decode_str(data).collect();
    if !header.to_ascii_lowercase().ends_with(";base64") {
        return Ok(data);
    }
    data.retain(|byte| !byte.is_ascii_whitespace());
    let end = data.iter().rposition(|&byte| byte != b'=').map_or(0, |last| last + 1);
    STANDARD_NO_PAD.decode(&data[..end]).map_err(|error| format!("its data URI is not valid base64: {error}"))
}

/// The file that a buffer's URI names. Only relative paths are followed: on Windows, opening `//host/share` would
/// already reach the network.
fn locate(folder: &Path, uri: &str, storage: &Storage) -> Result<PathBuf, String> {
    let join = |text: &str| {
        let text = text.replace('\\', "/");
        let first = text.split('/').next().unwrap_or_default();
        match first.is_empty() || first.contains(':') {
            true => Err(format!("{uri:?} is not a relative path; put the buffer beside the model, or export a GLB")),
            false => Ok(folder.join(text)),
        }
    };
    // Some exporters don't encode, so "100%25.bin" may be the file's own name.
    let literal = join(uri)?;
    let Ok(decoded) = percent_decode_str(uri).decode_utf8() else { return Ok(literal) };
    let decoded = join(&decoded)?;
    Ok(if !storage.exists(&decoded) && storage.exists(&literal) { literal } else { decoded })
}
