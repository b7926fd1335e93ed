//! The rules of one layer of one player. They are scalar, and know nothing of how players are stored.

pub(crate) mod context;
pub(crate) mod crossing;
pub(crate) mod fade;
pub(crate) mod folding;
pub(crate) mod instance;
pub(crate) mod machine;
pub(crate) mod motion;
pub(crate) mod playhead;
pub(crate) mod state;
pub(crate) mod sync_group;
