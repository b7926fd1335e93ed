//! The baked detail level: a model's palettes are computed once, and a player is just a place among them.

use super::{
    batch::{Batch, Players},
    jobs::{self, Run},
    models::Size,
    scratch::{Home, with_scratch},
};
use crate::{
    asset::{
        keys::Keys,
        model::Model,
        transform::{Mat3x4, Transform},
    },
    crowd::{Crowd, api::pose_requests::Sample, layer::locomotion::shown::Showing},
    error::{Error, Result},
    player::Player,
    simd::Out,
    time::Ticks,
};
use bytemuck::{Pod, Zeroable};
use glam::Affine3A;
use std::{cell::Cell, fmt};

/// The most matrices in a table: 3 GiB, which is more than a GPU can bind.
const MAX_MATRICES: u64 = 1 << 26;

/// A baked player costs less than listing it as a job does, so a list no longer than this is done in one pass, on the
/// calling thread.
const MAX_DIRECT: usize = 1 << 17;

/// A player's place in a [`BakedTable`]. Its palette is the two frames' palettes, mixed by `fraction`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BakedPose {
    /// The frames before and after the player's time.
    pub frames: [u32; 2],
    /// How far it is from the first to the second, from 0 to 1.
    pub fraction: f32,
}

/// The skinning matrices of all of a model's clips and their mirrored twins, at a fixed rate, to upload once.
///
/// Frame 0 is the rest pose. Additive clips are left out. After a hot reload, bake the table again.
#[derive(Clone)]
pub struct BakedTable {
    model: Model,
    /// Two for each clip, the second for its twin.
    strips: Vec<Strip>,
    frames: usize,
    matrices: Vec<Mat3x4>,
}

/// One clip's frames, which are evenly spaced from its start to its very end.
#[derive(Clone, Copy, Default)]
struct Strip {
    first: u32,
    gaps: u32,
    /// `gaps` over the clip's length in fine units, times 2⁶⁴ and rounded up.
    gaps_per_fine: u64,
}

impl BakedTable {
    /// Bakes each clip at `fps` frames a second or a little more, so that a frame falls on its end. `fps` is from 1
    /// to 1,000.
    pub fn new(model: &Model, fps: f32) -> Result<BakedTable> {
        if !(1.0..=1_000.0).contains(&fps) {
            return Err(Error::OutOfRange { what: "fps", value: fps.into(), min: 1.0, max: 1_000.0 });
        }
        let mut strips = Vec::new();
        let mut sources = Vec::new();
        let mut frames = 1u64;
        for clip in &model.data().clips {
            let length = clip.length.fine();
            // The slack keeps a length that is a whole number of frames, but for rounding, from getting one more.
            let gaps = (clip.length.seconds() * f64::from(fps) * 0.999_999).ceil();
            let mut strip = Strip::default();
            for motion in [Some(&clip.motion), clip.mirrored.as_ref()] {
                if let Some(motion) = motion.filter(|_| !clip.additive) {
                    let gaps_per_fine = ((gaps as u128) << 64).div_ceil(length.max(1) as u128) as u64;
                    strip = Strip { first: frames as u32, gaps: gaps as u32, gaps_per_fine };
                    sources.push((&motion.keys, length, strip.gaps));
                    frames += u64::from(strip.gaps) + 1;
                }
                strips.push(strip);
            }
        }

        // Every frame poses every joint, so a big skeleton counts even if its skins are small.
        let skeleton = model.skeleton();
        let size = frames * skeleton.palette_len().max(skeleton.joints().len()).max(1) as u64;
        let mut matrices = Vec::new();
        if size > MAX_MATRICES || matrices.try_reserve_exact(frames as usize * skeleton.palette_len()).is_err() {
            let why = format!("needs {size} matrices at {fps} fps, which is too many; bake it at a lower rate");
            return Err(Error::Invalid(format!("{} {why}", model.label())));
        }
        let mut baker = Baker { model, locals: vec![Transform::IDENTITY; skeleton.joints().len()], joints: Vec::new() };
        baker.push(skeleton.rest_keys(), 0, &mut matrices);
        for (keys, length, gaps) in sources {
            for frame in 0..=gaps {
                let time = i128::from(length) * i128::from(frame) / i128::from(gaps.max(1));
                baker.push(keys, time as i64, &mut matrices);
            }
        }
        Ok(BakedTable { model: model.clone(), strips, frames: frames as usize, matrices })
    }

    /// Every frame's palette. Frame `f`'s starts at `f * palette_len()`.
    pub fn matrices(&self) -> &[Mat3x4] {
        &self.matrices
    }

    /// How many matrices a frame has.
    pub fn palette_len(&self) -> usize {
        self.model.skeleton().palette_len()
    }

    /// How many frames there are.
    pub fn frame_count(&self) -> usize {
        self.frames
    }

