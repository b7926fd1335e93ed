//! An FBX file's animation stacks, as takes.
//!
//! FBX keys Euler angles one by one, in layers, around pivots, which no curve of quaternions reproduces. So a node is
//! evaluated where the animator saw it, at each key and each frame, and is interpolated between those.

use super::transform;
use crate::{
    Ticks, Transform,
    author::{Channel, ModelSource, Take, Values},
    import::{
        limits::{self, Budget},
        nodes::Tree,
        reader::{self, Context},
    },
};
use std::{collections::HashMap, ops::Range};
use ufbx::{AnimCurve, AnimProp, ElementType, ExtrapolationMode, Interpolation};

const TICKS: f64 = Ticks::PER_SECOND as f64;

/// Whether an animated property is part of a node's transform, rather than its visibility, say.
pub fn moves_node(prop: &AnimProp) -> bool {
    const PIVOTS: [&str; 6] =
        ["PreRotation", "PostRotation", "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"];
    prop.element.type_ == ElementType::Node
        && (prop.prop_name.starts_with("Lcl ") || PIVOTS.contains(&&*prop.prop_name))
}

pub fn read(
    scene: &ufbx::Scene,
    tree: &Tree,
    morphs: &[&ufbx::BlendChannel],
    source: &mut ModelSource,
) -> Result<(), String> {
    let fps = Some(scene.settings.frames_per_second).filter(|fps| *fps > 0.0 && fps.is_finite());
    // A whole multiple of the file's rate, so that every frame is among the samples.
    let rate = fps.map_or(30.0, |fps| (fps * (23.0 / fps).ceil()).min(1_000.0));
    // Every take is paid for before any is evaluated, so that a file past the limit is refused at once.
    let mut keys = limits::KEYS.budget();
    let mut plans = Vec::new();
    for stack in &scene.anim_stacks {
        let name = reader::name(&stack.element.name)?;
        let planned = Sampler::new(stack, rate, &mut keys).and_then(|sampler| {
            keys.spend(scene.nodes.len() + morphs.len())?;
            Ok((sampler.jobs(scene, tree, morphs, &mut keys)?, sampler))
        });
        plans.push((planned.at(|| format!("take {name:?}"))?, name));
    }
    for ((jobs, sampler), name) in plans {
        let mut take = Take::new(name).length(sampler.end - sampler.start).origin(source.origin.clone());
        take.fps = fps;
        for job in jobs {
            let samples = sampler.samples(&job);
            match job.target {
                Target::Joint(joint, node) => {
                    let channels = sampler.node(node, joint, &samples);
                    take.channels
                        .extend(channels.at(|| format!("take {:?}, node {:?}", take.name, &*node.element.name))?);
                }
                Target::Morph(morph, blend) => {
                    let weight =
                        |sample: &Sample| ufbx::evaluate_blend_weight(sampler.anim, blend, sample.seconds) as f32;
                    take.channels.push(channel(morph, &samples, samples.iter().map(weight).collect(), Values::Weight));
                }
            }
        }
        // Exporters leave an empty "Take 001" beside the real one.
        if !take.channels.is_empty() {
            source.takes.push(take);
        }
    }
    Ok(())
}

/// A moment at which to evaluate.
#[derive(Clone, Copy)]
struct Sample {
    /// From the take's start.
    tick: u32,
    /// Below or above 0 for the value just before or after a stepped key.
    side: i8,
    /// On the file's timeline.
    seconds: f64,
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
    curves: Vec<&'a AnimCurve>,
    /// When they move, in frames from the take's start.
    frames: Range<usize>,
}

struct Sampler<'a> {
    anim: &'a ufbx::Anim,
    start: f64,
    end: f64,
    rate: f64,
    /// By element id.
    props: HashMap<u32, Vec<&'a AnimProp>>,
}

impl<'a> Sampler<'a> {
    fn new(stack: &'a ufbx::AnimStack, rate: f64, keys: &mut Budget) -> Result<Sampler<'a>, String> {
        let mut props = HashMap::<_, Vec<_>>::new();
        let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
        for prop in stack.layers.into_iter().flat_map(|layer| &layer.anim_props) {
            keys.spend(1)?;
            if moves_node(prop) || matches!(prop.element.type_, ElementType::BlendChannel | ElementType::AnimLayer) {
                props.entry(prop.element.element_id).or_default().push(prop);
                for curve in curves(prop) {
                    (first, last) = (first.min(curve.min_time), last.max(curve.max_time));
                }
            }
        }
        let (start, end) = match stack.time_begin < stack.time_end || first > last {
            true => (stack.time_begin, stack.time_end.max(stack.time_begin)),
            false => (first, last),
        };
        Ticks::from_seconds(end - start).map_err(|_| format!("it lasts {} s; the limit is 24 hours", end - start))?;
        Ok(Sampler { anim: &stack.anim, start, end, rate, props })
    }

    fn props_of(&self, element: &ufbx::Element) -> &[&'a AnimProp] {
        self.props.get(&element.element_id).map_or(&[], Vec::as_slice)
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
            let drivers = scalers.filter_map(|node| node.scale_helper.as_deref()).chain([node]);
            let props = drivers.flat_map(|node| self.props_of(&node.element)).copied().collect();
            jobs.extend(self.job(Target::Joint(joint, node), props, keys)?);
        }
        for (morph, blend) in morphs.iter().enumerate() {
            jobs.extend(self.job(Target::Morph(morph, blend), self.props_of(&blend.element).to_vec(), keys)?);
        }
        Ok(jobs)
    }

