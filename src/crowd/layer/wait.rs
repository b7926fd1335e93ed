//! How long a layer can sleep.
//!
//! What runs on step time, such as a fade, is a number of ticks away. What depends on the playhead is a *distance* away,
//! which no change of speed makes wrong. So a game can steer a sleeping layer without waking it.

/// The ticks until what will not happen.
pub(crate) const NEVER: u64 = u64::MAX;

/// The ticks that it takes to cover `distance` at `rate`: at least one, and for ever at rate 0.
#[inline]
pub(crate) fn ticks_to(distance: i64, rate: u32) -> u64 {
    match u32::try_from(distance) {
        _ if rate == 0 => NEVER,
        // On many CPUs a 64-bit division takes several times as long.
        Ok(distance) => distance.div_ceil(rate).max(1).into(),
        Err(_) => (distance as u64).div_ceil(rate.into()),
    }
}

/// Until `lead` ticks before the playhead has gone `distance`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Travel {
    pub distance: i64,
    pub lead: u32,
}

/// How long until one thing happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    Ticks(u64),
    Travel(Travel),
}

impl Wait {
    pub const NOW: Wait = Wait::Ticks(0);
    pub const NEVER: Wait = Wait::Ticks(NEVER);

    pub fn distance(distance: i64) -> Wait {
        Wait::Travel(Travel { distance, lead: 0 })
    }

    /// Its length, if the playhead keeps to `rate`.
    #[inline]
    pub fn ticks(self, rate: u32) -> u64 {
        match self {
            Wait::Ticks(ticks) => ticks,
            Wait::Travel(Travel { distance, lead }) => match ticks_to(distance, rate) {
                NEVER => NEVER,
                ticks => ticks.saturating_sub(lead.into()),
            },
        }
    }
}

/// When a layer has to be woken: after `ticks` or after `travel`, whichever comes first.
///
/// It may be too early, since waking a layer that has nothing to do changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wake {
    pub ticks: u64,
    pub travel: Option<Travel>,
}

impl Wake {
    pub const NEVER: Wake = Wake { ticks: NEVER, travel: None };

    /// Brings it forward, to no later than the end of `wait`.
    #[inline]
    pub fn by(&mut self, wait: Wait) {
        match wait {
            Wait::Ticks(ticks) => self.ticks = self.ticks.min(ticks),
            Wait::Travel(new) => {
                let old = self.travel.unwrap_or(new);
                self.travel = Some(Travel { distance: old.distance.min(new.distance), lead: old.lead.max(new.lead) });
            }
        }
    }
}
