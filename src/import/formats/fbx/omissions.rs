//! Warnings for what an FBX file shows and its model won't: one for each kind, which names the items.

use super::{
    mesh::{MOST_INFLUENCES, owner, skin_of},
    props::{Drivers, curves, is_flat},
    visibility::Visibility,
};
use crate::{author::ModelSource, import::formats::reader};
use ufbx::{Element, ElementType, SkinningMethod, WarningType};

fn label(element: &Element) -> String {
    format!("{:?}", &*element.name)
}

pub fn of_meshes(scene: &ufbx::Scene, visibility: &[Visibility], source: &mut ModelSource) {
    let is_shown = |node: &&ufbx::Node| visibility[node.element.typed_id as usize] != Visibility::Never;
    let shown: Vec<_> = scene.nodes.into_iter().filter(is_shown).collect();
    meshes(&shown, source);
    attributes(&shown, source);
    curves_left_out(scene, visibility, source);

    let loose = scene.skin_clusters.iter().filter(|cluster| cluster.bone_node.is_none() && cluster.num_weights > 0);
    let fault = "these skin clusters have no bone, so their weights are left out";
    reader::warn(source, fault, loose.map(|cluster| label(&cluster.element)));
}

pub fn of_takes(scene: &ufbx::Scene, drivers: &Drivers, source: &mut ModelSource) {
    layers(scene, source);
    constraints(scene, drivers, source);
    damage(scene, source);
}

fn meshes(shown: &[&ufbx::Node], source: &mut ModelSource) {
    let mut warn = |fault: &str, applies: &dyn Fn(&ufbx::Mesh) -> bool| {
        let nodes = shown.iter().filter(|node| node.mesh.as_deref().is_some_and(applies));
        reader::warn(source, fault, nodes.map(|node| label(&owner(node).element)));
    };
    warn("only the first skin deforms each of these meshes, which have several", &|mesh| {
        mesh.skin_deformers.iter().filter(|skin| !skin.clusters.is_empty()).count() > 1
    });
    warn("dual-quaternion skinning is read as linear, so these meshes lose volume where they bend or twist", &|mesh| {
        skin_of(mesh).is_some_and(uses_dual_quaternions)
    });
    warn(
        &format!("a vertex keeps only its {MOST_INFLUENCES} heaviest joints, and some in these meshes have more"),
        &|mesh| skin_of(mesh).is_some_and(|skin| skin.max_weights_per_vertex > MOST_INFLUENCES),
    );
    warn("vertex caches are left out, so they don't deform these meshes", &|mesh| !mesh.cache_deformers.is_empty());
    warn("points and lines are left out of these meshes", &|mesh| mesh.num_point_faces + mesh.num_line_faces > 0);

    let deformers = shown.iter().filter_map(|node| node.mesh.as_deref()).flat_map(|mesh| &mesh.blend_deformers);
    let staged = deformers.flat_map(|deformer| &deformer.channels).filter(|channel| channel.keyframes.len() > 1);
    let fault = "in-between shapes are left out, so these blend shapes go straight to their full shape";
    reader::warn(source, fault, staged.map(|channel| label(&channel.element)));
}

/// A vertex on a single joint is placed alike by either method.
fn uses_dual_quaternions(skin: &ufbx::SkinDeformer) -> bool {
    let mut shared = skin.vertices.iter().filter(|vertex| vertex.num_weights > 1);
    match skin.skinning_method {
        SkinningMethod::DualQuaternion => shared.next().is_some(),
        SkinningMethod::BlendedDqLinear => shared.any(|vertex| vertex.dq_weight > 0.0),
        _ => false,
    }
}

/// What nodes hold besides one mesh. Curves are a rig's controls, which no renderer draws.
fn attributes(shown: &[&ufbx::Node], source: &mut ModelSource) {
    let mut warn = |fault: &str, types: &[ElementType], fewest: usize| {
        let count = |node: &ufbx::Node| node.all_attribs.iter().filter(|held| types.contains(&held.type_)).count();
        let nodes = shown.iter().filter(|node| count(node) >= fewest);
        reader::warn(source, fault, nodes.map(|node| label(&owner(node).element)));
    };
    let surfaces = [ElementType::NurbsSurface, ElementType::NurbsTrimSurface, ElementType::ProceduralGeometry];
    warn("only polygons are read, so these NURBS or procedural surfaces are left out", &surfaces, 1);
    warn("only the first mesh is read of each of these nodes, which hold several", &[ElementType::Mesh], 2);
    warn("all levels of detail are read and drawn at once in these groups", &[ElementType::LodGroup], 1);
}

