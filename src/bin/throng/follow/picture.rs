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
        canvas::{Canvas, EVENT_COLORS, FAINT, INK, LETTER_WIDTH, LINE_HEIGHT, PAPER, mix},
        encode,
        raster::Raster,
        shape,
    },
    report::{Failure, Outcome},
    words,
};
use throng::{
    Foot,
    glam::{Vec2, Vec3, Vec3Swizzles},
};

/// How many frames a footprint shows for.
const LINGER: u64 = 20;
/// How long a frame lasts, in hundredths of a second.
const DELAY: u16 = 100 / RATE as u16;

#[derive(clap::Args)]
#[command(next_help_heading = "The picture")]
pub struct PictureArgs {
    /// The time at which it starts, in the file's seconds [default: when the most people are there]
    #[arg(long, value_name = "S", allow_negative_numbers = true, value_parser = parse_time, requires = "output")]
    from: Option<f64>,
    /// How long it lasts
    #[arg(long, value_name = "S", default_value = "6", value_parser = within(0.04, 600.0), requires = "output")]
    seconds: f32,
    /// How many shots, up to 25 a second; fewer make a smaller file [default: 25 a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), requires = "output")]
    frames: Option<u64>,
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
    /// How many colours; fewer make a smaller file
    #[arg(long, value_name = "N", default_value_t = 128, requires = "output")]
    #[arg(value_parser = clap::value_parser!(u16).range(16..=256))]
    colors: u16,
}

fn parse_time(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|time: &f64| time.is_finite()).ok_or("it must be a number of seconds")
}

pub struct Picture<'a> {
    /// Each with how long it shows.
    shots: Vec<(Canvas, u16)>,
    /// The frame of each shot in order, and then the frame at which the picture ends.
    frames: Vec<u64>,
    colors: usize,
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
        let shots = args.frames.unwrap_or(count);
        if shots > count {
            let seconds = args.seconds;
            return Err(Failure::Message(format!("--frames is {shots}, but {seconds} s have only {count}")));
        }
        if shots * (args.size[0] * args.size[1]) as u64 > MAX_PIXELS as u64 {
            let advice = "lower --seconds, --frames or --size";
            return Err(Failure::Message(format!("{shots} shots of this size pass {MAX_PIXELS} pixels; {advice}")));
        }
        let end = paths.iter().map(Path::last).max().unwrap_or(0);
        let around_busiest = || busiest(paths).saturating_sub(count / 2).min((end + 1).saturating_sub(count));
        let first = args.from.map_or_else(around_busiest, |time| survey.frame(time));
        let last = first.saturating_add(count - 1);
        let frames = Vec::from_iter((0..=shots).map(|shot| first.saturating_add(shot * count / shots)));

        let shown = |path: &Path| path.first.max(first)..=path.last().min(last);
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
        Ok(Picture {
            shots: Vec::new(),
            frames,
            colors: args.colors.into(),
            camera,
            size: args.size,
            floor,
            height,
            walker,
            survey,
        })
    }

    /// Draws the frame that `walk` has come to, if it is one of the picture's.
    pub fn shoot(&mut self, walk: &Walk, landings: &[Landing]) -> Outcome {
        let later = self.frames.binary_search(&walk.frame).ok().and_then(|shot| self.frames.get(shot + 1));
        let Some(&next_frame) = later else { return Ok(()) };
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
            let color = color_of(&walk.paths[walk.indices[at]]);
            for mut part in shape::parts(&walk.crowd, player, skeleton, &self.walker.meshes)? {
                for position in &mut part.positions {
                    *position = placement.transform_point3(*position);
                }
                raster.mesh(&part.positions, &part.triangles, part.paint.color(color));
            }
        }
        let mut shot = raster.finish();
        let caption = format!("{:.2} s  {}", self.survey.time(walk.frame), words::count(walk.players.len(), "agent"));
        // A zoomed picture has people behind its caption.
        shot.fill(0..caption.len() * LETTER_WIDTH + 16, 0..LINE_HEIGHT + 10, PAPER);
        shot.text(8, 6, &caption, INK);
        self.shots.push((shot, DELAY * (next_frame - walk.frame) as u16));
        Ok(())
    }

    /// It is an error if nobody was there for any of the shots.
    pub fn to_gif(&self) -> Result<Vec<u8>, String> {
        if self.shots.is_empty() {
            return Err("nobody is there in any of its shots; raise --frames".into());
        }
        encode::gif(&self.shots, self.colors).map_err(|cause| cause.to_string())
    }
}

/// The index of a person's colour. There is one for each way along each axis, so that streams and lanes show.
fn color_of(path: &Path) -> usize {
    let way = path.place(path.last()) - path.place(path.first);
    if way.x.abs() >= way.y.abs() { usize::from(way.x < 0.0) } else { 2 + usize::from(way.y < 0.0) }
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
