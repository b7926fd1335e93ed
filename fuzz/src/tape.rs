//! An input read as a run of choices. Past its end every choice is the first.

use throng::glam::Vec3;

pub struct Tape<'a>(pub &'a [u8]);

impl Tape<'_> {
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        usize::from(self.byte()) % count.max(1)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Mostly a multiple of 0.05 from 0 to 1, on which the cast's events lie; sometimes one that is refused or extreme.
    pub fn fraction(&mut self) -> f32 {
        match self.byte() {
            byte @ ..232 => f32::from(byte % 21) / 20.0,
            byte => [f32::NAN, f32::INFINITY, -1.0, 1e-30, 0.999_999, 1.5, f32::MAX, f32::MIN][usize::from(byte % 8)],
        }
    }

    /// A fraction, or a speed over the ground: backward, past the fastest clip, or barely moving.
    pub fn param(&mut self) -> f32 {
        self.fraction() * self.pick(&[1.0, 1.0, 1.0, 4.0, -1.0, -4.0, 0.003])
    }

    /// Mostly a multiple of 0.25 from -2 to 2; sometimes one that is refused or extreme.
    pub fn coordinate(&mut self) -> f32 {
        match self.byte() {
            byte @ ..248 => f32::from(byte % 17) / 4.0 - 2.0,
            byte => [f32::NAN, 1e6, -1e6, 2e6, 1e-3, 1e-10, -1e-20, 1e-40][usize::from(byte % 8)],
        }
    }

    pub fn vector(&mut self) -> Vec3 {
        Vec3::new(self.coordinate(), self.coordinate(), self.coordinate())
    }

    pub fn speed(&mut self) -> f32 {
        self.pick(&[
            1.0,
            -1.0,
            0.0,
            0.5,
            2.0,
            -3.7,
            1.0001,
            0.0001,
            -0.0001,
            11.0,
            1_000.0,
            -1_000.0,
            1_001.0,
            f32::NAN,
        ])
    }
}
