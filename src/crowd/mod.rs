//! All that changes: the players' columns, commands, the step and the queue.

mod player;

pub use player::Player;
