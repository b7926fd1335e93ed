//! What a model derives from its stored data on load: payloads, rings, sync cycles and lookups.

use super::{
    blend::members::BlendTables,
    clip::{
        ring::{Course, Marker, rings},
        root::RootPath,
        sync::{SyncMarker, SyncTrack},
    },
    format::data::{ClipData, ModelData},
    handles::{Layer, ModelId, Param, Trigger, hash_names},
    machine::{MachineTables, Source, Test},
};
use crate::payload::{EventId, Interner, LoadedPayload};

/// How many different sets of sync keys a model's clips are prepared for. Clips with further sets fade by phase.
const MAX_KEY_SETS: usize = 32;
/// How many of a model's payloads that don't fit are reported. Each report copies names, which can be long.
const MAX_MISFITS: usize = 20;

/// Arrays of two are indexed by whether the clip is mirrored.
#[derive(Debug)]
pub(crate) struct Tables {
    pub id: ModelId,
    pub data: ModelData,
    /// Each clip's index under the hash of its name, sorted.
    pub names: Vec<(u64, u16)>,
    pub clips: Vec<ClipTables>,
    pub blends: Vec<BlendTables>,
    pub machines: Vec<MachineTables>,
    pub layers: Vec<Layer>,
    pub params: Vec<Param>,
    pub triggers: Vec<Trigger>,
    /// For each parameter, every number that a transition compares it with.
    pub thresholds: Vec<Vec<f32>>,
    pub has_root_motion: bool,
}

#[derive(Debug)]
pub(crate) struct ClipTables {
    pub events: Vec<EventTables>,
    pub gaits: [SyncTrack; 2],
    pub paths: [Option<RootPath>; 2],
    rings: [Box<[Marker]>; 3],
    /// Where each ring starts, were all the model's rings laid end to end, course by course. That keeps together the
    /// forward ones, which are the ones that most steps read.
    first_markers: [usize; 3],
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

    pub fn first_marker(&self, course: Course) -> usize {
        self.first_markers[course as usize]
    }
}

impl Tables {
    /// The errors are payloads that don't fit their registered types.
    pub fn new(data: ModelData, interner: &mut Interner) -> Result<Tables, Vec<String>> {
        let clips = clip_tables(&data, interner)?;
        let mut names: Vec<_> =
            (0..).zip(&data.clips).map(|(index, clip)| (hash_names([&*clip.name]), index)).collect();
        names.sort_unstable();
        let mut thresholds = vec![Vec::new(); data.params.len()];
        let transitions = data.machines.iter().flat_map(|machine| &machine.transitions);
        for test in transitions.flat_map(|transition| &transition.conditions) {
            if let Test::Param(param, _, with) = *test {
                thresholds[usize::from(param)].push(with);
            }
        }
        let upper = data.layers.iter().skip(1).map(|layer| Layer::named(&layer.name));
        Ok(Tables {
            id: model_id(&data),
            names,
            blends: data.blends.iter().map(|blend| BlendTables::new(blend, &data, &clips)).collect(),
            machines: data.machines.iter().map(MachineTables::new).collect(),
            layers: [Layer::BASE].into_iter().chain(upper).collect(),
            params: data.params.iter().map(|param| Param::named(&param.name)).collect(),
            triggers: data.triggers.iter().map(|name| Trigger::named(name)).collect(),
            thresholds,
            has_root_motion: data.clips.iter().any(|clip| clip.motion.root.is_some()),
            clips,
            data,
        })
    }

    pub fn clip(&self, index: u16) -> (&ClipData, &ClipTables) {
        (&self.data.clips[usize::from(index)], &self.clips[usize::from(index)])
    }

    /// The clips that a source plays.
    pub fn clips_of<'a>(&'a self, source: &'a Source) -> &'a [u16] {
        match source {
            Source::Nothing => &[],
            Source::Clip(clip) => std::slice::from_ref(clip),
            Source::Blend(blend) => &self.data.blends[usize::from(*blend)].clips,
        }
    }

