//! Walks down a rig, pairing the joints that names left over and finding how each one's axes map to its partner's.
//!
//! Offsets are compared in the parent's own space, so it works below a limb that the reference pose has raised.

use super::{
    link::Link,
    plane::{Plane, snapped},
};
use crate::author::{
    check::rig::Rig,
    math::{Local, axis_angle, stretch},
};
use glam::{DAffine3, DQuat, DVec3};

/// The sine of 3°. Bones that line up better than this are symmetric, only placed a little carelessly.
const CARELESS: f64 = 0.052;
/// Among more siblings than this, a joint is only tested for being on the centre line.
const MAX_SIBLINGS: usize = 256;

/// The pose that is taken to be symmetric where nothing shows otherwise. Its scales are each of one sign.
pub(super) struct Stance {
    pub joints: Vec<Local>,
    pub world: Vec<DAffine3>,
    /// The middle of each subtree's joints, in its parent's space.
    centres: Vec<DVec3>,
    /// Whether each joint is the top of a skin, which a bind pose doesn't place.
    skin_tops: Vec<bool>,
}

impl Stance {
    pub fn new(rig: &Rig, joints: Vec<Local>, skin_tops: Vec<bool>) -> Stance {
        let world = rig.world(&joints);
        let mut centres = vec![DVec3::ZERO; rig.len()];
        for &joint in rig.order.iter().rev() {
            centres[joint] = joints[joint].matrix().transform_point3(centres[joint] / rig.descendants[joint] as f64);
            let sum = centres[joint] * rig.descendants[joint] as f64;
            if let Some(parent) = rig.parents[joint] {
                centres[parent] += sum;
            }
        }
        Stance { joints, world, centres, skin_tops }
    }

    pub fn places(&self) -> Vec<DVec3> {
        self.world.iter().map(|matrix| matrix.translation).collect()
    }
}

pub(super) struct Pairing<'a> {
    pub rig: &'a Rig,
    pub stance: &'a Stance,
    pub plane: Plane,
    pub size: f64,
    /// Whether the stance is known to be uneven.
    pub posed: bool,
    /// If it is even: the plane that it is even about, which is not `plane` if the rest pose stands it askew.
    pub own_plane: Option<Plane>,
    pub partners: Vec<Option<usize>>,
    pub links: Vec<Option<Link>>,
}

