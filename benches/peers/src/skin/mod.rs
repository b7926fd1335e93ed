//! The skin case: each side advances every clock, and fills one buffer with every player's skinning matrices.

mod clips;
mod scene;

use crate::{
    Result,
    cast::{self, FRAME, Part},
    report::{Agreement, Report, Times, timed},
};
use bevy_math::{Mat4, Vec3};
use scene::Scene;
use std::path::Path;
use throng::{Batch, EventQueue, Mat3x4, Ticks, author::ModelSource};

const MODEL: &str = "quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf";
const FRAMES_PER_ROUND: u32 = 4;
/// How far from a joint the compared points are, in metres.
const SHELL: f32 = 0.1;
/// `throng` bakes to within 1/4,000 of a model's size, which for the mannequin is about 0.7 mm.
const LIMIT_MM: f32 = 1.0;

/// Reads the mannequin's joints and raw keys, from which each side makes its own clips.
pub fn read(corpus: Option<&Path>) -> Result<ModelSource> {
    let corpus =
        corpus.ok_or("the skin case needs THRONG_CORPUS or --corpus: the folder above quaternius-mannequin/")?;
    Ok(throng::import::read(corpus.join(MODEL))?)
}

pub fn run(source: &ModelSource, players: u32, rounds: u32) -> Result<Report> {
    let lengths = source.takes.iter().map(|take| Ticks::from_seconds(take.seconds()));
    let parts = cast::draw(players, &lengths.collect::<throng::Result<Vec<_>>>()?);
    race(source, &parts, &parts, rounds)
}

/// The sides' parts differ only in the test of the check.
fn race(source: &ModelSource, bevy_parts: &[Part], throng_parts: &[Part], rounds: u32) -> Result<Report> {
    let mut scene = Scene::new(source, bevy_parts)?;
    let pivots: Vec<_> = scene.inverse_binds().iter().map(|matrix| Vec3::from(matrix.inverse().translation)).collect();

    let names: Vec<_> = source.takes.iter().map(|take| take.name.as_str()).collect();
    let mut crowds = cast::crowds(&source.build()?, &names, throng_parts)?;
    let mut queue = EventQueue::new();
    let mut palettes = vec![Mat3x4::IDENTITY; scene.palettes().len()];

    let mut times = Times::new(&crowds);
    let (mut matrices, mut worst_mm) = (0, 0f32);
    for round in 0..=rounds {
        let mut seconds = 0.0;
        timed(&mut seconds, || (0..FRAMES_PER_ROUND).for_each(|_| scene.frame()));
        times.bevy.push(seconds / f64::from(FRAMES_PER_ROUND));

        for (crowd, (simd, times)) in crowds.iter_mut().zip(&mut times.throng) {
            // What the last back end wrote must not pass for this one's work.
            palettes.fill(Mat3x4 { rows: [[f32::NAN; 4]; 3] });
            let mut seconds = 0.0;
            for _ in 0..FRAMES_PER_ROUND {
                timed(&mut seconds, || {
                    crowd.step(FRAME, &mut queue)?;
                    crowd.skin(Batch::all(), &mut palettes[..])
                })?;
            }
            times.push(seconds / f64::from(FRAMES_PER_ROUND));

            for (index, (bevy, throng)) in scene.palettes().iter().zip(&palettes).enumerate() {
                let (player, joint) = (index / pivots.len(), index % pivots.len());
                let mm = distance(bevy, throng, pivots[joint]) * 1e3;
                if mm.is_nan() || mm > LIMIT_MM {
                    let (clip, joint) = (names[throng_parts[player].clip], source.skins[0].joints[joint]);
                    let place = format!("player {player} (clip {clip:?}), joint {:?}", source.joints[joint].name);
                    return Err(format!("poses differ by {mm} mm in round {round} on {simd}: {place}").into());
                }
                worst_mm = worst_mm.max(mm);
            }
            matrices += palettes.len();
        }
    }
    Ok(Report {
        case: "skin",
        players: throng_parts.len() as u32,
        clips: names.len(),
        rounds,
        frames_per_round: FRAMES_PER_ROUND,
        item: "matrix",
        rows: times.rows(palettes.len()),
        agreement: Agreement::Poses { matrices, worst_mm, limit_mm: LIMIT_MM },
    })
}

/// How far apart two skinning matrices put a joint and three points around it, at most. NaN if either holds one.
fn distance(bevy: &Mat4, throng: &Mat3x4, pivot: Vec3) -> f32 {
    let apart = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|axis| {
        let point = pivot + axis * SHELL;
        let theirs = Vec3::from_array(throng.transform_point(point.to_array().into()).to_array());
        bevy.transform_point3(point).distance(theirs)
    });
    apart.into_iter().fold(0.0, |most, next| if next.is_nan() || next > most { next } else { most })
}

#[cfg(test)]
mod tests {
    use super::*;
    use throng::{
        author::{Channel, JointSource, SkinSource, Take},
        glam::Quat,
    };

    /// An arm that turns by a radian a second, with a wrist that its take holds away from rest.
    fn arm() -> ModelSource {
        let turn =
            Channel::rotation(0, (0..=24).map(|key| (key as f64 / 24.0, Quat::from_rotation_z(key as f32 / 24.0))));
        let hold = Channel::translation(1, [(0.0, [1.0, 0.5, 0.0].into())]);
        let binds = [0.0, -1.0].map(|x| throng::Transform::from_translation([x, 0.0, 0.0].into()).into());
        ModelSource::new("arm")
            .joint(JointSource::new("shoulder"))
            .joint(JointSource::new("wrist").parent(0).at([1.0, 0.0, 0.0]))
            .skin(SkinSource::new("skin", [0, 1]).inverse_binds(binds.to_vec()))
            .take(Take::new("wave").channel(turn).channel(hold))
    }

    #[test]
    fn the_same_pose_passes_and_one_a_frame_later_fails() {
        let part = Part { clip: 0, start: Ticks(6), speed: 1.0 };
        let report = race(&arm(), &[part], &[part], 1).unwrap();
        assert!(matches!(report.agreement, Agreement::Poses { matrices: 4.., .. }));
        let error = race(&arm(), &[part], &[Part { start: Ticks(606), ..part }], 1).err().unwrap();
        assert!(error.to_string().starts_with("poses differ by"), "{error}");
    }
}
