//! A blend's clips, with what playing it reads of each in every frame.

use super::{
    locomotion::{self, Locomotion, Way, travel::straight},
    space::Space,
};
use crate::{
    asset::{
        clip::{
            root::RootPath,
            sync::{Cycle, SyncTrack, match_all},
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
    /// Whether it is the clip that a locomotion blend stands in. That is never in step with the others.
    pub stands: bool,
    /// The clip that a locomotion blend shows for an even mix of it and the one that stands.
    pub half_stride: Option<u16>,
    /// Each member's root path by this one's clock, for when it leads by markers. That spares the step from placing the
    /// other clips. Empty unless all go round together, and there is room.
    pub paths: [Box<[Option<RootPath>]>; 2],
}

impl Member {
    /// How long one cycle takes, in fine units. It is 0 for a still, and counts as 1 for a clip that stands.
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

    #[inline(always)]
    pub fn of(way: Way) -> Timing {
        Timing::ALL[if way.by_markers { 1 + usize::from(way.mirrored) } else { 0 }]
    }
}

impl BlendTables {
    pub fn new(blend: &BlendData, data: &ModelData, clips: &[ClipTables]) -> BlendTables {
        let standing = blend.locomotion.as_ref().and_then(|locomotion| locomotion.standing());
        let clip = |at: usize| (&data.clips[usize::from(blend.clips[at])], &clips[usize::from(blend.clips[at])]);
        let positions = 0..blend.clips.len();
        let unmarked = SyncTrack::default();
        let cycles = [0, 1].map(|side| {
            // The clip that stands has a cycle only to keep its place in the list.
            let track = |at: usize| match clip(at) {
                _ if Some(at) == standing => (&unmarked, Ticks(Ticks::PER_SECOND).fine()),
                (data, tables) => (&tables.sync_tracks[side], data.length.fine()),
            };
            match_all(&Vec::from_iter(positions.clone().map(track)))
        });
        let member = |at: usize| {
            let (data, tables) = clip(at);
            let [ours, twins] =
                cycles.each_ref().map(|cycles| cycles.as_ref().map_or(0.0, |cycles| cycles[at].duration()));
            let stands = Some(at) == standing;
            Member {
                clip: blend.clips[at],
                length: data.length.0,
                durations: if stands { [1.0; 3] } else { [data.length.fine() as f64, ours, twins] },
                has_sync_markers: tables.sync_tracks.each_ref().map(|track| track.keys != 0),
                stands,
                half_stride: blend.locomotion.as_ref().and_then(|locomotion| locomotion.half_strides[at]),
                paths: Default::default(),
            }
        };
        let members: Box<[Member]> = positions.clone().map(member).collect();
        let space = match &blend.locomotion {
            None => Space::of(&blend.shape),
            Some(locomotion) => {
                // A way that has no markers to go by is never played.
                let duration = |at: usize, way: Way| members[at].duration(Timing::of(way)).max(1.0);
                Space::Locomotion(Box::new(Locomotion::new(blend, locomotion, data, duration)))
            }
        };
        let mut tables = BlendTables { space, members, turns: false, cycles };
        for side in [0, 1] {
            let roots = Vec::from_iter(positions.clone().map(|at| tables.own_path(at, side, clips)));
            let turns = roots.iter().flatten().any(|path| path.turns());
            let retimed = tables.retimed_paths(blend, data, side, &roots);
            tables.turns |= turns;
            for (member, paths) in tables.members.iter_mut().zip(retimed) {
                member.paths[side] = paths;
            }
        }
        tables
    }

    #[inline(always)]
    pub fn is_locomotion(&self) -> bool {
        matches!(self.space, Space::Locomotion(_))
    }

    /// The path by which a member moves the root, by its own clock. `clips` are the model's.
    #[inline]
    pub fn own_path<'a>(&'a self, member: usize, side: usize, clips: &'a [ClipTables]) -> Option<&'a RootPath> {
        match &self.space {
            Space::Locomotion(locomotion) => locomotion.paths[side][member].as_ref(),
            _ => clips[usize::from(self.members[member].clip)].paths[side].as_ref(),
        }
    }

    /// One side of each member's [`Member::paths`], from their own `roots`, or nothing.
    fn retimed_paths(
        &self,
        blend: &BlendData,
        data: &ModelData,
        side: usize,
        roots: &[Option<&RootPath>],
    ) -> Vec<Box<[Option<RootPath>]>> {
        let Some(cycles) = self.cycles[side].as_deref().filter(|cycles| fit(cycles, roots, room(data))) else {
            return Vec::new();
        };
        let in_step = || (0..cycles.len()).filter(|&at| !self.members[at].stands);
        let is_in_place = |at: usize| data.clips[usize::from(blend.clips[at])].motion.root.is_none();
        let lap_for_lap = in_step().all(|at| in_step().all(|other| cycles[at].count() == cycles[other].count()));
        // A locomotion blend carries clips that stay in place at a steady speed, which needs no lap to match another.
        let steady = blend.locomotion.as_ref().filter(|_| in_step().all(is_in_place));
        if !lap_for_lap && steady.is_none() {
            return Vec::new();
        }
        let path = |leader: usize, at: usize| {
            let length = Ticks(self.members[leader].length);
            match (self.members[leader].stands, self.members[at].stands, steady) {
                (true, true, _) => roots[at].cloned(),
                (true, false, _) | (false, true, _) => None,
                (false, false, Some(steady)) if cycles[at].count() != cycles[leader].count() => {
                    let seconds = length.seconds() * cycles[at].duration() / cycles[leader].duration();
                    Some(straight(locomotion::velocity(&blend.shape, steady, at, side == 1) * seconds as f32, length))
                }
                (false, false, _) => Some(retimed(roots[at]?, &cycles[at], &cycles[leader], length)),
            }
        };
        (0..cycles.len()).map(|leader| (0..cycles.len()).map(|at| path(leader, at)).collect()).collect()
    }
}

/// The samples that each side of each of a model's blends may spend.
fn room(data: &ModelData) -> usize {
    MAX_RETIMED.min(MAX_RETIMED_IN_MODEL / data.blends.len())
}

/// The most bytes, roughly, that loading a blend of a valid model spends on its cycles and paths.
pub(crate) fn most_bytes(blend: &BlendData, data: &ModelData) -> u64 {
    let clips = blend.clips.iter().map(|&clip| &data.clips[usize::from(clip)]);
    let count = blend.clips.len() as u64;
    let own_samples = |motion: &Motion| motion.root.as_ref().map_or(2, |root| root.times.len() as u64);
    // Each of a plane's clips makes about three sectors for each way of playing it, and the step copies those.
    let strides =
        |clip: &ClipData| 4_096 + 80 * (own_samples(&clip.motion) + clip.mirrored.as_ref().map_or(0, own_samples));
    let locomotion = if blend.locomotion.is_some() { clips.clone().map(strides).sum() } else { 0 };
    // A clip with no markers gets another's.
    let markers @ 1.. = clips.clone().map(|clip| clip.events.len() as u64).max().unwrap_or(0) else {
        return locomotion;
    };
    let has_path = |motion: &&Motion| motion.root.is_some() || blend.locomotion.is_some();
    let samples = |motion: Option<&Motion>| Some(own_samples(motion.filter(has_path)?) + markers + 2);
    let side = |mirrored: bool| {
        let motions = clips.clone().map(|clip| if mirrored { clip.mirrored.as_ref() } else { Some(&clip.motion) });
        let samples = count * motions.map(|motion| samples(motion).unwrap_or(1)).sum::<u64>();
        8 * count * markers + 64 * samples.min(room(data) as u64)
    };
    locomotion + side(false) + side(true)
}

/// Whether the retimed paths would fit `room` samples, no clip is a still, and no root jumps.
fn fit(cycles: &[Cycle], roots: &[Option<&RootPath>], room: usize) -> bool {
    // The place for a path that is missing is as large as a sample.
    let samples =
        |(root, cycle): (&Option<&RootPath>, &Cycle)| root.map_or(1, |it| it.times().len() + cycle.count() + 2);
    roots.iter().zip(cycles).map(samples).fold(0, usize::saturating_add) <= room / cycles.len()
        && cycles.iter().all(|cycle| cycle.duration() > 0.0)
        && roots.iter().flatten().all(|path| !path.jumps())
}

/// The path of a clip that follows `leader` through one lap of `length`. Its corners move to the nearest tick.
fn retimed(path: &RootPath, own: &Cycle, leader: &Cycle, length: Ticks) -> RootPath {
    let corners = path.times().iter().map(|&tick| leader.place(own.phase(0, Ticks(tick).fine()), false).1);
    let mut times: Vec<u32> =
        corners.chain(leader.marker_times()).map(|time| ((time + FINE / 2) / FINE) as u32).collect();
    times.extend([0, length.0]);
    times.sort_unstable();
    times.dedup();
    let place = |tick: u32| own.place(leader.phase(0, Ticks(tick).fine()), false);
    let sample = |&tick: &u32| {
        let (first_lap, start) = place(0);
        let (lap, time) = place(tick);
        path.between(start, lap - first_lap, time)
    };
    RootPath::through(&times, &Vec::from_iter(times.iter().map(sample)))
}
