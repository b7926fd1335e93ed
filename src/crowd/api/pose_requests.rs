//! What posing needs of a player: which clips, at which times, with which weights.

use crate::{
    Model, ModelId, Player, Result, Ticks,
    asset::{
        blend::weights::fraction,
        format::{blend::MAX_ACTIVE, data::MAX_LAYERS},
        keys::Keys,
        machine::Source,
        tables::Tables,
    },
    crowd::{
        Crowd,
        events::listening::Filter,
        layer::{context::Context, fade::MAX_OUTGOING, state::Layers},
        storage::{
            columns::{Columns, PlayerRow},
            detail::Detail,
            state::split,
            view::LayerView,
        },
    },
};

/// The most samples that one player mixes.
pub(crate) const MAX_SAMPLES: usize = MAX_LAYERS * (MAX_OUTGOING + 1) * MAX_ACTIVE;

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

impl LayerView<'_> {
    #[inline(always)]
    fn for_each_sample(&self, model: &Tables, visit: &mut impl FnMut(Sample)) {
        let (layer, mut layer_weight, mut scale) = (self.core.layer, 1.0, 1.0);
        if layer > 0 {
            // On an upper layer, the part that plays nothing lets the layers under it show.
            let mut total = 0.0;
            self.for_each_voice(0.0, |voice, _, weight| {
                total += if voice.source == Source::Nothing { 0.0 } else { weight };
            });
            (layer_weight, scale) = (self.core.weight * total as f32, 1.0 / total);
            if layer_weight <= 0.0 {
                return;
            }
        }
        self.for_each_voice(
            0.0,
            #[inline(always)]
            |voice, head, weight| {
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
                if let Some(blending) = voice.blending(model) {
                    let led = blending.led_from(voice, head);
                    for (member, share) in voice.weights.iter() {
                        let keys = KeysId::of(blending.member(member).clip, head.mirrored);
                        visit(sample(keys, led.place(member).1, fraction(share)));
                    }
                } else if voice.source != Source::Nothing {
                    visit(sample(KeysId::of(head.clip, head.mirrored), head.time(), 1.0));
                } else if layer == 0 {
                    visit(sample(KeysId::REST, 0, 1.0));
                }
            },
        );
    }
}

impl Crowd {
    #[inline(always)]
    pub(crate) fn model_index(&self, player: Player) -> Result<u16> {
        self.info(player).map(|info| info.model)
    }

    #[inline(always)]
    pub(crate) fn model_at(&self, index: u16) -> &Model {
        &self.catalog.entry(index).model
    }

    #[inline(always)]
    pub(crate) fn detail_at(&self, slot: u32) -> Detail {
        let (block, index) = split(slot);
        self.state.blocks[block].columns.details[index]
    }

    /// A player's model and its one sample, in the commonest case only, and `None` for a stale handle.
    #[inline(always)]
    pub(crate) fn cruising(&self, player: Player, ahead: Ticks) -> Option<(ModelId, Sample)> {
        let (block, index) = split(player.slot);
        let columns = &self.state.blocks.get(block)?.columns;
        // A vacant slot's clock doesn't run, so it needs no test of its own.
        columns.clocks.get(index).filter(|clock| clock.generation == player.generation)?;
        let (model, clip, mirrored, time) = columns.cruising(index, self.state.now, ahead.0, &self.catalog.stops)?;
        Some((model, Sample::alone(KeysId::of(clip, mirrored), time)))
    }

    /// Asks for what [`Crowd::for_each_sample`] will read of two players: one that comes `soon`, and one that comes `later`.
    #[inline(always)]
    pub(crate) fn prefetch_layers(&self, soon: u32, later: u32) {
        let ((block, index), (later_block, later_index)) = (split(soon), split(later));
        self.state.blocks[block].columns.prefetch_tail(index);
        self.state.blocks[later_block].columns.prefetch_node(later_index);
    }

    /// Calls `visit` with each sample that a live player would show after a step of `ahead`.
    #[inline(always)]
    pub(crate) fn for_each_sample(&self, slot: u32, ahead: Ticks, mut visit: impl FnMut(Sample)) {
        let (block, index) = split(slot);
        let columns = &self.state.blocks[block].columns;
        match columns.cruising(index, self.state.now, ahead.0, &self.catalog.stops) {
            Some((_, clip, mirrored, time)) => visit(Sample::alone(KeysId::of(clip, mirrored), time)),
            None => self.other_samples(columns, slot, ahead, &mut visit),
        }
    }

    #[inline(never)]
    fn other_samples(&self, columns: &Columns, slot: u32, ahead: Ticks, visit: &mut impl FnMut(Sample)) {
        let (index, now) = (split(slot).1, self.state.now);
        let info = &columns.infos[index];
        if info.is_plain() {
            let ticks = if info.is(PlayerRow::PAUSED) { 0 } else { i64::from(ahead.0) };
            return visit(match columns.plain_head(index, now, &self.catalog) {
                Some((head, rate)) => {
                    Sample::alone(KeysId::of(head.clip, head.mirrored), head.skipped(i64::from(rate) * ticks).time())
                }
                None => Sample::alone(KeysId::REST, 0),
            });
        } else if columns.wakes_within(index, now, ahead.0) || columns.is_untuned(index) {
            return self.samples_on_waking(slot, ahead, visit);
        }
        let (model, mut link) = (self.model_at(info.model).tables(), info.node);
        while let Some((layer, next)) = columns.glance(index, link, now, ahead.0, &self.catalog.stops) {
            layer.for_each_sample(model, visit);
            link = next;
        }
    }

    /// Advances a copy of the player, with nobody listening.
    #[inline(never)]
    fn samples_on_waking(&self, slot: u32, ahead: Ticks, mut visit: &mut dyn FnMut(Sample)) {
        let ((block, index), mut decks, mut unheard) = (split(slot), Layers::new(), Vec::new());
        let block = &self.state.blocks[block];
        let (info, clock) = (&block.columns.infos[index], &block.columns.clocks[index]);
        block.columns.load(index, self.state.now, &self.catalog, &mut decks);
        let mut cx = Context::new(self.catalog.entry(info.model), slot, clock, info, block.params(index), &mut unheard);
        cx.hearing = Filter::Nothing;
        for deck in &mut decks {
            if ahead.0 > 0 && !info.is(PlayerRow::PAUSED) {
                deck.advance(ahead.0, &mut cx, None);
            } else {
                deck.reweigh(&mut cx);
            }
            deck.glance().for_each_sample(cx.model, &mut visit);
        }
    }
}
