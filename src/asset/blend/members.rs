//! A blend's clips, with what playing it reads of each in every frame.

use super::space::Space;
use crate::{
    asset::{
        clip::{
            root::RootPath,
            sync::{Cycle, match_all},
            tables::ClipTables,
        },
        format::{
            blend::BlendData,
            data::{ClipData, ModelData, Motion},
        },
    },
    time::{FINE, Ticks},
};

/// The most samples that one side of a blend spends on [`Member::paths`], at 64 bytes each.
const MAX_RETIMED: usize = 8_192;
/// The same for all of a model's blends. Each gets an equal part, so that their order decides nothing.
const MAX_RETIMED_IN_MODEL: usize = 1 << 19;

/// Arrays of two are indexed by whether the blend is mirrored.
#[derive(Debug)]
pub(crate) struct BlendTables {
    pub space: Space,
    pub members: Box<[Member]>,
    /// Whether the root of any of its clips turns.
    pub turns: bool,
    /// A cycle for each clip, if their markers match.
    pub cycles: [Option<Box<[Cycle]>>; 2],
}

#[derive(Debug)]
pub(crate) struct Member {
    pub clip: u16,
    /// In ticks.
    pub length: u32,
    /// How long one cycle takes, in fine units, for each [`Timing`].
    durations: [f64; 3],
    pub has_sync_markers: [bool; 2],
    /// Each member's root path by this one's clock, for when it leads by markers. That spares the step from placing the
    /// followers. Empty unless all go round together, and there is room.
    pub paths: [Box<[Option<RootPath>]>; 2],
}

impl Member {
    /// How long one cycle takes, in fine units. It is 0 for a pose.
    #[inline(always)]
    pub fn duration(&self, timing: Timing) -> f64 {
        self.durations[timing as usize]
    }
}

/// What keeps a blend's clips in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    /// Each is as far through its length as the leader is.
    Phase,
    Markers,
    /// The sync markers of their mirrored twins.
    MirroredMarkers,
}

impl Timing {
    pub const ALL: [Timing; 3] = [Timing::Phase, Timing::Markers, Timing::MirroredMarkers];
}

impl BlendTables {
    pub fn new(blend: &BlendData, data: &ModelData, clips: &[ClipTables]) -> BlendTables {
        let both = || blend.clips.iter().map(|&clip| (&data.clips[usize::from(clip)], &clips[usize::from(clip)]));
        let cycles = [0, 1].map(|side| {
            match_all(&Vec::from_iter(both().map(|(data, tables)| (&tables.sync_tracks[side], data.length.fine()))))
        });
        let roots = [0, 1].map(|side| Vec::from_iter(both().map(|(_, tables)| tables.paths[side].as_ref())));
        let room = room(data);
        let together =
            [0, 1].map(|side| cycles[side].as_deref().filter(|cycles| go_together(cycles, &roots[side], room)));
        let member = |(at, (data, tables)): (usize, (&ClipData, &ClipTables))| {
            let [ours, twins] =
                cycles.each_ref().map(|cycles| cycles.as_ref().map_or(0.0, |cycles| cycles[at].duration()));
            let paths = |side: usize| {
                let Some(cycles) = together[side] else { return Box::default() };
                let path = |(cycle, root): (&Cycle, &Option<&RootPath>)| {
                    Some(retimed((*root)?, cycle, &cycles[at], data.length))
                };
                cycles.iter().zip(&roots[side]).map(path).collect()
            };
            Member {
                clip: blend.clips[at],
                length: data.length.0,
                durations: [data.length.fine() as f64, ours, twins],
                has_sync_markers: tables.sync_tracks.each_ref().map(|track| track.keys != 0),
                paths: [0, 1].map(paths),
            }
        };
        let turns = roots.iter().flatten().flatten().any(|path| path.turns());
        let members = both().enumerate().map(member).collect();
        BlendTables { space: Space::of(&blend.shape), members, turns, cycles }
    }
}

/// The samples that each side of each of a model's blends may spend.
fn room(data: &ModelData) -> usize {
    MAX_RETIMED.min(MAX_RETIMED_IN_MODEL / data.blends.len())
}

/// The most bytes, roughly, that loading a blend of a valid model spends on its cycles and paths.
pub(crate) fn most_bytes(blend: &BlendData, data: &ModelData) -> u64 {
    let (clips, count) = (blend.clips.iter().map(|&clip| &data.clips[usize::from(clip)]), blend.clips.len() as u64);
    // A clip with no markers gets another's.
    let markers @ 1.. = clips.clone().map(|clip| clip.events.len() as u64).max().unwrap_or(0) else { return 0 };
    let samples = |motion: Option<&Motion>| Some(motion?.root.as_ref()?.times.len() as u64 + markers + 2);
    let side = |mirrored: bool| {
        let motions = clips.clone().map(|clip| if mirrored { clip.mirrored.as_ref() } else { Some(&clip.motion) });
        let samples = count * motions.map(|motion| samples(motion).unwrap_or(1)).sum::<u64>();
        8 * count * markers + 64 * samples.min(room(data) as u64)
    };
    side(false) + side(true)
}

/// Whether the paths would fit `room` samples, every lap of each clip takes one of any other, and no root jumps.
fn go_together(cycles: &[Cycle], roots: &[Option<&RootPath>], room: usize) -> bool {
    // The place for a path that is missing is as large as a sample.
    let samples = roots.iter().map(|root| root.map_or(1, |path| path.times().len() + cycles[0].count() + 2));
    samples.fold(0, usize::saturating_add) <= room / cycles.len()
        && cycles.iter().all(|cycle| cycle.count() == cycles[0].count() && cycle.duration() > 0.0)
        && roots.iter().flatten().all(|path| !path.jumps())
}

/// The path of a clip that follows `leader` through one lap of `length`. Its corners move to the nearest tick.
fn retimed(path: &RootPath, follower: &Cycle, leader: &Cycle, length: Ticks) -> RootPath {
    let corners = path.times().iter().map(|&tick| leader.place(follower.phase(0, Ticks(tick).fine()), false).1);
    let mut times: Vec<u32> =
        corners.chain(leader.marker_times()).map(|time| ((time + FINE / 2) / FINE) as u32).collect();
    times.extend([0, length.0]);
    times.sort_unstable();
    times.dedup();
    let place = |tick: u32| follower.place(leader.phase(0, Ticks(tick).fine()), false);
    let sample = |&tick: &u32| {
        let (from, to) = (place(0), place(tick));
        path.between(from.1, to.0 - from.0, to.1)
    };
    RootPath::through(&times, &Vec::from_iter(times.iter().map(sample)))
}
