//! A slow evaluator of source takes, written from the glTF specification, to measure baked clips against.

use crate::support::*;
use throng::glam::{DAffine3, DQuat, DVec3, DVec4};

fn value(channel: &Channel, index: usize) -> DVec4 {
    match &channel.values {
        Values::Translation(values) | Values::Scale(values) => values[index].as_dvec3().extend(0.0),
        Values::Rotation(values) => values[index].as_dquat().into(),
        Values::Weight(values) => DVec4::splat(values[index].into()),
        _ => unreachable!(),
    }
}

fn evaluate(channel: &Channel, seconds: f64) -> DVec4 {
    let (times, cubic) = (&channel.times, channel.interpolation == Interpolation::Cubic);
    let key = |key: usize| value(channel, if cubic { 3 * key + 1 } else { key });
    // A key is on its nearest tick.
    let Some(k) = times.iter().rposition(|time| *time <= seconds + 0.5 / 36_000.0) else { return key(0) };
    if k + 1 == times.len() || channel.interpolation == Interpolation::Step {
        return key(k);
    }
    let gap = times[k + 1] - times[k];
    let t = (seconds - times[k]) / gap;
    if cubic {
        let (t2, t3) = (t * t, t * t * t);
        key(k) * (2.0 * t3 - 3.0 * t2 + 1.0)
            + value(channel, 3 * k + 2) * gap * (t3 - 2.0 * t2 + t)
            + key(k + 1) * (-2.0 * t3 + 3.0 * t2)
            + value(channel, 3 * k + 3) * gap * (t3 - t2)
    } else if let Values::Rotation(_) = channel.values {
        DQuat::from_vec4(key(k).normalize()).slerp(DQuat::from_vec4(key(k + 1).normalize()), t).into()
    } else {
        key(k).lerp(key(k + 1), t)
    }
}

fn index(item: &Ref) -> usize {
    let Ref::Index(index) = item else { panic!("the oracle follows indices only") };
    *index
}

/// Each source joint's model-space matrix, and the morph weights.
pub fn exact(source: &ModelSource, take: &Take, seconds: f64) -> (Vec<DAffine3>, Vec<f64>) {
    let rests = source.joints.iter().map(|joint| joint.rest);
    let mut locals: Vec<_> =
        rests.map(|it| (it.scale.as_dvec3(), it.rotation.as_dquat(), it.translation.as_dvec3())).collect();
    let mut morphs: Vec<f64> = source.morphs.iter().map(|morph| morph.weight.into()).collect();
    for channel in &take.channels {
        let (target, value) = (index(&channel.target), evaluate(channel, seconds));
        match channel.values {
            Values::Scale(_) => locals[target].0 = value.truncate(),
            Values::Rotation(_) => locals[target].1 = DQuat::from_vec4(value),
            Values::Translation(_) => locals[target].2 = value.truncate(),
            _ => morphs[target] = value.x,
        }
    }
    let locals: Vec<_> =
        locals.iter().map(|(s, r, t)| DAffine3::from_scale_rotation_translation(*s, r.normalize(), *t)).collect();
    let world = (0..locals.len()).map(|joint| {
        let chain = std::iter::successors(Some(joint), |joint| source.joints[*joint].parent.as_ref().map(index));
        chain.fold(DAffine3::IDENTITY, |below, joint| locals[joint] * below)
    });
    (world.collect(), morphs)
}

/// Every vertex of every mesh in model space, given each source joint's matrix and the morph weights.
pub fn vertices(source: &ModelSource, world: &[DAffine3], morphs: &[f64]) -> Vec<DVec3> {
    let mut placed = Vec::new();
    for mesh in &source.meshes {
        for (vertex, position) in mesh.positions.iter().enumerate() {
            let moves = mesh.morphs.iter().map(|(morph, offsets)| offsets[vertex].as_dvec3() * morphs[*morph]);
            let position = (position.as_dvec3() + moves.sum::<DVec3>()).as_vec3();
            let follow =
                |joint: usize, bind: Mat3x4| world[joint].transform_point3(bind.transform_point(position).into());
            placed.push(match mesh.binding {
                Binding::Attachment(at) => follow(source.attachments[at].joint, source.attachments[at].offset),
                Binding::Skin(at) => {
                    let (joints, binds) = (&source.skins[at].joints, source.skins[at].inverse_binds.as_ref().unwrap());
                    let used = mesh.influences_of(vertex).iter().filter(|(_, weight)| *weight != 0.0);
                    used.map(|&(at, weight)| follow(joints[at as usize], binds[at as usize]) * f64::from(weight)).sum()
                }
                _ => unreachable!(),
            });
        }
    }
    placed
}

