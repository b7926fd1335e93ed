//! Text files as editors save them: any Unicode encoding, with or without a byte-order mark, and any line ending.

use super::storage::Storage;
use crate::{Origin, Problem};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::{borrow::Cow, path::Path};

/// The largest sidecar or `classes.toml`, in bytes.
const MAX_BYTES: usize = 16 << 20;
/// How deep their tables, lists and elements may nest.
pub const MAX_DEPTH: usize = 32;
/// How many problems one of them reports. A file with more is of another kind altogether.
const MAX_PROBLEMS: usize = 1_000;

/// A decoded file, which remembers how it was saved.
pub struct Text {
    pub text: String,
    pub origin: Origin,
    /// The offset at which each line after the first starts.
    lines: Vec<usize>,
    encoding: &'static Encoding,
    marked: bool,
}

/// The bytes of a sidecar or a `classes.toml`.
pub fn read(path: &Path, storage: &Storage) -> Result<Vec<u8>, Problem> {
    storage.read(path, MAX_BYTES).map_err(|cause| Problem::error(&Origin::new(path), cause))
}

/// Bytes as Unicode, and how they were saved.
pub struct Decoded<'a> {
    /// Without the byte-order mark, and with a replacement character for each malformed sequence.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    /// The length of the byte-order mark.
    pub mark: usize,
    pub malformed: bool,
}

/// `declared` is the encoding that the text names, if it does.
pub fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Result<Decoded<'a>, &'static str> {
    if matches!(bytes, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) {
        return Err("this is UTF-32; save the file as UTF-8");
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, ..] => (UTF_16BE, 0),
        // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
        _ => (declared.map_or(UTF_8, Encoding::output_encoding), 0),
    });
    let (text, malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    Ok(Decoded { text, encoding, mark, malformed })
}

impl Text {
    /// Decodes the bytes of the file at `path`. `declared` is the encoding that the file names, if it does.
    pub fn decode(path: &Path, bytes: &[u8], declared: Option<&'static Encoding>) -> Result<Text, Problem> {
        let origin = Origin::new(path);
        let Decoded { text, encoding, mark, malformed } =
            decode(bytes, declared).map_err(|cause| Problem::error(&origin, cause))?;
        let text = Text { lines: line_starts(&text), text: text.into_owned(), origin, encoding, marked: mark > 0 };
        if malformed {
            let at = text.origin_at(text.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            return Err(Problem::error(&at, format!("this is not valid {}; save the file as UTF-8", encoding.name())));
        }
        Ok(text)
    }

    /// The file and line of a byte offset into the text.
    pub fn origin_at(&self, offset: usize) -> Origin {
        self.origin.at_line(self.lines.partition_point(|&start| start <= offset) as u32 + 1)
    }

    /// What the file's lines end with.
    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Other text, in this file's Unicode encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.marked { format!("\u{feff}{text}") } else { text.to_owned() };
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
    ends.map(|(at, _)| at + 1).collect()
}

/// Adds a problem to those of one file, unless it has too many already.
pub fn report(problems: &mut Vec<Problem>, origin: &Origin, problem: impl FnOnce() -> Problem) {
    if problems.len() < MAX_PROBLEMS {
        problems.push(problem());
    } else if problems.len() == MAX_PROBLEMS {
        problems.push(Problem::error(origin, format!("more than {MAX_PROBLEMS} problems; the rest are not listed")));
    }
}
