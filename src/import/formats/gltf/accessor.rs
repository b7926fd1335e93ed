//! Accessors as plain numbers: strided, sparse, quantized or normalised.
//!
//! An accessor with no buffer view can claim any count, so each read is given the count that the caller has paid for.

use super::{
    buffers::Buffers,
    json::{Accessor, Int},
};
use crate::import::formats::reader::Context;
use glam::{BVec3, Vec3};
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn new(code: Int) -> Result<Component, String> {
        match code.0 {
            5120 => Ok(Component::I8),
            5121 => Ok(Component::U8),
            5122 => Ok(Component::I16),
            5123 => Ok(Component::U16),
            5125 => Ok(Component::U32),
            5126 => Ok(Component::F32),
            _ => Err(format!("{code} is not a component type")),
        }
    }

    fn unsigned(code: Int) -> Result<Component, String> {
        match Component::new(code)? {
            component @ (Component::U8 | Component::U16 | Component::U32) => Ok(component),
            _ => Err(format!("its component type is {code}, where unsigned integers are needed")),
        }
    }

    fn size(self) -> usize {
        match self {
            Component::I8 | Component::U8 => 1,
            Component::I16 | Component::U16 => 2,
            Component::U32 | Component::F32 => 4,
        }
    }

    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = little_endian(bytes);
        let value = match self {
            Component::I8 => f32::from(bits as i8),
            Component::I16 => f32::from(bits as i16),
            Component::U8 | Component::U16 | Component::U32 => bits as f32,
            Component::F32 => f32::from_bits(bits),
        };
        if normalized { self.normalize(value) } else { value }
    }

    fn normalize(self, value: f32) -> f32 {
        let one = match self {
            Component::I8 => i8::MAX.into(),
            Component::U8 => u8::MAX.into(),
            Component::I16 => i16::MAX.into(),
            Component::U16 => u16::MAX.into(),
            Component::U32 => u32::MAX as f32,
            Component::F32 => return value,
        };
        (value / one).max(-1.0)
    }
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte))
}

impl Accessor {
    /// The corners of the box that it says its vectors are in.
    pub fn corners(&self) -> Option<Vec<Vec3>> {
        let component = Component::new(self.component_type).ok()?;
        let corner = |stated: &serde_json::Value| {
            let corner = Vec3::from(<[f32; 3]>::deserialize(stated).ok()?);
            Some(if self.normalized { corner.map(|value| component.normalize(value)) } else { corner })
        };
        let least = corner(&self.min)?;
        let most = corner(&self.max)?;
        let pick = |bits: u8| Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), most, least);
        Some((0..8).map(pick).collect())
    }
}

/// Where `count` elements lie.
struct Span {
    view: Int,
    offset: Int,
    count: usize,
}

impl<'a> Buffers<'a> {
    pub fn accessor(&self, index: Int) -> Result<&'a Accessor, String> {
        index.of(&self.document.accessors, "accessor")
    }

    /// An accessor's `count` elements of `N` numbers each, all finite.
    pub fn floats<const N: usize>(&mut self, index: Int, count: usize) -> Result<Vec<[f32; N]>, String> {
        let accessor = self.accessor(index)?;
        let place = || format!("accessor {index}");
        let component = Component::new(accessor.component_type).at(place)?;
        let convert = |bytes: &[u8]| component.float(bytes, accessor.normalized);
        let values = self.elements::<f32, N>(accessor, count, component, convert).at(place)?;
        match values.as_flattened().iter().position(|value| !value.is_finite()) {
            Some(at) => Err(format!("accessor {index} holds {} in element {}", values[at / N][at % N], at / N)),
            None => Ok(values),
        }
    }

    /// An accessor's `count` elements of `N` unsigned integers each.
    pub fn integers<const N: usize>(&mut self, index: Int, count: usize) -> Result<Vec<[u32; N]>, String> {
        let accessor = self.accessor(index)?;
        Component::unsigned(accessor.component_type)
            .and_then(|component| self.elements(accessor, count, component, little_endian))
            .at(|| format!("accessor {index}"))
    }

    fn elements<T: Copy + Default, const N: usize>(
        &mut self,
        accessor: &Accessor,
        count: usize,
        component: Component,
        convert: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<[T; N]>, String> {
        let shape = match N {
            1 => "SCALAR",
            3 => "VEC3",
            4 => "VEC4",
            _ => "MAT4",
        };
        if accessor.shape != shape {
            return Err(format!("its type is {:?}, where {shape:?} is needed", accessor.shape));
        }
        if accessor.count.0 != count {
            return Err(format!("it has {} elements, where {count} are needed", accessor.count));
        }
        let mut values = match accessor.buffer_view {
            Some(view) => self.span(Span { view, offset: accessor.byte_offset, count }, component, &convert)?,
            None => vec![[T::default(); N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            if sparse.count.0 > count {
                return Err(format!("it has {} sparse values for {count} elements", sparse.count));
            }
            let [indices, changes] = [&sparse.indices, &sparse.values].map(|part| Span {
                view: part.buffer_view,
                offset: part.byte_offset,
                count: sparse.count.0,
            });
            let indices = self.span(indices, Component::unsigned(sparse.indices.component_type)?, &little_endian)?;
            for ([index], change) in indices.into_iter().zip(self.span(changes, component, &convert)?) {
                let outside = || format!("sparse index {index} is outside its {count} elements");
                *values.get_mut(index as usize).ok_or_else(outside)? = change;
            }
        }
        Ok(values)
    }

    fn span<T, const N: usize>(
        &mut self,
        Span { view, offset, count }: Span,
        component: Component,
        convert: &impl Fn(&[u8]) -> T,
    ) -> Result<Vec<[T; N]>, String> {
        let (bytes, stride) = self.view(view)?;
        let size = component.size();
        let stride = stride.unwrap_or(size * N);
        if stride < size * N {
            return Err(format!(
                "its elements of {} bytes overlap at buffer view {view}'s stride of {stride}",
                size * N
            ));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size * N));
        let Some(span) = bytes.get(offset.0..).and_then(|bytes| bytes.get(..length)) else {
            return Err(format!(
                "{length} bytes from {offset} on don't fit in the {} of buffer view {view}",
                bytes.len()
            ));
        };
        Ok(span.chunks(stride).map(|element| std::array::from_fn(|i| convert(&element[i * size..][..size]))).collect())
    }
}
