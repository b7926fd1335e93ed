//! Restates what is said about the other model's joints, such as a mask, for the joints that follow them.

use super::Pairing;
use crate::author::retarget::Retargeter;

impl Retargeter {
    /// The own joint that is matched with one of the other model's.
    pub(crate) fn follower(&self, source: usize) -> Option<usize> {
        let pairing = self.0.as_ref().ok()?;
        let matches = pairing.plan_in_use().map_or(&pairing.named, |plan| &plan.layout.matches);
        matches.iter().find(|(_, other, _)| *other == source).map(|(own, _, _)| own)
    }

    /// The subtrees of a mask that gives each own joint the weight of the joint that it follows, under a mask with these
    /// subtrees of the other model. A joint that follows nothing has its parent's weight.
    pub(crate) fn mask(&self, subtrees: &[(usize, f32)]) -> Vec<(usize, f32)> {
        let Ok(pairing @ Pairing { own, other, .. }) = &self.0 else { return Vec::new() };
        let theirs = other.rig.mask_weights(subtrees);
        let followed = |joint| pairing.followed_by(joint).map(|(source, _)| theirs[source]);
        let mut ours: Vec<_> = (0..own.len()).map(followed).collect();
        let mut mask = Vec::new();
        for &joint in &own.rig.order {
            let inherited = own.rig.parents[joint].and_then(|parent| ours[parent]).unwrap_or(0.0);
            let weight = *ours[joint].get_or_insert(inherited);
            if weight != inherited {
                mask.push((joint, weight));
            }
        }
        mask
    }
}
