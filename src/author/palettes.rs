//! Merges skins that repeat the same joints and binds, so that their meshes share one palette.

use super::{Binding, ModelSource, SkinSource};
use crate::Mat3x4;
use std::collections::HashMap;

/// How far two binds may differ and be the same, as a share of the skin's largest numbers. Exporters round each skin's anew.
const SLACK: f32 = 1e-5;
/// A skin is compared with no more than this many of the earlier ones that have one of its joints.
const MAX_TRIES: usize = 16;

/// Where [`ModelSource::share_palettes`] put a skin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedSkin {
    /// The index of the skin that holds its joints.
    pub skin: usize,
    /// For each of its joints, the index in that skin. Look up the joint indices of the file's own vertices here.
    pub joint_map: Vec<usize>,
}

/// A skin that others have joined, and the place of each of its joints.
struct Merged {
    skin: SkinSource,
    places: HashMap<usize, usize>,
}

impl ModelSource {
    /// Merges skins that have joints in common and bind those alike, and renumbers the meshes' joints to match. Each merged
    /// skin starts with the name and joints of its first. Returns where each skin went.
    ///
    /// ```
    /// use throng::author::{JointSource, ModelSource, SkinSource};
    ///
    /// let source = ModelSource::new("hero").joint(JointSource::new("hips")).joint(JointSource::new("head").parent(0));
    /// let mut source = source.skin(SkinSource::new("body", [0, 1])).skin(SkinSource::new("hair", [1]));
    /// assert_eq!(source.share_palettes()[1].joint_map, [1]);
    /// assert_eq!(source.build()?.skeleton().palette_len(), 2);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn share_palettes(&mut self) -> Vec<SharedSkin> {
        let mut merged = Vec::<Merged>::new();
        // For each joint, the first few merged skins that have it.
        let mut holders = HashMap::<usize, Vec<usize>>::new();
        let mut moves = Vec::new();
        for skin in std::mem::take(&mut self.skins) {
            let mut candidates = Vec::new();
            for holder in skin.joints.iter().filter_map(|joint| holders.get(joint)).flatten() {
                if candidates.len() == MAX_TRIES {
                    break;
                }
                candidates.extend((!candidates.contains(holder)).then_some(*holder));
            }
            let found = candidates.into_iter().filter(|index| merged[*index].agrees_with(&skin)).min();
            let index = found.unwrap_or(merged.len());
            for joint in &skin.joints {
                let holders = holders.entry(*joint).or_default();
                holders.extend((holders.len() < MAX_TRIES && !holders.contains(&index)).then_some(index));
            }
            let places = match found {
                Some(index) => merged[index].add(&skin),
                None => {
                    let places = (0..skin.joints.len()).collect();
                    merged.push(Merged::new(skin));
                    places
                }
            };
            moves.push(SharedSkin { skin: index, joint_map: places });
        }
        self.skins = merged.into_iter().map(|merged| merged.skin).collect();

        for mesh in self.meshes.iter_mut().chain(&mut self.proxies) {
            let Binding::Skin(skin) = mesh.binding else { continue };
            let Some(SharedSkin { skin, joint_map }) = moves.get(skin) else { continue };
            mesh.binding = Binding::Skin(*skin);
            for (place, _) in &mut mesh.influences {
                // A place that was outside the skin stays outside, for the build to report.
                *place = joint_map.get(usize::from(*place)).map_or(u16::MAX, |place| *place as u16);
            }
        }
        moves
    }
}

impl Merged {
    fn new(skin: SkinSource) -> Merged {
        let places = skin.joints.iter().enumerate().map(|(place, joint)| (*joint, place)).rev().collect();
        Merged { skin, places }
    }

    /// Whether each of `other`'s joints has one bind, in it and here. A skin with binds amiss joins no other.
    fn agrees_with(&self, other: &SkinSource) -> bool {
        let (own, theirs) = match (&self.skin.inverse_binds, &other.inverse_binds) {
            (None, None) => return true,
            (Some(own), Some(theirs)) if own.len() == self.skin.joints.len() && theirs.len() == other.joints.len() => {
                (own, theirs)
            }
            _ => return false,
        };
        let reach = theirs.iter().map(|bind| bind.translation().abs().max_element()).fold(0.0, f32::max);
        let mut new_joints = HashMap::new();
        other.joints.iter().zip(theirs).all(|(joint, bind)| {
            let known = self.places.get(joint).map(|place| &own[*place]);
            is_same(known.unwrap_or_else(|| *new_joints.entry(joint).or_insert(bind)), bind, reach)
        })
    }

    /// Adds those of `other`'s joints that are new, and returns the places of all.
    fn add(&mut self, other: &SkinSource) -> Vec<usize> {
        let place = |(at, joint): (usize, &usize)| {
            *self.places.entry(*joint).or_insert_with(|| {
                if let (Some(own), Some(theirs)) = (&mut self.skin.inverse_binds, &other.inverse_binds) {
                    own.push(theirs[at]);
                }
                self.skin.joints.push(*joint);
                self.skin.joints.len() - 1
            })
        };
        other.joints.iter().enumerate().map(place).collect()
    }
}

/// `reach` is the size of the translations in their skin.
fn is_same(a: &Mat3x4, b: &Mat3x4, reach: f32) -> bool {
    let [a, b] = [a, b].map(|matrix| matrix.to_affine());
    let scale = a.matrix3.abs().to_cols_array().into_iter().fold(0.0, f32::max);
    a.matrix3.abs_diff_eq(b.matrix3, SLACK * scale) && a.translation.abs_diff_eq(b.translation, SLACK * reach)
}
