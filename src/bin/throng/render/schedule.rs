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

    /// The step before each shot. The first is a tick, because an event at the very start fires only once time moves.
    pub fn steps(&self) -> Vec<Ticks> {
        let times = self.times.iter().map(|time| time.0.max(1));
        times.scan(0, |last, time| Some(Ticks(time - std::mem::replace(last, time)))).collect()
    }

    /// How long a GIF shows a shot, in hundredths of a second. Browsers slow down anything under 2.
    pub fn delay(&self, shot: usize) -> u16 {
        let hundredths = |shot| (self.times.get(shot).unwrap_or(&self.period).seconds() * 100.0).round();
        let pause = if shot + 1 == self.times.len() && !self.loops { 60.0 } else { 0.0 };
        (hundredths(shot + 1) - hundredths(shot) + pause).max(2.0) as u16
    }
}
