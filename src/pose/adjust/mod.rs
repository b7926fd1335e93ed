//! Adjustments to poses: a look at a point, a limb that reaches, feet on terrain, and plain turns and scales.
//!
//! An [`Adjustment`] pairs some joints with a value for each player. A list of them goes in a [`Batch`](crate::Batch), and
//! applies after blending, in the list's order. The crowd keeps nothing of it. All points and directions are in the
//! player's model space, and all angles are in radians.
//!
//! | Adjustment | Its joints | Its value for each player |
//! |---|---|---|
//! | [`Adjustment::look`] | [`Gaze`] | [`Look`] |
//! | [`Adjustment::reach`] | [`Limb`] | [`Reach`] |
//! | [`Adjustment::feet`] | [`Legs`] | [`Footing`], which is a [`Ground`] for each foot |
//!
//! ```
//! use throng::adjust::{Adjustment, Footing, Gaze, Ground, Legs, Look};
//! use throng::{Batch, Crowd, Mat3x4, author::builtin, glam::Vec3};
//!
//! let model = builtin::model();
//! let mut crowd = Crowd::from(&model);
//! let players = [crowd.spawn(model.clip("Idle")?)?];
//!
//! let slope = Ground::plane(Vec3::ZERO, Vec3::new(0.3, 1.0, 0.0));
//! let footings = [Footing::new(slope, slope)];
//! let looks = [Look::at(Vec3::new(2.0, 1.5, 3.0))];
//! let adjustments = [Adjustment::feet(Legs::HUMANOID, &footings), Adjustment::look(Gaze::HEAD, &looks)];
//!
//! let mut matrices = vec![Mat3x4::IDENTITY; model.skeleton().palette_len()];
//! crowd.skin(Batch::of(&players).adjusted(&adjustments), &mut matrices)?;
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! # Errors
//!
//! Nothing here is checked until it is posed. The pose call then refuses, and writes nothing for:
//!
//! - a NaN, a weight or limit outside its range, a direction of length 0, or a coordinate past a million;
//! - values that are neither one for each player nor one for all;
//! - a model that lacks the joints, or has them in no chain, if the adjustment changes one of its players;
//! - a list for [`Adjustment::only`] that has a despawned player, or one twice.

// What a game writes is in `adjustment`, `chains` and `values`. `checked` validates that for a call, and `plan` finds its
// joints in one rig. For each vector of players, `solve` has `look`, `limb` and `feet` work on those joints through
// `nodes`.

mod adjustment;
mod chains;
pub(super) mod checked;
mod feet;
mod limb;
mod look;
mod nodes;
pub(super) mod plan;
pub(super) mod solve;
mod values;

pub use adjustment::Adjustment;
pub use chains::{Gaze, Legs, Limb};
pub use values::{Footing, Ground, Look, Reach};
