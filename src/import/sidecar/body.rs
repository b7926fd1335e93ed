//! The top-level keys that resize or turn the model, drop its props, or lay out its palette.

use crate::{
    Origin, Problem,
    author::{Binding, Facing, ModelSource},
    import::{
        files::names,
        toml::{Node, Table, suggest},
    },
};
use std::{borrow::Cow, collections::HashSet, mem};

#[derive(Default)]
pub(in crate::import) struct Body {
    scale: Option<f32>,
    height: Option<f32>,
    forward: Option<Facing>,
    share_palettes: bool,
    skin_attachments: bool,
    without_attachments: Vec<(String, Origin)>,
}

impl Body {
    pub(super) fn read(top: &Table) -> Body {
        const WAYS: &[(&str, Facing)] = &[
            ("+z", Facing::PlusZ),
            ("-z", Facing::MinusZ),
            ("+x", Facing::PlusX),
            ("-x", Facing::MinusX),
            ("z", Facing::PlusZ),
            ("x", Facing::PlusX),
        ];
        let size = top.one_of(&["scale", "height"]);
        let given = |key: &str| size.filter(|size| size.key == key).and_then(Node::positive).map(|it| it as f32);
        Body {
            scale: given("scale"),
            height: given("height"),
            forward: top.read("forward", |forward| forward.choice(WAYS)),
            share_palettes: top.flag("share_palettes"),
            skin_attachments: top.flag("skin_attachments"),
            without_attachments: top.list("without_attachments", Node::located),
        }
    }

    /// Whether the model's size is given as a height, so that its factor depends on its meshes.
    pub fn has_height(&self) -> bool {
        self.height.is_some()
    }

    /// What these settings multiply the lengths of `model` by, or 1 if they are wrong. It is as its file has it.
    pub fn factor(&self, model: &ModelSource) -> f32 {
        let mut model = Cow::Borrowed(model);
        if self.has_height() && !self.without_attachments.is_empty() {
            remove_attachments(model.to_mut(), &self.without_attachments);
        }
        model.factor(self.scale, self.height).unwrap_or(1.0)
    }

    pub fn apply(&self, model: &mut ModelSource) {
        model.scale = self.scale;
        model.height = self.height;
        model.forward = self.forward;
        model.skin_attachments = self.skin_attachments;
        remove_attachments(model, &self.without_attachments);
        if self.share_palettes {
            model.share_palettes();
        }
    }
}

/// Removes every attachment that has one of these names, and its meshes.
///
/// Joints and morph targets stay, since takes may move them.
fn remove_attachments(model: &mut ModelSource, unwanted: &[(String, Origin)]) {
    let composed: Vec<_> = model.attachments.iter().map(|attachment| names::composed(&attachment.name)).collect();
    let names: Vec<_> = composed.iter().map(String::as_str).collect();
    for (name, origin) in unwanted.iter().filter(|(name, _)| !names.contains(&name.as_str())) {
        let hint = if names.is_empty() { "the model has no rigid meshes".into() } else { suggest(name, &names) };
        let fault = format!("\"without_attachments\": there is no attachment {name:?}; {hint}");
        model.problems.push(Problem::error(origin, fault));
    }

    let unwanted: HashSet<_> = unwanted.iter().map(|(name, _)| name.as_str()).collect();
    let mut new_indices = vec![None; names.len()];
    for (index, attachment) in mem::take(&mut model.attachments).into_iter().enumerate() {
        if !unwanted.contains(names[index]) {
            new_indices[index] = Some(model.attachments.len());
            model.attachments.push(attachment);
        }
    }
    for meshes in [&mut model.meshes, &mut model.proxies] {
        meshes.retain_mut(|mesh| {
            let Binding::Attachment(index) = &mut mesh.binding else { return true };
            let Some(new) = new_indices[*index] else { return false };
            *index = new;
            true
        });
    }
}
