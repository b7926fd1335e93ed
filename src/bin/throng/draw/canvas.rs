//! A finished picture, and the flat things drawn over one: boxes and text.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use std::ops::Range;

/// Red, green and blue, in sRGB.
pub type Color = [u8; 3];

pub const PAPER: Color = [246, 244, 239];
pub const INK: Color = [52, 56, 66];
pub const FAINT: Color = [205, 202, 195];
pub const EVENT_COLORS: [Color; 5] = [[226, 104, 44], [200, 36, 96], [40, 140, 80], [120, 80, 200], [20, 130, 170]];

pub const LETTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
pub const LINE_HEIGHT: usize = RasterHeight::Size16.val();

/// Whatever is drawn past its edges is cut off.
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    /// Row by row, from the top.
    pub pixels: Vec<Color>,
}

/// The colour `share` of the way from `from` to `to`.
pub fn mix(from: Color, to: Color, share: f32) -> Color {
    [0, 1, 2].map(|at| (f32::from(from[at]) * (1.0 - share) + f32::from(to[at]) * share).round() as u8)
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Canvas {
        Canvas { width, height, pixels: vec![PAPER; width * height] }
    }

    fn paint(&mut self, x: usize, y: usize, color: Color, cover: f32) {
        if x < self.width && y < self.height {
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = mix(*pixel, color, cover);
        }
    }

    pub fn fill(&mut self, columns: Range<usize>, rows: Range<usize>, color: Color) {
        for y in rows {
            columns.clone().for_each(|x| self.paint(x, y, color, 1.0));
        }
    }

    /// Writes a line from its top left corner, and returns where it ends. A letter that the font lacks shows as `?`.
    pub fn text(&mut self, mut left: usize, top: usize, text: &str, color: Color) -> usize {
        let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for letter in text.chars().filter_map(|letter| raster(letter).or_else(|| raster('?'))) {
            for (y, row) in letter.rows().enumerate() {
                for (x, &cover) in row.iter().enumerate() {
                    self.paint(left + x, top + y, color, f32::from(cover) / 255.0);
                }
            }
            left += LETTER_WIDTH;
        }
        left
    }

    pub fn paste(&mut self, left: usize, top: usize, other: &Canvas) {
        for (at, &color) in other.pixels.iter().enumerate() {
            self.paint(left + at % other.width, top + at / other.width, color, 1.0);
        }
    }
}
