//! Decompresses a meshopt buffer view.
//!
//! The C++ decoder is safe on any bytes, but it asserts on the counts and strides that it is given, and an assertion
//! ends the process. So those are checked here first.

use super::json::Meshopt;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

pub fn decode(view: &Meshopt, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let count = view.count.0;
    let stride = view.byte_stride.0;
    let filter = view.filter.as_deref().unwrap_or("NONE");
    // At its best the format spends 2 bits on one byte of each of 256 elements.
    if count.saturating_mul(stride) / 1_024 > bytes.len() {
        return Err(format!("{} bytes of meshopt data can't hold {count} elements", bytes.len()));
    }
    match (view.mode.as_str(), stride, filter) {
        ("ATTRIBUTES", ..) => {
            let mut words = attributes(bytes, count, stride)?;
            unfilter(&mut words, filter, stride)?;
            to_bytes(Ok(words))
        }
        ("TRIANGLES", ..) if !count.is_multiple_of(3) => Err(format!("{count} indices don't make whole triangles")),
        ("TRIANGLES", 2, "NONE") => to_bytes(meshopt::decode_index_buffer::<u16>(bytes, count)),
        ("TRIANGLES", 4, "NONE") => to_bytes(meshopt::decode_index_buffer::<u32>(bytes, count)),
        ("INDICES", 2, "NONE") => to_bytes(meshopt::decode_index_sequence::<u16>(bytes, count)),
        ("INDICES", 4, "NONE") => to_bytes(meshopt::decode_index_sequence::<u32>(bytes, count)),
        (mode, ..) => Err(format!("meshopt has no mode {mode:?} with stride {stride} and filter {filter:?}")),
    }
}

fn to_bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>, String> {
    decoded.map(|items| cast_slice(&items).to_vec()).map_err(damaged)
}

fn damaged(_: meshopt::Error) -> String {
    "its meshopt data is damaged or cut short".into()
}

/// An element of `N` words. Arrays have no `Default` past 32.
#[derive(Clone)]
#[repr(transparent)]
struct Element<const N: usize>([u32; N]);

impl<const N: usize> Default for Element<N> {
    fn default() -> Self {
        Element([0; N])
    }
}

/// The crate's safe decoder takes its stride from a type, so each stride that the format allows gets one.
fn attributes(bytes: &[u8], count: usize, stride: usize) -> Result<Vec<u32>, String> {
    fn sized<const N: usize>(bytes: &[u8], count: usize) -> Result<Vec<u32>, String> {
        let elements = meshopt::decode_vertex_buffer::<Element<N>>(bytes, count).map_err(damaged)?;
        Ok(elements.into_iter().map(|element| element.0).collect::<Vec<_>>().into_flattened())
    }
    macro_rules! by_words {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => sized::<$words>(bytes, count),)*
                _ => Err(format!("its meshopt stride is {stride}; it must be a multiple of 4 from 4 to 256")),
            }
        };
    }
    by_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<(), String> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => return Err(format!("meshopt has no filter {filter:?} for a stride of {stride}")),
    }
    Ok(())
}
