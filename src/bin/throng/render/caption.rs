//! The strip under a shot, which names its events.

use super::{set::Set, stage::Stage};
use crate::{
    draw::canvas::{Canvas, FAINT, INK, LINE_HEIGHT},
    report::Outcome,
    words,
};
use throng::{ClipInfo, Ticks};

const MARGIN: usize = 8;
pub const CLIP_HEIGHT: usize = 2 * LINE_HEIGHT + 20;
pub const CROWD_HEIGHT: usize = LINE_HEIGHT + 8;

/// A clip's timeline with its events and the playhead at `time`, then its name and what has just fired.
pub fn clip(width: usize, set: &Set, stage: &Stage, clip: &ClipInfo, time: Ticks) -> Canvas {
    let mut strip = Canvas::new(width, CLIP_HEIGHT);
    timeline(&mut strip, set, clip, time);
    strip.text(MARGIN, 15, &format!("{:.2} s  {}", time.seconds(), words::clip(clip)), INK);
    flashes(&mut strip, set, stage, 15 + LINE_HEIGHT);
    strip
}

/// For a lone player of a blend or a machine, `time` into the picture: the timeline of the clip that leads, the state and that
/// clip, any fade and the parameters, and what has just fired.
pub fn logic(width: usize, set: &Set, stage: &Stage, time: Ticks) -> Outcome<Canvas> {
    let mut strip = Canvas::new(width, CLIP_HEIGHT + LINE_HEIGHT);
    let player = stage.actors[0].player;
    let playback = stage.crowd.playback(stage.director.target(player))?;
    let mut names: Vec<String> = playback.state().map(words::plain).into_iter().collect();
    if let Some(clip) = playback.clip_info() {
        timeline(&mut strip, set, &clip, Ticks::from_seconds(playback.time())?);
        names.push(words::clip(&clip));
    }
    names.dedup();
    strip.text(MARGIN, 15, &format!("{:.2} s  {}", time.seconds(), names.join(": ")), INK);

    let mut values = Vec::new();
    for (name, param) in stage.director.params() {
        values.push(format!("{} {:.2}", words::plain(name), stage.crowd.param(player, param)?));
    }
    values.extend(playback.fade().map(|share| format!("fade {:.0}%", 100.0 * share)));
    strip.text(MARGIN, 15 + LINE_HEIGHT, &values.join("  "), INK);
    flashes(&mut strip, set, stage, 15 + 2 * LINE_HEIGHT);
    Ok(strip)
}

fn timeline(strip: &mut Canvas, set: &Set, clip: &ClipInfo, time: Ticks) {
    let width = strip.width;
    let span = (width - 2 * MARGIN) as f64;
    let length = f64::from(clip.length().0.max(1));
    let x = |time: Ticks| MARGIN + (span * f64::from(time.0) / length) as usize;
    strip.fill(MARGIN..width - MARGIN, 5..8, FAINT);
    for event in clip.events() {
        let columns = x(event.time()) - 2..x(event.until().unwrap_or(event.time())) + 2;
        strip.fill(columns, 3..10, set.event_color(event.name()));
    }
    strip.fill(x(time) - 1..x(time) + 1, 0..13, INK);
}

fn flashes(strip: &mut Canvas, set: &Set, stage: &Stage, top: usize) {
    let mut left = MARGIN;
    for flash in stage.flashes.iter().take(8) {
        left = strip.text(left, top, &flash.label, set.event_color(&flash.name)) + MARGIN;
    }
}

/// The key to a crowd's rings.
pub fn crowd(width: usize, set: &Set, clips: &[ClipInfo]) -> Canvas {
    let mut strip = Canvas::new(width, CROWD_HEIGHT);
    let mut left = MARGIN;
    let mut listed = Vec::new();
    for event in clips.iter().flat_map(ClipInfo::events) {
        if left < width && !listed.contains(&event.name()) {
            listed.push(event.name());
            strip.fill(left..left + 9, 7..16, set.event_color(event.name()));
            left = strip.text(left + 14, 3, event.name(), INK) + 2 * MARGIN;
        }
    }
    strip
}
