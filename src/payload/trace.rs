//! Finds a type's shape by watching what its `Deserialize` asks for, so that nobody lists its fields twice.
//!
//! Each *probe* leads the type down one path, notes what it asks for there, and then fails on purpose. No probe has to
//! finish a value, so a field that refuses most input hides nothing about the others.

use super::shape::{Field, Shape};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Visitor, value};
use serde_json::{Error, Value, json};
use std::cell::Cell;

/// Deeper than this, a shape is `Any`. It ends recursion that passes through no named struct or enum.
const MAX_STEPS: usize = 12;

type Names = &'static [&'static str];

#[derive(Clone)]
enum Step {
    /// Into the `Some` of an option.
    Some,
    /// Into the value of a field, map key or variant.
    Named(&'static str),
    /// Into an element of a list or tuple, after these.
    After(Vec<Value>),
    /// Gives a struct these entries, to see what it complains of.
    Offer(Vec<(&'static str, Value)>),
}

/// What the type asked for at the end of a path.
enum Seen {
    Plain(Shape),
    Optional,
    List,
    Tuple(usize),
    Map,
    Struct(&'static str, Names),
    Enum(&'static str, Names),
    UnitVariant,
    Objection(String),
}

struct Tracer {
    probe: fn(Probe<'_>),
    path: Vec<Step>,
    /// The structs and enums that the path is inside.
    open: Vec<(&'static str, Names)>,
}

pub(super) fn shape_of<T: DeserializeOwned>() -> Shape {
    Tracer { probe: |probe| drop(T::deserialize(probe)), path: Vec::new(), open: Vec::new() }.shape()
}

/// Some value of this shape, which most types accept.
pub(super) fn sample(shape: &Shape) -> Value {
    match shape {
        Shape::Any | Shape::Null | Shape::Optional(_) => Value::Null,
        Shape::Bool => json!(false),
        Shape::Whole { .. } | Shape::F32 | Shape::F64 => json!(1),
        Shape::Text | Shape::Char => json!("a"),
        Shape::List(_) => json!([]),
        Shape::Tuple(items) => items.iter().map(sample).collect(),
        Shape::Map(_) => json!({}),
        Shape::Struct(fields) => {
            fields.iter().filter(|field| field.required).map(|field| (&field.name, sample(&field.shape))).collect()
        }
        Shape::Enum(variants) => match variants.iter().min_by_key(|variant| variant.1.is_some()) {
            Some((name, Some(data))) => json!({ name: sample(data) }),
            Some((name, None)) => json!(name),
            None => Value::Null,
        },
    }
}

impl Tracer {
    fn look(&self) -> Option<Seen> {
        let seen = Cell::new(None);
        (self.probe)(Probe { path: &self.path, seen: &seen });
        seen.take()
    }

    fn within<R>(&mut self, step: Step, then: impl FnOnce(&mut Tracer) -> R) -> R {
        self.path.push(step);
        let result = then(self);
        self.path.pop();
        result
    }

    fn shape(&mut self) -> Shape {
        match self.look().filter(|_| self.path.len() <= MAX_STEPS) {
            Some(Seen::Plain(shape)) => shape,
            Some(Seen::Optional) => Shape::Optional(self.within(Step::Some, Tracer::shape).into()),
            Some(Seen::List) => Shape::List(self.within(Step::After(Vec::new()), Tracer::shape).into()),
            Some(Seen::Map) => Shape::Map(self.within(Step::Named(""), Tracer::shape).into()),
            Some(Seen::Tuple(count)) => {
                let mut items = Vec::new();
                for _ in 0..count {
                    items.push(self.within(Step::After(items.iter().map(sample).collect()), Tracer::shape));
                }
                Shape::Tuple(items)
            }
            Some(Seen::Struct(name, fields)) => self.enter(name, fields, Tracer::fields),
            Some(Seen::Enum(name, variants)) => self.enter(name, variants, Tracer::variants),
            _ => Shape::Any,
        }
    }

    fn enter(&mut self, name: &'static str, names: Names, trace: fn(&mut Tracer, Names) -> Shape) -> Shape {
        if self.open.contains(&(name, names)) {
            return Shape::Any;
        }
        self.open.push((name, names));
        let shape = trace(self, names);
        self.open.pop();
        shape
    }

    fn variants(&mut self, names: Names) -> Shape {
        let data = |tracer: &mut Tracer| (!matches!(tracer.look(), Some(Seen::UnitVariant))).then(|| tracer.shape());
        Shape::Enum(names.iter().map(|name| (name.to_string(), self.within(Step::Named(name), data))).collect())
    }

    /// Which of `names` the struct complains of, in the words of `complaint`, when it is given `entries`.
    fn objection(
        &mut self,
        entries: Vec<(&'static str, Value)>,
        names: Names,
        complaint: fn(&'static str) -> Error,
    ) -> Option<&'static str> {
        let Some(Seen::Objection(text)) = self.within(Step::Offer(entries), |tracer| tracer.look()) else {
            return None;
        };
        names.iter().copied().find(|name| complaint(name).to_string() == text)
    }

    fn fields(&mut self, names: Names) -> Shape {
        // serde lists aliases among the names. Given a key twice, a struct complains under the field's real name.
        let mut fields: Vec<Field> = Vec::new();
        for &name in names {
            let shape = self.within(Step::Named(name), Tracer::shape);
            let real = self.objection(vec![(name, sample(&shape)); 2], names, Error::duplicate_field).unwrap_or(name);
            if fields.last().is_none_or(|field| field.name != real) {
                fields.push(Field { name: real.into(), aliases: Vec::new(), shape, required: false, default: None });
            }
            if let Some(field) = fields.last_mut().filter(|_| real != name) {
                field.aliases.push(name.into());
            }
        }
        // The struct names one missing field at a time. If it refuses a field's sample, the later fields pass for
        // optional here, and only the Rust type finds them missing.
        let mut entries = Vec::new();
        while let Some(name) = self.objection(entries.clone(), names, Error::missing_field) {
            let Some(field) = fields.iter_mut().find(|field| field.name == name && !field.required) else { break };
            field.required = true;
            entries.push((name, sample(&field.shape)));
        }
        Shape::Struct(fields)
    }
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [Step],
    seen: &'a Cell<Option<Seen>>,
}

impl Probe<'_> {
    fn rest(self) -> Self {
        Probe { path: self.path.get(1..).unwrap_or_default(), ..self }
    }

    fn stop<T>(self, seen: Seen) -> Result<T, Error> {
        self.seen.set(Some(seen));
        Err(Error::custom("traced"))
    }

    /// Reports `seen` at the end of the path, and otherwise takes the next step.
    fn follow<'de, V: Visitor<'de>>(self, seen: Seen, visitor: V) -> Result<V::Value, Error> {
        match (self.path.first(), &seen) {
            (None, _) => self.stop(seen),
            (Some(Step::Some), _) => visitor.visit_some(self.rest()),
            (Some(Step::Named(name)), Seen::Enum(..)) => visitor.visit_enum(Entry(name, self.rest())),
            (Some(Step::Named(name)), _) => visitor.visit_map(Entry(name, self.rest())),
            (Some(Step::After(before)), _) => visitor.visit_seq(Elements(before.iter(), self.rest())),
            (Some(Step::Offer(entries)), _) => {
                let result = visitor.visit_map(value::MapDeserializer::<_, Error>::new(entries.iter().cloned()));
                self.stop(Seen::Objection(result.err().map(|error| error.to_string()).unwrap_or_default()))
            }
        }
    }
}

macro_rules! asks {
    ($($method:ident($($name:ident: $type:ty),*) => $seen:expr,)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Error> {
            self.follow($seen, visitor)
        }
    )*};
}

fn whole(min: impl Into<i64>, max: impl Into<u64>) -> Seen {
    Seen::Plain(Shape::Whole { min: min.into(), max: max.into() })
}

impl<'de> de::Deserializer<'de> for Probe<'_> {
    type Error = Error;

    asks! {
        deserialize_any() => Seen::Plain(Shape::Any),
        deserialize_ignored_any() => Seen::Plain(Shape::Any),
        deserialize_bytes() => Seen::Plain(Shape::Any),
        deserialize_byte_buf() => Seen::Plain(Shape::Any),
        deserialize_bool() => Seen::Plain(Shape::Bool),
        deserialize_i8() => whole(i8::MIN, i8::MAX as u8),
        deserialize_i16() => whole(i16::MIN, i16::MAX as u16),
        deserialize_i32() => whole(i32::MIN, i32::MAX as u32),
        deserialize_i64() => whole(i64::MIN, i64::MAX as u64),
        deserialize_i128() => whole(i64::MIN, u64::MAX),
        deserialize_u8() => whole(0, u8::MAX),
        deserialize_u16() => whole(0, u16::MAX),
        deserialize_u32() => whole(0, u32::MAX),
        deserialize_u64() => whole(0, u64::MAX),
        deserialize_u128() => whole(0, u64::MAX),
        deserialize_f32() => Seen::Plain(Shape::F32),
        deserialize_f64() => Seen::Plain(Shape::F64),
        deserialize_char() => Seen::Plain(Shape::Char),
        deserialize_str() => Seen::Plain(Shape::Text),
        deserialize_string() => Seen::Plain(Shape::Text),
        deserialize_identifier() => Seen::Plain(Shape::Text),
        deserialize_unit() => Seen::Plain(Shape::Null),
        deserialize_unit_struct(_name: &'static str) => Seen::Plain(Shape::Null),
        deserialize_option() => Seen::Optional,
        deserialize_seq() => Seen::List,
        deserialize_map() => Seen::Map,
        deserialize_tuple(count: usize) => Seen::Tuple(count),
        deserialize_tuple_struct(_name: &'static str, count: usize) => Seen::Tuple(count),
        deserialize_struct(name: &'static str, fields: Names) => Seen::Struct(name, fields),
        deserialize_enum(name: &'static str, variants: Names) => Seen::Enum(name, variants),
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }
}

/// A key or a variant's name, and the probe of its value.
struct Entry<'a>(&'static str, Probe<'a>);

impl<'de> de::MapAccess<'de> for Entry<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        seed.deserialize(self.0.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        // A `deserialize_with` can swallow the probe's error, and would then be offered this key for ever.
        seed.deserialize(self.1).and(Err(Error::custom("traced")))
    }
}

impl<'de, 'a> de::EnumAccess<'de> for Entry<'a> {
    type Error = Error;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Error> {
        seed.deserialize(self.0.into_deserializer()).map(|variant| (variant, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.stop(Seen::UnitVariant)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    asks! {
        tuple_variant(count: usize) => Seen::Tuple(count),
        struct_variant(fields: Names) => Seen::Struct("", fields),
    }
}

/// Some samples, and then the probe of the next element.
struct Elements<'a>(std::slice::Iter<'a, Value>, Probe<'a>);

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        match self.0.next() {
            Some(sample) => seed.deserialize(sample.clone()).map(Some),
            None => seed.deserialize(self.1).and(Err(Error::custom("traced"))),
        }
    }
}
