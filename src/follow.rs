//! Following: from a simulation's velocities to a locomotion blend's parameters, and to the way that each agent faces.

use crate::{
    asset::{
        format::blend::Shape,
        handles::{BlendRef, Param},
        model::Model,
    },
    crowd::Crowd,
    error::{Error, Result},
    player::Player,
    time::Span,
};
use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec2};
use serde::{Deserialize, Serialize};
use std::f32::consts::PI;

/// The fastest that an agent may go along x or z, in metres a second.
const MAX_VELOCITY: f32 = 1e6;
/// A smoothed velocity under this is 0. It would otherwise dwindle into numbers that a CPU is slow to work with.
const LEAST_SPEED: f32 = 1e-6;

/// How one agent is going: its smoothed velocity, and the way that it faces.
///
/// It is all that following remembers of an agent. Keep it with the agent's position, and save and roll it back with that.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Course {
    velocity: Vec2,
    /// The sine and cosine of the heading, so that following needs no trigonometry.
    facing: Vec2,
}

impl Course {
    /// An agent that stands, turned by `heading` radians about +Y. [`Follower::start`] gives one that is under way.
    pub fn new(heading: f32) -> Course {
        Course { velocity: Vec2::ZERO, facing: facing_of(heading) }
    }

    /// The smoothed velocity, as x and z in metres a second.
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Where the model's +Z points, as x and z of a unit vector.
    pub fn facing(&self) -> Vec2 {
        self.facing
    }

    /// The model's turn about +Y, in radians from −π to π.
    pub fn heading(&self) -> f32 {
        libm::atan2f(self.facing.x, self.facing.y)
    }

    /// The same, as a rotation.
    pub fn rotation(&self) -> Quat {
        let half = facing_of(self.heading() / 2.0);
        Quat::from_xyzw(0.0, half.x, 0.0, half.y)
    }

    /// Sets the smoothed velocity at once, as after a teleport or a knock. The heading stays.
    pub fn set_velocity(&mut self, velocity: Vec2) {
        self.velocity = velocity;
    }

    /// Turns the agent at once.
    pub fn set_heading(&mut self, heading: f32) {
        self.facing = facing_of(heading);
    }
}

impl Default for Course {
    /// An agent that stands, and is not turned.
    fn default() -> Course {
        Course::new(0.0)
    }
}

fn facing_of(heading: f32) -> Vec2 {
    libm::sincosf(heading).into()
}

/// `vector` turned about +Y by the angle whose sine and cosine are `by`.
#[inline(always)]
fn turned(vector: Vec2, by: Vec2) -> Vec2 {
    Vec2::new(vector.x * by.y + vector.y * by.x, vector.y * by.y - vector.x * by.x)
}

#[inline(always)]
fn turned_back(vector: Vec2, by: Vec2) -> Vec2 {
    turned(vector, Vec2::new(-by.x, by.y))
}

/// Makes players walk at the velocities that a simulation gives their agents.
///
/// It steers a locomotion blend's parameters, so it serves every model that has parameters of those names and faces the same
/// way, whether a player plays the blend itself or a machine that has it. It gives the same bits on every platform.
///
/// ```
/// use throng::{Course, Crowd, EventQueue, Follower, author::builtin, glam::Vec2};
///
/// let model = builtin::walker();
/// let mut follower = Follower::new(&model, model.blend("Move")?)?;
/// let (mut crowd, mut events) = (Crowd::from(&model), EventQueue::new());
/// let players = [crowd.spawn(model.blend("Move")?)?];
/// let mut courses = [Course::default()];
/// for _ in 0..120 {
///     follower.follow(&mut crowd, &players, &[Vec2::new(0.7, 0.0)], 1.0 / 60.0, &mut courses)?;
///     crowd.step(1.0 / 60.0, &mut events)?;
/// }
/// assert!((courses[0].heading().to_degrees() - 90.0).abs() < 0.01);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Follower {
    /// The speed of a line, or the x and z of a plane.
    params: Vec<Param>,
    /// The way in model space that is turned to face along the velocity.
    forward: Vec2,
    /// Whether the blend is a line that has a clip for negative speeds.
    goes_backward: bool,
    smoothing: f32,
    turn_rate: f32,
    standing_speed: f32,
    /// Working memory: the new courses, and the values of each parameter.
    courses: Vec<Course>,
    values: [Vec<f32>; 2],
}