    fn check(&self, model: &Model) -> Result<()> {
        let owner = self.model.name();
        let other = model.name();
        if std::ptr::eq(self.model.data(), model.data()) {
            Ok(())
        } else if owner == other {
            let why = "was loaded again after this table was baked; bake it from the model that the crowd has now";
            Err(Error::Invalid(format!("{} {why}", model.label())))
        } else {
            Err(Error::WrongModel { what: "baked table", owner: owner.to_owned(), model: other.to_owned() })
        }
    }

    /// The place of the first of the base layer's heaviest samples.
    #[inline(always)]
    fn pose(&self, crowd: &Crowd, slot: u32, ahead: Ticks) -> BakedPose {
        let mut heaviest: Option<Sample> = None;
        crowd.for_each_sample_of(Showing::OneClip, slot, ahead, |sample| {
            if sample.layer == 0 && heaviest.is_none_or(|other| sample.weight > other.weight) {
                heaviest = Some(sample);
            }
        });
        heaviest.map(|sample| self.place(&sample)).unwrap_or_default()
    }

    /// Places `players` for as long as each plays one clip of this model, and returns how many that was. It
    /// compares model ids only, so one of the crowd's players must have passed [`BakedTable::check`] first.
    #[inline(never)]
    fn place_lone_clips(&self, crowd: &Crowd, players: &[Player], ahead: Ticks, poses: &mut [BakedPose]) -> usize {
        let id = self.model.id();
        for (done, (&player, pose)) in players.iter().zip(poses).enumerate() {
            match crowd.lone_sample_of(player, ahead) {
                Some((model, sample)) if model == id => *pose = self.place(&sample),
                _ => return done,
            }
        }
        players.len()
    }

    #[inline(always)]
    fn place(&self, sample: &Sample) -> BakedPose {
        let Some(&Strip { first, gaps, gaps_per_fine }) = self.strips.get(sample.keys.0 as usize) else {
            return BakedPose::default();
        };
        // In fixed point, with 32 bits of frames and 32 of fraction.
        let at = ((u128::from(sample.time as u64) * u128::from(gaps_per_fine)) >> 32) as u64;
        let frame = ((at >> 32) as u32).min(gaps);
        let fraction = (at as u32 >> 8) as f32 / (1 << 24) as f32;
        BakedPose { frames: [first + frame, first + (frame + 1).min(gaps)], fraction }
    }
}

impl fmt::Debug for BakedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BakedTable").field("model", &self.model).field("frames", &self.frames).finish_non_exhaustive()
    }
}

struct Baker<'a> {
    model: &'a Model,
    locals: Vec<Transform>,
    joints: Vec<Affine3A>,
}

impl Baker<'_> {
    fn push(&mut self, keys: &Keys, time: i64, out: &mut Vec<Mat3x4>) {
        let skeleton = self.model.skeleton();
        keys.sample(skeleton.rest(), time, &mut self.locals, &mut []);
        self.joints.clear();
        for (joint, local) in skeleton.joints().iter().zip(&self.locals) {
            self.joints
                .push(joint.parent().map_or(Affine3A::IDENTITY, |parent| self.joints[parent]) * local.to_affine());
        }
        let entries = skeleton.skins().iter().flat_map(|skin| skin.joints().iter().zip(skin.inverse_binds()));
        out.extend(entries.map(|(joint, bind)| Mat3x4::from(self.joints[usize::from(*joint)]) * *bind));
    }
}

thread_local!(static SCRATCH: Home<Vec<BakedPose>> = const { Cell::new(None) });

pub(super) fn poses(crowd: &Crowd, batch: Batch<'_>, table: &BakedTable, mut out: Out<'_, BakedPose>) -> Result<usize> {
    batch.refuse_pacing("baked poses")?;
    batch.refuse_changed_poses("baked poses")?;
    if let (Players::Listed(players), None) = (&batch.players, batch.offsets)
        && players.len() <= out.len().min(MAX_DIRECT)
    {
        let ahead = batch.ticks_ahead()?;
        return with_scratch(&SCRATCH, |poses| {
            poses.resize(poses.len().max(players.len()), BakedPose::default());
            let poses = &mut poses[..players.len()];
            let mut done = 0;
            while let Some(&player) = players.get(done) {
                table.check(crowd.model_of(player)?)?;
                poses[done] = table.pose(crowd, player.slot, ahead);
                done += 1 + table.place_lone_clips(crowd, &players[done + 1..], ahead, &mut poses[done + 1..]);
            }
            out.copy(0, poses);
            Ok(players.len())
        });
    }
    let size_of = |model: &Model| table.check(model).map(|()| Size::one_item(1));
    jobs::run(crowd, batch, out, &size_of, &|Run { ahead, jobs, out, origin, .. }| {
        for job in jobs {
            out.copy((job.offset - origin) as usize, &[table.pose(crowd, job.slot, ahead)]);
        }
    })
}
