//! What the renderer gets in each frame: a pose request for each visible character, or a palette if only the CPU can pose it.

use super::{dress::Dressed, pages::Pages, parts::DrawnFor};
use crate::{animation::Animation, character::Animated, look::Looks, report::Reported};
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use std::{ops::Range, sync::Arc};
use throng::{Batch, Mat3x4, Player, gpu};

/// Multiplies the base colour of all of a character's materials. Its alpha is ignored.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tint(pub LinearRgba);

impl Tint {
    /// A tint of any kind of colour.
    pub fn new(color: impl Into<LinearRgba>) -> Tint {
        Tint(color.into())
    }
}

/// What the vertex shader knows of a character. `skin.wesl` has its twin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    tint: [f32; 3],
    /// Bits 0-29: its palette's offset in its page. Then [`Instance::ODD`] and [`Instance::HAS_PREVIOUS`].
    palette: u32,
}

impl Instance {
    /// This frame's palette is in the page's second buffer, and the last frame's in its first.
    const ODD: u32 = 1 << 30;
    /// The other buffer holds its palette of the last frame.
    const HAS_PREVIOUS: u32 = 1 << 31;
}

/// Palettes from the CPU that lie one after another in a page.
pub(crate) struct Run {
    /// The place of the first.
    pub offset: u32,
    /// In [`Frame::palettes`].
    pub matrices: Range<usize>,
}

/// All that goes to the renderer, which swaps it for an earlier one.
#[derive(Default)]
pub(crate) struct Frame {
    /// The bytes of the `gpu::Models` that the requests refer to.
    pub models: Arc<[u8]>,
    /// Which of each page's two buffers is written.
    pub parity: usize,
    pub requests: Vec<gpu::Request>,
    pub plan: gpu::Plan,
    pub palettes: Vec<Mat3x4>,
    pub runs: Vec<Run>,
    /// By slot. Those of characters that are not visible are stale.
    pub instances: Vec<Instance>,
}

/// The last time that a slot's character was visible.
#[derive(Clone, Copy)]
struct Seen {
    frame: u64,
    player: Player,
    offset: u32,
    palette_len: u32,
    is_on_cpu: bool,
}

/// Some of the visible characters, by rising slot.
#[derive(Default)]
struct Group {
    players: Vec<Player>,
    offsets: Vec<u32>,
}

#[derive(Resource, Default)]
pub(crate) struct Poses {
    pub frame: Frame,
    /// How many frames there have been.
    count: u64,
    models: gpu::Models,
    model_bytes: Arc<[u8]>,
    /// The revision of each of `Animation::models` when `models` was made.
    revisions: Vec<Option<u64>>,
    /// For each of them, whether it is in `models`.
    is_on_gpu: Vec<bool>,
    /// The pages' capacities in the last frame.
    capacities: Vec<usize>,
    by_slot: Vec<Option<Seen>>,
    /// By slot: whether any of a character's other parts is visible, as one may be when the character itself is not.
    shows_a_part: Vec<bool>,
    on_gpu: Group,
    on_cpu: Vec<Player>,
}

type Drawn<'a> = (&'a Animated, Ref<'a, Dressed>, &'a ViewVisibility, Option<&'a Tint>);

pub(crate) fn pose(
    mut poses: ResMut<Poses>,
    (animation, mut looks, pages): (Res<Animation>, ResMut<Looks>, Res<Pages>),
    characters: Query<Drawn>,
    parts: Query<(&DrawnFor, &ViewVisibility)>,
    mut reported: Local<Reported>,
) {
    if pages.slots() == 0 {
        return;
    }
    looks.drop_stale(&animation.crowd);
    poses.export_models(&animation);
    poses.see_parts(&parts, &pages);
    poses.see(&characters, &animation, &pages);
    poses.sort(&looks, &pages);

    let Poses { frame, models, on_gpu, on_cpu, .. } = &mut *poses;
    let crowd = &animation.crowd;
    frame.requests.resize(on_gpu.players.len(), gpu::Request::default());
    let batch = Batch::of(&on_gpu.players).at(&on_gpu.offsets).ahead(animation.ahead);
    if reported.check(crowd.pose_requests(batch, models, &mut frame.requests, &mut frame.plan)).is_none() {
        frame.plan = gpu::Plan::default();
    }
    frame.palettes.resize(frame.runs.last().map_or(0, |run| run.matrices.end), Mat3x4::IDENTITY);
    if !on_cpu.is_empty() {
        reported.check(looks.as_drawn(on_cpu, &animation, |batch| crowd.skin(batch, &mut frame.palettes)));
    }
}