impl Follower {
    /// A follower that steers `blend`, given as a [`Blend`](crate::Blend) or a [`BlendId`](crate::BlendId).
    ///
    /// # Errors
    ///
    /// If that is not one of the model's locomotion blends.
    pub fn new(model: &Model, blend: impl Into<BlendRef>) -> Result<Follower> {
        let data = &model.data().blends[model.blend_info(blend)?.index()];
        let (params, forward) = match (&data.shape, &data.locomotion) {
            (Shape::Line { param, .. }, Some(locomotion)) => (std::slice::from_ref(param), locomotion.forward),
            (Shape::Plane { params, .. }, Some(locomotion)) => (&params[..], locomotion.forward),
            _ => {
                let why = "doesn't travel at its parameters; give it `locomotion = true`";
                return Err(Error::Invalid(format!("blend {:?} of {} {why}", data.name, model.label())));
            }
        };
        Ok(Follower {
            params: params.iter().map(|&param| model.tables().params[usize::from(param)]).collect(),
            forward,
            goes_backward: matches!(&data.shape, Shape::Line { points, .. } if points.iter().any(|&speed| speed < 0.0)),
            smoothing: 0.15,
            turn_rate: 2.0 * PI,
            standing_speed: 0.05,
            courses: Vec::new(),
            values: Default::default(),
        })
    }

    /// Sets the seconds in which a smoothed velocity closes 63% of the gap to the given one: 0.15 by default, and 0 for none.
    ///
    /// A setting that is negative or not finite is an error in [`Follower::follow`].
    #[must_use]
    pub fn smoothing(self, seconds: f32) -> Self {
        Self { smoothing: seconds, ..self }
    }

    /// Sets how fast an agent may turn, in radians a second: one turn by default. At 0, headings are the caller's to set:
    /// a plane then strafes, and a line that has a backward clip backs away.
    #[must_use]
    pub fn turn_rate(self, radians_a_second: f32) -> Self {
        Self { turn_rate: radians_a_second, ..self }
    }

    /// Sets the speed under which an agent stands and keeps its heading: 0.05 metres a second by default. From there to
    /// twice that, its feet come up to its speed.
    #[must_use]
    pub fn standing_speed(self, metres_a_second: f32) -> Self {
        Self { standing_speed: metres_a_second, ..self }
    }

    /// The course of an agent that appears with `velocity`, and faces along it already.
    pub fn start(&self, velocity: Vec2) -> Course {
        Course { velocity, facing: turned_back(velocity.normalize_or(self.forward), self.forward) }
    }

    /// Moves each of `courses` on by `time` toward its one of `velocities`, and sets its player's parameters to suit. Call
    /// it before each step, with that step's time.
    ///
    /// A velocity is x and z in the world, in metres a second. It is fastest where the players are in the order of their
    /// slots.
    ///
    /// # Errors
    ///
    /// Those of [`Follower::advance`], and a player that is stale or lacks the blend's parameters. Nothing is changed then.
    pub fn follow(
        &mut self,
        crowd: &mut Crowd,
        players: &[Player],
        velocities: &[Vec2],
        time: impl Into<Span>,
        courses: &mut [Course],
    ) -> Result<()> {
        check_length("the slice of velocities", players.len(), velocities.len())?;
        let rule = self.checked_rule(velocities, time.into(), courses)?;
        self.courses.clear();
        self.courses.extend(courses.iter().zip(velocities).map(|(&course, &velocity)| rule.advance(course, velocity)));
        let [first, second] = &mut self.values;
        first.clear();
        second.clear();
        match self.params[..] {
            [x, z] => {
                first.extend(self.courses.iter().map(|course| rule.own_velocity(course).x));
                second.extend(self.courses.iter().map(|course| rule.own_velocity(course).y));
                crowd.set_param_pair(players, [x, z], [first, second])?;
            }
            [speed] if self.goes_backward && self.turn_rate == 0.0 => {
                first.extend(self.courses.iter().map(|course| rule.own_velocity(course).dot(rule.forward)));
                crowd.set_params(players, speed, first)?;
            }
            _ => {
                first.extend(self.courses.iter().map(|course| rule.speed(course)));
                crowd.set_params(players, self.params[0], first)?;
            }
        }
        courses.copy_from_slice(&self.courses);
        Ok(())
    }

    /// Moves each of `courses` on as [`Follower::follow`] would, to the same bits, and steers no player. On copies of the
    /// courses, it gives the headings to draw between two steps.
    ///
    /// # Errors
    ///
    /// If the slices differ in length, the time or a setting is negative or not finite, or a velocity or a course is NaN or
    /// over 1,000,000 m/s along an axis. Nothing is changed then.
    pub fn advance(&self, velocities: &[Vec2], time: impl Into<Span>, courses: &mut [Course]) -> Result<()> {
        let rule = self.checked_rule(velocities, time.into(), courses)?;
        for (course, &velocity) in courses.iter_mut().zip(velocities) {
            *course = rule.advance(*course, velocity);
        }
        Ok(())
    }

