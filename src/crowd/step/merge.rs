//! Puts a block's records in the queue's order.
//!
//! Each layer's crossings, the woken players and the commands each give a *run* of records that is in order in itself.

use crate::crowd::events::record::Record;

pub(super) struct Runs<'a> {
    records: Vec<Record>,
    /// Where the present block's records start.
    start: usize,
    scratch: &'a mut Vec<Record>,
    /// The slots of the players whose runs are still to come.
    pub deferred: &'a mut Vec<u32>,
}

impl<'a> Runs<'a> {
    pub fn new(records: Vec<Record>, scratch: &'a mut Vec<Record>, deferred: &'a mut Vec<u32>) -> Runs<'a> {
        Runs { start: records.len(), records, scratch, deferred }
    }

    #[inline]
    pub fn start_block(&mut self) {
        self.start = self.records.len();
    }

    /// Adds the run that `write` appends to a list.
    #[inline]
    pub fn add(&mut self, write: impl FnOnce(&mut Vec<Record>)) {
        if self.records.len() == self.start {
            return write(&mut self.records);
        }
        write(self.scratch);
        let order = |record: &Record| (record.player.slot, record.tick, record.layer_index());
        merge(&mut self.records, self.start, self.scratch, |earlier, new| order(earlier) > order(new));
    }

    /// Puts what commands caused ahead of each player's other records.
    #[inline]
    pub fn add_commands(&mut self, pending: &mut Vec<Record>) {
        if pending.is_empty() {
            return;
        }
        // Their ticks are all 0, so that field can keep their order through a sort that doesn't allocate.
        for (order, record) in (0..).zip(pending.iter_mut()) {
            record.tick = order;
        }
        pending.sort_unstable_by_key(|record| (record.player.slot, record.tick));
        for record in pending.iter_mut() {
            record.tick = 0;
        }
        merge(&mut self.records, self.start, pending, |earlier, new| earlier.player.slot >= new.player.slot);
    }

    pub fn finish(self) -> Vec<Record> {
        self.records
    }
}

/// Moves `run` in among the `records` from `start` on, working back from the end. `goes_after` says whether one of those
/// goes after one of the run's.
fn merge(
    records: &mut Vec<Record>,
    start: usize,
    run: &mut Vec<Record>,
    goes_after: impl Fn(&Record, &Record) -> bool,
) {
    let mut unmoved = records.len();
    records.extend_from_slice(run);
    let mut filled = records.len();
    for new in run.drain(..).rev() {
        while unmoved > start && goes_after(&records[unmoved - 1], &new) {
            unmoved -= 1;
            filled -= 1;
            records[filled] = records[unmoved];
        }
        filled -= 1;
        records[filled] = new;
    }
}
