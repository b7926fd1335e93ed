//! The joint hierarchy, and what a renderer needs to bind meshes to it.

pub(crate) mod hierarchy;
pub(crate) mod humanoid;
mod parts;
pub(crate) mod products;
pub(crate) mod rigid;

pub(crate) use super::keys::{MAX_JOINTS, MAX_MORPHS};
pub(crate) use parts::Girth;
pub use parts::{Attachment, Conversion, Joint, Morph, Skin, Stature};

use super::keys::{Keys, Rest, TrackCounts, in_range};
use hierarchy::HierarchyProgram;
use humanoid::Humanoid;
use products::{CompactPalette, Outputs, Product};
use rigid::RigidProgram;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The most matrices in a model's palette, over all its skins.
pub(crate) const MAX_PALETTE: usize = 1 << 18;

/// A model's joints, with its skins, rigid attachments and morph targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skeleton {
    joints: Vec<Joint>,
    reduced: u32,
    skins: Vec<Skin>,
    attachments: Vec<Attachment>,
    morphs: Vec<Morph>,
    conversion: Conversion,
    #[serde(skip)]
    stature: Option<Stature>,
    #[serde(skip)]
    humanoid: Option<Humanoid>,
    #[serde(skip)]
    girth: Option<Girth>,
    #[serde(skip)]
    rest: OnceLock<Rest>,
    #[serde(skip)]
    rest_keys: OnceLock<Arc<Keys>>,
    /// By [`Product`], and then by whether any joint is left at rest.
    #[serde(skip)]
    programs: [[OnceLock<Box<Programs>>; 2]; 3],
    #[serde(skip)]
    compact_palette: OnceLock<CompactPalette>,
}

/// Two ways to compute the same matrices.
#[derive(Clone, Debug)]
pub(crate) struct Programs {
    pub general: HierarchyProgram,
    /// The quicker, for poses in which every scale is at rest.
    pub rigid: Option<RigidProgram>,
}

impl Programs {
    /// The programs of a product, if the first `moving` joints move and the others are at rest.
    pub(super) fn new(joints: &[Joint], skins: &[Skin], product: Product, moving: usize) -> Programs {
        let outputs = Outputs::new(joints, skins, product, moving);
        Programs { general: HierarchyProgram::new(joints, &outputs), rigid: RigidProgram::new(joints, &outputs) }
    }
}

impl Skeleton {
    /// `joints` come parent first, and the first `reduced` of them are the reduced set.
    pub(crate) fn new(
        joints: Vec<Joint>,
        reduced: usize,
        skins: Vec<Skin>,
        attachments: Vec<Attachment>,
        morphs: Vec<Morph>,
        conversion: Conversion,
    ) -> Skeleton {
        Skeleton {
            joints,
            reduced: reduced as u32,
            skins,
            attachments,
            morphs,
            conversion,
            stature: None,
            humanoid: None,
            girth: None,
            rest: OnceLock::new(),
            rest_keys: OnceLock::new(),
            programs: Default::default(),
            compact_palette: OnceLock::new(),
        }
    }

    pub(crate) fn with_stature(self, stature: Option<Stature>) -> Skeleton {
        Skeleton { stature, ..self }
    }

    pub(crate) fn with_humanoid(self, humanoid: Option<Humanoid>) -> Skeleton {
        Skeleton { humanoid, ..self }
    }

    pub(crate) fn with_girth(self, girth: Option<Girth>) -> Skeleton {
        Skeleton { girth, ..self }
    }

    /// The joints, each after its parent. Model-space matrices and local transforms come in this order.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The index of the one joint called `name`. [`Model::joint`](crate::Model::joint) says why there is none.
    pub fn find_joint(&self, name: &str) -> Option<usize> {
        let mut named = self.joints_named(name);
        named.next().filter(|_| named.next().is_none())
    }

