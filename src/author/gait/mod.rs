//! Finds how a clip walks, from where its feet go.
//!
//! ```text
//! legs ─→ (the bake samples them) ─→ paths ─→ ground ─→ contacts ─→ classify ─→ retime
//! ```
//!
//! A foot is *planted* while it is low and nearly still against the ground. In a clip that stays in place the ground
//! moves, so [`ground`] finds its velocity first. [`contacts`] then finds the landings, [`classify`] tells a gait from a jump
//! or a fall, and [`retime`] works out the timing at which the planted foot keeps one speed. [`blends`] then puts
//! each clip of a locomotion blend at its speed.
//!
//! Every threshold is a share of the leg's length, of the foot's own lift or of the clip's own speed, so none depends on
//! the character's size or units.

pub(super) mod blends;
mod classify;
mod contacts;
mod ground;
pub(super) mod leg_ik;
pub(super) mod legs;
pub(super) mod paths;
mod retime;

use crate::{
    Footstep, RawPayload, Registry, Stature, Ticks,
    asset::format::data::{ClipData, EventData, GaitData},
    author::ClipSource,
};
use glam::DVec2;
use legs::Legs;
use paths::Paths;
use std::f32::consts::FRAC_PI_2;

/// What found events are called.
const EVENT: &str = "Footstep";
/// A landing less than this before a loop's end is put at its start, where an animator would have it.
const SEAM: f64 = 1.0 / 30.0;

/// A clip that walks or runs.
pub(super) struct Gait {
    pub data: GaitData,
    /// When a foot lands, and which of the [`Legs::feet`] it is, in order of time.
    landings: Vec<(Ticks, usize)>,
}

/// What the author has said of a clip.
#[derive(Clone, Copy)]
pub(super) struct GaitHint {
    /// Its ground speed, in metres a second.
    pub speed: Option<f64>,
    /// That it walks or runs, unless it stands.
    pub is_locomotion: bool,
}

impl Gait {
    /// `paths` are `None` if the model has no known feet, or the clip doesn't move them.
    ///
    /// A clip that is declared to walk, and whose feet tell nothing, goes at its `root_velocity` if it travels. Failing
    /// that, one with a given speed goes `forward`.
    pub fn find(
        paths: Option<(&Paths, &Legs)>,
        hint: GaitHint,
        root_velocity: Option<DVec2>,
        forward: DVec2,
    ) -> Option<Gait> {
        if hint.speed == Some(0.0) {
            return None;
        }
        let is_declared = hint.is_locomotion || hint.speed.is_some();
        let measured = paths.and_then(|(paths, legs)| Gait::measure(paths, legs, is_declared));
        let without_steps = |velocity: DVec2| Gait {
            data: GaitData { velocity: velocity.as_vec2(), shifts: Vec::new() },
            landings: Vec::new(),
        };
        let measured = measured.or(root_velocity.filter(|_| is_declared).map(without_steps));
        let Some(speed) = hint.speed else { return measured };
        let (direction, landings) = match measured {
            Some(gait) => (gait.data.velocity.as_dvec2().normalize_or(forward), gait.landings),
            None => (forward, Vec::new()),
        };
        Some(Gait { landings, ..without_steps(direction * speed) })
    }

    fn measure(paths: &Paths, legs: &Legs, is_declared: bool) -> Option<Gait> {
        let ground = ground::Ground::find(paths, legs)?;
        let landings = Vec::from_iter(paths.feet.iter().map(|foot| contacts::landings(foot, paths, &ground)));
        if !classify::takes_steps(paths, legs, &ground, &landings)
            || !(is_declared || classify::is_gait(paths, legs, &ground, &landings))
        {
            return None;
        }
        let timing = retime::timing(paths, &ground, &landings.concat());
        let time = |sample: usize| {
            let is_at_seam = paths.is_loop && (paths.samples() - sample) as f64 * paths.interval() <= SEAM;
            if is_at_seam { Ticks(0) } else { paths::tick_of(sample, paths.samples(), paths.length) }
        };
        let mut timed = Vec::new();
        for (foot, samples) in landings.iter().enumerate() {
            timed.extend(samples.iter().map(|&sample| (time(sample), foot)));
        }
        timed.sort_unstable();
        let velocity = (ground::snapped(ground.direction) * ground.speed * timing.speedup).as_vec2();
        velocity.is_finite().then_some(Gait { data: GaitData { velocity, shifts: timing.shifts }, landings: timed })
    }

    /// Gives `clip` an event for each landing. `payloads` are the model's.
    pub fn add_footsteps(&self, clip: &mut ClipData, legs: &Legs, payloads: &mut Vec<RawPayload>) {
        for &(time, foot) in &self.landings {
            let foot = &legs.feet[foot];
            let payload = RawPayload::from(Footstep { foot: foot.side });
            let index = payloads.iter().position(|known| *known == payload).unwrap_or_else(|| {
                payloads.push(payload);
                payloads.len() - 1
            });
            clip.events.push(EventData {
                name: EVENT.into(),
                track: foot.track.clone(),
                time,
                until: None,
                survives_fade: false,
                payloads: vec![index as u32],
            });
        }
        if !self.landings.is_empty() {
            clip.sync_track = legs.sync_track().map(Into::into);
        }
    }
}

/// Whether a clip has footsteps or other sync markers of its own, which found ones would double or upset.
pub(super) fn has_sync_markers(clip: &ClipSource, registry: &Registry) -> bool {
    let is_sync_marker = |payload: &RawPayload| registry.declares_sync(payload.type_name());
    clip.sync_track.is_some()
        || clip
            .events
            .iter()
            .any(|event| event.name.eq_ignore_ascii_case(EVENT) || event.payloads.iter().any(is_sync_marker))
}

/// The way that a model faces, as x and z: the nearest axis, since a model may stand askew.
pub(super) fn forward(stature: Option<Stature>) -> DVec2 {
    let heading = stature.and_then(|stature| stature.heading).unwrap_or(0.0);
    let quarters = (heading / FRAC_PI_2).round().rem_euclid(4.0);
    [DVec2::Y, DVec2::X, DVec2::NEG_Y, DVec2::NEG_X][quarters as usize]
}
