//! Checks the joints and what hangs on them, and works out the hierarchy.
//!
//! Joints keep the source's indices all through a bake. Only [`Rig::skeleton`] and what goes with it are reordered.

use crate::{
    Mat3x4, Skeleton,
    asset::skeleton::{Attachment, Joint, Morph, Skin},
    author::{
        Binding, MeshSource, ModelSource,
        math::{Local, Pose, in_range, narrow, out_of_range, widen},
        report::{Names, Report, label, listed},
    },
};
use glam::{DAffine3, Vec3};

/// A source's hierarchy and rest pose, by the source's own joint indices.
pub(in crate::author) struct Rig {
    /// A parent that is unknown, or that would close a cycle, is left out, so this is always a forest.
    pub parents: Vec<Option<usize>>,
    /// Each joint's children, and last the roots.
    children: Vec<Vec<usize>>,
    /// Parents first, and otherwise in the source's order.
    pub order: Vec<usize>,
    /// How many joints each subtree holds.
    pub descendants: Vec<usize>,
    pub rest: Pose,
}

impl Rig {
    pub fn new(source: &ModelSource, names: &Names, report: &mut Report) -> Rig {
        let count = source.joints.len();
        if count == 0 {
            report.error(&source.origin, format!("model {:?} has no joints; it needs at least one", source.name));
        }
        let mut parents = Vec::with_capacity(count);
        for (index, joint) in source.joints.iter().enumerate() {
            let subject = format!("joint {}", names.label(index));
            let rest = joint.rest;
            let parent = joint.parent.as_ref().map(|parent| names.resolve(parent));
            parents.push(parent.and_then(|parent| report.ok(&joint.origin, &format!("parent of {subject}"), parent)));
            if !vectors_in_range(&[rest.translation, rest.scale]) || !in_range(&rest.rotation.to_array()) {
                report.error(&joint.origin, format!("the rest transform of {subject} {}", out_of_range()));
            } else if rest.rotation.as_dquat().length() < 1e-6 {
                report.error(&joint.origin, format!("the rest rotation of {subject} is a quaternion of no length"));
            }
        }

        let order = parents_first(&mut parents, |cycle| {
            let joints = listed(cycle.iter().map(|joint| names.label(*joint)));
            report
                .error(&source.joints[cycle[0]].origin, format!("a cycle of joints are their own ancestors: {joints}"));
        });
        let mut children = vec![Vec::new(); count + 1];
        let mut descendants = vec![1; count];
        for &joint in &order {
            children[parents[joint].unwrap_or(count)].push(joint);
        }
        for &joint in order.iter().rev() {
            if let Some(parent) = parents[joint] {
                descendants[parent] += descendants[joint];
            }
        }
        check_bindings(source, names, report);
        let joints = source.joints.iter().map(|joint| Local::new(&joint.rest)).collect();
        let rest = Pose { joints, morphs: source.morphs.iter().map(|morph| morph.weight.into()).collect() };
        Rig { parents, children, order, descendants, rest }
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// A joint's children, or for `None` the roots.
    pub fn children(&self, joint: Option<usize>) -> &[usize] {
        &self.children[joint.unwrap_or(self.len())]
    }

    /// A joint, then its parent, and so on up.
    pub fn chain(&self, joint: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(joint, |joint| self.parents[*joint])
    }

    /// The joints as a tree lists them: each is followed by all its descendants.
    pub fn depth_first(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.len());
        let mut pending: Vec<_> = self.children(None).iter().rev().collect();
        while let Some(&joint) = pending.pop() {
            order.push(joint);
            pending.extend(self.children(Some(joint)).iter().rev());
        }
        order
    }

