//! What each clip derives on load: its events' payloads, its rings, its sync tracks and its root's paths.
//!
//! Arrays of two are indexed by *side*: 0 for the clip as authored, and 1 for its mirrored twin.

use super::{
    ring::{Course, Marker, rings},
    root::RootPath,
    sync::{SyncMarker, SyncTrack},
};
use crate::{
    asset::{
        format::data::{ClipData, ModelData},
        handles::hash_names,
    },
    payload::{id::EventId, intern::Interner, loaded::LoadedPayload},
};

/// How many different sets of sync keys a model's clips are prepared for. Clips with further sets fade by phase.
const MAX_KEY_SETS: usize = 32;
/// How many of a model's payloads that don't fit are reported. Each report copies names, which can be long.
const MAX_MISFITS: usize = 20;

#[derive(Debug)]
pub(crate) struct ClipTables {
    pub events: Vec<EventTables>,
    pub sync_tracks: [SyncTrack; 2],
    pub paths: [Option<RootPath>; 2],
    rings: [Box<[Marker]>; 3],
    /// Where its events start, were all the clips' laid end to end.
    pub first_event: usize,
    pub has_ranges: bool,
    pub has_survivors: bool,
}

#[derive(Debug)]
pub(crate) struct EventTables {
    pub name: EventId,
    pub track: EventId,
    pub payloads: [Box<[LoadedPayload]>; 2],
}

impl ClipTables {
    pub fn ring(&self, course: Course) -> &[Marker] {
        &self.rings[course as usize]
    }
}

/// The tables of each of a model's clips. The errors are payloads that don't fit their registered types.
pub(crate) fn load(data: &ModelData, interner: &mut Interner) -> Result<Vec<ClipTables>, Vec<String>> {
    let mut errors = Vec::new();
    let mut loaded = vec![[None, None]; data.payloads.len()];
    let mut clips = Vec::with_capacity(data.clips.len());
    let mut first_event = 0;
    for clip in &data.clips {
        let mut events = Vec::with_capacity(clip.events.len());
        for event in &clip.events {
            let mut payloads = [Vec::new(), Vec::new()];
            for &index in &event.payloads {
                for side in 0..=usize::from(clip.mirrored.is_some()) {
                    let load = || interner.load(&data.payloads[index as usize], side == 1);
                    match loaded[index as usize][side].get_or_insert_with(load) {
                        Ok(payload) => payloads[side].push(payload.clone()),
                        Err(why) => {
                            errors.push(format!("clip {:?}, event {:?}: {why}", clip.name, event.name));
                            if errors.len() == MAX_MISFITS {
                                return Err(errors);
                            }
                            break;
                        }
                    }
                }
            }
            events.push(EventTables {
                name: EventId::new(&event.name),
                track: EventId::new(&event.track),
                payloads: payloads.map(Vec::into_boxed_slice),
            });
        }
        clips.push(ClipTables {
            events,
            sync_tracks: Default::default(),
            paths: [Some(&clip.motion), clip.mirrored.as_ref()].map(|side| side?.root.as_ref().map(RootPath::new)),
            rings: rings(clip),
            first_event,
            has_ranges: clip.events.iter().any(|event| event.until.is_some()),
            has_survivors: clip.events.iter().any(|event| event.survives_fade),
        });
        first_event += clip.events.len();
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    add_sync_tracks(data, &mut clips);
    Ok(clips)
}

/// A clip's sync markers, as times, keys and indices of events.
pub(crate) fn sync_markers<'a>(
    clip: &'a ClipData,
    tables: &'a ClipTables,
    side: usize,
) -> impl Iterator<Item = (i64, u64, u16)> + 'a {
    let usable = clip.length.0 > 0 && (side == 0 || clip.mirrored.is_some());
    let points =
        clip.events.iter().zip(&tables.events).zip(0..).filter(move |((event, _), _)| usable && event.until.is_none());
    points.filter_map(move |((event, tables), index)| {
        let payloads = &tables.payloads[side];
        let declared = payloads.iter().find(|payload| payload.declares_sync_key());
        let key = match &clip.sync_track {
            None => declared?.sync_key(),
            Some(track) if *track != event.track => return None,
            Some(_) => {
                declared.or(payloads.first()).map_or_else(|| hash_names([&*event.name]), LoadedPayload::sync_key)
            }
        };
        Some((event.time.fine() % clip.length.fine(), key, index))
    })
}

/// Numbers the model's sync keys, of which a mask holds 64, and prepares each clip to be matched on each set of keys
/// that some clip has.
fn add_sync_tracks(data: &ModelData, clips: &mut [ClipTables]) {
    let both_sides = |(clip, tables)| [0, 1].into_iter().flat_map(move |side| sync_markers(clip, tables, side));
    let mut keys: Vec<u64> = data.clips.iter().zip(&*clips).flat_map(both_sides).map(|(_, key, _)| key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys.truncate(u64::BITS as usize);
    let mut key_sets = Vec::new();
    for (clip, tables) in data.clips.iter().zip(&mut *clips) {
        for side in [0, 1] {
            let marker =
                |(time, key, event)| Some(SyncMarker { time, key: keys.binary_search(&key).ok()? as u8, event });
            let track = SyncTrack::new(sync_markers(clip, tables, side).filter_map(marker).collect());
            if track.keys != 0 && key_sets.len() < MAX_KEY_SETS && !key_sets.contains(&track.keys) {
                key_sets.push(track.keys);
            }
            tables.sync_tracks[side] = track;
        }
    }
    for (clip, tables) in data.clips.iter().zip(clips) {
        for track in tables.sync_tracks.iter_mut().filter(|track| track.keys != 0) {
            for &keys in &key_sets {
                track.prepare(keys, clip.length.fine());
            }
        }
    }
}