impl Poses {
    /// Lays the models out for the GPU again, if any has come, gone or changed.
    fn export_models(&mut self, animation: &Animation) {
        let revisions = || animation.models.iter().map(|loaded| loaded.as_ref().map(|loaded| loaded.revision));
        if !revisions().eq(self.revisions.iter().copied()) {
            self.revisions = revisions().collect();
            self.models = gpu::Models::new();
            self.is_on_gpu = vec![false; self.revisions.len()];
            for (index, loaded) in animation.loaded() {
                let added = self.models.add(&loaded.model);
                self.is_on_gpu[index] = added.map_err(|error| warn!("the CPU poses a model: {error}")).is_ok();
            }
            self.model_bytes = self.models.bytes().into();
        }
        self.frame.models = self.model_bytes.clone();
    }

    fn see_parts(&mut self, parts: &Query<(&DrawnFor, &ViewVisibility)>, pages: &Pages) {
        self.shows_a_part.clear();
        self.shows_a_part.resize(pages.slots(), false);
        for (drawn_for, visibility) in parts {
            self.shows_a_part[drawn_for.slot] |= visibility.get();
        }
    }

    /// Starts a frame, notes who is visible in it, and writes their instances.
    fn see(&mut self, characters: &Query<Drawn>, animation: &Animation, pages: &Pages) {
        self.count += 1;
        self.frame.parity = (self.count % 2) as usize;
        let odd = if self.frame.parity == 1 { Instance::ODD } else { 0 };
        let has_grown = !pages.capacities().eq(self.capacities.iter().copied());
        if has_grown {
            self.capacities = pages.capacities().collect();
        }
        self.by_slot.resize(pages.slots(), None);
        self.frame.instances.resize(pages.slots(), Instance::zeroed());

        let page_len = pages.page_len() as u32;
        for (animated, dressed, visibility, tint) in characters {
            let player = animated.player();
            let is_visible = visibility.get() || self.shows_a_part[player.slot()];
            if !is_visible || !animation.crowd.contains(player) {
                continue;
            }
            let seen = &mut self.by_slot[player.slot()];
            let was_visible = seen.is_some_and(|seen| seen.frame + 1 == self.count);
            let previous = if was_visible && !has_grown && !dressed.is_added() { Instance::HAS_PREVIOUS } else { 0 };
            *seen = Some(Seen {
                frame: self.count,
                player,
                offset: dressed.offset,
                palette_len: dressed.palette_len as u32,
                is_on_cpu: !self.is_on_gpu[animated.model],
            });
            let tint = tint.map_or([1.0; 3], |tint| tint.0.to_f32_array_no_alpha());
            self.frame.instances[player.slot()] =
                Instance { tint, palette: (dressed.offset % page_len) | odd | previous };
        }
    }

    /// Shares the visible characters out between the GPU and the CPU. Both are fastest by rising slot.
    fn sort(&mut self, looks: &Looks, pages: &Pages) {
        for player in &looks.players {
            if let Some(Some(seen)) = self.by_slot.get_mut(player.slot()) {
                seen.is_on_cpu = true;
            }
        }
        self.on_gpu.players.clear();
        self.on_gpu.offsets.clear();
        self.on_cpu.clear();
        let runs = &mut self.frame.runs;
        runs.clear();
        for seen in self.by_slot.iter().flatten().filter(|seen| seen.frame == self.count) {
            if !seen.is_on_cpu {
                self.on_gpu.players.push(seen.player);
                self.on_gpu.offsets.push(seen.offset);
                continue;
            }
            self.on_cpu.push(seen.player);
            let start = runs.last().map_or(0, |run| run.matrices.end);
            let end = start + seen.palette_len as usize;
            let continues = |run: &&mut Run| {
                run.offset + run.matrices.len() as u32 == seen.offset
                    && pages.page_of(run.offset) == pages.page_of(seen.offset)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.matrices.end = end,
                None => runs.push(Run { offset: seen.offset, matrices: start..end }),
            }
        }
    }
}
