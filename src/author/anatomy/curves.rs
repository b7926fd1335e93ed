//! A take's joint curves, evaluated at any time.

use crate::{
    Problem,
    author::{
        Channel, Interpolation, ModelSource, Take,
        check::takes::{BoundChannel, Property, bind},
        math::{Local, Side, hermite, slerp},
        report::Report,
    },
};
use glam::{DQuat, DVec4};

/// The sound channels of one of a model's takes, and what is wrong with the others.
pub(in crate::author) fn of_take<'a>(model: &ModelSource, take: &'a Take) -> (Vec<BoundChannel<'a>>, Vec<Problem>) {
    let joints = model.joint_names();
    let morphs = model.morph_names();
    let mut report = Report::new(&model.origin);
    let channels = bind(take, (&format!("take {:?}", take.name), &take.origin), (&joints, &morphs), &mut report);
    (channels, report.problems)
}

/// The sound channels of each of a model's takes.
pub(in crate::author) fn of_takes(model: &ModelSource) -> impl Iterator<Item = Vec<BoundChannel<'_>>> {
    model.all_takes().map(|take| of_take(model, take).0)
}

/// The sound channels of each take that was made for this model, rather than borrowed.
pub(in crate::author) fn of_own_takes(model: &ModelSource) -> impl Iterator<Item = Vec<BoundChannel<'_>>> {
    model.all_takes().filter(|take| take.borrow_info.is_none()).map(|take| of_take(model, take).0)
}

/// One take's joint curves. The bake's own are in ticks, and cut to a clip.
pub(in crate::author) struct Curves<'a> {
    /// The rest pose, with the values of the channels that don't change.
    base: Vec<Local>,
    changing: Vec<BoundChannel<'a>>,
}

impl<'a> Curves<'a> {
    pub fn new(rest: &[Local], channels: impl IntoIterator<Item = BoundChannel<'a>>) -> Curves<'a> {
        let mut curves = Curves { base: rest.to_vec(), changing: Vec::new() };
        for bound in channels.into_iter().filter(|bound| bound.channel.property() != Property::Weight) {
            let channel = bound.channel;
            write(&bound, channel.key(0), &mut curves.base);
            let mut later = 1..channel.times.len();
            if later.any(|at| channel.interpolation == Interpolation::Cubic || channel.key(at) != channel.key(0)) {
                curves.changing.push(bound);
            }
        }
        curves
    }

    pub fn at(&self, time: f64, side: Side) -> Vec<Local> {
        let mut pose = self.base.clone();
        for bound in &self.changing {
            write(bound, value(bound.channel, time, side), &mut pose);
        }
        pose
    }

    /// The times at which something that changes has a key, rising, each with whether a curve may jump there.
    pub fn keys(&self) -> Vec<(f64, bool)> {
        let mut keys = Vec::new();
        let mut last: Option<&Channel> = None;
        for BoundChannel { channel, .. } in &self.changing {
            // Channels mostly share their times.
            if last.is_some_and(|last| last.times == channel.times && last.interpolation == channel.interpolation) {
                continue;
            }
            last = Some(channel);
            let steps = channel.interpolation == Interpolation::Step;
            let jumps = |at: usize| at > 0 && (steps || channel.times[at - 1] == channel.times[at]);
            keys.extend(channel.times.iter().enumerate().map(|(at, time)| (*time, jumps(at))));
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        keys.dedup_by_key(|(time, _)| *time);
        keys
    }
}

fn value(channel: &Channel, time: f64, side: Side) -> DVec4 {
    let times = &channel.times;
    let next = times.partition_point(|key| *key < time || side == Side::After && *key == time);
    let last = next.saturating_sub(1);
    let from = channel.key(last);
    if next == 0 || next == times.len() || channel.interpolation == Interpolation::Step || times[last] == time {
        return from;
    }
    let to = channel.key(next);
    let gap = times[next] - times[last];
    let t = (time - times[last]) / gap;
    match (channel.interpolation, channel.property()) {
        (Interpolation::Cubic, _) => hermite(from, to, [channel.value(last * 3 + 2), channel.value(next * 3)], gap, t),
        (_, Property::Rotation) => {
            slerp(DQuat::from_vec4(from.normalize()), DQuat::from_vec4(to.normalize()), t).into()
        }
        _ => from.lerp(to, t),
    }
}

fn write(bound: &BoundChannel, value: DVec4, pose: &mut [Local]) {
    let joint = &mut pose[bound.target];
    match bound.channel.property() {
        Property::Translation => joint.translation = value.truncate(),
        Property::Rotation => joint.rotation = DQuat::from_vec4(value.normalize_or(DVec4::W)),
        Property::Scale => joint.scale = value.truncate(),
        Property::Weight => {}
    }
}
