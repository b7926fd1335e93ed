//! Reads the values of a picture's options.

/// Reads a number in a range.
pub fn within(least: f32, most: f32) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("it must be a number from {least} to {most}"))
    }
}

/// Reads a width and a height in pixels.
pub fn parse_size(text: &str) -> Result<[usize; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|pixels| (32..=4096).contains(pixels));
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("it must be like 640x360, with each side from 32 to 4096")
}
