//! Pictures as PNG and GIF bytes.

use super::canvas::{Canvas, Color, EVENT_COLORS, INK, PAPER};
use color_quant::NeuQuant;
use std::collections::HashMap;

pub fn png(canvas: &Canvas) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, canvas.width as u32, canvas.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(canvas.pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

/// A looping GIF of frames of one size, each with how long it shows in hundredths of a second.
///
/// All frames share one palette, so that nothing flickers. However few its colours, it has the background's, the text's
/// and the events' exactly.
pub fn gif(frames: &[(Canvas, u16)], colors: usize) -> Result<Vec<u8>, gif::EncodingError> {
    let exact = [&[PAPER, INK][..], &EVENT_COLORS].concat();
    let drawn = || frames.iter().flat_map(|(canvas, _)| &canvas.pixels).filter(|&&pixel| pixel != PAPER);
    let sparsely = drawn().step_by(drawn().count() / 200_000 + 1);
    let examples: Vec<u8> = sparsely.chain([&PAPER]).flat_map(|&[r, g, b]| [r, g, b, 255]).collect();
    let quantizer = NeuQuant::new(1, colors - exact.len(), &examples);
    let palette = [exact.as_flattened(), &quantizer.color_map_rgb()].concat();
    let mut known: HashMap<Color, u8> = exact.iter().copied().zip(0..).collect();
    let mut index_of = |pixel @ &[r, g, b]: &Color| {
        *known.entry(*pixel).or_insert_with(|| (exact.len() + quantizer.index_of(&[r, g, b, 255])) as u8)
    };

    let (width, height) = frames.first().map_or((0, 0), |(canvas, _)| (canvas.width as u16, canvas.height as u16));
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for (canvas, delay) in frames {
        let buffer = canvas.pixels.iter().map(&mut index_of).collect();
        encoder.write_frame(&gif::Frame { width, height, delay: *delay, buffer, ..gif::Frame::default() })?;
    }
    encoder.into_inner()
}
