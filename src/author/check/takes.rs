//! Checks the keys of takes, and finds what each channel animates.

use crate::{
    Origin,
    author::{
        Channel, Interpolation, Take, Values,
        math::{in_range, out_of_range},
        report::{Names, Report, decimal},
    },
};
use glam::DVec4;
use std::collections::BTreeMap;

/// Keys may lie outside their take, but not so far that their ticks lose precision.
const MAX_KEY_SECONDS: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::author) enum Property {
    Translation,
    Rotation,
    Scale,
    Weight,
}

/// A checked channel, and the index of its joint or morph target.
#[derive(Clone, Copy)]
pub(in crate::author) struct BoundChannel<'a> {
    pub target: usize,
    pub channel: &'a Channel,
}

impl Channel {
    pub(in crate::author) fn property(&self) -> Property {
        match self.values {
            Values::Translation(_) => Property::Translation,
            Values::Rotation(_) => Property::Rotation,
            Values::Scale(_) => Property::Scale,
            Values::Weight(_) => Property::Weight,
        }
    }

    /// Values in each key.
    pub(in crate::author) fn stride(&self) -> usize {
        if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    fn value_count(&self) -> usize {
        match &self.values {
            Values::Translation(values) | Values::Scale(values) => values.len(),
            Values::Rotation(values) => values.len(),
            Values::Weight(values) => values.len(),
        }
    }

    /// One of the values, tangents included, padded with zeros.
    pub(in crate::author) fn value(&self, index: usize) -> DVec4 {
        match &self.values {
            Values::Translation(values) | Values::Scale(values) => values[index].as_dvec3().extend(0.0),
            Values::Rotation(values) => values[index].as_dquat().into(),
            Values::Weight(values) => DVec4::new(values[index].into(), 0.0, 0.0, 0.0),
        }
    }

    /// A key's value, without its tangents.
    pub(in crate::author) fn key(&self, key: usize) -> DVec4 {
        self.value(key * self.stride() + self.stride() / 2)
    }

    fn check_keys(&self) -> Result<(), String> {
        let keys = self.times.len();
        let stride = self.stride();
        let values = self.value_count();
        if keys == 0 {
            return Err("it has no keys".into());
        }
        if values != keys * stride {
            return Err(format!("it has {keys} times, so it needs {} values, but it has {values}", keys * stride));
        }
        for (key, &time) in self.times.iter().enumerate() {
            if time.is_nan() || time.abs() > MAX_KEY_SECONDS {
                return Err(format!("the time of key {key} is {}", decimal(time)));
            }
            if key > 0 && time < self.times[key - 1] {
                let before = self.times[key - 1];
                return Err(format!("its times are out of order: key {key} is at {time} s, after one at {before} s"));
            }
            if !(0..stride).all(|part| in_range(&self.value(key * stride + part).as_vec4().to_array())) {
                return Err(format!("key {key}, at {} s, {}", decimal(time), out_of_range()));
            }
            if self.property() == Property::Rotation && self.key(key).length() < 1e-6 {
                return Err(format!("key {key}, at {} s, is a quaternion of no length", decimal(time)));
            }
        }
        Ok(())
    }
}

/// The take's sound channels, one for each thing that it animates. `subject` is the take as messages call it.
pub(in crate::author) fn bind<'a>(
    take: &'a Take,
    (subject, origin): (&str, &Origin),
    (joints, morphs): (&Names, &Names),
    report: &mut Report,
) -> Vec<BoundChannel<'a>> {
    let mut bound = BTreeMap::new();
    for channel in &take.channels {
        let property = channel.property();
        let (names, what) = match property {
            Property::Translation => (joints, "translation of joint"),
            Property::Rotation => (joints, "rotation of joint"),
            Property::Scale => (joints, "scale of joint"),
            Property::Weight => (morphs, "weight of morph target"),
        };
        let Some(target) = report.ok(origin, subject, names.resolve(&channel.target)) else { continue };
        if let Err(why) = channel.check_keys() {
            report.error(origin, format!("{subject}, {what} {}: {why}", names.label(target)));
        } else if bound.insert((target, property), BoundChannel { target, channel }).is_some() {
            let target = names.label(target);
            report.warning(origin, format!("{subject} has two channels for the {what} {target}; the last is used"));
        }
    }
    bound.into_values().collect()
}
