//! The GLB container. The fuzz crate includes this file too.

/// A GLB file of these two chunks. `bin` must be padded to four bytes already.
pub fn glb(json: &serde_json::Value, bin: &[u8]) -> Vec<u8> {
    let mut json = json.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let length = 28 + json.len() + bin.len();
    [b"glTF", &word(2)[..], &word(length), &word(json.len()), b"JSON", &json, &word(bin.len()), b"BIN\0", bin].concat()
}