    pub(crate) fn joints_named(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.joints.len()).filter(move |&joint| self.joints[joint].name == name)
    }

    /// How many of the first joints make up the reduced set.
    pub fn reduced_len(&self) -> usize {
        self.reduced as usize
    }

    /// The skins. A player's palette holds their matrices, one skin after another.
    pub fn skins(&self) -> &[Skin] {
        &self.skins
    }

    /// How many skinning matrices a player has.
    pub fn palette_len(&self) -> usize {
        self.palette_offset(self.skins.len())
    }

    /// Where a skin's matrices start in a player's palette. Past the last skin, that is the palette's length.
    pub fn palette_offset(&self, skin: usize) -> usize {
        self.skins.iter().take(skin).map(|skin| skin.joints.len()).sum()
    }

    /// For each matrix of the palette, its index in a [compact](crate::Batch::compact) one. Put these in place of a far mesh's
    /// joint indices, once, when it is loaded.
    ///
    /// They belong to this build of the model, and another release may find others. So don't store them, and map the mesh's own
    /// indices again after a hot reload.
    pub fn compact_palette_indices(&self) -> &[u32] {
        &self.compact_palette().indices
    }

    /// How many skinning matrices a [compact](crate::Batch::compact) palette has.
    pub fn compact_palette_len(&self) -> usize {
        self.compact_palette().len
    }

    fn compact_palette(&self) -> &CompactPalette {
        self.compact_palette.get_or_init(|| CompactPalette::new(&self.joints, &self.skins, self.reduced_len()))
    }

    /// The meshes that follow a joint rigidly.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// The morph targets. Weights come in this order.
    pub fn morphs(&self) -> &[Morph] {
        &self.morphs
    }

    /// The change of units and axes that importing applied.
    pub fn conversion(&self) -> Conversion {
        self.conversion
    }

    /// How tall the model is and which way it faces. `None` from a pack of version 1, which doesn't say.
    pub fn stature(&self) -> Option<Stature> {
        self.stature
    }

    /// Which joints are the hips, spine, head and limbs. `None` if the model is no humanoid, or is from a pack of
    /// version 1, which doesn't say.
    pub fn humanoid(&self) -> Option<&Humanoid> {
        self.humanoid.as_ref()
    }

    /// `None` from a pack of version 1.
    pub(crate) fn girth(&self) -> Option<&Girth> {
        self.girth.as_ref()
    }

    /// The rest pose, as the kernels read it.
    #[inline]
    pub(crate) fn rest(&self) -> &Rest {
        self.rest.get_or_init(|| {
            let joints: Vec<_> = self.joints.iter().map(|joint| joint.rest).collect();
            let morphs: Vec<_> = self.morphs.iter().map(|morph| morph.default).collect();
            // Made here too, so that the first player to show the rest pose allocates nothing.
            self.rest_keys();
            Rest::new(&joints, &morphs)
        })
    }

    /// The rest pose as a clip's keys.
    #[inline]
    pub(crate) fn rest_keys(&self) -> &Keys {
        self.rest_keys.get_or_init(Keys::still)
    }

    pub(crate) fn track_counts(&self) -> TrackCounts {
        TrackCounts { joints: self.joints.len(), morphs: self.morphs.len() }
    }

    /// How many of the first joints move: all, or only the reduced set.
    pub(crate) fn moving_len(&self, reduced: bool) -> usize {
        if reduced { self.reduced_len() } else { self.joints.len() }
    }

    /// How to compute a product's matrices, with all joints moving or only the reduced set.
    pub(crate) fn programs(&self, product: Product, reduced: bool) -> &Programs {
        let moving = self.moving_len(reduced);
        self.programs[product as usize][usize::from(moving < self.joints.len())]
            .get_or_init(|| Box::new(Programs::new(&self.joints, &self.skins, product, moving)))
    }

    /// Checks all that the runtime relies on. The text says what is wrong.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let count = self.joints.len();
        let sizes = [
            ("joints", count, MAX_JOINTS),
            ("morph targets", self.morphs.len(), MAX_MORPHS),
            ("skinning matrices", self.palette_len(), MAX_PALETTE),
            ("joints in its reduced set", self.reduced_len(), count),
        ];
        if let Some((what, size, most)) = sizes.into_iter().find(|(_, size, most)| size > most) {
            return Err(format!("the skeleton has {size} {what}; the most is {most}"));
        }
        let check = |holds: bool, what: &str, name: &str, fault: &str| match holds {
            true => Ok(()),
            false => Err(format!("{what} {name:?} {fault}")),
        };
        let no_joint = "names a joint that doesn't exist";
        let wild = "holds a number that is NaN or too large";
        let exists = |joint: &u16| usize::from(*joint) < count;
        for (index, Joint { name, parent, rest, .. }) in self.joints.iter().enumerate() {
            check(parent.is_none_or(|parent| usize::from(parent) < index), "joint", name, "comes before its parent")?;
            check(in_range(&rest.translation.to_array()) && in_range(&rest.scale.to_array()), "joint", name, wild)?;
            let is_unit = (rest.rotation.length_squared() - 1.0).abs() < 0.01;
            check(is_unit, "joint", name, "has a rest rotation that is not of unit length")?;
        }
        for Skin { name, joints, inverse_binds } in &self.skins {
            check(joints.len() == inverse_binds.len(), "skin", name, "needs one inverse bind matrix for each joint")?;
            check(joints.iter().all(exists), "skin", name, no_joint)?;
            check(in_range(bytemuck::cast_slice(inverse_binds)), "skin", name, wild)?;
        }
        for Attachment { name, joint, offset, .. } in &self.attachments {
            check(exists(joint), "attachment", name, no_joint)?;
            check(in_range(&offset.to_array()), "attachment", name, wild)?;
        }
        for Morph { name, joint, default } in &self.morphs {
            check(exists(joint), "morph target", name, no_joint)?;
            check(in_range(&[*default]), "morph target", name, wild)?;
        }
        if self
            .stature
            .is_some_and(|it| it.height < 0.0 || !it.height.is_finite() || !it.heading.is_none_or(f32::is_finite))
        {
            return Err("the height is negative or too large, or it or the heading is NaN".into());
        }
        self.humanoid.iter().try_for_each(|humanoid| humanoid.validate(count))?;
        self.girth.iter().try_for_each(|girth| girth.validate(count))?;
        let Conversion { unit_meters, rotation } = self.conversion;
        match unit_meters > 0.0 && unit_meters.is_finite() && rotation.is_finite() {
            true => Ok(()),
            false => Err("the unit and axis conversion is not a positive scale and a rotation".into()),
        }
    }
}
