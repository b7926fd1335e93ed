//! Choosing which records a player puts in the queue.

use super::Crowd;
use crate::{
    crowd::events::{
        filter::Filter,
        listening::{Listener, Listening},
        record::EndReason,
    },
    error::{Error, Result},
    player::Player,
};
use std::sync::Arc;

impl Crowd {
    /// Resolves `listening` against the crowd's models, present and future. Each name in it must be in some present one.
    ///
    /// Adding an equal one again gives the same listener.
    pub fn add_listener(&mut self, listening: &Listening) -> Result<Listener> {
        if let Some(listener) = self.catalog.find_listener(listening) {
            return Ok(listener);
        }
        listening.check(self.catalog.models())?;
        Arc::make_mut(&mut self.catalog).add_listener(listening)
    }

    /// Sets which records `player` puts in the queue. An open range that it stops hearing ends, and one that it starts
    /// hearing begins, so the queue's ranges stay paired.
    pub fn set_listener(&mut self, player: Player, listener: Listener) -> Result<()> {
        let old = self.find(player).map(|(block, index)| block.listener(index))?;
        if usize::from(listener.0) >= self.catalog.listenings.len() {
            return Err(Error::Invalid("this listener is from another crowd".to_owned()));
        } else if old == listener {
            return Ok(());
        }
        let entry = self.catalog.entry(self.model_index(player)?);
        let [old, new] = [old, listener].map(|listener| entry.filter(listener));
        self.state.change(&self.catalog, player.slot, |layers, row, cx| {
            for layer in layers {
                layer.attach(cx);
                layer.close_ranges(EndReason::Muted, &mut cx.with_filter(Filter::Gained(&old, &new)));
                layer.reopen_ranges(&mut cx.with_filter(Filter::Gained(&new, &old)));
            }
            row.listener = listener;
        });
        Ok(())
    }
}
