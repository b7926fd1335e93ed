//! The header of packs and snapshots, as docs/packs.md lays it out. An input is only a body: with a wrong checksum
//! nothing behind the header would be read.

use xxhash_rust::xxh3::xxh3_64;

pub const HEADER: usize = 32;
pub const PACK: &[u8; 8] = b"\x89THRNG\r\n";
pub const SNAPSHOT: &[u8; 8] = b"\x89THSAV\r\n";

pub fn seal(magic: &[u8; 8], version: u32, body: &[u8]) -> Vec<u8> {
    let facts = [&version.to_le_bytes()[..], &(body.len() as u64).to_le_bytes(), &xxh3_64(body).to_le_bytes()].concat();
    [magic, &facts[..], &(xxh3_64(&facts) as u32).to_le_bytes(), body].concat()
}

pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}
