//! When the shots are taken.

use throng::Ticks;

pub struct Schedule {
    /// The time after which the players repeat, or have finished.
    pub period: Ticks,
    pub loops: bool,
    pub times: Vec<Ticks>,
}

impl Schedule {
    pub fn new(period: Ticks, loops: bool, shots: u32) -> Schedule {
        // A loop's end is its start again, but a one-shot's is worth a shot.
        let gaps = u64::from(if loops { shots } else { shots - 1 }.max(1));
        let times = (0..shots).map(|shot| Ticks((u64::from(period.0) * u64::from(shot) / gaps) as u32)).collect();
        Schedule { period, loops, times }
    }

    /// For a run that doesn't repeat. A single shot shows how it ends.
    pub fn of_run(length: Ticks, shots: u32) -> Schedule {
        match shots {
            1 => Schedule { period: length, loops: false, times: vec![length] },
            _ => Schedule::new(length, false, shots),
        }
    }

    /// The time to play before the first step. A loop plays one lap unseen, as far as its last shot, so that the first
    /// shot follows from that one like any other.
    pub fn lead_in(&self) -> Ticks {
        self.times.last().copied().filter(|_| self.loops).unwrap_or_default()
    }

    /// The step before each shot. The first is at least a tick, because an event at the very start fires only once time
    /// moves.
    pub fn steps(&self) -> Vec<Ticks> {
        let first = if self.loops { self.period.0 - self.lead_in().0 } else { self.times[0].0 };
        let rest = self.times.windows(2).map(|pair| pair[1].0 - pair[0].0);
        [first.max(1)].into_iter().chain(rest).map(Ticks).collect()
    }

    /// How long a GIF shows a shot, in hundredths of a second. Browsers slow down anything under 2.
    pub fn delay(&self, shot: usize) -> u16 {
        let hundredths = |shot| (self.times.get(shot).unwrap_or(&self.period).seconds() * 100.0).round();
        let pause = if shot + 1 == self.times.len() && !self.loops { 60.0 } else { 0.0 };
        (hundredths(shot + 1) - hundredths(shot) + pause).max(2.0) as u16
    }
}
