//! Which of an FBX file's nodes are seen, at rest or in some take.

use super::props::curves;
use ufbx::ElementType;

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    Always,
    /// Its keys show and hide it.
    Keyed,
    Never,
}

/// Each node's visibility, at its `typed_id`.
pub fn of_nodes(scene: &ufbx::Scene) -> Vec<Visibility> {
    let mut shown: Vec<_> = scene.nodes.iter().map(|node| node.visible).collect();
    let mut hidden_by_keys = vec![false; shown.len()];
    for prop in scene.anim_layers.iter().flat_map(|layer| &layer.anim_props) {
        if prop.element.type_ == ElementType::Node && prop.prop_name == "Visibility" {
            let node = prop.element.typed_id as usize;
            shown[node] |= curves(prop).any(|curve| curve.max_value > 0.0);
            hidden_by_keys[node] |= curves(prop).any(|curve| curve.min_value <= 0.0);
        }
    }
    // ufbx lists parents first.
    let mut all: Vec<Visibility> = Vec::with_capacity(shown.len());
    for (index, node) in scene.nodes.iter().enumerate() {
        let inherits = node.element.props.find_prop("Visibility Inheritance").is_none_or(|prop| prop.value_int != 0);
        // Bones are hidden to clear the view, and what hangs on them is still meant to be seen.
        let parent = node.parent.as_deref().filter(|parent| inherits && parent.bone.is_none());
        let above = parent.and_then(|parent| all.get(parent.element.typed_id as usize));
        all.push(match above {
            Some(Visibility::Never) => Visibility::Never,
            _ if !shown[index] => Visibility::Never,
            _ if hidden_by_keys[index] => Visibility::Keyed,
            Some(above) => *above,
            None => Visibility::Always,
        });
    }
    all
}
