//! All that changes: the players' columns, commands, the step and the queue.

mod detail;
mod player;

pub use detail::Detail;
pub use player::Player;
