//! Source data: what importers produce and users edit.
//!
//! Everything here is a plain value with public fields, and nothing is checked until the model is built. So no
//! constructor fails, and a build can report every problem at once.

/// Chainable setters for the fields of the same names. An `Option` field takes the bare value.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        #[allow(clippy::useless_conversion, reason = "only some fields need it")]
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}

/// Chainable methods that each append one item to a list.
macro_rules! adders {
    ($($(#[$doc:meta])* $method:ident => $list:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(mut self, $method: $type) -> Self {
            self.$list.push($method.into());
            self
        }
    )*};
}

mod blend;
mod clip;
mod feet;
mod machine;
mod model;
mod retarget;
mod rig;
mod settings;
mod take;

pub use {blend::*, clip::*, feet::*, machine::*, model::*, retarget::*, rig::*, settings::*, take::*};

/// A joint, morph target or take: by its name, or by its place in the source's list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    /// The only one with this name.
    Name(String),
    /// The one at this index.
    Index(usize),
}

impl From<&str> for Ref {
    fn from(name: &str) -> Ref {
        Ref::Name(name.to_owned())
    }
}

impl From<String> for Ref {
    fn from(name: String) -> Ref {
        Ref::Name(name)
    }
}

impl From<usize> for Ref {
    fn from(index: usize) -> Ref {
        Ref::Index(index)
    }
}

impl std::fmt::Display for Ref {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Ref::Name(name) => write!(f, "{name:?}"),
            Ref::Index(index) => write!(f, "{index}"),
        }
    }
}
