//! Finds the animated properties that bear on a node or a blend shape.

use std::collections::HashMap;
use ufbx::{AnimCurve, AnimProp, Element, ElementType};

/// How many connections are followed from one property. More is a cycle.
const MAX_LINKS: usize = 8;

/// Whether an element's property is one that takes are made of: a node's transform, a shape's weight or a layer's.
fn is_read(element: &Element, name: &str) -> bool {
    const PIVOTS: [&str; 6] =
        ["PreRotation", "PostRotation", "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"];
    match element.type_ {
        ElementType::Node => name.starts_with("Lcl ") || PIVOTS.contains(&name),
        ElementType::BlendChannel | ElementType::AnimLayer => true,
        _ => false,
    }
}

/// An animated property, and the name of the property that it sets: its own, or that of one connected to it.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub sets: &'a str,
    pub prop: &'a AnimProp,
}

/// The drivers in some layers, by the id of the element that they drive.
pub struct Drivers<'a>(HashMap<u32, Vec<Driver<'a>>>);

impl<'a> Drivers<'a> {
    pub fn new(links: &Links<'a>, layers: impl IntoIterator<Item = &'a ufbx::AnimLayer>) -> Drivers<'a> {
        let mut drivers = HashMap::<_, Vec<_>>::new();
        for prop in layers.into_iter().flat_map(|layer| &layer.anim_props) {
            let own = (prop.element.element_id, &*prop.prop_name);
            let linked = links.0.get(&own).into_iter().flatten().copied();
            for (element, sets) in linked.chain(is_read(&prop.element, own.1).then_some(own)) {
                drivers.entry(element).or_default().push(Driver { sets, prop });
            }
        }
        Drivers(drivers)
    }

    pub fn of(&self, element: &Element) -> &[Driver<'a>] {
        self.0.get(&element.element_id).map_or(&[], Vec::as_slice)
    }
}

/// An element's id, and the name of one of its properties.
type PropId<'a> = (u32, &'a str);

/// For a property, those that take their value from it.
///
/// FBX 7.1 and older key a blend shape this way: the curve is on a property of the mesh, which is connected to the weight.
pub struct Links<'a>(HashMap<PropId<'a>, Vec<PropId<'a>>>);

impl<'a> Links<'a> {
    pub fn new(scene: &'a ufbx::Scene) -> Links<'a> {
        let mut sources = HashMap::new();
        let mut read = Vec::new();
        for link in scene.connections_dst.iter().filter(|it| !it.src_prop.is_empty() && !it.dst_prop.is_empty()) {
            let set = (link.dst.element_id, &*link.dst_prop);
            if sources.insert(set, (link.src.element_id, &*link.src_prop)).is_none() && is_read(&link.dst, set.1) {
                read.push(set);
            }
        }
        let mut links = HashMap::<_, Vec<_>>::new();
        for set in read {
            let chain = std::iter::successors(Some(set), |prop| sources.get(prop).copied());
            links.entry(chain.take(MAX_LINKS).last().unwrap_or(set)).or_default().push(set);
        }
        Links(links)
    }

    /// How many properties take their value from this one.
    pub fn count(&self, prop: &'a AnimProp) -> usize {
        self.0.get(&(prop.element.element_id, &*prop.prop_name)).map_or(0, Vec::len)
    }
}

/// A property's curves that have keys.
pub fn curves(prop: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    prop.anim_value.curves.iter().flatten().map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
}

pub fn is_flat(curve: &AnimCurve) -> bool {
    curve.keyframes.iter().all(|key| key.value == curve.keyframes[0].value && key.left.dy == 0.0 && key.right.dy == 0.0)
}
