//! Works out what a model is from its joints and meshes: its bind pose, which joints are a humanoid's, and its size.
//!
//! A [`figure`] is a skeleton in a *stance*: first its rest pose, then its [`bind_pose`], and for a humanoid at last a
//! [`neutral_pose`]. [`humanoid`] finds the limbs and trunk, with the help of the [`words`] in the joints' names.
//! Retargeting and gait detection start from those, and a built skeleton keeps them as [`stored`] and [`stature`] give them.
//!
//! [`hull`] measures the meshes, [`reduced`] picks the joints of the reduced detail level by that, and [`sides`] pairs left
//! and right names. [`curves`] samples a take in seconds, and [`global`] holds the model-space transform that all share.

pub(super) mod bind_pose;
pub(super) mod curves;
pub(super) mod figure;
pub(super) mod global;
pub(super) mod hull;
pub(super) mod humanoid;
pub(super) mod neutral_pose;
pub(super) mod reduced;
pub(super) mod sides;
pub(super) mod stature;
pub(super) mod stored;
pub(super) mod words;
