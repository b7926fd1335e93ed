//! Which of a glTF file's nodes a viewer shows.

use super::{
    animation::{self, Target},
    json::Document,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Shown,
    /// Only scenes other than the default one hold it.
    InOtherScene,
    /// No scene holds it, or it is invisible and no animation shows it.
    Hidden,
}

/// Each node's presence. Every child must be a node.
pub fn presence(document: &Document) -> Vec<Presence> {
    let roots = |by_default: bool| {
        let scenes = document.scenes.iter().enumerate().filter(|(index, _)| (*index == document.scene.0) == by_default);
        scenes.flat_map(|(_, scene)| &scene.nodes).map(|node| node.0).collect()
    };
    let in_default = with_descendants(document, roots(true));
    let in_other = with_descendants(document, roots(false));
    // A file with no scene is a kit of parts, and all of them count.
    let has_scenes = in_default.contains(&true) || in_other.contains(&true);
    let invisible = with_descendants(document, always_invisible(document));
    let of_node = |node: usize| {
        if in_other[node] && !in_default[node] {
            Presence::InOtherScene
        } else if invisible[node] || (has_scenes && !in_default[node]) {
            Presence::Hidden
        } else {
            Presence::Shown
        }
    };
    (0..document.nodes.len()).map(of_node).collect()
}

fn always_invisible(document: &Document) -> Vec<usize> {
    let visibilities = document.nodes.iter().map(|node| node.extensions.visibility.as_ref());
    let mut invisible: Vec<_> = visibilities.map(|it| it.is_some_and(|it| it.visible == Some(false))).collect();
    for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
        if let Ok(Target::Visibility(node)) = animation::target(document, channel) {
            invisible[node] = false;
        }
    }
    (0..invisible.len()).filter(|&node| invisible[node]).collect()
}

/// For each node, whether it is one of `pending` or below one.
fn with_descendants(document: &Document, mut pending: Vec<usize>) -> Vec<bool> {
    let mut reached = vec![false; document.nodes.len()];
    while let Some(node) = pending.pop() {
        if let Some(seen @ false) = reached.get_mut(node) {
            *seen = true;
            pending.extend(document.nodes[node].children.iter().map(|child| child.0));
        }
    }
    reached
}
