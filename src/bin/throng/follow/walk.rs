//! A real crowd that walks along the paths, frame by frame.

use super::{
    paths::{Path, RATE},
    walker::Walker,
};
use crate::report::Outcome;
use throng::{
    Course, Crowd, EventQueue, Follower, Play, Player, Ticks,
    glam::{Affine3A, Vec2, Vec3},
};
use xxhash_rust::xxh3::xxh3_64;

pub const FRAME: Ticks = Ticks(Ticks::PER_SECOND / RATE as u32);

pub struct Walk<'a> {
    pub crowd: Crowd,
    /// Those of the step that led to this frame. A player's tag is the index of its path.
    pub events: EventQueue,
    pub frame: u64,
    /// The people who are there, as three columns.
    pub players: Vec<Player>,
    pub indices: Vec<usize>,
    courses: Vec<Course>,
    pub paths: &'a [Path],
    /// How many of the paths have started.
    started: usize,
    walker: &'a Walker,
    follower: Follower,
}

impl<'a> Walk<'a> {
    /// A walk that has yet to come to its first frame.
    pub fn new(walker: &'a Walker, paths: &'a [Path]) -> Outcome<Walk<'a>> {
        Ok(Walk {
            crowd: Crowd::from(&walker.model),
            events: EventQueue::new(),
            frame: 0,
            players: Vec::new(),
            indices: Vec::new(),
            courses: Vec::new(),
            paths,
            started: 0,
            walker,
            // The paths are smooth already, and any lag would show as slide.
            follower: Follower::new(&walker.model, walker.blend)?.smoothing(0.0),
        })
    }

    /// Goes on to the next frame that has anybody in it, and says whether there was one.
    pub fn advance(&mut self) -> Outcome<bool> {
        for at in (0..self.players.len()).rev() {
            if self.paths[self.indices[at]].last() <= self.frame {
                self.crowd.despawn(self.players.remove(at))?;
                self.indices.remove(at);
                self.courses.remove(at);
            }
        }
        let velocities = Vec::from_iter(self.indices.iter().map(|&index| self.paths[index].velocity(self.frame)));
        self.follower.follow(&mut self.crowd, &self.players, &velocities, FRAME, &mut self.courses)?;
        self.crowd.step(FRAME, &mut self.events)?;
        self.frame = match (self.players.is_empty(), self.paths.get(self.started)) {
            (false, _) => self.frame + 1,
            (true, Some(next)) => next.first,
            (true, None) => return Ok(false),
        };
        while self.paths.get(self.started).is_some_and(|path| path.first <= self.frame) {
            self.spawn_next()?;
        }
        Ok(true)
    }

    fn spawn_next(&mut self) -> Outcome {
        let path = &self.paths[self.started];
        let play = Play::new(self.walker.blend).phase(first_phase(path)).tag(self.started as u64);
        let player = self.crowd.spawn(play)?;
        let mut course = [self.follower.start(path.first_direction().unwrap_or(Vec2::X))];
        self.follower.follow(&mut self.crowd, &[player], &[path.velocity(path.first)], Ticks(0), &mut course)?;
        self.players.push(player);
        self.indices.push(self.started);
        self.courses.extend(course);
        self.started += 1;
        Ok(())
    }

    /// From model space to the world, for the person at a position in the columns.
    pub fn placement(&self, at: usize) -> Affine3A {
        let place = self.paths[self.indices[at]].place(self.frame);
        Affine3A::from_rotation_translation(self.courses[at].rotation(), Vec3::new(place.x, 0.0, place.y))
    }
}

/// Where in its stride a person starts, so that neighbours are out of step. It goes by the square centimetre that the path
/// starts in, so a flow that repeats is walked alike each time.
fn first_phase(path: &Path) -> f32 {
    let square = (path.places[0] * 100.0).round().as_ivec2().to_array().map(i32::to_le_bytes);
    fastrand::Rng::with_seed(xxh3_64(square.as_flattened())).f32()
}
