//! Resolves masks and layers, and checks parameters and triggers.

use super::rig::Rig;
use crate::{
    LayerBlend, Origin,
    asset::format::data::{LayerData, ParamData},
    author::{
        LayerSource, MaskSource, ModelSource,
        report::{Names, Report},
    },
};

/// What blends and machines refer to by name.
pub(in crate::author) struct Scope<'a> {
    pub clips: Names<'a>,
    /// The base layer comes first.
    pub layers: Names<'a>,
    pub params: Names<'a>,
    pub triggers: Names<'a>,
}

impl<'a> Scope<'a> {
    pub fn new(source: &'a ModelSource, base: &'a String, clips: Names<'a>, report: &mut Report) -> Scope<'a> {
        static NOWHERE: std::sync::LazyLock<Origin> = std::sync::LazyLock::new(Origin::default);
        let layers = source.layers.iter().map(|layer| (&layer.name, &layer.origin));
        Scope {
            clips,
            layers: report.unique("layer", [(base, &*NOWHERE)].into_iter().chain(layers)),
            params: report.unique("parameter", source.params.iter().map(|param| (&param.name, &param.origin))),
            triggers: report.unique("trigger", source.triggers.iter().map(|trigger| (&trigger.name, &trigger.origin))),
        }
    }
}

pub(in crate::author) fn params(source: &ModelSource, report: &mut Report) -> Vec<ParamData> {
    for param in source.params.iter().filter(|param| !param.default.is_finite()) {
        let fault = format!("the default of parameter {:?} is {}", param.name, param.default);
        report.error(&param.origin, format!("{fault}; it must be a finite number"));
    }
    source.params.iter().map(|param| ParamData { name: param.name.clone(), default: param.default }).collect()
}

/// The base layer and the source's own. Their masks are in the source's joint order.
pub(in crate::author) fn layers(
    source: &ModelSource,
    rig: &Rig,
    joints: &Names,
    report: &mut Report,
) -> Vec<LayerData> {
    let names = report.unique("mask", source.masks.iter().map(|mask| (&mask.name, &mask.origin)));
    let masks: Vec<_> = source.masks.iter().map(|mask| subtrees(mask, joints, report)).collect();
    let mut layers = vec![LayerData { name: LayerSource::BASE.into(), blend: LayerBlend::Override, mask: None }];
    for layer in &source.layers {
        let subject = format!("layer {:?}", layer.name);
        let mask = layer.mask.as_ref().and_then(|name| report.ok(&layer.origin, &subject, names.find(name)));
        layers.push(LayerData {
            name: layer.name.clone(),
            blend: layer.blend,
            mask: mask.map(|at| rig.mask_weights(&masks[at])),
        });
    }
    layers
}

fn subtrees(mask: &MaskSource, joints: &Names, report: &mut Report) -> Vec<(usize, f32)> {
    let subject = format!("mask {:?}", mask.name);
    if mask.joints.iter().all(|(_, weight)| *weight == 0.0) {
        report.warning(&mask.origin, format!("{subject} lets no joint through; include one"));
    }
    let subtrees = mask.joints.iter().filter_map(|(joint, weight)| {
        if !(0.0..=1.0).contains(weight) {
            report.error(&mask.origin, format!("{subject}: joint {joint} has weight {weight}; it must be from 0 to 1"));
        }
        Some((report.ok(&mask.origin, &subject, joints.resolve(joint))?, *weight))
    });
    subtrees.collect()
}