    /// How many ancestors each joint has.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.len()];
        for &joint in &self.order {
            depths[joint] = self.parents[joint].map_or(0, |parent| depths[parent] + 1);
        }
        depths
    }

    /// Each joint's weight in a mask: that of the nearest of the `subtrees` at or above it, or else 0.
    pub fn mask_weights(&self, subtrees: &[(usize, f32)]) -> Vec<f32> {
        let mut listed = vec![None; self.len()];
        for &(joint, weight) in subtrees {
            listed[joint] = Some(weight);
        }
        let mut weights = vec![0.0; self.len()];
        for &joint in &self.order {
            weights[joint] = listed[joint].or(self.parents[joint].map(|parent| weights[parent])).unwrap_or(0.0);
        }
        weights
    }

    /// From the largest root down, always into the largest subtree.
    pub fn trunk(&self) -> impl Iterator<Item = usize> {
        let largest = |of| self.children(of).iter().copied().rev().max_by_key(|child| self.descendants[*child]);
        std::iter::successors(largest(None), move |joint| largest(Some(*joint)))
    }

    /// Sets the flags of every ancestor of a flagged joint.
    pub fn spread_up(&self, flags: &mut [bool]) {
        for &joint in self.order.iter().rev() {
            if let Some(parent) = self.parents[joint] {
                flags[parent] |= flags[joint];
            }
        }
    }

    /// Each joint's model-space matrix.
    pub fn world(&self, joints: &[Local]) -> Vec<DAffine3> {
        let mut world = vec![DAffine3::IDENTITY; self.len()];
        for &joint in &self.order {
            let local = joints[joint].matrix();
            world[joint] = self.parents[joint].map_or(local, |parent| world[parent] * local);
        }
        world
    }

    /// One joint's model-space matrix; for `None`, the identity.
    pub fn world_of(&self, joints: &[Local], joint: Option<usize>) -> DAffine3 {
        self.chain(joint).fold(DAffine3::IDENTITY, |below, joint| joints[joint].matrix() * below)
    }

    /// Each skin's inverse bind matrices, as given or else from the rest pose.
    pub fn inverse_binds(&self, source: &ModelSource) -> Vec<Vec<DAffine3>> {
        let world = self.world(&self.rest.joints);
        let unbind = |joint: &usize| Some(world[*joint].inverse()).filter(DAffine3::is_finite).unwrap_or_default();
        let skins = source.skins.iter().map(|skin| match &skin.inverse_binds {
            Some(given) => given.iter().map(widen).collect(),
            None => skin.joints.iter().map(unbind).collect(),
        });
        skins.collect()
    }

    /// The runtime's skeleton, whose joints are these in `order`.
    pub fn skeleton(&self, source: &ModelSource, order: &[usize], reduced: usize) -> Skeleton {
        let mut place = vec![0; self.len()];
        for (at, joint) in order.iter().enumerate() {
            place[*joint] = at as u16;
        }
        let joints = order.iter().map(|&joint| Joint {
            name: source.joints[joint].name.clone(),
            parent: self.parents[joint].map(|parent| place[parent]),
            node: source.joints[joint].node,
            rest: self.rest.joints[joint].narrow(),
        });
        let skins = source.skins.iter().zip(self.inverse_binds(source)).map(|(skin, inverse_binds)| Skin {
            name: skin.name.clone(),
            joints: skin.joints.iter().map(|joint| place[*joint]).collect(),
            inverse_binds: inverse_binds.iter().map(narrow).collect(),
        });
        // This skin is in the built skeleton alone. In the source, its offsets would be taken for part of the bind pose.
        let rigid_skin = (source.skin_attachments && !source.attachments.is_empty()).then(|| Skin {
            name: "Attachments".to_owned(),
            joints: source.attachments.iter().map(|attachment| place[attachment.joint]).collect(),
            inverse_binds: source.attachments.iter().map(|attachment| attachment.offset).collect(),
        });
        let attachments = source.attachments.iter().map(|attachment| Attachment {
            name: attachment.name.clone(),
            node: attachment.node,
            joint: place[attachment.joint],
            offset: attachment.offset,
        });
        let morphs = source.morphs.iter();
        let morphs = morphs.map(|it| Morph { name: it.name.clone(), joint: place[it.joint], default: it.weight });
        let skins = skins.chain(rigid_skin).collect();
        Skeleton::new(joints.collect(), reduced, skins, attachments.collect(), morphs.collect(), source.conversion)
    }
}

