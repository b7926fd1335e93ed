//! The header of packs and snapshots, which tells a whole one from one that is cut short, damaged, too new or something
//! else altogether.
//!
//! The header has a checksum of its own. Without it a flipped byte in the length would pass for a short file, and one
//! in the version for a newer format. Every later format keeps this header.

use xxhash_rust::xxh3::xxh3_64;

/// The magic, the version (`u32`), the body's length and checksum (`u64`s), and a checksum (`u32`) of those three.
pub(crate) const HEADER: usize = 32;

/// One kind of file.
pub(crate) struct Envelope {
    /// As in PNG, a high bit and a line ending in it catch a file that was copied as text.
    pub magic: [u8; 8],
    /// The version that is written, which is the newest that is read.
    pub version: u32,
    /// What errors call it.
    pub what: &'static str,
    /// What writes it.
    pub maker: &'static str,
}

/// What a whole, undamaged file holds.
pub(crate) struct Contents<'a> {
    /// The format that `body` is in: from 1 to [`Envelope::version`].
    pub version: u32,
    pub body: &'a [u8],
}

/// What a sound header says of its body.
pub(crate) struct Header {
    version: u32,
    checksum: u64,
}

fn header_checksum(header: &[u8]) -> [u8; 4] {
    (xxh3_64(&header[8..28]) as u32).to_le_bytes()
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

impl Envelope {
    pub fn has_magic(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(&self.magic)
    }

    /// Fills in the header, for which `file` starts with room.
    pub fn seal(&self, file: &mut [u8]) {
        let (header, body) = file.split_at_mut(HEADER);
        header[..8].copy_from_slice(&self.magic);
        header[8..12].copy_from_slice(&self.version.to_le_bytes());
        header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
        header[20..28].copy_from_slice(&xxh3_64(body).to_le_bytes());
        let checksum = header_checksum(header);
        header[28..].copy_from_slice(&checksum);
    }

    /// Checks the header at the start of a file of `size` bytes.
    pub fn check_header(&self, start: &[u8], size: u64) -> Result<Header, String> {
        let Envelope { what, maker, version: newest, .. } = *self;
        let foreign = || format!("this is not a {what}: it doesn't start as the files of `{maker}` do");
        let Some(header) = start.first_chunk::<HEADER>() else {
            return Err(match start.iter().zip(self.magic).all(|(byte, magic)| *byte == magic) {
                true => format!("the {what} is cut short: it has {size} bytes, and its header alone takes {HEADER}"),
                false => foreign(),
            });
        };
        let version = little_endian(&header[8..12]);
        let nearly_magic = header.iter().zip(self.magic).filter(|(byte, magic)| **byte != *magic).count() <= 1;
        match (self.has_magic(header), header[28..] == header_checksum(header)) {
            (true, true) => {}
            (false, sound) if !(sound && nearly_magic) => return Err(foreign()),
            (true, false) if !(1..=u64::from(newest)).contains(&version) => {
                return Err(format!(
                    "the {what} is damaged: its header claims format version {version}, where this version of throng \
                     reads {newest}, but doesn't match its checksum"
                ));
            }
            _ => return Err(format!("the {what} is damaged: its header doesn't match its checksum")),
        }
        let whole = little_endian(&header[12..20]).saturating_add(HEADER as u64);
        if version > u64::from(newest) {
            Err(format!(
                "the {what} is of a newer format, version {version}, and this version of throng reads up to {newest}; \
                 update throng, or make the {what} again with this version"
            ))
        } else if version == 0 {
            Err(format!("the {what} is malformed: there is no format version 0"))
        } else if size < whole {
            Err(format!("the {what} is cut short: it has {size} of its {whole} bytes"))
        } else if size > whole {
            Err(format!("the {what} is damaged: {} bytes follow its end", size - whole))
        } else {
            Ok(Header { version: version as u32, checksum: little_endian(&header[20..28]) })
        }
    }

    /// The version and body of a file, if it is whole and undamaged.
    pub fn unseal<'a>(&self, file: &'a [u8]) -> Result<Contents<'a>, String> {
        let Header { version, checksum } = self.check_header(file, file.len() as u64)?;
        let body = &file[HEADER..];
        match xxh3_64(body) == checksum {
            true => Ok(Contents { version, body }),
            false => Err(format!("the {} is damaged: it doesn't match its checksum", self.what)),
        }
    }
}
