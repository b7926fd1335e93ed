//! References by name or by index.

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