/// Cameras and lights are no part of a model, so their curves are not missed.
fn curves_left_out(scene: &ufbx::Scene, visibility: &[Visibility], source: &mut ModelSource) {
    let blinks = |node: &&ufbx::Node| visibility[node.element.typed_id as usize] == Visibility::Keyed;
    let blinking = scene.nodes.into_iter().filter(|node| node.mesh.is_some()).filter(blinks);
    let fault = "keys on visibility are left out, so these meshes always show";
    reader::warn(source, fault, blinking.map(|node| label(&owner(node).element)));

    let holds_mesh = |element: &Element| {
        let node = scene.nodes.get(element.typed_id as usize).filter(|_| element.type_ == ElementType::Node);
        node.is_some_and(|node| node.mesh.is_some())
    };
    let mut warn = |fault: &str, applies: &dyn Fn(&ufbx::AnimProp) -> bool| {
        let props = scene.anim_layers.iter().flat_map(|layer| &layer.anim_props).filter(|prop| applies(prop));
        reader::warn(source, fault, props.map(|prop| label(&prop.element)));
    };
    let moves = |prop: &ufbx::AnimProp| curves(prop).any(|curve| !is_flat(curve));
    warn("keys on the geometric transforms of these nodes are left out", &|prop| {
        prop.prop_name.starts_with("Geometric") && holds_mesh(&prop.element) && moves(prop)
    });
    warn("keys on these materials and textures are left out", &|prop| {
        matches!(prop.element.type_, ElementType::Material | ElementType::Texture) && moves(prop)
    });
}

/// ufbx combines all of a take's layers.
fn layers(scene: &ufbx::Scene, source: &mut ModelSource) {
    let is_set =
        |layer: &ufbx::AnimLayer, name: &str| layer.element.props.find_prop(name).is_some_and(|it| it.value_int != 0);
    let mut silenced = Vec::new();
    for stack in &scene.anim_stacks {
        // The base layer plays under a layer that is soloed.
        let has_solo = stack.layers.iter().any(|layer| is_set(layer, "Solo"));
        for (index, layer) in stack.layers.iter().enumerate().filter(|(_, layer)| !layer.anim_props.is_empty()) {
            if is_set(layer, "Mute") || (has_solo && index > 0 && !is_set(layer, "Solo")) {
                silenced.push(label(&layer.element));
            }
        }
    }
    reader::warn(source, "these animation layers are applied, though the file mutes them or solos another", silenced);
}

/// An exporter that bakes a constraint leaves it in the file, so one on a node that has keys is taken for baked.
fn constraints(scene: &ufbx::Scene, drivers: &Drivers, source: &mut ModelSource) {
    let active = scene.constraints.iter().filter(|constraint| constraint.active && constraint.weight > 0.0);
    let nodes = active.filter_map(|constraint| constraint.node.as_deref());
    // A constrained camera or control with nothing under it moves nothing that shows.
    let mut carries_body: Vec<_> = scene.nodes.iter().map(|node| node.mesh.is_some() || node.bone.is_some()).collect();
    for bone in scene.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_ref()) {
        carries_body[bone.element.typed_id as usize] = true;
    }
    // ufbx lists parents first.
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        if let Some(parent) = &node.parent {
            carries_body[parent.element.typed_id as usize] |= carries_body[index];
        }
    }
    let matters = |node: &ufbx::Node| carries_body[node.element.typed_id as usize];
    let is_keyed = |node: &ufbx::Node| drivers.of(&node.element).iter().any(|it| curves(it.prop).next().is_some());
    let unbaked = nodes.filter(|node| matters(node) && !is_keyed(node));
    let fault = "constraints and IK are not evaluated; bake them when exporting, or these nodes stay at rest";
    reader::warn(source, fault, unbaked.map(|node| label(&node.element)));
}

/// What ufbx mended or skipped, where the result may be wrong.
fn damage(scene: &ufbx::Scene, source: &mut ModelSource) {
    // The others are about attributes that are not read, such as UVs, or are mended with no loss.
    let serious = [WarningType::UnsupportedVersion, WarningType::DuplicateObjectId, WarningType::MissingGeometryData];
    let found = scene.metadata.warnings.iter().filter(|warning| serious.contains(&warning.type_));
    let fault = "the file is damaged or of an unknown version, and parts of it may be wrong or missing";
    reader::warn(source, fault, found.map(|warning| format!("{:?}", &*warning.description)));
}