    /// The blends and synced transitions whose markers can't be matched, and so align by phase.
    pub fn sync_warnings(&self) -> Vec<String> {
        let gait = |clip: u16| &self.clip(clip).1.gaits[0];
        let name = |clip: u16| &self.clip(clip).0.name;
        let mut warnings = Vec::new();
        for (blend, tables) in self.data.blends.iter().zip(&self.blends) {
            let marked: Vec<_> = blend.clips.iter().filter(|&&clip| gait(clip).keys != 0).map(|&c| name(c)).collect();
            let why = match marked[..] {
                _ if tables.cycles[0].is_some() || marked.is_empty() || blend.clips.len() < 2 => continue,
                [only] => format!("only clip {only:?} has any"),
                _ => format!("clips {marked:?} don't share keys in one repeating order"),
            };
            warnings
                .push(format!("blend {:?} aligns by phase, as its sync markers can't be matched: {why}", blend.name));
        }
        for machine in &self.data.machines {
            let marked =
                |state: usize| self.clips_of(&machine.states[state].source).iter().find(|&&c| gait(c).keys != 0);
            for transition in machine.transitions.iter().filter(|transition| transition.synced) {
                let froms = transition.from.map_or(0..machine.states.len(), |from| from.into()..usize::from(from) + 1);
                let Some(&to) = marked(transition.to.into()) else { continue };
                if let Some(&from) = froms.filter_map(marked).find(|&&from| gait(from).matched(gait(to)).is_none()) {
                    warnings.push(format!(
                        "machine {:?} fades from clip {:?} to {:?} by phase, as their sync markers can't be matched: \
                         they don't share keys in one repeating order",
                        machine.name,
                        name(from),
                        name(to)
                    ));
                }
            }
        }
        warnings
    }
}

fn model_id(data: &ModelData) -> ModelId {
    let lists = [
        hash_names([&*data.name]),
        hash_names(data.clips.iter().map(|clip| &*clip.name)),
        hash_names(data.blends.iter().map(|blend| &*blend.name)),
        hash_names(data.machines.iter().map(|machine| &*machine.name)),
    ];
    ModelId(xxhash_rust::xxh3::xxh3_64(lists.map(u64::to_le_bytes).as_flattened()) as u32)
}

fn clip_tables(data: &ModelData, interner: &mut Interner) -> Result<Vec<ClipTables>, Vec<String>> {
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
            let (name, track) = (EventId::new(&event.name), EventId::new(&event.track));
            events.push(EventTables { name, track, payloads: payloads.map(Vec::into_boxed_slice) });
        }
        clips.push(ClipTables {
            events,
            gaits: Default::default(),
            paths: [Some(&clip.motion), clip.mirrored.as_ref()].map(|side| side?.root.as_ref().map(RootPath::new)),
            rings: rings(clip),
            first_markers: [0; 3],
            first_event,
            has_ranges: clip.events.iter().any(|event| event.until.is_some()),
            has_survivors: clip.events.iter().any(|event| event.survives_fade),
        });
        first_event += clip.events.len();
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut markers = 0;
    for course in 0..3 {
        for clip in &mut clips {
            (clip.first_markers[course], markers) = (markers, markers + clip.rings[course].len());
        }
    }
    add_gaits(data, &mut clips);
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

fn add_gaits(data: &ModelData, clips: &mut [ClipTables]) {
    let both_sides = |(clip, tables)| [0, 1].into_iter().flat_map(move |side| sync_markers(clip, tables, side));
    let mut keys: Vec<u64> = data.clips.iter().zip(&*clips).flat_map(both_sides).map(|(_, key, _)| key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys.truncate(u64::BITS as usize);
    let mut key_sets = Vec::new();
    for (clip, tables) in data.clips.iter().zip(&mut *clips) {
        for side in [0, 1] {
            let beat = |(time, key, event)| Some(SyncMarker { time, key: keys.binary_search(&key).ok()? as u8, event });
            let gait = SyncTrack::new(sync_markers(clip, tables, side).filter_map(beat).collect());
            if gait.keys != 0 && key_sets.len() < MAX_KEY_SETS && !key_sets.contains(&gait.keys) {
                key_sets.push(gait.keys);
            }
            tables.gaits[side] = gait;
        }
    }
    for (clip, tables) in data.clips.iter().zip(clips) {
        for gait in tables.gaits.iter_mut().filter(|gait| gait.keys != 0) {
            key_sets.iter().for_each(|&keys| gait.prepare(keys, clip.length.fine()));
        }
    }
}
