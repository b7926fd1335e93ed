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
mod borrowed;
mod channel;
mod clip;
mod feet;
mod machine;
mod model;
mod refs;
mod retarget;
mod rig;
mod settings;
mod take;

pub(crate) use borrowed::*;
pub use {
    blend::*, channel::*, clip::*, feet::*, machine::*, model::*, refs::*, retarget::*, rig::*, settings::*, take::*,
};
