//! The shares and paces of line and plane blends, several players at a time.
//!
//! Each lane has the row of the cell that it was last in. These passes serve it for as long as it stays in that cell and
//! its shares keep their ranking, because then no rule but the pace has anything new to say. If it is
//! [`Reorderable`](crate::crowd::storage::flags::Flag::Reorderable), the order of its shares may change too.
//!
//! A lane's work is one long chain, with two divisions in it. It is cut into short loops, each of which ends at a division,
//! so that the CPU overlaps many lanes'.

mod admit;
pub(super) mod cells;
pub(super) mod locomotion;
pub(super) mod plain;
