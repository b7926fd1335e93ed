//! Reads FBX, binary or ASCII, through `ufbx`.
//!
//! `ufbx` folds pivots, pre-rotations, units and axes into plain local transforms. A joint that doesn't inherit its
//! parent's scale can't always be written that way, and then it moves the parent's scale to a helper node.

mod keying;
mod math;
mod mesh;
mod omissions;
mod props;
mod spline;
mod take;
mod visibility;

use super::{
    limits,
    nodes::{Node, Purpose, Tree},
    reader::{self, Imported, Options},
};
use crate::{
    Conversion, Problem, Result,
    author::{ModelSource, SCALE_SUFFIX},
    import::files::Storage,
};
use math::{quat, transform};
use props::{Drivers, Links};
use std::path::Path;
use visibility::Visibility;

pub(super) fn read(path: &Path, options: Options, storage: &Storage) -> Result<Imported> {
    let (bytes, mut source) = reader::start(path, storage)?;
    let converted = load(&bytes).and_then(|scene| convert(&scene, options, &mut source));
    let about_takes = converted.map_err(|cause| Problem::error(&source.origin, cause))?;
    Ok(Imported { source, files: vec![path.into()], about_takes })
}

fn load(bytes: &[u8]) -> Result<ufbx::SceneRoot, String> {
    let allocator = || ufbx::AllocatorOpts { memory_limit: limits::FBX_MEMORY, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        node_depth_limit: limits::NODE_DEPTH.most as u32,
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: true,
        clean_skin_weights: true,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        // Lengths become metres and scales stay as authored, so a sword in a socket keeps its size.
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        ..Default::default()
    };
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let loaded = ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ufbx::ErrorType::TruncatedFile => "the file is cut short".into(),
        ufbx::ErrorType::NodeDepthLimit => {
            format!("the nodes are nested past the limit of {} levels", limits::NODE_DEPTH.most)
        }
        ufbx::ErrorType::MemoryLimit => {
            format!("the file asks for more memory than the limit of {} bytes", limits::FBX_MEMORY)
        }
        _ if error.description.starts_with("Cyclic") => "the nodes form a cycle".into(),
        _ => format!("this is not an FBX file, or it is damaged or cut short ({})", error.description),
    });
    match loaded? {
        scene if scene.metadata.ascii && !closes_its_blocks(bytes) => Err("the file is cut short".into()),
        scene => Ok(scene),
    }
}

/// Whether ASCII FBX closes every `{`. `ufbx` takes the end of the file for the end of an outermost block, so a file cut
/// among its connections would silently lose bones and curves.
fn closes_its_blocks(text: &[u8]) -> bool {
    let mut open = 0usize;
    let mut skip_to = None;
    for &byte in text {
        match (skip_to, byte) {
            (Some(end), _) => skip_to = skip_to.filter(|_| byte != end),
            (None, b'"') => skip_to = Some(b'"'),
            (None, b';') => skip_to = Some(b'\n'),
            (None, b'{') => open += 1,
            (None, b'}') => open = open.saturating_sub(1),
            _ => {}
        }
    }
    open == 0
}

/// Returns the warnings that are about its takes.
fn convert(scene: &ufbx::Scene, options: Options, source: &mut ModelSource) -> Result<Vec<Problem>, String> {
    // A file that ends after its objects still parses, as a heap of parts that belong to nothing.
    let mut parts =
        scene.bones.iter().map(|it| &it.element).chain(scene.meshes.iter().map(|it| &it.element)).peekable();
    if parts.peek().is_some() && parts.all(|part| part.instances.is_empty()) {
        return Err("the file is cut short or damaged: none of its bones and meshes is connected to a node".into());
    }
    limits::NODES.check(scene.nodes.len())?;
    let mut visibility = visibility::of_nodes(scene);
    if options.hidden_meshes {
        visibility.iter_mut().filter(|it| **it == Visibility::Never).for_each(|it| *it = Visibility::Always);
    }
    let links = Links::new(scene);
    // One curve can drive any number of properties.
    let props = scene.anim_layers.iter().flat_map(|layer| &layer.anim_props);
    limits::KEYS.check(props.map(|prop| links.count(prop)).sum())?;
    let drivers = Drivers::new(&links, &scene.anim_layers);
    let tree = Tree::new(nodes(scene, &drivers, &visibility)?, source)?;
    let rotation = quat(scene.metadata.root_rotation);
    source.conversion = Conversion { unit_meters: scene.settings.unit_meters as f32, rotation };
    let morphs = mesh::read(scene, &tree, &visibility, source)?;
    omissions::of_meshes(scene, &visibility, source);
    let about_meshes = source.problems.len();
    omissions::of_takes(scene, &drivers, source);
    take::read(scene, &tree, &links, &morphs, source)?;
    Ok(source.problems[about_meshes..].to_vec())
}

/// The scene's nodes, at their `typed_id`.
fn nodes(scene: &ufbx::Scene, drivers: &Drivers, visibility: &[Visibility]) -> Result<Vec<Node>, String> {
    let nodes = scene.nodes.iter().zip(visibility).map(|(it, visibility)| node(it, drivers, *visibility));
    let mut nodes: Vec<_> = nodes.collect::<Result<_, _>>()?;
    for bone in scene.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_ref()) {
        nodes[bone.element.typed_id as usize].purpose = Purpose::Joint;
    }
    Ok(nodes)
}

fn node(node: &ufbx::Node, drivers: &Drivers, visibility: Visibility) -> Result<Node, String> {
    let purpose = match &node.mesh {
        _ if node.bone.is_some() || !drivers.of(&node.element).is_empty() => Purpose::Joint,
        // A scale helper and its siblings can move with no curves of their own.
        _ if node.parent.as_ref().is_some_and(|parent| parent.scale_helper.is_some()) => Purpose::Joint,
        Some(mesh) if !mesh.blend_deformers.is_empty() => Purpose::Joint,
        Some(mesh) if visibility == Visibility::Never && mesh::skin_of(mesh).is_none() => Purpose::Other,
        Some(mesh) if mesh::needs_own_joint(mesh) => Purpose::Rigid,
        None if !node.is_root && node.camera.is_none() && node.light.is_none() => Purpose::Marker,
        _ => Purpose::Other,
    };
    let name = match &node.parent {
        Some(parent) if node.is_scale_helper => format!("{}{SCALE_SUFFIX}", reader::name(&parent.element.name)?),
        _ => reader::name(&node.element.name)?,
    };
    // The scene's implicit root is the identity.
    let parent = node.parent.as_ref().filter(|parent| !parent.is_root).map(|parent| parent.element.typed_id as usize);
    Ok(Node { name, index: None, parent, rest: transform(node.local_transform), purpose })
}
