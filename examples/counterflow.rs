//! Writes the trajectories of two streams of people who walk against each other, as CSV for `throng follow`. Each makes for
//! a point at the far end of a street, and `dodgy_2d` steers it round the others.
//!
//! `cargo run --release --example counterflow > counterflow.csv`
//!
//! The same group of people sets out in every period. Once the flow has settled it repeats too, so a picture of one period loops.

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use std::{
    borrow::Cow,
    io::{self, BufWriter, Write},
};

const FPS: u32 = 25;
/// In frames.
const PERIOD: u32 = 48;
const PERIODS: u32 = 40;
/// How many set out in a period, from the two ends in turn.
const GROUP: u32 = 10;
/// Picks the group. With most seeds the flow never settles.
const SEED: u64 = 3;
/// In metres: the street, a person's radius, and how far one looks for others.
const LENGTH: f32 = 28.0;
const WIDTH: f32 = 9.0;
const RADIUS: f32 = 0.33;
const SIGHT: f32 = 3.0;
/// The most metres by which a goal is to one side of its start.
const SLANT: f32 = 2.0;

/// The way of one of the group that sets out in every period.
#[derive(Clone, Copy)]
struct Errand {
    /// When it sets out, within the period.
    frame: u32,
    start: Vec2,
    /// Beyond the street's end, so that nobody slows or turns to reach it exactly.
    goal: Vec2,
    speed: f32,
}

impl Errand {
    /// The velocity that it would have here in an empty street.
    fn wanted(self, place: Vec2) -> Vec2 {
        (self.goal - place).normalize() * self.speed
    }
}

struct Person {
    id: u32,
    agent: Agent,
    errand: Errand,
}

fn group() -> Vec<Errand> {
    let mut random = fastrand::Rng::with_seed(SEED);
    let errand = |number: u32| {
        let way = if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        let across = (number as f32 + random.f32()) / GROUP as f32;
        Errand {
            frame: random.u32(..PERIOD),
            start: Vec2::new(-way * LENGTH / 2.0, across * WIDTH),
            goal: Vec2::new(way * (LENGTH / 2.0 + SIGHT), across * WIDTH + (2.0 * random.f32() - 1.0) * SLANT),
            speed: 1.0 + 0.7 * random.f32(),
        }
    };
    (0..GROUP).map(errand).collect()
}

fn step(people: &mut [Person]) {
    let seconds = 1.0 / FPS as f32;
    let options = AvoidanceOptions { obstacle_margin: 0.0, time_horizon: 1.5, obstacle_time_horizon: 1.0 };
    let avoiding = |Person { id, agent, errand }: &Person| {
        let is_near = |other: &&Person| other.id != *id && other.agent.position.distance(agent.position) < SIGHT;
        let neighbours = Vec::from_iter(people.iter().filter(is_near).map(|other| Cow::Borrowed(&other.agent)));
        agent.compute_avoiding_velocity(&neighbours, &[], errand.wanted(agent.position), 2.0, seconds, &options)
    };
    let velocities = Vec::from_iter(people.iter().map(avoiding));
    for (Person { agent, .. }, velocity) in people.iter_mut().zip(velocities) {
        agent.velocity = velocity;
        agent.position += velocity * seconds;
    }
}

fn main() -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout());
    writeln!(out, "# framerate: {FPS}\nid,frame,x,y")?;
    let group = group();
    let mut people = Vec::new();
    let mut id = 0;
    for frame in 0..PERIODS * PERIOD {
        for &errand in group.iter().filter(|errand| errand.frame == frame % PERIOD) {
            id += 1;
            let velocity = errand.wanted(errand.start);
            let agent = Agent { position: errand.start, velocity, radius: RADIUS, avoidance_responsibility: 1.0 };
            people.push(Person { id, agent, errand });
        }
        for Person { id, agent, .. } in &people {
            writeln!(out, "{id},{frame},{:.3},{:.3}", agent.position.x, agent.position.y)?;
        }
        step(&mut people);
        people.retain(|person| person.agent.position.x.abs() <= LENGTH / 2.0);
    }
    out.flush()
}
