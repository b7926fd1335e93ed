//! The trait that makes a Rust type a payload.
//!
//! Sync keys and mirroring are declared as rules, not written as code, so that a schema can carry them to tools that
//! don't have the type.

use super::{fields::Fields, hash};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A type that events can carry: a struct with named fields, or a unit struct.
///
/// Put it in a [`Registry`](crate::Registry), load content with that by [`open_with`](crate::open_with), and poll it with
/// [`EventQueue::of`](crate::EventQueue::of). In a sidecar this one is `data = { type = "Hoof", foot = 2 }`.
///
/// ```
/// use throng::{MirrorRule, Payload, Registry, SyncRule};
///
/// #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Hoof {
///     foot: u8,
/// }
///
/// impl Payload for Hoof {
///     const NAME: &str = "Hoof";
///
///     fn sync() -> Option<SyncRule> {
///         Some(SyncRule::by_fields(["foot"]))
///     }
///
///     fn mirror() -> MirrorRule {
///         MirrorRule::new().swap("foot", 0, 1).swap("foot", 2, 3)
///     }
/// }
///
/// let registry = Registry::new().with::<Hoof>()?;
/// # Ok::<(), throng::Error>(())
/// ```
pub trait Payload: Serialize + DeserializeOwned + PartialEq + Send + Sync + 'static {
    /// The name that content knows the type by. Keep it when the Rust type is renamed.
    const NAME: &'static str;
    /// Raise this when old data no longer fits, and write [`Payload::upgrade`].
    const VERSION: u32 = 1;
    /// Whether editors may offer the type to animators.
    const EDITABLE: bool = true;

    /// Rewrites the fields of version `from` as those of version `from + 1`. It is called once for each version that
    /// the data is behind. By default it changes nothing, which suits a new field with a serde default.
    fn upgrade(from: u32, fields: &mut Fields) -> Result<(), String> {
        let _ = (from, fields);
        Ok(())
    }

    /// With a rule, point events that carry this type are sync markers. Without one they are markers only on a clip's
    /// sync track, and their key is the type's.
    fn sync() -> Option<SyncRule> {
        None
    }

    /// What the payload becomes when its clip plays mirrored. By default it stays as it is.
    fn mirror() -> MirrorRule {
        MirrorRule::new()
    }

    /// A number that equal values share, as with `Hash`. Loading compares each new value with the others that have its
    /// number, so write this for a type with many thousands of distinct values.
    fn bucket(&self) -> u64 {
        0
    }
}

/// How a payload's [`SyncKey`](crate::SyncKey) is made: from a name, by default the type's, and some fields' values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SyncRule {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub(super) fields: Vec<String>,
}

impl SyncRule {
    /// Every payload of the type has one key.
    pub fn by_type() -> SyncRule {
        SyncRule::default()
    }

    /// Payloads have one key when these fields are equal.
    pub fn by_fields(fields: impl IntoIterator<Item = impl Into<String>>) -> SyncRule {
        SyncRule { name: None, fields: fields.into_iter().map(Into::into).collect() }
    }

    /// Uses `name` in place of the type's, so that several types can share keys. Their key fields are compared by
    /// position, and may have different names.
    #[must_use]
    pub fn shared_as(self, name: impl Into<String>) -> SyncRule {
        SyncRule { name: Some(name.into()), ..self }
    }

    pub(super) fn key(&self, type_name: &str, fields: &Fields) -> u64 {
        let values = self.fields.iter().map(|name| fields.get(name).unwrap_or(&Value::Null));
        hash::digest(self.name.as_deref().unwrap_or(type_name), values)
    }
}

/// How a payload is mirrored. Everything swaps in pairs, so mirroring twice gives the original.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MirrorRule {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub(super) partner: Option<String>,
    pub(super) swaps: Vec<Swap>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Swap {
    pub field: String,
    pub pair: [Value; 2],
}

impl MirrorRule {
    /// The rule that changes nothing.
    pub fn new() -> MirrorRule {
        MirrorRule::default()
    }

    /// In this field, `a` becomes `b` and `b` becomes `a`. Registering the type checks that both fit the field.
    #[must_use]
    pub fn swap<V: Serialize>(mut self, field: impl Into<String>, a: V, b: V) -> MirrorRule {
        let pair = [a, b].map(|value| serde_json::to_value(value).unwrap_or_default());
        self.swaps.push(Swap { field: field.into(), pair });
        self
    }

    /// The payload becomes a `T` with the same fields, and a `T` becomes one of these. One of the two types declares it.
    #[must_use]
    pub fn swap_type<T: Payload>(self) -> MirrorRule {
        MirrorRule { partner: Some(T::NAME.into()), ..self }
    }

    pub(super) fn swap_values(&self, fields: &mut Fields) {
        for (name, value) in fields {
            let mut pairs = self.swaps.iter().filter(|swap| swap.field == *name).map(|swap| &swap.pair);
            let other =
                pairs.find_map(|pair| pair.iter().position(|side| hash::same(side, value)).map(|at| &pair[1 - at]));
            if let Some(other) = other {
                *value = other.clone();
            }
        }
    }
}
