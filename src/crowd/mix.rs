//! What posing needs of a player: which clips, at which times, with which weights.

use super::{
    Crowd, Detail, Player,
    columns::{Columns, Info},
    context::Context,
    deck::{Deck, Decks},
    fade::MAX_OUTGOING,
    listening::Hearing,
    playhead::Playhead,
    state::split,
    voice::Voice,
};
use crate::{
    Model, ModelId, Result, Ticks,
    asset::{blend::MAX_ACTIVE, data::MAX_LAYERS, machine::Source, tables::Tables, weights::WHOLE},
};
use arrayvec::ArrayVec;
use std::ops::Range;

/// The most samples in one player's mix.
pub(crate) const MAX_SAMPLES: usize = MAX_LAYERS * (MAX_OUTGOING + 1) * MAX_ACTIVE;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    /// `None` is the rest pose, which only the base layer has.
    pub clip: Option<u16>,
    pub mirrored: bool,
    /// In fine units, within the clip.
    pub time: i64,
    pub weight: f32,
}

impl Sample {
    const REST: Sample = Sample { clip: None, mirrored: false, time: 0, weight: 1.0 };

    #[inline(always)]
    fn of(head: &Playhead, weight: f32) -> Sample {
        Sample { clip: Some(head.clip), mirrored: head.mirrored, time: head.time(), weight }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct MixLayer {
    pub layer: u8,
    pub weight: f32,
    /// Oldest first. Their weights sum to 1.
    pub samples: Range<usize>,
}

/// The layers rise. The base layer is always there, with weight 1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mix {
    pub layers: ArrayVec<MixLayer, MAX_LAYERS>,
    pub samples: ArrayVec<Sample, MAX_SAMPLES>,
}

impl Mix {
    #[inline(always)]
    pub fn samples_of(&self, layer: &MixLayer) -> &[Sample] {
        &self.samples[layer.samples.clone()]
    }

    fn add_layer(&mut self, deck: &Deck, model: &Tables) {
        let (start, base, mut total) = (self.samples.len(), deck.core.layer == 0, 0.0);
        let mut add = |voice: &Voice, weight: f64| {
            if weight <= 0.0 || (voice.source == Source::Nothing && !base) {
                return;
            } else if voice.source == Source::Nothing {
                self.samples.push(Sample { weight: weight as f32, ..Sample::REST });
            }
            total += weight;
            voice.for_each_member(|member, share| {
                self.samples.push(Sample::of(&voice.member(model, &voice.head, member), (weight * share) as f32));
            });
        };
        let progress = deck.tail.progress(deck.core.age as f64);
        for outgoing in &deck.tail.outgoing {
            add(&outgoing.voice, (1.0 - progress) * f64::from(outgoing.share) / f64::from(WHOLE));
        }
        add(&deck.core.voice, progress);
        // On an upper layer, the part that plays nothing lets the layers under it show.
        let weight = if base { 1.0 } else { deck.core.weight * total as f32 };
        if weight > 0.0 {
            self.samples[start..].iter_mut().filter(|_| !base).for_each(|sample| sample.weight /= total as f32);
            self.layers.push(MixLayer { layer: deck.core.layer, weight, samples: start..self.samples.len() });
        } else {
            self.samples.truncate(start);
        }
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

    /// The one sample of a plain player, `ahead` of the last step. For any other live player see [`Crowd::mix`].
    #[inline(always)]
    pub(crate) fn plain(&self, slot: u32, ahead: Ticks) -> Option<Sample> {
        let (block, index) = split(slot);
        let columns = &self.state.blocks[block].columns;
        match columns.cruising(index, self.state.now, ahead.0, &self.catalog.stops) {
            Some((_, clip, mirrored, time)) => Some(Sample { clip: Some(clip), mirrored, time, weight: 1.0 }),
            None => self.any_plain(columns, index, ahead),
        }
    }

    /// The same with the player's model, in the commonest case only, and `None` for a stale handle.
    #[inline(always)]
    pub(crate) fn cruising(&self, player: Player, ahead: Ticks) -> Option<(ModelId, Sample)> {
        let (block, index) = split(player.slot);
        let columns = &self.state.blocks.get(block)?.columns;
        // A vacant slot's clock doesn't run, so it needs no test of its own.
        columns.clocks.get(index).filter(|clock| clock.generation == player.generation)?;
        let (model, clip, mirrored, time) = columns.cruising(index, self.state.now, ahead.0, &self.catalog.stops)?;
        Some((model, Sample { clip: Some(clip), mirrored, time, weight: 1.0 }))
    }

    #[inline]
    fn any_plain(&self, columns: &Columns, index: usize, ahead: Ticks) -> Option<Sample> {
        let info = &columns.infos[index];
        info.is_plain().then(|| {
            let ticks = if info.is(Info::PAUSED) { 0 } else { i64::from(ahead.0) };
            let head = columns.plain_head(index, self.state.now, &self.catalog);
            head.map_or(Sample::REST, |(head, rate)| Sample::of(&head.skipped(i64::from(rate) * ticks), 1.0))
        })
    }

    /// Fills `mix` with what a live player would show after a step of `ahead`.
    pub(crate) fn mix(&self, slot: u32, ahead: Ticks, mix: &mut Mix) {
        let (block, index) = split(slot);
        let columns = &self.state.blocks[block].columns;
        mix.layers.clear();
        mix.samples.clear();
        let lone = columns.lone_voice(index, self.state.now, &self.catalog.stops).filter(|_| ahead.0 == 0);
        let Some((voice, head)) = lone else { return self.mix_decks(slot, ahead, mix) };
        let model = self.model_at(columns.infos[index].model).tables();
        voice.for_each_member(|member, share| {
            mix.samples.push(Sample::of(&voice.member(model, &head, member), share as f32));
        });
        mix.layers.push(MixLayer { layer: 0, weight: 1.0, samples: 0..mix.samples.len() });
    }

    #[inline(never)]
    fn mix_decks(&self, slot: u32, ahead: Ticks, mix: &mut Mix) {
        let ((block, index), mut decks, mut unheard) = (split(slot), Decks::new(), Vec::new());
        let block = &self.state.blocks[block];
        let (info, clock) = (&block.columns.infos[index], &block.columns.clocks[index]);
        block.columns.load(index, self.state.now, &self.catalog, &mut decks);
        let mut cx = Context::new(self.catalog.entry(info.model), slot, clock, info, block.params(index), &mut unheard);
        cx.hearing = Hearing::Nothing;
        for deck in &mut decks {
            if ahead.0 > 0 && !info.is(Info::PAUSED) {
                deck.advance(ahead.0, &mut cx, None);
            } else if info.is(Info::DIRTY) {
                deck.reweigh(&mut cx);
            }
            mix.add_layer(deck, cx.model);
        }
    }
}
