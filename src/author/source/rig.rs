//! The joints, and what hangs on them: skins, attachments, morph targets and meshes.

use super::Ref;
use crate::{Mat3x4, Origin, Transform};
use glam::{Quat, Vec3};

/// What follows a joint's name in that of the joint that holds its scale.
pub(crate) const SCALE_SUFFIX: &str = " (scale)";

/// A node of the hierarchy. Ancestors that no skin uses are joints too, so that model space includes them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JointSource {
    /// It may be empty, or shared with other joints.
    pub name: String,
    /// Another joint, earlier or later in the list.
    pub parent: Option<Ref>,
    /// The index of the node in the file that it came from.
    pub node: Option<u32>,
    /// Its transform relative to its parent when nothing animates it.
    pub rest: Transform,
    /// Where it was written.
    pub origin: Origin,
}

impl JointSource {
    /// A root joint, at rest at the origin.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), parent: None, node: None, rest: Transform::IDENTITY, origin: Origin::default() }
    }

    /// Sets the parent, by name or index.
    #[must_use]
    pub fn parent(self, parent: impl Into<Ref>) -> Self {
        Self { parent: Some(parent.into()), ..self }
    }

    /// Sets the rest translation.
    #[must_use]
    pub fn at(mut self, translation: impl Into<Vec3>) -> Self {
        self.rest.translation = translation.into();
        self
    }

    /// Sets the rest rotation.
    #[must_use]
    pub fn turned(mut self, rotation: Quat) -> Self {
        self.rest.rotation = rotation;
        self
    }

    /// Sets the rest scale.
    #[must_use]
    pub fn scaled(mut self, scale: impl Into<Vec3>) -> Self {
        self.rest.scale = scale.into();
        self
    }

    setters! {
        /// Sets the whole rest transform.
        rest: Transform;
        /// Sets the index of its node in the file.
        node: u32;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// The joints that deform a mesh, in the order of its palette.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkinSource {
    /// It may be empty.
    pub name: String,
    /// Indices into the source's joints.
    pub joints: Vec<usize>,
    /// One for each joint: from the mesh's space to the joint's. `None` binds the mesh to the rest pose.
    pub inverse_binds: Option<Vec<Mat3x4>>,
    /// Where it was written.
    pub origin: Origin,
}

impl SkinSource {
    /// A skin whose mesh was modelled on the rest pose.
    pub fn new(name: impl Into<String>, joints: impl IntoIterator<Item = usize>) -> Self {
        Self { name: name.into(), joints: joints.into_iter().collect(), inverse_binds: None, origin: Origin::default() }
    }

    setters! {
        /// Sets the inverse bind matrices, one for each joint.
        inverse_binds: Vec<Mat3x4>;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A rigid mesh that follows one joint, such as a sword or a helmet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttachmentSource {
    /// It may be empty.
    pub name: String,
    /// An index into the source's joints.
    pub joint: usize,
    /// The index of the mesh's node in the file that it came from.
    pub node: Option<u32>,
    /// From the mesh's space to the joint's.
    pub offset: Mat3x4,
    /// Where it was written.
    pub origin: Origin,
}

impl AttachmentSource {
    /// An attachment that sits exactly on its joint.
    pub fn new(name: impl Into<String>, joint: usize) -> Self {
        Self { name: name.into(), joint, node: None, offset: Mat3x4::IDENTITY, origin: Origin::default() }
    }

    setters! {
        /// Sets the transform from the mesh's space to the joint's.
        offset: Mat3x4;
        /// Sets the index of its node in the file.
        node: u32;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A morph target, whose weight clips can animate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MorphSource {
    /// It may be empty, or shared with other targets.
    pub name: String,
    /// The index of the joint that owns it. Layer masks weigh it as they weigh that joint.
    pub joint: usize,
    /// Its weight when nothing animates it.
    pub weight: f32,
    /// Where it was written.
    pub origin: Origin,
}

impl MorphSource {
    /// A target that rests at weight 0.
    pub fn new(name: impl Into<String>, joint: usize) -> Self {
        Self { name: name.into(), joint, weight: 0.0, origin: Origin::default() }
    }

    setters! {
        /// Sets its weight when nothing animates it.
        weight: f32;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// What moves a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// The skin at this index.
    Skin(usize),
    /// The attachment at this index.
    Attachment(usize),
}

/// Triangles. A built model keeps only their bounds; they are here for tools that draw it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshSource {
    /// It may be empty.
    pub name: String,
    /// What moves it.
    pub binding: Binding,
    /// The vertices, in the mesh's space.
    pub positions: Vec<Vec3>,
    /// One for each vertex, or none.
    pub normals: Vec<Vec3>,
    /// Indices into the vertices, anticlockwise seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// For a skinned mesh, the same number of entries for each vertex in turn: a place in the skin's joint list, and a
    /// weight. A vertex's weights sum to 1.
    pub influences: Vec<(u16, f32)>,
    /// Each is an index into the source's morph targets, and how far that target moves each vertex at weight 1.
    pub morphs: Vec<(usize, Vec<Vec3>)>,
    /// The material's base colour: linear red, green, blue and alpha.
    pub color: [f32; 4],
    /// Where it was written.
    pub origin: Origin,
}

impl MeshSource {
    /// A white mesh.
    pub fn new(name: impl Into<String>, binding: Binding, positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            name: name.into(),
            binding,
            positions,
            normals: Vec::new(),
            triangles,
            influences: Vec::new(),
            morphs: Vec::new(),
            color: [1.0; 4],
            origin: Origin::default(),
        }
    }

    /// The entries of `influences` that belong to one vertex. Empty for a rigid mesh, or if there is no such vertex.
    pub fn influences_of(&self, vertex: usize) -> &[(u16, f32)] {
        if vertex >= self.positions.len() {
            return &[];
        }
        let each = self.influences.len() / self.positions.len();
        &self.influences[vertex * each..][..each]
    }

    setters! {
        /// Sets the normals.
        normals: Vec<Vec3>;
        /// Sets the joints and weights of the vertices.
        influences: Vec<(u16, f32)>;
        /// Sets the base colour.
        color: [f32; 4];
        /// Sets where it was written.
        origin: Origin;
    }
}