/// The diagonal of the joints' rest bounds, or of the mesh's if that is larger; 1 if both are 0.
pub fn size(source: &ModelSource) -> f64 {
    let (world, morphs) = exact(source, &Take::new(""), 0.0);
    let diagonal = |points: Vec<DVec3>| {
        let corner = |pick| points.iter().copied().reduce(pick).unwrap_or_default();
        corner(DVec3::min as fn(_, _) -> _).distance(corner(DVec3::max))
    };
    let joints = diagonal(world.iter().map(|matrix| matrix.translation).collect());
    Some(joints.max(diagonal(vertices(source, &world, &morphs)))).filter(|size| *size > 0.0).unwrap_or(1.0)
}

/// A model whose clips are its source's whole takes, and how its joints were reordered.
pub struct Measured {
    pub source: ModelSource,
    pub model: Model,
    size: f64,
    rest: Vec<DAffine3>,
    /// The skeleton's index of each source joint.
    places: Vec<usize>,
}

impl Measured {
    pub fn new(mut source: ModelSource) -> Measured {
        source.joints.iter_mut().enumerate().for_each(|(index, joint)| joint.name = index.to_string());
        let model = source.build().unwrap();
        let places = source.joints.iter().map(|joint| model.skeleton().find_joint(&joint.name).unwrap()).collect();
        Measured { size: size(&source), rest: exact(&source, &Take::new(""), 0.0).0, source, model, places }
    }

    /// The baked pose, in the source's order.
    pub fn baked(&self, take: usize, time: Ticks) -> (Vec<DAffine3>, Vec<f64>) {
        let posed = Posed::at_tick(&self.model, self.model.clip_at(take).unwrap(), time, false);
        let world = self.places.iter().map(|place| posed.world[*place].as_daffine3()).collect();
        (world, posed.morphs.iter().map(|weight| f64::from(*weight)).collect())
    }

    /// For each joint, with six points 1/20 of the size from it, and each morph weight: the error as a share of the
    /// default tolerance.
    pub fn errors(&self, take: usize, time: Ticks) -> Vec<f64> {
        let (exact, baked) = (exact(&self.source, &self.source.takes[take], time.seconds()), self.baked(take, time));
        let joints = (0..self.rest.len()).map(|joint| {
            let scale = (0..3).map(|axis| self.rest[joint].matrix3.col(axis).length()).fold(0.0, f64::max);
            let points = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|it| it * self.size / 20.0 / scale);
            let strays =
                points.map(|it| exact.0[joint].transform_point3(it).distance(baked.0[joint].transform_point3(it)));
            strays.fold(0.0, f64::max) / (self.size / 4_000.0)
        });
        joints.chain(exact.1.iter().zip(&baked.1).map(|(a, b)| (a - b).abs() * 2_000.0)).collect()
    }

    /// Asserts that the clip's bounds hold every joint and vertex at this time.
    pub fn assert_bounded(&self, take: usize, time: Ticks) {
        let ((world, morphs), clip) = (self.baked(take, time), self.model.clips().nth(take).unwrap());
        let [least, most] = clip.bounds().map(|corner| corner.as_dvec3());
        for point in vertices(&self.source, &world, &morphs).into_iter().chain(world.iter().map(|it| it.translation)) {
            assert!(point.clamp(least, most) == point, "{clip:?} at {time:?}: {point} is outside {least} to {most}");
        }
    }
}
