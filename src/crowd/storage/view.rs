//! A layer seen where it is stored.
//!
//! Root motion and poses only read a layer, and do so for most players in every frame. Loading it would copy several
//! cache lines, so they look at its node in place and move on just the playheads that they use.

use super::{
    catalog::MarkerEntry,
    columns::{Columns, PlayerRow},
    pool::Link,
};
use crate::{
    asset::blend::weights::fraction,
    crowd::layer::{
        fade::Transitions,
        instance::Instance,
        playhead::Playhead,
        state::{Active, LayerState},
    },
};

/// How many players ahead a loop over them asks for their nodes.
pub(crate) const LOOK_AHEAD: usize = 12;

pub(crate) struct LayerView<'a> {
    /// As it was `behind` ticks ago, like the `tail`.
    pub core: &'a Active,
    tail: Option<&'a Transitions>,
    behind: u32,
    /// The voice's playhead now.
    head: Playhead,
}

impl LayerView<'_> {
    /// The voice and its playhead now, unless it is in a fade.
    #[inline(always)]
    pub fn alone(&self) -> Option<(&Instance, &Playhead)> {
        (!self.tail.is_some_and(Transitions::is_fading)).then_some((&self.core.voice, &self.head))
    }

    /// Calls `visit` with each voice, oldest first, its playhead now, and its weight in `later` ticks.
    #[inline(always)]
    pub fn for_each_voice(&self, later: f64, mut visit: impl FnMut(&Instance, &Playhead, f64)) {
        let mut progress = 1.0;
        if let Some(tail) = self.tail {
            progress = tail.progress(self.core.age.saturating_add(self.behind.into()) as f64 + later);
            for outgoing in &tail.outgoing {
                let voice = &outgoing.voice;
                visit(voice, &voice.head_after(self.behind), (1.0 - progress) * fraction(outgoing.share));
            }
        }
        visit(&self.core.voice, &self.head, progress);
    }
}

impl LayerState {
    pub(crate) fn glance(&self) -> LayerView<'_> {
        LayerView { core: &self.core, tail: Some(&self.tail), behind: 0, head: self.core.voice.head }
    }
}

impl Columns {
    /// Asks for a player's base layer to be brought into the cache.
    #[inline(always)]
    pub fn prefetch_node(&self, index: usize) {
        self.infos.get(index).inspect(|info| self.nodes.prefetch(info.node));
    }

    /// Likewise for what that fades from, some time after [`Columns::prefetch_node`].
    #[inline(always)]
    pub fn prefetch_tail(&self, index: usize) {
        self.infos.get(index).and_then(|info| self.nodes.get(info.node)).inspect(|node| self.tails.prefetch(node.tail));
    }

    /// The layer at `link` of a player, `ahead` of `now`, and the link to the next. Its alarm must be later than that.
    #[inline(always)]
    pub fn glance(
        &self,
        index: usize,
        link: Link,
        now: u64,
        ahead: u32,
        stops: &[MarkerEntry],
    ) -> Option<(LayerView<'_>, Link)> {
        let (info, node) = (&self.infos[index], self.nodes.get(link)?);
        // Whatever moves without the clock has an alarm, which is never more than 32 bits away.
        let behind =
            if info.is(PlayerRow::PAUSED) { 0 } else { (now - node.as_of + u64::from(ahead)).min(u32::MAX.into()) };
        let (voice, mut head) = (&node.core.voice, node.core.voice.head);
        let mut unclocked = behind as u32;
        if link == info.node && self.clocks[index].rate != 0 {
            self.read_clock(index, now, stops, &mut head);
            unclocked = ahead;
        }
        head.skip(i64::from(voice.rate) * i64::from(unclocked));
        Some((LayerView { core: &node.core, tail: self.tails.get(node.tail), behind: behind as u32, head }, node.next))
    }
}
