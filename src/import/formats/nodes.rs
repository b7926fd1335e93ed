//! Turns a file's tree of nodes into joints.
//!
//! Every joint costs time in every pose, so only the nodes that matter become joints: those that move or deform
//! something, the markers that artists hang on them, and their ancestors. A rigid mesh rides on the nearest joint.

use super::limits;
use crate::{
    Mat3x4, Transform,
    author::{AttachmentSource, JointSource, ModelSource},
};

/// What a node is for, from the weakest claim to be a joint to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// A camera, a light or a skinned mesh's holder: a joint only as another's ancestor.
    Other,
    /// It holds nothing, so under a joint it is likely a socket.
    Marker,
    /// It holds a mesh that no skin deforms.
    Rigid,
    /// It is a bone, is animated, or owns morph targets.
    Joint,
}

pub struct Node {
    pub name: String,
    /// Its index in the file, where the format has one.
    pub index: Option<u32>,
    pub parent: Option<usize>,
    pub rest: Transform,
    pub purpose: Purpose,
}

impl Node {
    fn label(&self) -> String {
        match self.index {
            Some(index) => format!("node {index} {:?}", self.name),
            None => format!("node {:?}", self.name),
        }
    }
}

/// Where each node ended up in the skeleton.
pub struct Tree {
    nodes: Vec<Node>,
    joints: Vec<Option<usize>>,
}

impl Tree {
    /// Adds the joints to `source`, in the file's order.
    pub fn new(nodes: Vec<Node>, source: &mut ModelSource) -> Result<Tree, String> {
        let kept = choose(&nodes, &parents_first(&nodes)?);
        let mut next = 0..;
        let joints: Vec<_> = kept.iter().map(|&kept| kept.then(|| next.next()).flatten()).collect();
        limits::JOINTS.check(next.start)?;
        if next.start == 0 {
            return Err("the file holds no skeleton, mesh or animated node".into());
        }
        for (node, kept) in nodes.iter().zip(kept) {
            let Transform { translation, rotation, scale } = node.rest;
            let is_valid = translation.is_finite() && scale.is_finite() && rotation.length_squared().is_normal();
            if !is_valid && (kept || node.purpose == Purpose::Rigid) {
                return Err(format!("{} has a transform that is not finite, or a rotation of length 0", node.label()));
            }
            if kept {
                let mut joint = JointSource::new(&node.name).rest(node.rest).turned(rotation.normalize());
                joint.parent = node.parent.and_then(|parent| joints[parent]).map(Into::into);
                joint.node = node.index;
                source.joints.push(joint);
            }
        }
        Ok(Tree { nodes, joints })
    }

    /// The joint of a node whose purpose is [`Purpose::Joint`].
    pub fn joint(&self, node: usize) -> Result<usize, String> {
        self.joints.get(node).copied().flatten().ok_or_else(|| format!("node {node} is not in the skeleton"))
    }

    /// The nearest joint at or above a node that holds a rigid mesh, and `offset` carried from the node's space to that
    /// joint's.
    pub fn anchor(&self, mut node: usize, mut offset: Mat3x4) -> Result<(usize, Mat3x4), String> {
        while let (None, Node { parent: Some(parent), rest, .. }) = (self.joints[node], &self.nodes[node]) {
            let unit = glam::Vec4::from(rest.rotation).normalize_or(glam::Vec4::W);
            offset = Mat3x4::from(Transform { rotation: glam::Quat::from_vec4(unit), ..*rest }) * offset;
            node = *parent;
        }
        Ok((self.joint(node)?, offset))
    }

    /// Adds an attachment for a node's rigid mesh, and returns its index.
    pub fn attach(&self, node: usize, offset: Mat3x4, source: &mut ModelSource) -> Result<usize, String> {
        let (joint, offset) = self.anchor(node, offset)?;
        let mut attachment = AttachmentSource::new(&self.nodes[node].name, joint).offset(offset);
        attachment.node = self.nodes[node].index;
        source.attachments.push(attachment);
        Ok(source.attachments.len() - 1)
    }
}

/// The nodes' indices, each after its parent's.
fn parents_first(nodes: &[Node]) -> Result<Vec<usize>, String> {
    const ON_PATH: usize = usize::MAX;
    let mut depths = vec![0; nodes.len()];
    let mut order = Vec::with_capacity(nodes.len());
    let mut path = Vec::new();
    for start in 0..nodes.len() {
        let mut above = Some(start);
        while let Some(node) = above.filter(|&node| depths[node] == 0) {
            depths[node] = ON_PATH;
            path.push(node);
            above = nodes[node].parent;
        }
        if let Some(node) = above.filter(|&node| depths[node] == ON_PATH) {
            return Err(format!("the nodes form a cycle: {} is its own ancestor", nodes[node].label()));
        }
        let first = above.map_or(0, |node| depths[node]) + 1;
        limits::NODE_DEPTH.check(first + path.len() - 1)?;
        for (depth, node) in (first..).zip(path.drain(..).rev()) {
            depths[node] = depth;
            order.push(node);
        }
    }
    Ok(order)
}

/// Which nodes become joints.
fn choose(nodes: &[Node], order: &[usize]) -> Vec<bool> {
    let mut kept = vec![false; nodes.len()];
    let mut under_joint = vec![false; nodes.len()];
    let mut roots = vec![0; nodes.len()];
    for &index in order {
        let Node { parent, purpose, .. } = nodes[index];
        roots[index] = parent.map_or(index, |parent| roots[parent]);
        under_joint[index] = purpose == Purpose::Joint || parent.is_some_and(|parent| under_joint[parent]);
        match purpose {
            Purpose::Joint | Purpose::Marker => kept[index] = under_joint[index],
            Purpose::Rigid => kept[roots[index]] = true,
            Purpose::Other => {}
        }
    }
    for &index in order.iter().rev() {
        if let (true, Some(parent)) = (kept[index], nodes[index].parent) {
            kept[parent] = true;
        }
    }
    kept
}