impl Pairing<'_> {
    pub fn walk(mut self) -> Self {
        let top = Link { turn: self.plane.half_turn(), scale: -1.0 };
        self.pair_children([None, None], top);
        for &joint in &self.rig.order {
            let Some(partner) = self.partners[joint].filter(|_| self.links[joint].is_none()) else { continue };
            let link = self.aligned(joint, partner, self.inherited(joint, partner, top));
            self.pair_children([Some(joint), Some(partner)], link);
            let link = self.aligned(joint, partner, link);
            self.links[partner] = Some(Link { turn: link.turn.conjugate(), scale: 1.0 / link.scale });
            self.links[joint] = Some(link);
        }
        self
    }

    /// How well the plane suits the rig: the joints that swap, then those on it.
    pub fn score(&self) -> (usize, usize) {
        let swapped =
            self.partners.iter().enumerate().filter(|(joint, partner)| partner.is_some_and(|it| it != *joint));
        (swapped.count(), self.partners.iter().flatten().count())
    }

    /// The link under which the partner's stance gives this joint's.
    fn inherited(&self, joint: usize, partner: usize, top: Link) -> Link {
        let askew = self.own_plane.filter(|_| joint == partner && self.stance.skin_tops[joint]);
        let top = askew.map_or(top, |plane| Link { turn: plane.half_turn(), ..top });
        let above = match (self.rig.parents[joint], self.rig.parents[partner]) {
            (Some(own), Some(other)) if askew.is_none() && self.partners[own] == Some(other) => self.links[own],
            _ => None,
        };
        // Each side's rotation and volume: relative to the parents if they are partners too, and else to the model.
        let [own, other] = [joint, partner].map(|side| {
            let chain = self.rig.chain(Some(side)).take(if above.is_some() { 1 } else { usize::MAX });
            let chain = chain.map(|joint| &self.stance.joints[joint]);
            chain.fold((DQuat::IDENTITY, 1.0), |(turn, volume), it| {
                (it.rotation * turn, volume * it.scale.element_product())
            })
        });
        let above = above.unwrap_or(top);
        let ratio = Some(libm::cbrt(own.1 / other.1)).filter(|ratio| ratio.is_normal());
        Link { turn: (other.0.conjugate() * above.turn * own.0).normalize(), scale: above.scale * ratio.unwrap_or(1.0) }
    }

    /// Corrects a link where the children show that the stance is not symmetric at this joint.
    fn aligned(&self, joint: usize, partner: usize, link: Link) -> Link {
        let offset = |joint: usize| self.stance.joints[joint].translation;
        let shortest = self.size / 200.0 / stretch(&self.stance.world[joint].matrix3);
        let children = self.rig.children(Some(joint)).iter();
        let children = children.filter_map(|&child| Some((child, self.partners[child]?)));
        let bones = children.filter(|(_, other)| self.rig.parents[*other] == Some(partner));
        let bones = bones.map(|(own, other)| (offset(own), offset(other)));
        // Bones of unlike lengths are an uneven rig, which no turn can mend.
        let alike = |a: f64, b: f64| a > shortest && (a - b).abs() < 0.1 * a;
        let bones: Vec<_> = bones.filter(|(a, b)| alike(a.length(), b.length() / link.scale.abs())).collect();
        if joint != partner {
            return swing_and_twist(link, &bones, shortest);
        }

        let mut normal = if self.posed { snapped(link.turn.xyz()) } else { link.turn.xyz() };
        let widest = bones.iter().max_by(|a, b| a.0.distance(a.1).total_cmp(&b.0.distance(b.1)));
        if let Some((own, other)) = widest.filter(|(own, other)| own.distance(*other) > shortest) {
            // Two limbs that start equally far from the joint give its plane exactly.
            let across = (own - other).normalize();
            let exact = (own.length() / other.length() - 1.0).abs() < 1e-4;
            normal = if exact || across.cross(normal).length() > CARELESS { across } else { normal };
        } else if let [only] = self.rig.children(Some(joint))
            && let Some(bone) = offset(*only).try_normalize().filter(|bone| bone.abs().max_element() > 0.9998)
            && (CARELESS..0.7).contains(&bone.dot(normal).abs())
        {
            // The bone runs along one of the joint's own axes, so it is a bent spine or tail, not a one-sided branch.
            normal = normal.reject_from_normalized(bone).normalize();
        }
        Link { turn: DQuat::from_vec4(normal.extend(0.0)), ..link }
    }

    /// Pairs the free children of two partners, or of one joint on the centre line. `None` holds the roots.
    fn pair_children(&mut self, [parent, other]: [Option<usize>; 2], link: Link) {
        let free = |of| self.rig.children(of).iter().copied().filter(|it| self.partners[*it].is_none()).collect();
        let own: Vec<usize> = free(parent);
        let others: Vec<usize> = free(other);
        let shift = if parent.is_none() { self.plane.shift() } else { DVec3::ZERO };
        let unit = self.size / parent.map_or(1.0, |parent| stretch(&self.stance.world[parent].matrix3));
        let offset = |joint: usize| self.stance.joints[joint].translation;

        let mut matches = Vec::new();
        for &joint in &own {
            let alone = [joint];
            let candidates =
                if others.len() <= MAX_SIBLINGS { &others[..] } else { &alone[..usize::from(parent == other)] };
            for &candidate in candidates {
                let miss = (link.offset(offset(candidate)) + shift).distance(offset(joint));
                // Joints in one place, such as two collar bones, are told apart by what hangs from them.
                let centres = &self.stance.centres;
                let cost = miss + (link.offset(centres[candidate]) + shift).distance(centres[joint]);
                if miss <= (unit / 100.0).max((offset(joint) - shift / 2.0).length() / 10.0) {
                    matches.push((cost + if joint == candidate { 0.0 } else { unit / 1e3 }, joint, candidate));
                }
            }
        }
        // The last free child on each side of a limb is its next bone, wherever the stance has put it.
        if let (&[joint], &[candidate]) = (&own[..], &others[..])
            && parent != other
            && self.rig.descendants[joint] == self.rig.descendants[candidate]
            && (link.offset(offset(candidate)).length() / offset(joint).length() - 1.0).abs() < 0.1
        {
            matches.push((0.0, joint, candidate));
        }
        matches.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, joint, candidate) in matches {
            if self.partners[joint].or(self.partners[candidate]).is_none() {
                (self.partners[joint], self.partners[candidate]) = (Some(candidate), Some(joint));
            }
        }
    }
}

/// Turns a link so that it takes each of the partner's bones onto the joint's own: first the longest, then about that.
fn swing_and_twist(mut link: Link, bones: &[(DVec3, DVec3)], shortest: f64) -> Link {
    let longest =
        |of: &dyn Fn(DVec3) -> DVec3| bones.iter().max_by(|a, b| of(a.0).length().total_cmp(&of(b.0).length()));
    let Some(&(main, _)) = longest(&|bone| bone) else { return link };
    let axis = main.normalize();
    let parts: [&dyn Fn(DVec3) -> DVec3; 2] = [&|bone| bone, &|bone| bone.reject_from_normalized(axis)];
    for (step, part) in parts.into_iter().enumerate() {
        let Some(&(own, other)) = longest(part).filter(|(own, _)| part(*own).length() > shortest) else { break };
        let from = part(link.offset(other)).normalize_or_zero();
        let to = part(own).normalize();
        let sin = from.cross(to).length();
        let cos = from.dot(to);
        if sin > CARELESS || cos < 0.0 {
            let about = from.cross(to).normalize_or(if step == 0 { axis.any_orthonormal_vector() } else { axis });
            link.turn = (link.turn * axis_angle(about, -libm::atan2(sin, cos))).normalize();
        }
    }
    link
}
