//! From a file's bytes to its JSON document and, in a GLB, its binary chunk.

use super::json::Document;
use crate::{
    Origin, Problem,
    import::{files::text, formats::limits},
};
use encoding_rs::UTF_8;
use serde_json::error::Category;

/// The content decides between GLB and plain JSON, not the file's name.
pub fn parse<'a>(bytes: &'a [u8], origin: &Origin) -> Result<(Document, Option<&'a [u8]>), Problem> {
    let fail = |cause: String| Problem::error(origin, cause);
    let is_glb = bytes.starts_with(b"glTF");
    let (json, chunk) = if is_glb { split_glb(bytes).map_err(fail)? } else { (bytes, None) };
    let decoded = text::decode(json, None).map_err(|cause| fail(cause.into()))?;
    // Exporters leave stray bytes in strings that are never read. Left as they are, they fail only one that is.
    let json = if decoded.encoding == UTF_8 { &json[decoded.mark..] } else { decoded.text.as_bytes() };
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(fail("this is not a glTF file: it starts with neither a GLB header nor a JSON object".into()));
    }
    if decoded.malformed && decoded.encoding != UTF_8 {
        return Err(fail("the text is not valid UTF-16".into()));
    }
    check_size(json).map_err(fail)?;
    let document: Document = serde_json::from_slice(json).map_err(|error| {
        let cause = match error.classify() {
            Category::Eof => "the JSON is cut short",
            Category::Data => "this is not valid glTF 2.0",
            _ => "the JSON is malformed",
        };
        let origin = if is_glb { origin.clone() } else { origin.at_line(error.line() as u32) };
        Problem::error(&origin, format!("{cause}: {error}"))
    })?;
    check_version(&document).map_err(fail)?;
    Ok((document, chunk))
}

/// A later minor version only adds what a reader may skip, unless `minVersion` says that it may not.
fn check_version(document: &Document) -> Result<(), String> {
    let asset = document.asset.as_ref().ok_or("this is not a glTF file: its JSON has no \"asset\"")?;
    if !asset.version.starts_with("2.") {
        return Err(format!("this is glTF {:?}; only version 2 is read", asset.version));
    }
    let needed = asset.min_version.as_deref().unwrap_or_default();
    let mut numbers = needed.split('.').map(|number| number.parse::<u64>().unwrap_or(0));
    if [numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)] > [2, 0] {
        return Err(format!("the file needs a reader of glTF {needed:?} (its minVersion); only 2.0 is read"));
    }
    Ok(())
}

/// The JSON chunk, and the binary chunk if there is one.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (version, length) = word(bytes, 4).zip(word(bytes, 8)).ok_or("the file is cut short inside its GLB header")?;
    if version != 2 {
        return Err(format!("this is GLB version {version}; only version 2 is read"));
    }
    if length > bytes.len() {
        return Err(format!("the file is cut short: it holds {} of the {length} bytes that it declares", bytes.len()));
    }
    let mut rest = bytes.get(12..length).unwrap_or_default();
    let mut json = None;
    let mut binary = None;
    while !rest.is_empty() {
        let split = word(rest, 0).and_then(|length| rest.get(8..)?.split_at_checked(length));
        let (data, after) = split.ok_or("a GLB chunk runs past the end of the file")?;
        match &rest[4..8] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        rest = after;
    }
    let json = json.ok_or("the GLB has no JSON chunk")?;
    // The padding should be spaces, but some writers use zeros.
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((&json[..end], binary))
}

/// Bounds the parser's work before it starts: three bytes of text can become a table row of a hundred.
fn check_size(json: &[u8]) -> Result<(), String> {
    let mut values = 1;
    let mut depth = 0usize;
    let mut deepest = 0;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'{' | b'[' => (values, depth, deepest) = (values + 1, depth + 1, deepest.max(depth + 1)),
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    limits::JSON_DEPTH.check(deepest).and(limits::JSON_VALUES.check(values))
}
