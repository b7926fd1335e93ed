//! Draws some seconds of the walk, on a floor of one-metre tiles, with a mark where each foot lands.

use super::{
    feet::Landing,
    paths::{Path, RATE, Survey},
    walk::Walk,
    walker::Walker,
};
use crate::{
    draw::{
        MAX_PIXELS,
        args::{parse_size, within},
        camera::{Camera, bounds},
        canvas::{Canvas, EVENT_COLORS, FAINT, INK, PAPER, mix},
        raster::Raster,
        shape,
    },
    report::{Failure, Outcome},
    words,
};
use std::ops::RangeInclusive;
use throng::{
    Foot,
    glam::{Vec2, Vec3, Vec3Swizzles},
};

/// How many frames a footprint shows for.
const LINGER: u64 = 20;
/// How long a shot shows for, in hundredths of a second.
const DELAY: u16 = 100 / RATE as u16;

#[derive(clap::Args)]
#[command(next_help_heading = "The picture")]
pub struct PictureArgs {
    /// The time at which it starts, in the file's seconds [default: when the most people are there]
    #[arg(long, value_name = "S", allow_negative_numbers = true, requires = "output")]
    from: Option<f64>,
    /// How long it lasts
    #[arg(long, value_name = "S", default_value = "6", value_parser = within(0.04, 600.0), requires = "output")]
    seconds: f32,
    /// Its size in pixels
    #[arg(long, value_name = "WxH", default_value = "900x450", value_parser = parse_size, requires = "output")]
    size: [usize; 2],
    /// Degrees round to look from. At 0, x runs to the right [default: across the longer side]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, requires = "output")]
    #[arg(value_parser = within(-360.0, 360.0))]
    turn: Option<f32>,
    /// Degrees to look down by
    #[arg(long, value_name = "DEGREES", default_value = "30", value_parser = within(0.0, 90.0), requires = "output")]
    tilt: f32,
    /// At 1 everybody is in view
    #[arg(long, value_name = "X", default_value = "1", value_parser = within(0.1, 100.0), requires = "output")]
    zoom: f32,
}

pub struct Picture<'a> {
    /// Each with how long it shows.
    pub shots: Vec<(Canvas, u16)>,
    frames: RangeInclusive<u64>,
    camera: Camera,
    size: [usize; 2],
    /// The corners of the floor, as x and z.
    floor: [Vec2; 2],
    height: f32,
    walker: &'a Walker,
    survey: Survey,
}

impl<'a> Picture<'a> {
    pub fn new(args: &PictureArgs, walker: &'a Walker, paths: &[Path], survey: Survey) -> Outcome<Picture<'a>> {
        let count = ((f64::from(args.seconds) * RATE).round() as u64).max(1);
        if count * (args.size[0] * args.size[1]) as u64 > MAX_PIXELS as u64 {
            let advice = "lower --seconds or --size";
            return Err(Failure::Message(format!("{count} shots of this size pass {MAX_PIXELS} pixels; {advice}")));
        }
        let end = paths.iter().map(Path::last).max().unwrap_or(0);
        let around_busiest = || busiest(paths).saturating_sub(count / 2).min((end + 1).saturating_sub(count));
        let first = args.from.map_or_else(around_busiest, |time| survey.frame(time));
        let frames = first..=first.saturating_add(count - 1);

        let shown = |path: &Path| path.first.max(first)..=path.last().min(*frames.end());
        let places = paths.iter().flat_map(|path| shown(path).map(|frame| path.place(frame)));
        let places = Vec::from_iter(places.map(|place| Vec3::new(place.x, 0.0, place.y)));
        if places.is_empty() {
            let [start, end] = [0, end].map(|frame| survey.time(frame));
            let advice = format!("the file runs from {start:.2} to {end:.2} s");
            return Err(Failure::Message(format!("nobody is there in the seconds that --from picks; {advice}")));
        }
        let height = walker.model.skeleton().stature().map_or(1.8, |stature| stature.height);
        let [least, most] = bounds(places.iter().copied()).map(Vec3Swizzles::xz);
        let floor = [least - 0.4 * height, most + 0.4 * height];
        let corner =
            |corner: usize| Vec3::new(floor[corner & 1].x, height * (corner >> 2) as f32, floor[corner >> 1 & 1].y);
        let turn = args.turn.unwrap_or(if most.x - least.x >= most.y - least.y { 0.0 } else { 90.0 });
        let size = Vec2::from_array(args.size.map(|pixels| pixels as f32));
        let camera = Camera::framing(&Vec::from_iter((0..8).map(corner)), turn, args.tilt, 1.1 * args.zoom, size);
        Ok(Picture { shots: Vec::new(), frames, camera, size: args.size, floor, height, walker, survey })
    }

    /// Draws the frame that `walk` has come to, if it is one of the picture's.
    pub fn shoot(&mut self, walk: &Walk, landings: &[Landing]) -> Outcome {
        if !self.frames.contains(&walk.frame) {
            return Ok(());
        }
        let mut raster = Raster::new(&self.camera, self.size, 0.0);
        raster.floor(|point| {
            let is_inside = point.xz().cmpge(self.floor[0]).all() && point.xz().cmple(self.floor[1]).all();
            let is_dark = point.xz().floor().element_sum() % 2.0 == 0.0;
            if is_inside { mix(PAPER, FAINT, if is_dark { 0.55 } else { 0.2 }) } else { PAPER }
        });
        for landing in landings.iter().rev().take_while(|landing| walk.frame - landing.frame < LINGER) {
            let left = 1.0 - (walk.frame - landing.frame) as f32 / LINGER as f32;
            let color = EVENT_COLORS[if landing.foot == Foot::Left { 0 } else { 2 }];
            raster.ring(
                Vec3::new(landing.place.x, 0.0, landing.place.y),
                [0.0, 0.035 * self.height * left.sqrt()],
                color,
            );
        }

        let skeleton = self.walker.model.skeleton();
        for (at, &player) in walk.players.iter().enumerate() {
            let placement = walk.placement(at);
            for mut part in shape::parts(&walk.crowd, player, skeleton, &self.walker.meshes)? {
                for position in &mut part.positions {
                    *position = placement.transform_point3(*position);
                }
                raster.mesh(&part.positions, &part.triangles, part.paint.color(walk.indices[at]));
            }
        }
        let mut shot = raster.finish();
        let caption = format!("{:.2} s  {}", self.survey.time(walk.frame), words::count(walk.players.len(), "agent"));
        shot.text(8, 6, &caption, INK);
        self.shots.push((shot, DELAY));
        Ok(())
    }
}

/// The middle of the first run of frames that has the most people in it.
fn busiest(paths: &[Path]) -> u64 {
    let mut changes = Vec::from_iter(paths.iter().flat_map(|path| [(path.first, 1), (path.last() + 1, -1)]));
    changes.sort_unstable();
    let mut people = 0;
    let mut best = (0, 0);
    for &[(from, change), (to, _)] in changes.array_windows() {
        people += change;
        if people > best.0 {
            best = (people, from.midpoint(to));
        }
    }
    best.1
}
