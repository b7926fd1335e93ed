//! An FBX file's animation stacks, as takes.
//!
//! FBX keys Euler angles one by one, in layers, around pivots, which no curve of quaternions reproduces. So a node is
//! evaluated at each key and each frame. Between those it is followed by a spline, unless [`Keying`] finds it baked.

use super::{
    keying::Keying,
    props::{Driver, Drivers, Links, curves, is_flat},
    spline::{Kind, Sample, Track},
};
use crate::{
    Ticks,
    author::{Channel, ModelSource, Take},
    import::formats::{
        limits::{self, Budget},
        nodes::Tree,
        reader::{self, Context},
    },
};
use glam::{DVec3, DVec4};
use std::ops::Range;
use ufbx::{AnimCurve, ExtrapolationMode, Interpolation};

const TICKS: f64 = Ticks::PER_SECOND as f64;
/// How far a spline may be from the file's curve: in the units of a quaternion, a scale or a weight, and for a
/// translation as a share of the scene's size. It is under a tenth of the bake's default tolerance.
const PRECISION: f64 = 1e-5;

pub fn read<'a>(
    scene: &'a ufbx::Scene,
    tree: &Tree,
    links: &Links<'a>,
    morphs: &[&'a ufbx::BlendChannel],
    source: &mut ModelSource,
) -> Result<(), String> {
    let fps = Some(scene.settings.frames_per_second).filter(|fps| *fps > 0.0 && fps.is_finite());
    let size = size(scene);
    // Every take is paid for before any is evaluated, so that a file past the limit is refused at once.
    let mut keys = limits::KEYS.budget();
    let mut plans = Vec::new();
    for stack in &scene.anim_stacks {
        let name = reader::name(&stack.element.name)?;
        let planned = Sampler::new(stack, links, fps.unwrap_or(30.0), size, &mut keys).and_then(|sampler| {
            keys.spend(scene.nodes.len() + morphs.len())?;
            Ok((sampler.jobs(scene, tree, morphs, &mut keys)?, sampler))
        });
        plans.push((planned.at(|| format!("take {name:?}"))?, name));
    }
    for ((jobs, sampler), name) in plans {
        let mut take = Take::new(name).length(sampler.end - sampler.start).origin(source.origin.clone());
        take.fps = fps;
        for job in jobs {
            let channels = match job.target {
                Target::Joint(joint, node) => sampler
                    .node(&job, node, joint, &mut keys)
                    .at(|| format!("take {:?}, node {:?}", take.name, &*node.element.name))?,
                Target::Morph(morph, blend) => {
                    vec![sampler.weight(&job, blend, morph, &mut keys).at(|| format!("take {:?}", take.name))?]
                }
            };
            take.channels.extend(channels);
        }
        // Exporters leave an empty "Take 001" beside the real one.
        if !take.channels.is_empty() {
            source.takes.push(take);
        }
    }
    Ok(())
}

fn point(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

/// Roughly the size that the bake will find: the greatest extent of the bones, or of one mesh. 1 if there is neither.
fn size(scene: &ufbx::Scene) -> f64 {
    fn diagonal(points: impl Iterator<Item = DVec3> + Clone) -> f64 {
        let corner = |pick: fn(DVec3, DVec3) -> DVec3| points.clone().reduce(pick).unwrap_or_default();
        corner(DVec3::min).distance(corner(DVec3::max))
    }
    let bones = scene.nodes.iter().filter(|node| node.bone.is_some()).map(|node| &node.node_to_world);
    let mut size = diagonal(bones.map(|matrix| DVec3::new(matrix.m03, matrix.m13, matrix.m23)));
    for mesh in &scene.meshes {
        let scale = mesh.element.instances.first().map_or(0.0, |node| stretch(&node.geometry_to_world));
        size = size.max(scale * diagonal(mesh.vertices.iter().copied().map(point)));
    }
    if size.is_normal() { size } else { 1.0 }
}

/// The length of a matrix's longest axis.
fn stretch(m: &ufbx::Matrix) -> f64 {
    let axes = [[m.m00, m.m10, m.m20], [m.m01, m.m11, m.m21], [m.m02, m.m12, m.m22]];
    axes.into_iter().map(|axis| DVec3::from(axis).length()).fold(0.0, f64::max)
}

#[derive(Clone, Copy)]
enum Target<'a> {
    Joint(usize, &'a ufbx::Node),
    Morph(usize, &'a ufbx::BlendChannel),
}

/// One thing that a take animates.
struct Job<'a> {
    target: Target<'a>,
    /// The curves that bear on it and are not flat.
    curves: Vec<Curve<'a>>,
    /// Whether all are followed between frames, however they were keyed.
    follows_all: bool,
    /// When they move, in frames from the take's start.
    frames: Range<usize>,
}

struct Curve<'a> {
    keys: &'a AnimCurve,
    /// The name of the property that it sets.
    sets: &'a str,
    keying: Keying,
}

