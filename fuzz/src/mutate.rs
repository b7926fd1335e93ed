//! Mutators that know a format's grain. libFuzzer's own mostly break the syntax, which only the parsers of other crates
//! would see; these keep it, and so reach throng's checks. Each leaves some of the work to libFuzzer.

use crate::{envelope::varint, glb::Glb};
use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;
use std::ops::Range;

const NUMBERS: &str = "0 1 2 3 4 5 8 16 -1 0.5 0.1 -0.0 0.999999 0.00001 0.00002 1e-30 1e-45 1e-320 64 65 255 256 1000 \
    1001 65535 65536 86400 86401 1e9 1e18 3e38 -3e38 1e300 2147483647 2147483648 4294967295 4294967296 \
    9223372036854775807 5120 5121 5122 5123 5125 5126 nan inf -inf true";
const FLOATS: [f32; 16] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    1e-45,
    1e-20,
    1e-5,
    1e3,
    86_400.0,
    1e19,
    f32::MAX,
    f32::MIN,
    f32::INFINITY,
    f32::NAN,
];

/// Runs `change` on the input, or now and then libFuzzer's mutator. The arguments are `fuzz_mutator!`'s.
pub fn with(data: &mut [u8], size: usize, most: usize, seed: u32, change: fn(&mut Vec<u8>, &mut Rng)) -> usize {
    let (mut rng, mut bytes) = (Rng::with_seed(seed.into()), data[..size].to_vec());
    if size == 0 || rng.u8(..5) == 0 {
        return fuzzer_mutate(data, size, most);
    }
    change(&mut bytes, &mut rng);
    if bytes.len() > most || bytes == data[..size] {
        return fuzzer_mutate(data, size, most);
    }
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}

fn number(rng: &mut Rng) -> &'static str {
    rng.choice(NUMBERS.split_whitespace().collect::<Vec<_>>()).unwrap()
}

/// The runs of bytes that `belongs` holds for.
fn runs(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut at = 0;
    let all = bytes.chunk_by(|a, b| belongs(*a) == belongs(*b)).map(|run| (at..(at + run.len()), at += run.len()).0);
    all.filter(|run| belongs(bytes[run.start])).collect()
}

/// For TOML and XML: changes a number, puts one word in another's place, or drops or repeats a line or a paragraph.
pub fn text(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let mut words = runs(bytes, |byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let lines = runs(bytes, |byte| byte != b'\n');
    let (target, new) = match rng.u8(..6) {
        0 | 1 => {
            words.retain(|word| bytes[word.end - 1].is_ascii_digit());
            (rng.choice(words), Some(number(rng).as_bytes().to_vec()))
        }
        2 | 3 => {
            let quoted = rng.bool();
            words.retain(|word| quoted == (bytes.get(word.end) == Some(&b'"')));
            (rng.choice(&words).cloned(), rng.choice(words).map(|word| bytes[word].to_vec()))
        }
        4 => (rng.choice(lines), Some(Vec::new())),
        _ => {
            let some = lines.iter().skip(rng.usize(..=lines.len())).take(rng.usize(1..5));
            let copy = some.flat_map(|line| bytes[line.clone()].iter().chain(b"\n")).copied().collect();
            (rng.choice(lines).map(|line| line.start..line.start), Some(copy))
        }
    };
    if let Some((target, new)) = target.zip(new) {
        bytes.splice(target, new);
    }
}

/// For a sidecar, after a first byte that is no part of it: adds or replaces a key from the dictionary, or changes the text.
pub fn sidecar(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let mut file = bytes.split_off(1);
    if rng.u8(..3) > 0 {
        text(&mut file, rng);
    } else {
        let entries = include_str!("../seeds/keys.txt").lines().filter(|line| line.contains(" = "));
        put_key(&mut file, rng.choice(Vec::from_iter(entries)).unwrap(), rng);
    }
    bytes.extend(file);
}

/// Puts `entry` in place of a line with its key, or else first in the file or in one of its tables.
fn put_key(file: &mut Vec<u8>, entry: &str, rng: &mut Rng) {
    let key = &entry.as_bytes()[..entry.find('=').unwrap()];
    let mut lines = runs(file, |byte| byte != b'\n');
    lines.retain(|line| file[line.clone()].starts_with(key));
    let ends_of = |opening: &[u8]| Vec::from_iter((2..=file.len()).filter(|&end| file[..end].ends_with(opening)));
    let (at, separator) = match rng.u8(..4) {
        0 => (rng.choice(ends_of(b"]\n")), "\n"),
        1 => (rng.choice(ends_of(b"{ ")), ", "),
        _ => (None, "\n"),
    };
    match (at, rng.choice(lines)) {
        (None, Some(line)) => file.splice(line, Vec::from(entry)),
        _ => file.splice(at.unwrap_or(0)..at.unwrap_or(0), [entry, separator].concat().into_bytes()),
    };
}

/// For postcard: changes a varint or a float.
pub fn binary(bytes: &mut Vec<u8>, rng: &mut Rng) {
    // Keys and names fill the middle of a file. Most of what has to be checked is near one of its ends.
    let reach = rng.usize(1..=bytes.len());
    let depth = rng.usize(..reach);
    let at = if rng.u8(..3) == 0 { depth } else { bytes.len() - 1 - depth };
    let value = match rng.u8(..8) {
        0 | 1 => {
            return bytes[at..].iter_mut().zip(FLOATS[rng.usize(..16)].to_le_bytes()).for_each(|(to, new)| *to = new);
        }
        2 => return bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-2..=2)),
        3 | 4 => rng.u64(..5),
        5 => [60_000, 10_000_000, 20_000_000, 3_110_400_000, 1 << 31, 1 << 32][rng.usize(..6)] - rng.u64(..2),
        _ => (u64::MAX >> rng.u32(..64)).saturating_sub(rng.u64(..2)),
    };
    let end = bytes[at..].iter().take(10).position(|byte| *byte < 0x80).map_or(at, |last| at + last) + 1;
    bytes.splice(at..end, varint(value));
}

