//! What the walk's feet do: where they land, and how they slide. Both are measured from sockets.

use super::{
    paths::{Path, RATE, Survey},
    tracks::{quantile, sorted},
    walk::{FRAME, Walk},
};
use crate::{report::Outcome, words};
use throng::{
    Foot, Footstep, Mat3x4, Model,
    glam::{Vec2, Vec3, Vec3Swizzles},
};

/// Under this many metres a second a person stands, and feet that don't slide then would flatter the figure.
const WALKING: f32 = 0.1;
/// The lower toe is planted while it is within this part of the model's height of the floor.
const PLANTED: f64 = 0.015;

pub struct Landing {
    /// The index of the path.
    pub path: usize,
    /// The frame at which it had happened, and how many seconds before that it did.
    pub frame: u64,
    early: f64,
    pub foot: Foot,
    /// As x and z in the world.
    pub place: Vec2,
}

/// A walking person's lower toe, over one frame.
struct Touch {
    height: f32,
    speed: f32,
}

pub struct Feet {
    pub landings: Vec<Landing>,
    /// The left toe and the right, if the model is a humanoid.
    joints: Option<[usize; 2]>,
    height: f64,
    /// For each path, where its toes were in the last frame.
    toes: Vec<Option<[Vec3; 2]>>,
    touches: Vec<Touch>,
}

impl Feet {
    pub fn new(model: &Model, paths: usize) -> Feet {
        let skeleton = model.skeleton();
        let joints =
            skeleton.humanoid().map(|body| [0, 1].map(|side| body.toes()[side].unwrap_or(body.legs()[side][2])));
        let height = skeleton.stature().map_or(0.0, |stature| stature.height.into());
        Feet { landings: Vec::new(), joints, height, toes: vec![None; paths], touches: Vec::new() }
    }

    /// Takes note of the frame that `walk` has come to.
    pub fn watch(&mut self, walk: &Walk) -> Outcome {
        if let Some(joints) = self.joints {
            let mut sockets = joints.map(|_| vec![Mat3x4::IDENTITY; walk.players.len()]);
            for (joint, sockets) in joints.into_iter().zip(&mut sockets) {
                walk.crowd.sockets(&walk.players, joint, sockets)?;
            }
            for (at, &index) in walk.indices.iter().enumerate() {
                let placement = walk.placement(at);
                let now = sockets.each_ref().map(|sockets| placement.transform_point3(sockets[at].translation()));
                let Some(before) = self.toes[index].replace(now) else { continue };
                if walk.paths[index].velocity(walk.frame - 1).length() >= WALKING {
                    let [left, right] = [0, 1].map(|side| Touch {
                        height: before[side].y.midpoint(now[side].y),
                        speed: before[side].xz().distance(now[side].xz()) * RATE as f32,
                    });
                    self.touches.push(if left.height <= right.height { left } else { right });
                }
            }
        }
        for (event, &Footstep { foot, .. }) in walk.events.of::<Footstep>() {
            let path = event.tag() as usize;
            let toe = self.toes[path].map(|toes| toes[usize::from(foot == Foot::Right)].xz());
            let place = toe.unwrap_or_else(|| walk.paths[path].place(walk.frame));
            let early = FRAME.seconds() - event.tick().seconds();
            self.landings.push(Landing { path, frame: walk.frame, early, foot, place });
        }
        Ok(())
    }

    /// A planted toe's median speed over the ground, unless nobody walked or the model has no known toes.
    pub fn slide(&self) -> Option<f64> {
        let floor = quantile(&sorted(self.touches.iter().map(|touch| touch.height.into())), 0.05)?;
        let planted = self.touches.iter().filter(|touch| f64::from(touch.height) <= floor + PLANTED * self.height);
        quantile(&sorted(planted.map(|touch| touch.speed.into())), 0.5)
    }

    /// The landings in order of time, in the recording's own time and axes.
    pub fn to_csv(&self, paths: &[Path], survey: Survey) -> csv::Result<Vec<u8>> {
        let time = |landing: &Landing| survey.time(landing.frame) - landing.early;
        let mut landings = Vec::from_iter(&self.landings);
        landings.sort_by(|a, b| time(a).total_cmp(&time(b)).then(a.path.cmp(&b.path)));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(["id", "time", "foot", "x", "y"])?;
        for landing in landings {
            let place = survey.place(landing.place);
            let [time, x, y] = [time(landing), place.x, place.y].map(|number| format!("{number:.3}"));
            writer.write_record([as_text(&paths[landing.path].id), time, words::variant(landing.foot), x, y])?;
        }
        writer.into_inner().map_err(|error| error.into_error().into())
    }
}

/// An id that a spreadsheet would run as a formula gets the quote that keeps it text.
fn as_text(id: &str) -> String {
    let is_formula = id.starts_with(['=', '+', '-', '@']) && id.parse::<f64>().is_err();
    if is_formula { format!("'{id}") } else { id.to_owned() }
}