impl Job<'_> {
    /// Whether a property is followed between frames.
    fn follows(&self, property: &str) -> bool {
        // One with no curve of its own can move with the others, as a translation does around a pivot.
        let has_own = self.curves.iter().any(|curve| curve.sets == property);
        let curves = self.curves.iter().filter(|curve| !has_own || curve.sets == property);
        self.follows_all || Keying::is_followed(curves.map(|curve| curve.keying))
    }
}

struct Sampler<'a> {
    anim: &'a ufbx::Anim,
    start: f64,
    end: f64,
    /// The file's frames per second.
    fps: f64,
    /// Samples per second: a whole multiple of `fps`, so that every frame is among them.
    rate: f64,
    /// The scene's, in metres.
    size: f64,
    drivers: Drivers<'a>,
}

impl<'a> Sampler<'a> {
    fn new(
        stack: &'a ufbx::AnimStack,
        links: &Links<'a>,
        fps: f64,
        size: f64,
        keys: &mut Budget,
    ) -> Result<Sampler<'a>, String> {
        let mut first = f64::INFINITY;
        let mut last = f64::NEG_INFINITY;
        // Curves that are left out still say how long the take is.
        for prop in stack.layers.into_iter().flat_map(|layer| &layer.anim_props) {
            keys.spend(1 + links.count(prop))?;
            for curve in curves(prop) {
                first = first.min(curve.min_time);
                last = last.max(curve.max_time);
            }
        }
        let (start, end) = match stack.time_begin < stack.time_end || first > last {
            true => (stack.time_begin, stack.time_end.max(stack.time_begin)),
            false => (first, last),
        };
        Ticks::from_seconds(end - start).map_err(|_| format!("it lasts {} s; the limit is 24 hours", end - start))?;
        let rate = (fps * (23.0 / fps).ceil()).min(1_000.0);
        Ok(Sampler { anim: &stack.anim, start, end, fps, rate, size, drivers: Drivers::new(links, &stack.layers) })
    }

    fn jobs(
        &self,
        scene: &'a ufbx::Scene,
        tree: &Tree,
        morphs: &[&'a ufbx::BlendChannel],
        keys: &mut Budget,
    ) -> Result<Vec<Job<'a>>, String> {
        let mut jobs = Vec::new();
        for node in &scene.nodes {
            let Ok(joint) = tree.joint(node.element.typed_id as usize) else { continue };
            // Scale that has moved to a helper still stretches the offsets of the children, and the helpers below it.
            let scalers = std::iter::successors(node.parent.as_deref(), |node| node.inherit_scale_node.as_deref());
            let movers = scalers.filter_map(|node| node.scale_helper.as_deref()).chain([node]);
            let drivers = movers.flat_map(|node| self.drivers.of(&node.element)).copied().collect();
            jobs.extend(self.job(Target::Joint(joint, node), drivers, keys)?);
        }
        for (morph, blend) in morphs.iter().enumerate() {
            jobs.extend(self.job(Target::Morph(morph, blend), self.drivers.of(&blend.element).to_vec(), keys)?);
        }
        if Keying::follows_all(jobs.iter().flat_map(|job| &job.curves).map(|curve| curve.keying)) {
            jobs.iter_mut().for_each(|job| job.follows_all = true);
        }
        Ok(jobs)
    }

    fn job(
        &self,
        target: Target<'a>,
        mut drivers: Vec<Driver<'a>>,
        keys: &mut Budget,
    ) -> Result<Option<Job<'a>>, String> {
        if drivers.is_empty() {
            return Ok(None);
        }
        drivers.extend(self.anim.layers.iter().flat_map(|layer| self.drivers.of(&layer.element)));
        keys.spend(self.anim.layers.len() + drivers.len())?;
        let Sampler { start, end, rate, .. } = *self;
        let mut moving = Vec::new();
        let mut from = end;
        let mut to = start;
        for (sets, curve) in drivers.into_iter().flat_map(|it| curves(it.prop).map(move |curve| (it.sets, curve))) {
            keys.spend(curve.keyframes.len())?;
            if !is_flat(curve) {
                let holds = |outside: &ufbx::Extrapolation| outside.mode == ExtrapolationMode::Constant;
                from = if holds(&curve.pre_extrapolation) { from.min(curve.min_time) } else { start };
                to = if holds(&curve.post_extrapolation) { to.max(curve.max_time) } else { end };
                let keying = Keying::of(curve, self.fps, ((end - start) * self.fps).round() as usize);
                moving.push(Curve { keys: curve, sets, keying });
            }
        }
        let frame = |seconds: f64| ((seconds.clamp(start, end) - start) * rate).ceil() as usize;
        let frames = frame(from)..frame(to);
        let channels = if let Target::Joint(..) = target { 3 } else { 1 };
        keys.spend((frames.len() + limits::KEYS_PER_CHANNEL) * channels)?;
        Ok(Some(Job { target, curves: moving, follows_all: false, frames }))
    }

    /// The moments at which a job's target has to be evaluated, in order.
    fn samples(&self, job: &Job) -> Vec<Sample> {
        let Sampler { start, end, rate, .. } = *self;
        let tick = |seconds: f64| ((seconds - start) * TICKS).round() as u32;
        let sample = |seconds: f64| Sample { tick: tick(seconds), side: 0, seconds };
        let mut samples = Vec::new();
        for Curve { keys: curve, .. } in &job.curves {
            samples.extend(curve.keyframes.iter().map(|key| sample(key.time)));
            for pair in curve.keyframes.windows(2) {
                let [a, b] = [pair[0].time, pair[1].time];
                samples.extend(match pair[0].interpolation {
                    Interpolation::ConstantPrev => Some(Sample { tick: tick(b), side: -1, seconds: b.next_down() }),
                    Interpolation::ConstantNext => Some(Sample { tick: tick(a), side: 1, seconds: a.next_up() }),
                    _ => None,
                });
            }
        }
        samples.retain(|sample| (start..=end).contains(&sample.seconds));
        samples.extend([start, end].map(sample));
        samples.extend(job.frames.clone().map(|frame| sample(start + frame as f64 / rate)));
        // The sort is stable, so a key wins over a frame that misses it by a rounding error.
        samples.sort_by_key(|sample| (sample.tick, sample.side));
        samples.dedup_by_key(|sample| (sample.tick, sample.side));
        samples
    }

    fn weight(
        &self,
        job: &Job,
        blend: &ufbx::BlendChannel,
        morph: usize,
        keys: &mut Budget,
    ) -> Result<Channel, String> {
        let evaluate = |seconds: f64| DVec4::X * ufbx::evaluate_blend_weight(self.anim, blend, seconds);
        let samples = self.samples(job);
        let values: Vec<_> = samples.iter().map(|sample| evaluate(sample.seconds)).collect();
        if let Some(at) = values.iter().position(|value| !value.as_vec4().is_finite()) {
            let seconds = Ticks(samples[at].tick).seconds();
            return Err(format!("the weight of {:?} is NaN or infinite at {seconds} s", &*blend.element.name));
        }
        let track = Track { target: morph, kind: Kind::Weight, evaluate: &evaluate, precision: PRECISION };
        track.channel(&samples, &values, job.follows("DeformPercent"), keys)
    }

    fn node(&self, job: &Job, node: &ufbx::Node, joint: usize, keys: &mut Budget) -> Result<Vec<Channel>, String> {
        let evaluate = |seconds: f64| parts(ufbx::evaluate_transform(self.anim, node, seconds));
        let samples = self.samples(job);
        let poses: Vec<_> = samples.iter().map(|sample| evaluate(sample.seconds)).collect();
        if let Some(at) = poses.iter().position(|pose| !pose.iter().all(|part| part.as_vec4().is_finite())) {
            return Err(format!("its transform is NaN or infinite at {} s", Ticks(samples[at].tick).seconds()));
        }
        let rest = parts(node.local_transform);
        // The scene's size in the units of the node's translation.
        let parent_scale = node.parent.as_ref().map(|parent| stretch(&parent.node_to_world));
        let size = self.size / parent_scale.filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let properties = [
            ("Lcl Translation", Kind::Translation, PRECISION * size),
            ("Lcl Rotation", Kind::Rotation, PRECISION),
            ("Lcl Scaling", Kind::Scale, PRECISION),
        ];
        let mut channels = Vec::new();
        for (part, (property, kind, precision)) in properties.into_iter().enumerate() {
            let values: Vec<_> = poses.iter().map(|pose| pose[part]).collect();
            // What has no curve and stays at rest gets no channel, so that the take suits other skeletons too.
            let is_keyed = self.drivers.of(&node.element).iter().any(|driver| driver.sets == property);
            if is_keyed || values.iter().any(|value| value.as_vec4() != rest[part].as_vec4()) {
                let track = Track { target: joint, kind, evaluate: &|seconds| evaluate(seconds)[part], precision };
                channels.push(track.channel(&samples, &values, job.follows(property), keys)?);
            }
        }
        Ok(channels)
    }
}

/// Translation, rotation and scale.
fn parts(transform: ufbx::Transform) -> [DVec4; 3] {
    let ufbx::Quat { x, y, z, w } = transform.rotation;
    [point(transform.translation).extend(0.0), DVec4::new(x, y, z, w), point(transform.scale).extend(0.0)]
}