    /// Checks a call and the settings, and gives the rule for its `time`.
    fn checked_rule(&self, velocities: &[Vec2], time: Span, courses: &[Course]) -> Result<Rule> {
        let seconds = time.ticks("time")?.seconds() as f32;
        check_length("the slice of courses", velocities.len(), courses.len())?;
        check_numbers("velocity", bytemuck::cast_slice(velocities))?;
        check_numbers("course's velocity or heading", bytemuck::cast_slice(courses))?;
        let settings =
            [("smoothing", self.smoothing), ("turn rate", self.turn_rate), ("standing speed", self.standing_speed)];
        if let Some((what, value)) = settings.into_iter().find(|(_, value)| !(0.0..=f32::MAX).contains(value)) {
            return Err(Error::OutOfRange { what, value: value.into(), min: 0.0, max: f32::MAX.into() });
        }
        Ok(Rule {
            lag: if self.smoothing > 0.0 { libm::expf(-seconds / self.smoothing) } else { 0.0 },
            most_turn: facing_of((self.turn_rate * seconds).min(PI)),
            forward: self.forward,
            standing_speed: self.standing_speed.max(LEAST_SPEED),
        })
    }
}

fn check_length(what: &'static str, needed: usize, given: usize) -> Result<()> {
    if given == needed { Ok(()) } else { Err(Error::Length { what, needed, given }) }
}

fn check_numbers(what: &'static str, numbers: &[f32]) -> Result<()> {
    let is_valid = |number: f32| number.abs() <= MAX_VELOCITY;
    // With no early exit, the usual case is checked in vectors.
    if numbers.iter().fold(true, |all, &number| all & is_valid(number)) {
        return Ok(());
    }
    let value = numbers.iter().copied().find(|&number| !is_valid(number)).unwrap_or(f32::NAN).into();
    Err(Error::OutOfRange { what, value, min: (-MAX_VELOCITY).into(), max: MAX_VELOCITY.into() })
}

/// A follower's settings, for one length of time. Its methods have no branch, so loops over them are vectorised.
struct Rule {
    /// The part of the gap to the given velocity that is left.
    lag: f32,
    /// The sine and cosine of the widest turn.
    most_turn: Vec2,
    forward: Vec2,
    standing_speed: f32,
}

#[inline(always)]
fn either(condition: bool, if_true: Vec2, if_false: Vec2) -> Vec2 {
    Vec2::new(if condition { if_true.x } else { if_false.x }, if condition { if_true.y } else { if_false.y })
}

impl Rule {
    #[inline(always)]
    fn advance(&self, course: Course, given: Vec2) -> Course {
        let velocity = given + (course.velocity - given) * self.lag;
        let speed = velocity.length();
        // A course of zeroed bytes faces nowhere.
        let facing = either(course.facing.length_squared() > 0.5, course.facing, Vec2::Y);

        // Each of these is the sine and cosine of an angle, times the speed.
        let wanted = turned_back(velocity, self.forward);
        let needed = turned_back(wanted, facing);
        // Near no turn at all the cosine is too flat to compare, so the sine of what would be left over is compared instead.
        let widest = Vec2::new(self.most_turn.x.copysign(needed.x), self.most_turn.y);
        let is_within_reach = needed.x.abs() * widest.y <= needed.y * widest.x.abs();
        let is_behind = (needed.x == 0.0) & (needed.y < 0.0);
        let new = either(is_within_reach & !is_behind, wanted, turned(facing, widest));
        let turns = (speed > self.standing_speed) & (self.most_turn != Vec2::Y);
        Course {
            velocity: either(speed < LEAST_SPEED, Vec2::ZERO, velocity),
            facing: either(turns, new * new.length().recip(), facing),
        }
    }

    /// What a speed is multiplied by, so that an agent comes to stand with no jolt.
    #[inline(always)]
    fn gain(&self, speed: f32) -> f32 {
        (speed * self.standing_speed.recip() - 1.0).clamp(0.0, 1.0)
    }

    #[inline(always)]
    fn speed(&self, course: &Course) -> f32 {
        let speed = course.velocity.length();
        speed * self.gain(speed)
    }

    /// The velocity in model space.
    #[inline(always)]
    fn own_velocity(&self, course: &Course) -> Vec2 {
        turned_back(course.velocity, course.facing) * self.gain(course.velocity.length())
    }
}
