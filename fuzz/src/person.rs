//! A humanoid that is small enough to bake and pack thousands of times: the built-in one, without fingers and with few keys.

use throng::{
    author::{Binding, Channel, JointSource, MeshSource, ModelSource, Ref, SkinSource, Take, TakeRef, Values, builtin},
    glam::Vec3,
};

/// Its takes are Idle, Walk and Run, which travel and have no events. Each channel has `intervals` + 1 keys.
pub fn person(name: &str, intervals: usize) -> ModelSource {
    let whole = builtin::source();
    // Only fingers have numbers.
    let is_kept = |joint: &str| !joint.contains(char::is_numeric);
    let mut source = ModelSource::new(name);
    source.joints = whole.joints.into_iter().filter(|joint| is_kept(&joint.name)).collect();
    for clip in whole.clips.into_iter().take(3) {
        let TakeRef::Own(take) = clip.take else { panic!("a built-in clip has a take of its own") };
        let kept = take.channels.iter().filter(|channel| is_kept(name_of(&channel.target)));
        source = source.take(kept.map(|channel| thinned(channel, intervals)).fold(Take::new(clip.name), Take::channel));
    }

    // One triangle, from the top of the head to a sole.
    let corners = vec![Vec3::new(0.0, 1.79, 0.0), Vec3::new(0.09, 0.0, 0.15), Vec3::new(0.09, 0.0, -0.05)];
    let skin = ["Head", "LeftFoot"].map(|name| joint_index(&source.joints, &name.into()));
    let mesh = MeshSource::new("Body", Binding::Skin(0), corners, vec![[0, 1, 2]]);
    source.skin(SkinSource::new("Body", skin)).mesh(mesh.influences(vec![(0, 1.0), (1, 1.0), (1, 1.0)]))
}

pub fn joint_index(joints: &[JointSource], joint: &Ref) -> usize {
    joints.iter().position(|it| it.name == name_of(joint)).unwrap()
}

fn name_of(joint: &Ref) -> &str {
    let Ref::Name(name) = joint else { panic!("the built-in character gives its joints by name") };
    name
}

fn thinned(channel: &Channel, intervals: usize) -> Channel {
    let kept = (0..=intervals).map(|key| key * (channel.times.len() - 1) / intervals);
    let target = channel.target.clone();
    match &channel.values {
        Values::Translation(values) => Channel::translation(target, kept.map(|key| (channel.times[key], values[key]))),
        Values::Rotation(values) => Channel::rotation(target, kept.map(|key| (channel.times[key], values[key]))),
        _ => panic!("the built-in character only slides and turns"),
    }
}
