//! Places a clip's events in ticks, and checks their payloads against a registry.

use super::cut::{NO_RATE, Window, ticks};
use crate::{
    Mode, Origin, RawPayload, Registry, Ticks,
    asset::format::data::EventData,
    author::{
        ClipSource, Condition, EventSource, ModelSource, Moment,
        report::{Names, Report, decimal, origin_or},
    },
};
use std::collections::{HashMap, HashSet};

/// A model's payloads, each once, in the order of their first use.
#[derive(Default)]
pub(in crate::author) struct Payloads<'a> {
    pub list: Vec<RawPayload>,
    places: HashMap<&'a RawPayload, u32>,
}

impl<'a> Payloads<'a> {
    fn place(&mut self, payload: &'a RawPayload) -> u32 {
        *self.places.entry(payload).or_insert_with(|| {
            self.list.push(payload.clone());
            self.list.len() as u32 - 1
        })
    }
}

/// The tick of a moment. The error is the rest of a sentence such as `event "Hit" is …`.
fn place(moment: Moment, clip: &str, window: &Window) -> Result<Ticks, String> {
    let length = window.length();
    let inside = |tick: i64| u32::try_from(tick).ok().map(Ticks).filter(|tick| *tick <= length);
    match moment {
        Moment::Time(seconds) => inside(ticks(seconds)).filter(|_| seconds.is_finite()).ok_or_else(|| {
            format!("at {} s, outside clip {clip:?} (0 to {} s)", decimal(seconds), decimal(length.seconds()))
        }),
        Moment::Frame(frame) => {
            let at = format!("at frame {}", decimal(frame));
            let rate = window.rate.ok_or_else(|| format!("{at} of clip {clip:?}, but {NO_RATE}"))?;
            let [first, last] = window.frames(rate);
            // At a rate whose frames are not whole ticks, a closed loop's two parts round apart from their sum.
            let tick = if frame == last { length.0.into() } else { window.tick_of(frame / rate) };
            let outside = || format!("{at}, outside clip {clip:?} (frames {} to {})", decimal(first), decimal(last));
            inside(tick).filter(|_| frame.is_finite()).ok_or_else(outside)
        }
    }
}

fn span(event: &EventSource, clip: &str, window: &Window) -> Result<(Ticks, Option<Ticks>), String> {
    let time = place(event.start, clip, window).map_err(|why| format!("is {why}"))?;
    let until = event.end.map(|end| place(end, clip, window).map_err(|why| format!("ends {why}"))).transpose()?;
    match until {
        Some(until) if until <= time => {
            let fault = if until == time { "an empty range" } else { "a range that runs backward" };
            let [from, to] = [time, until].map(|edge| decimal(edge.seconds()));
            Err(format!("of clip {clip:?} is {fault}, from {from} s to {to} s; end it later, or make it a point"))
        }
        _ => Ok((time, until)),
    }
}

/// The clip's sound events.
pub(in crate::author) fn place_events<'a>(
    clip: &'a ClipSource,
    window: &Window,
    payloads: &mut Payloads<'a>,
    report: &mut Report,
) -> Vec<EventData> {
    let mut placed = Vec::new();
    for event in &clip.events {
        let origin = origin_or(&event.origin, &clip.origin);
        if event.name.is_empty() {
            report.error(origin, format!("an event of clip {:?} has no name", clip.name));
        }
        match span(event, &clip.name, window) {
            Err(why) => report.error(origin, format!("event {:?} {why}", event.name)),
            Ok((time, until)) => {
                let payloads = event.payloads.iter().map(|payload| payloads.place(payload)).collect();
                let name = event.name.clone();
                let track = event.track.clone();
                let data = EventData { name, track, time, until, survives_fade: event.survives_fade, payloads };
                placed.push((data, origin));
            }
        }
    }
    warn_of_traps(clip, window.length(), &placed, report);
    placed.into_iter().map(|(event, _)| event).collect()
}

fn warn_of_traps(clip: &ClipSource, length: Ticks, events: &[(EventData, &Origin)], report: &mut Report) {
    let name = &clip.name;
    let points = || events.iter().filter(|(event, _)| event.until.is_none());
    if matches!(clip.mode, Mode::Loop | Mode::Laps(2..)) && length.0 > 0 {
        let at = |time: Ticks| points().filter(move |(event, _)| event.time == time);
        let first: HashSet<_> = at(Ticks(0)).map(|(event, _)| (&event.name, &event.track, &event.payloads)).collect();
        for (event, origin) in at(length).filter(|(it, _)| first.contains(&(&it.name, &it.track, &it.payloads))) {
            let fault = format!("event {:?} is at both 0 and the end of looping clip {name:?}", event.name);
            report.warning(origin, format!("{fault}, so it fires twice at the seam; remove one"));
        }
    }
    if let Some(track) = &clip.sync_track {
        let mut tracks: Vec<_> = points().map(|(event, _)| &event.track).collect();
        tracks.sort_unstable();
        tracks.dedup();
        if let Err(why) = Names::new("track", tracks).of("it").find(track) {
            report.warning(&clip.origin, format!("the sync track of clip {name:?} has no point events: {why}"));
        }
    }
}

/// Reports the payloads and patterns that don't fit their registered types.
pub(in crate::author) fn check_against(registry: &Registry, source: &ModelSource, report: &mut Report) {
    for clip in source.clips.iter().filter(|clip| !clip.is_disabled()) {
        for event in &clip.events {
            let origin = origin_or(&event.origin, &clip.origin);
            let located = |why: &dyn std::fmt::Display| format!("clip {:?}, event {:?}: {why}", clip.name, event.name);
            for payload in &event.payloads {
                match registry.resolve(payload, false).and_then(|_| registry.resolve(payload, true)) {
                    Err(why) => report.error(origin, located(&why)),
                    Ok(_) => {
                        if let Some(why) = registry.warning(payload) {
                            report.warning(origin, located(&why));
                        }
                    }
                }
            }
        }
    }
    for machine in &source.machines {
        for transition in &machine.transitions {
            for condition in &transition.conditions {
                let Condition::Event(pattern) = condition else { continue };
                let checked = registry.check_pattern(pattern).map_err(|why| why.to_string());
                report.ok(origin_or(&transition.origin, &machine.origin), &transition.label(machine), checked);
            }
        }
    }
}
