//! The clip that a locomotion blend shows halfway from standing to a walk.
//!
//! Mixing two poses joint by joint doesn't put a foot halfway between its places in them, because a leg swings on arcs. At
//! half weight a toe that pushes off is some centimetres into the floor, and slides. So the mix is baked once, with each leg
//! bent to put its foot just halfway, and the blend goes by way of that. What error is left is a quarter as large.

use super::{
    baker::Baker,
    fit::{Errors, Fit, Frame},
    limits::BakeError,
    playback::Playback,
    travel::Travel,
};
use crate::{
    Mode, Role, Ticks,
    asset::{
        blend::locomotion::Strides,
        format::{
            blend::BlendData,
            data::{ClipData, Motion},
        },
    },
    author::{
        gait::{leg_ik::shift_foot, legs::Leg},
        math::Pose,
    },
};
use glam::DVec3;
use std::collections::HashMap;

/// The most ticks between two frames.
const LONGEST_GAP: u32 = Ticks::PER_SECOND / 30;

/// The index of each half stride so far, under those of its standing clip and its walk.
pub(super) type HalfStrides = HashMap<[u16; 2], u16>;

impl Baker<'_> {
    /// Gives a half stride to each of a locomotion blend's clips that it mixes with the one that stands. New ones are added to
    /// `clips`.
    pub(super) fn add_half_strides(
        &self,
        blend: &mut BlendData,
        clips: &mut Vec<ClipData>,
        made: &mut HalfStrides,
    ) -> Result<(), BakeError> {
        let Some(data) = &mut blend.locomotion else { return Ok(()) };
        let Some(standing) = data.standing() else { return Ok(()) };
        let legs = Vec::from_iter(self.legs.iter().flat_map(|legs| &legs.limbs).filter(|leg| self.is_chain(leg)));
        let strides = Strides::new(&blend.shape, data, false, |_| 1.0);
        for member in (0..blend.clips.len()).filter(|&at| at != standing && strides.mixes([at, standing])) {
            let pair = [standing, member].map(|member| blend.clips[member]);
            if !legs.is_empty() && !made.contains_key(&pair) {
                let [idle, walk] = pair.map(|clip| &clips[usize::from(clip)]);
                let half = self.half_stride(idle, walk, &legs)?;
                made.insert(pair, clips.len() as u16);
                clips.push(half);
            }
            data.half_strides[member] = made.get(&pair).copied();
        }
        Ok(())
    }

    /// Whether each of a leg's joints hangs from the last. A foot that hangs from the root is mixed in a straight line anyway.
    fn is_chain(&self, leg: &Leg) -> bool {
        let [upper, lower, foot] = leg.joints;
        let hangs_from = |joint: usize, above: usize| self.rig.chain(Some(joint)).any(|other| other == above);
        hangs_from(lower, upper) && hangs_from(foot, lower) && hangs_from(leg.contact, foot)
    }

    fn half_stride(&self, idle: &ClipData, walk: &ClipData, legs: &[&Leg]) -> Result<ClipData, BakeError> {
        let twins = idle.mirrored.as_ref().zip(walk.mirrored.as_ref());
        Ok(ClipData {
            name: format!("Half stride from {} to {}", idle.name, walk.name),
            role: Role::Optional,
            placeholder: false,
            mode: Mode::Loop,
            length: walk.length,
            additive: false,
            events: Vec::new(),
            sync_track: None,
            motion: self.halfway(&idle.motion, &walk.motion, legs)?,
            mirrored: twins.map(|(idle, walk)| self.halfway(idle, walk, legs)).transpose()?,
            gait: None,
        })
    }

    fn halfway(&self, idle: &Motion, walk: &Motion, legs: &[&Leg]) -> Result<Motion, BakeError> {
        let mut ticks = vec![0];
        for &[from, to] in walk.keys.times().array_windows() {
            let parts = u64::from((to - from).div_ceil(LONGEST_GAP));
            ticks.extend((1..=parts).map(|part| from + (u64::from(to - from) * part / parts) as u32));
        }
        self.limits.take(&mut 0, ticks.len())?;
        let playback = |motion| Playback { motion, skeleton: self.skeleton, order: self.order, reference: None };
        let standing = playback(idle).pose_at(0);
        let forward = DVec3::new(self.forward.x, 0.0, self.forward.y);
        let frame = |tick: u32| {
            let walking = playback(walk).pose_at(tick);
            let mut pose = standing.lerp(&walking, 0.5);
            for leg in legs {
                let place = |pose: &Pose| self.rig.world_of(&pose.joints, Some(leg.contact)).translation;
                let shift = place(&standing).midpoint(place(&walking)) - place(&pose);
                shift_foot(self.rig, &mut pose, leg, shift, forward);
            }
            Frame { tick, pose, travel: Travel::default() }
        };
        let frames = ticks.into_iter().map(frame).collect();
        self.store(&self.accuracy, Fit { frames, used: Errors::default() }, None, None)
    }
}