/// Orders the joints. Each cycle is handed to `on_cycle`, and then broken.
fn parents_first(parents: &mut [Option<usize>], mut on_cycle: impl FnMut(&[usize])) -> Vec<usize> {
    let mut order = Vec::with_capacity(parents.len());
    let mut seen = vec![false; parents.len()];
    for first in 0..parents.len() {
        let mut path = Vec::new();
        let mut next = Some(first);
        while let Some(joint) = next.filter(|joint| !seen[*joint]) {
            seen[joint] = true;
            path.push(joint);
            next = parents[joint];
        }
        if let Some(start) = path.iter().position(|joint| Some(*joint) == next) {
            on_cycle(&path[start..]);
            parents[path[path.len() - 1]] = None;
        }
        order.extend(path.iter().rev());
    }
    order
}

fn vectors_in_range(vectors: &[Vec3]) -> bool {
    in_range(bytemuck::cast_slice(vectors))
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Checks the skins, attachments, morph targets and meshes.
fn check_bindings(source: &ModelSource, joints: &Names, report: &mut Report) {
    let check_range = |numbers: &[f32]| require(in_range(numbers), || format!("it {}", out_of_range()));
    for (index, skin) in source.skins.iter().enumerate() {
        let subject = format!("skin {}", label(&skin.name, index));
        report.ok(&skin.origin, &subject, skin.joints.iter().try_for_each(|joint| joints.index(*joint).map(drop)));
        if let Some(matrices) = &skin.inverse_binds {
            let given = matrices.len();
            let needed = skin.joints.len();
            let counted = require(given == needed, || format!("it has {needed} joints, but {given} inverse binds"));
            report.ok(
                &skin.origin,
                &subject,
                counted.and_then(|()| check_range(bytemuck::cast_slice::<Mat3x4, _>(matrices))),
            );
        }
    }
    for (index, attachment) in source.attachments.iter().enumerate() {
        let checked = joints.index(attachment.joint).and_then(|_| check_range(&attachment.offset.to_array()));
        report.ok(&attachment.origin, &format!("attachment {}", label(&attachment.name, index)), checked);
    }
    for (index, morph) in source.morphs.iter().enumerate() {
        let checked = joints.index(morph.joint).and_then(|_| check_range(&[morph.weight]));
        report.ok(&morph.origin, &format!("morph target {}", label(&morph.name, index)), checked);
    }
    for (index, mesh) in source.meshes.iter().enumerate() {
        report.ok(&mesh.origin, &format!("mesh {}", label(&mesh.name, index)), check_mesh(source, mesh));
    }
    for (index, proxy) in source.proxies.iter().enumerate() {
        report.ok(&proxy.origin, &format!("proxy {}", label(&proxy.name, index)), check_mesh(source, proxy));
    }
}

fn check_mesh(source: &ModelSource, mesh: &MeshSource) -> Result<(), String> {
    let count = mesh.positions.len();
    let per_vertex = |what: &str, given: usize| format!("it has {count} vertices, but {given} {what}");
    require(vectors_in_range(&mesh.positions), || format!("a vertex {}", out_of_range()))?;
    require([0, count].contains(&mesh.normals.len()), || per_vertex("normals", mesh.normals.len()))?;
    if let Some(vertex) = mesh.triangles.as_flattened().iter().find(|vertex| **vertex as usize >= count) {
        return Err(format!("a triangle uses vertex {vertex}, but it has only {count}"));
    }
    for (morph, offsets) in &mesh.morphs {
        require(*morph < source.morphs.len(), || format!("the model has no morph target {morph}"))?;
        require(offsets.len() == count, || per_vertex(&format!("offsets for morph target {morph}"), offsets.len()))?;
        require(vectors_in_range(offsets), || format!("morph target {morph} {}", out_of_range()))?;
    }
    match mesh.binding {
        Binding::Attachment(at) => {
            require(at < source.attachments.len(), || format!("the model has no attachment {at}"))
        }
        Binding::Skin(at) => {
            let joints = source.skins.get(at).ok_or_else(|| format!("the model has no skin {at}"))?.joints.len();
            let given = mesh.influences.len();
            require(given >= count && given.is_multiple_of(count), || per_vertex("influences", given))?;
            mesh.influences.iter().try_for_each(|&(joint, weight)| {
                require(in_range(&[weight]), || format!("a weight {}", out_of_range()))?;
                // Exporters leave any number in the unused places.
                let known = weight == 0.0 || usize::from(joint) < joints;
                require(known, || format!("a vertex follows joint {joint} of its skin, which has only {joints}"))
            })
        }
    }
}
