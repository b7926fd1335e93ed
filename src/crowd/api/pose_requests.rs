//! What posing needs of a player: which clips, at which times, with which weights.

use super::Crowd;
use crate::{
    asset::{
        blend::weights::fraction,
        format::{blend::MAX_ACTIVE, data::MAX_LAYERS},
        handles::ModelId,
        keys::Keys,
        model::Model,
        step::markers::MarkerEntry,
        tables::Tables,
    },
    crowd::{
        events::filter::Filter,
        layer::{
            advance::advance,
            fade::MAX_FADING,
            locomotion::shown::{Showing, for_each_shown},
            view::LayerView,
        },
        storage::{
            block::{Block, context},
            detail::Detail,
            flags::Flag,
            state::split,
        },
    },
    error::Result,
    player::Player,
    simd::prefetch,
    time::Ticks,
};

/// The most samples that one player mixes.
pub(crate) const MAX_SAMPLES: usize = MAX_LAYERS * (MAX_FADING + 1) * MAX_ACTIVE;

/// Which of a model's keys: twice the clip's index, plus 1 for its twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KeysId(pub u32);

impl KeysId {
    /// The rest pose, which only the base layer can show.
    const REST: KeysId = KeysId(u32::MAX);

    #[inline(always)]
    fn of(clip: u16, mirrored: bool) -> KeysId {
        KeysId(u32::from(clip) * 2 + u32::from(mirrored))
    }

    #[inline(always)]
    pub fn keys(self, model: &Model) -> &Keys {
        match model.data().clips.get(self.0 as usize / 2) {
            Some(clip) => &clip.mirrored.as_ref().filter(|_| self.0 % 2 == 1).unwrap_or(&clip.motion).keys,
            None => model.skeleton().rest_keys(),
        }
    }
}

/// One moment of one clip. A player's samples come by rising layer, and within a layer oldest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// In fine units, within the clip.
    pub time: i64,
    pub keys: KeysId,
    /// Those of a layer sum to 1.
    pub weight: f32,
    /// 1 for the base layer, which always has a sample.
    pub layer_weight: f32,
    pub layer: u8,
}

impl Sample {
    #[inline(always)]
    fn alone(keys: KeysId, time: i64) -> Sample {
        Sample { time, keys, weight: 1.0, layer_weight: 1.0, layer: 0 }
    }
}

/// Calls `visit` with each sample of one layer.
#[inline(always)]
fn layer_samples(view: &LayerView<'_>, model: &Tables, showing: Showing, visit: &mut impl FnMut(Sample)) {
    let layer = view.layer;
    let mut layer_weight = 1.0;
    let mut scale = 1.0;
    if layer > 0 {
        // On an upper layer, the part that plays nothing lets the layers under it show.
        let mut total = 0.0;
        view.for_each_instance(|instance, _, weight| total += if instance.plays_nothing() { 0.0 } else { weight });
        layer_weight = view.weight * total as f32;
        scale = 1.0 / total;
        if layer_weight <= 0.0 {
            return;
        }
    }
    view.for_each_instance(
        #[inline(always)]
        |instance, head, weight| {
            if weight <= 0.0 {
                return;
            }
            let sample = |keys, time, share: f64| Sample {
                time,
                keys,
                weight: (weight * scale * share) as f32,
                layer_weight,
                layer,
            };
            if let Some(group) = instance.sync_group(model) {
                let mut show = |clip: u16, time, share| visit(sample(KeysId::of(clip, head.mirrored), time, share));
                if group.tables.is_locomotion() {
                    return for_each_shown(instance, head, group, model, showing, &mut show);
                }
                let position = group.at(head);
                for (member, share) in instance.weights.iter() {
                    show(group.member(member).clip, position.place(member).time, fraction(share));
                }
            } else if !instance.plays_nothing() {
                visit(sample(KeysId::of(head.clip, head.mirrored), head.time(), 1.0));
            } else if layer == 0 {
                visit(sample(KeysId::REST, 0, 1.0));
            }
        },
    );
}

impl Crowd {
    #[inline(always)]
    pub(crate) fn model_index(&self, player: Player) -> Result<u16> {
        self.find(player).map(|(block, index)| block.models[index])
    }

    #[inline(always)]
    pub(crate) fn model_at(&self, index: u16) -> &Model {
        &self.catalog.entry(index).model
    }

    /// Each of the crowd's models, with its index.
    pub(crate) fn indexed_models(&self) -> impl Iterator<Item = (u16, &Model)> {
        self.catalog.indexed_models()
    }

    #[inline(always)]
    pub(crate) fn detail_at(&self, slot: u32) -> Detail {
        let (block, index) = self.state.find(slot);
        block.detail(index)
    }

