//! A pack's header, which tells a whole pack from one that is cut short, damaged, too new or not a pack at all.
//!
//! The header has a checksum of its own. Without it a flipped byte in the length would pass for a short file, and one
//! in the version for a newer format. Every later format keeps this header.

use xxhash_rust::xxh3::xxh3_64;

/// As in PNG, the high bit and the line ending catch a file that was copied as text.
const MAGIC: [u8; 8] = *b"\x89THRNG\r\n";
const VERSION: u32 = 1;
/// The magic, the version (`u32`), the body's length and checksum (`u64`s), and a checksum (`u32`) of those three.
pub(super) const HEADER: usize = 32;

pub(super) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Fills in the header, for which `file` starts with room.
pub(super) fn seal(file: &mut [u8]) {
    let (header, body) = file.split_at_mut(HEADER);
    header[..8].copy_from_slice(&MAGIC);
    header[8..12].copy_from_slice(&VERSION.to_le_bytes());
    header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[20..28].copy_from_slice(&xxh3_64(body).to_le_bytes());
    let checksum = header_checksum(header);
    header[28..].copy_from_slice(&checksum);
}

fn header_checksum(header: &[u8]) -> [u8; 4] {
    (xxh3_64(&header[8..28]) as u32).to_le_bytes()
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// Checks the header at the start of a file of `size` bytes, and returns the body's checksum.
pub(super) fn check_header(start: &[u8], size: u64) -> Result<u64, String> {
    const NOT_A_PACK: &str = "this is not a pack: it doesn't start as the files of `throng pack` do";
    let Some(header) = start.first_chunk::<HEADER>() else {
        return Err(match start.iter().zip(MAGIC).all(|(byte, magic)| *byte == magic) {
            true => format!("the pack is cut short: it has {size} bytes, and its header alone takes {HEADER}"),
            false => NOT_A_PACK.into(),
        });
    };
    let version = little_endian(&header[8..12]);
    match (has_magic(header), header[28..] == header_checksum(header)) {
        (true, true) => {}
        (false, false) => return Err(NOT_A_PACK.into()),
        (true, false) if version != u64::from(VERSION) => {
            return Err(format!(
                "the pack is damaged: its header claims format version {version}, where this version of throng reads \
                 {VERSION}, but doesn't match its checksum"
            ));
        }
        _ => return Err("the pack is damaged: its header doesn't match its checksum".into()),
    }
    let whole = little_endian(&header[12..20]).saturating_add(HEADER as u64);
    if version > u64::from(VERSION) {
        Err(format!(
            "the pack is of a newer format, version {version}, and this version of throng reads up to {VERSION}; \
             update throng, or pack the content again with this version"
        ))
    } else if version == 0 {
        Err("the pack is malformed: there is no format version 0".into())
    } else if size < whole {
        Err(format!("the pack is cut short: it has {size} of its {whole} bytes"))
    } else if size > whole {
        Err(format!("the pack is damaged: {} bytes follow its end", size - whole))
    } else {
        Ok(little_endian(&header[20..28]))
    }
}

/// The body of a whole, undamaged pack.
pub(super) fn unseal(file: &[u8]) -> Result<&[u8], String> {
    let checksum = check_header(file, file.len() as u64)?;
    let body = &file[HEADER..];
    if xxh3_64(body) == checksum { Ok(body) } else { Err("the pack is damaged: it doesn't match its checksum".into()) }
}
