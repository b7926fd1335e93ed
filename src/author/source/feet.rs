//! A model's feet, by which baking measures how its clips walk.

use super::Ref;
use crate::Origin;

/// Asks a build to find when each foot is planted.
///
/// Every clip that walks or runs then has a [ground speed](crate::ClipInfo::ground_speed), and gets
/// [`Footstep`](crate::Footstep) events unless it has sync markers of its own.
///
/// ```
/// use throng::author::{Feet, builtin};
///
/// let mut source = builtin::source().feet(Feet::humanoid());
/// source.clip_mut("Walk")?.events.clear();
/// let model = source.build()?;
/// assert_eq!(model.clip_info(model.clip("Walk")?)?.events().len(), 2);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Feet {
    /// With none, they are a humanoid's two.
    pub named: Vec<FootSource>,
    /// Where it was written.
    pub origin: Origin,
}

impl Feet {
    /// A humanoid's feet, whatever its joints are called.
    pub fn humanoid() -> Self {
        Self::default()
    }

    /// Feet by name, each with one joint.
    pub fn named(feet: impl IntoIterator<Item = (impl Into<String>, impl Into<Ref>)>) -> Self {
        let named = feet.into_iter().map(|(name, joint)| FootSource::new(name, [joint])).collect();
        Self { named, origin: Origin::default() }
    }

    adders! {
        /// Adds a foot.
        foot => named: FootSource;
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}

/// One foot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FootSource {
    /// Such as `left` or `hind_right`. The side in it goes into the foot's events, and the rest names their track.
    pub name: String,
    /// The foot is planted while one of these, or of their children, is.
    pub joints: Vec<Ref>,
    /// Where it was written.
    pub origin: Origin,
}

impl FootSource {
    /// A foot that stands on these joints.
    pub fn new(name: impl Into<String>, joints: impl IntoIterator<Item = impl Into<Ref>>) -> Self {
        Self { name: name.into(), joints: joints.into_iter().map(Into::into).collect(), origin: Origin::default() }
    }

    setters! {
        /// Sets where it was written.
        origin: Origin;
    }
}