    fn job(
        &self,
        target: Target<'a>,
        mut props: Vec<&'a AnimProp>,
        keys: &mut Budget,
    ) -> Result<Option<Job<'a>>, String> {
        if props.is_empty() {
            return Ok(None);
        }
        props.extend(self.anim.layers.iter().flat_map(|layer| self.props_of(&layer.element)));
        keys.spend(self.anim.layers.len() + props.len())?;
        let Sampler { start, end, rate, .. } = *self;
        let (mut moving, mut from, mut to) = (Vec::new(), end, start);
        for curve in props.into_iter().flat_map(curves) {
            keys.spend(curve.keyframes.len())?;
            if !is_flat(curve) {
                let holds = |outside: &ufbx::Extrapolation| outside.mode == ExtrapolationMode::Constant;
                from = if holds(&curve.pre_extrapolation) { from.min(curve.min_time) } else { start };
                to = if holds(&curve.post_extrapolation) { to.max(curve.max_time) } else { end };
                moving.push(curve);
            }
        }
        let frame = |seconds: f64| ((seconds.clamp(start, end) - start) * rate).ceil() as usize;
        let frames = frame(from)..frame(to);
        let channels = if let Target::Joint(..) = target { 3 } else { 1 };
        keys.spend((frames.len() + limits::KEYS_PER_CHANNEL) * channels)?;
        Ok(Some(Job { target, curves: moving, frames }))
    }

    /// The moments at which a job's target has to be evaluated, in order.
    fn samples(&self, job: &Job) -> Vec<Sample> {
        let Sampler { start, end, rate, .. } = *self;
        let tick = |seconds: f64| ((seconds - start) * TICKS).round() as u32;
        let sample = |seconds: f64| Sample { tick: tick(seconds), side: 0, seconds };
        let mut samples = Vec::new();
        for curve in &job.curves {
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

    fn node(&self, node: &ufbx::Node, joint: usize, samples: &[Sample]) -> Result<Vec<Channel>, String> {
        let evaluate = |sample: &Sample| transform(ufbx::evaluate_transform(self.anim, node, sample.seconds));
        let poses: Vec<_> = samples.iter().map(evaluate).collect();
        let is_finite = |it: &Transform| it.translation.is_finite() && it.rotation.is_finite() && it.scale.is_finite();
        if let Some(at) = poses.iter().position(|pose| !is_finite(pose)) {
            return Err(format!("its transform is NaN or infinite at {} s", Ticks(samples[at].tick).seconds()));
        }
        // What has no curve and stays at rest gets no channel, so that the take suits other skeletons too.
        let is_keyed = |name: &str| self.props_of(&node.element).iter().any(|prop| prop.prop_name == name);
        let rest = transform(node.local_transform);
        let mut channels = Vec::new();
        macro_rules! add {
            ($prop:literal, $field:ident, $wrap:path) => {
                if is_keyed($prop) || poses.iter().any(|pose| pose.$field != rest.$field) {
                    channels.push(channel(joint, samples, poses.iter().map(|pose| pose.$field).collect(), $wrap));
                }
            };
        }
        add!("Lcl Translation", translation, Values::Translation);
        add!("Lcl Rotation", rotation, Values::Rotation);
        add!("Lcl Scaling", scale, Values::Scale);
        Ok(channels)
    }
}

fn curves(prop: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    prop.anim_value.curves.iter().flatten().map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
}

fn is_flat(curve: &AnimCurve) -> bool {
    curve.keyframes.iter().all(|key| key.value == curve.keyframes[0].value && key.left.dy == 0.0 && key.right.dy == 0.0)
}

/// A linear channel, without the keys inside a run of equal values.
fn channel<T: Copy + PartialEq>(
    target: usize,
    samples: &[Sample],
    values: Vec<T>,
    wrap: fn(Vec<T>) -> Values,
) -> Channel {
    let differs =
        |i: usize, other: Option<usize>| other.and_then(|other| values.get(other)).is_some_and(|v| *v != values[i]);
    let kept = (0..values.len()).filter(|&i| i == 0 || differs(i, i.checked_sub(1)) || differs(i, Some(i + 1)));
    let (times, values) = kept.map(|i| (Ticks(samples[i].tick).seconds(), values[i])).unzip();
    Channel::new(target, times, wrap(values))
}