    /// A player's model and its one sample, in the commonest case only, and `None` for a stale handle.
    #[inline(always)]
    pub(crate) fn lone_sample_of(&self, player: Player, ahead: Ticks) -> Option<(ModelId, Sample)> {
        let (block, index) = split(player.slot);
        let block = self.state.blocks.get(block)?;
        // A vacant slot plays nothing, so it needs no test of its own.
        block.layers.first()?.clocks.get(index).filter(|clock| clock.generation == player.generation)?;
        self.lone_sample(block, index, ahead)
    }

    /// The model and the sample of a player that shows one clip going forward, and reaches no marker within `ahead`.
    #[inline(always)]
    fn lone_sample(&self, block: &Block, index: usize, ahead: Ticks) -> Option<(ModelId, Sample)> {
        let base = &block.layers[0];
        let clock = Some(&base.clocks[index]).filter(|clock| clock.flags.has(Flag::Alone))?;
        let mut left = base.left[index];
        if ahead.0 > 0 {
            if !clock.flags.has(Flag::Running) || clock.flags.has(Flag::HasMachine) {
                return None;
            }
            let distance = i64::from(base.speeds[index]) * i64::from(ahead.0);
            left -= i32::try_from(distance).ok().filter(|&distance| distance <= left)?;
        }
        let marker = self.catalog.step_tables[usize::from(clock.model)].markers.at_cursor(clock.cursor);
        let sample = Sample::alone(KeysId::of(marker.clip, clock.is_mirrored()), marker.along(left));
        (marker.flags & MarkerEntry::BACKWARD == 0).then_some((marker.model, sample))
    }

    /// Asks for what [`Crowd::for_each_sample`] will read of two players: one that comes `soon`, and one that comes `later`.
    #[inline(always)]
    pub(crate) fn prefetch_layers(&self, soon: u32, later: u32) {
        let (block, index) = self.state.find(soon);
        block.layers[0].side.prefetch_fade(index);
        let (block, index) = self.state.find(later);
        prefetch(&block.layers[0].clocks, index);
    }

    /// Calls `visit` with each sample that a live player would show after a step of `ahead`.
    #[inline(always)]
    pub(crate) fn for_each_sample(&self, slot: u32, ahead: Ticks, visit: impl FnMut(Sample)) {
        self.for_each_sample_of(Showing::Mix, slot, ahead, visit);
    }

    /// The same, for either way of `showing` the player.
    #[inline(always)]
    pub(crate) fn for_each_sample_of(&self, showing: Showing, slot: u32, ahead: Ticks, mut visit: impl FnMut(Sample)) {
        let (block, index) = self.state.find(slot);
        match self.lone_sample(block, index, ahead) {
            Some((_, sample)) => visit(sample),
            None => self.mixed_samples(showing, slot, ahead, &mut visit),
        }
    }

    #[inline(never)]
    fn mixed_samples(&self, showing: Showing, slot: u32, ahead: Ticks, visit: &mut impl FnMut(Sample)) {
        let (block, index) = self.state.find(slot);
        let model = self.catalog.tables(block.models[index]);
        let seen = block.view_ahead(
            index,
            self.state.now,
            ahead.0,
            model,
            #[inline(always)]
            |view| layer_samples(view, model, showing, visit),
        );
        if !seen {
            self.samples_on_waking(showing, slot, ahead, visit);
        }
    }

    /// Calls `visit` with the samples of the upper layers alone, of a player that doesn't change within `ahead`.
    #[inline(always)]
    pub(crate) fn for_each_upper_sample(&self, slot: u32, ahead: Ticks, mut visit: impl FnMut(Sample)) {
        let (block, index) = self.state.find(slot);
        let model = self.catalog.tables(block.models[index]);
        block.view_sleeper(
            index,
            1,
            self.state.now,
            ahead.0,
            model,
            #[inline(always)]
            |view| layer_samples(view, model, Showing::Mix, &mut visit),
        );
    }

    /// Advances a copy of the player, with nobody listening.
    #[inline(never)]
    fn samples_on_waking(&self, showing: Showing, slot: u32, ahead: Ticks, mut visit: &mut dyn FnMut(Sample)) {
        let (block, index) = self.state.find(slot);
        let row = block.row(index);
        let mut unheard = Vec::new();
        let mut cx = context(self.catalog.entry(row.model), slot, &row, block.params(index), &mut unheard);
        cx.filter = Filter::Nothing;
        for layer in &mut self.state.layers(&self.catalog, slot) {
            if ahead.0 > 0 && !row.paused {
                advance(layer, ahead.0, &mut cx, None);
            } else {
                layer.reweigh(&mut cx);
            }
            layer_samples(&layer.view(), cx.model, showing, &mut visit);
        }
    }
}
