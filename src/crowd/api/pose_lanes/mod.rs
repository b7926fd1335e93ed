//! What players show, read straight from their columns, for a caller whose own tables place a blend's other clips.
//!
//! This is the fast path beside `pose_requests`. It serves a player whose base layer plays one clip, or loops a blend of up
//! to three, forward and with no fade. It holds no rule: it gives the playhead and the shares as they are stored, and asks
//! the block whether those still hold.

pub(crate) mod selection;
pub(crate) mod view;