/// For glTF: changes a value in the JSON, or a float or byte in the binary chunk, and keeps the container whole.
pub fn gltf(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if let Some(mut glb) = Glb::parse(bytes) {
        match rng.u8(..6) {
            0 | 1 if glb.bin.len() >= 4 => {
                let words = glb.bin.as_chunks_mut().0;
                words[rng.usize(..words.len())] = FLOATS[rng.usize(..14)].to_le_bytes();
            }
            2 if !glb.bin.is_empty() => *rng.choice(&mut glb.bin).unwrap() = rng.u8(..),
            _ => json(&mut glb.json, rng),
        }
        *bytes = glb.to_bytes();
    } else if let Ok(mut value) = serde_json::from_slice(bytes) {
        json(&mut value, rng);
        *bytes = value.to_string().into_bytes();
    }
}

fn json(value: &mut Value, rng: &mut Rng) {
    let deeper = rng.u8(..12) > 0;
    match value {
        Value::Array(items) if !items.is_empty() => match (rng.usize(..items.len()), rng.usize(..items.len())) {
            (at, _) if deeper => json(&mut items[at], rng),
            (at, _) if rng.u8(..3) == 0 => drop(items.remove(at)),
            (a, b) if rng.bool() => items.swap(a, b),
            (at, _) => items.push(items[at].clone()),
        },
        Value::Object(fields) if !fields.is_empty() => {
            let key = fields.keys().nth(rng.usize(..fields.len())).unwrap().clone();
            const KEYS: [&str; 8] =
                ["byteStride", "byteOffset", "skin", "mesh", "camera", "mode", "indices", "JOINTS_1"];
            match deeper {
                true => json(&mut fields[&key], rng),
                false if rng.bool() => drop(fields.remove(&key)),
                false => drop(fields.insert(KEYS[rng.usize(..8)].into(), rng.u8(..13).into())),
            }
        }
        Value::String(word) => {
            let words = "LINEAR STEP CUBICSPLINE SCALAR VEC3 VEC4 MAT4 translation rotation scale weights ATTRIBUTES \
                TRIANGLES INDICES NONE EXPONENTIAL QUATERNION OCTAHEDRAL COLOR hips leg.L Walk ";
            *word = rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap().into();
        }
        _ if rng.bool() => *value = rng.u8(..16).into(),
        _ => *value = number(rng).parse().unwrap_or_default(),
    }
}
