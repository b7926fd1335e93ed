//! Gives a model the `NAME (scale)` joints that another file's takes need.
//!
//! Under Maya's segment scale compensation a joint's scale stretches its mesh, but is not passed on to its children. The
//! FBX reader expresses that by moving the scale to an extra child joint, where a file needs it. A body exported with no
//! animation doesn't, and its clip files do.

use super::{JointSource, ModelSource, Ref, SCALE_SUFFIX, Values};
use glam::Vec3;

/// A name without its namespace, which differs between a rig's own file and a scene that refers to it.
fn bare(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl ModelSource {
    /// Adds each of `other`'s scale joints whose owner is here. No pose of this model changes, nor any index.
    pub(super) fn add_scale_joints(&mut self, other: &ModelSource) {
        if !other.joints.iter().any(|joint| joint.name.ends_with(SCALE_SUFFIX)) {
            return;
        }
        let their_parents = other.parents();
        let mut parents = self.parents();
        for (holder, their_owner) in other.joints.iter().zip(&their_parents) {
            let Some(name) = holder.name.strip_suffix(SCALE_SUFFIX).map(bare) else { continue };
            let named = |name: &str| (0..self.joints.len()).filter(|it| bare(&self.joints[*it].name) == name).collect();
            let [owners, holders]: [Vec<_>; 2] = [name, bare(&holder.name)].map(named);
            let (&[owner], [], Some(_)) = (&owners[..], &holders[..], their_owner) else { continue };

            let is_compensated = |child: &usize| {
                let mut theirs = other.joints.iter().zip(&their_parents);
                theirs.any(|(it, parent)| parent == their_owner && bare(&it.name) == bare(&self.joints[*child].name))
            };
            let children = (0..parents.len()).filter(|child| parents[*child] == Some(owner));
            let (compensated, inheriting): (Vec<_>, Vec<_>) = children.partition(is_compensated);
            let added = self.joints.len();
            let name = format!("{}{SCALE_SUFFIX}", self.joints[owner].name);
            self.joints.push(JointSource::new(name).parent(owner));
            parents.push(Some(owner));
            for child in inheriting {
                self.joints[child].parent = Some(added.into());
                parents[child] = Some(added);
            }
            let skinned = self.skins.iter_mut().flat_map(|skin| &mut skin.joints);
            let attached = self.attachments.iter_mut().map(|attachment| &mut attachment.joint);
            for joint in skinned.chain(attached).filter(|joint| **joint == owner) {
                *joint = added;
            }

            // The other file has the owner's rest scale on the new joint too. A uniform one moves there exactly.
            let scale = self.joints[owner].rest.scale;
            if scale.x.is_normal() && scale.abs_diff_eq(Vec3::splat(scale.x), 1e-3 * scale.x.abs()) {
                self.joints[added].rest.scale = Vec3::splat(scale.x);
                self.multiply(owner, 1.0, 1.0 / scale.x);
                for child in compensated {
                    self.multiply(child, scale.x, scale.x);
                }
            }
        }
    }

    /// Each joint's parent, where that is clear.
    fn parents(&self) -> Vec<Option<usize>> {
        let names = self.joint_names();
        self.joints.iter().map(|joint| names.resolve(joint.parent.as_ref()?).ok()).collect()
    }

    /// Multiplies a joint's translation and scale, at rest and in every take.
    fn multiply(&mut self, joint: usize, translation: f32, scale: f32) {
        let JointSource { name, rest, .. } = &mut self.joints[joint];
        rest.translation *= translation;
        rest.scale *= scale;
        let targets = [Ref::Index(joint), Ref::Name(name.clone())];
        let channels = self.all_channels_mut();
        for channel in channels.filter(|channel| targets.contains(&channel.target)) {
            let (values, factor) = match &mut channel.values {
                Values::Translation(values) => (values, translation),
                Values::Scale(values) => (values, scale),
                _ => continue,
            };
            for value in values {
                *value *= factor;
            }
        }
    }
}
