//! People cross a square from door to door. `dodgy_2d` keeps them apart, a `Follower` makes them walk at its velocities,
//! and three systems that know nothing of each other read the one queue.
//!
//! `cargo run --release --example crowd -- [PEOPLE]`

use dodgy_2d::{Agent, AvoidanceOptions};
use std::{borrow::Cow, collections::HashMap, error::Error, f32::consts::TAU};
use throng::{
    Clip, Course, Crowd, EventId, EventQueue, Follower, Foot, Footstep, JointRef, Kind, Layer, Mat3x4, Play, Player,
    author::builtin,
    glam::{IVec2, Vec2, Vec3Swizzles},
};

const FRAME: f32 = 1.0 / 30.0;
/// A person's radius, and how far one looks for others, in metres.
const RADIUS: f32 = 0.3;
const SIGHT: f32 = 3.0;
const SQUARE_METRES_EACH: f32 = 6.0;

/// The simulation, which knows nothing of animation. Places and velocities are x and z, and each column goes by tag.
struct Simulation {
    agents: Vec<Agent>,
    goals: Vec<Vec2>,
    /// How fast each likes to walk, and for how many more seconds it stands at its door.
    paces: Vec<f32>,
    waits: Vec<f32>,
    side: f32,
    random: fastrand::Rng,
}

/// `dodgy_2d` has its own version of glam.
fn ours(vector: dodgy_2d::Vec2) -> Vec2 {
    vector.to_array().into()
}

fn theirs(vector: Vec2) -> dodgy_2d::Vec2 {
    vector.to_array().into()
}

impl Simulation {
    fn new(people: usize) -> Simulation {
        let columns = people.isqrt() + 1;
        let spacing = SQUARE_METRES_EACH.sqrt();
        let agent = |index: usize| Agent {
            position: theirs(Vec2::new((index % columns) as f32, (index / columns) as f32) * spacing),
            velocity: dodgy_2d::Vec2::ZERO,
            radius: RADIUS,
            avoidance_responsibility: 1.0,
        };
        let mut random = fastrand::Rng::with_seed(1);
        let mut simulation = Simulation {
            agents: (0..people).map(agent).collect(),
            goals: Vec::new(),
            paces: (0..people).map(|_| 0.8 + 0.9 * random.f32()).collect(),
            waits: vec![0.0; people],
            side: columns as f32 * spacing,
            random,
        };
        simulation.goals = (0..people).map(|index| simulation.next_door(index)).collect();
        simulation
    }

    fn place(&self, index: usize) -> Vec2 {
        ours(self.agents[index].position)
    }

    /// A place in the square, up to ten metres from a person.
    fn next_door(&mut self, index: usize) -> Vec2 {
        let way = Vec2::from_angle(TAU * self.random.f32()) * 10.0;
        (self.place(index) + way).clamp(Vec2::ZERO, Vec2::splat(self.side))
    }

    /// Moves everybody on by a frame, and gives the least distance between any two as it started.
    fn step(&mut self) -> f32 {
        let cell = |index: usize| (self.place(index) / SIGHT).floor().as_ivec2();
        let mut grid: HashMap<IVec2, Vec<usize>> = HashMap::new();
        for index in 0..self.agents.len() {
            grid.entry(cell(index)).or_default().push(index);
        }
        let options = AvoidanceOptions { obstacle_margin: 0.0, time_horizon: 1.5, obstacle_time_horizon: 1.0 };
        let mut closest = f32::MAX;
        let mut velocities = Vec::new();
        for (index, agent) in self.agents.iter().enumerate() {
            let cells = (0..9).filter_map(|around| grid.get(&(cell(index) + IVec2::new(around % 3, around / 3) - 1)));
            let others = cells.flatten().filter(|&&other| other != index).map(|&other| &self.agents[other]);
            let neighbours = Vec::from_iter(others.map(Cow::Borrowed));
            closest = neighbours.iter().map(|other| other.position.distance(agent.position)).fold(closest, f32::min);
            // People slow down over the last metre.
            let pace = if self.waits[index] > 0.0 { 0.0 } else { self.paces[index] };
            let wanted = (self.goals[index] - self.place(index)).clamp_length_max(1.0) * pace;
            velocities.push(agent.compute_avoiding_velocity(&neighbours, &[], theirs(wanted), 2.0, FRAME, &options));
        }
        for ((agent, wait), velocity) in self.agents.iter_mut().zip(&mut self.waits).zip(velocities) {
            agent.velocity = velocity;
            agent.position += velocity * FRAME;
            *wait -= FRAME;
        }
        closest
    }

    /// Those who have just come to their doors. Each waits there, and is given another.
    fn arrivals(&mut self) -> Vec<usize> {
        let arrived =
            Vec::from_iter((0..self.agents.len()).filter(|&index| self.place(index).distance(self.goals[index]) < 0.3));
        for &index in &arrived {
            self.waits[index] = 2.0;
            self.goals[index] = self.next_door(index);
        }
        arrived
    }
}

/// Stands in for a mixer.
#[derive(Default)]
pub(crate) struct Audio {
    /// Left, and right.
    pub(crate) steps: [u64; 2],
}

impl Audio {
    fn update(&mut self, events: &EventQueue) {
        for (_, footstep) in events.of::<Footstep>() {
            self.steps[usize::from(footstep.foot == Foot::Right)] += 1;
        }
    }
}

/// Stands in for particles. Half of the square is sand, and a foot that lands there raises dust.
#[derive(Default)]
pub(crate) struct Dust {
    pub(crate) raised: u64,
}

impl Dust {
    fn update(
        &mut self,
        events: &EventQueue,
        crowd: &Crowd,
        world: &Simulation,
        courses: &[Course],
    ) -> throng::Result<()> {
        for (event, footstep) in events.of::<Footstep>() {
            let index = event.tag() as usize;
            let foot = if footstep.foot == Foot::Left { JointRef::LEFT_FOOT } else { JointRef::RIGHT_FOOT };
            let foot = crowd.socket(event.player(), foot)?;
            let place = world.place(index) + (courses[index].rotation() * foot.translation()).xz();
            self.raised += u64::from(place.x < world.side / 2.0);
        }
        Ok(())
    }
}

/// Whoever comes to a door knocks on it, with the upper body alone.
pub(crate) struct Gameplay {
    arms: Layer,
    knock: Clip,
    hit: EventId,
    pub(crate) knocks: u64,
}

impl Gameplay {
    fn arrive(&self, crowd: &mut Crowd, player: Player) -> throng::Result<()> {
        crowd.play((player, self.arms), Play::once(self.knock).fade(0.15))?;
        crowd.queue((player, self.arms), Play::nothing().fade(0.2))
    }

    fn update(&mut self, events: &EventQueue) {
        self.knocks += events.named(self.hit).filter(|event| event.kind() == Kind::Begin).count() as u64;
    }
}

pub(crate) struct Square {
    pub(crate) audio: Audio,
    pub(crate) dust: Dust,
    pub(crate) gameplay: Gameplay,
    pub(crate) arrivals: usize,
    /// In metres: how far all have walked, and how near any two have come.
    pub(crate) walked: f32,
    pub(crate) closest: f32,
}

pub(crate) fn run(people: usize, seconds: f32) -> throng::Result<Square> {
    let model = builtin::walker();
    let library = model.clone().into();
    let walk = model.blend("Move")?;
    let mut world = Simulation::new(people);

    let mut crowd = Crowd::new(&library);
    let players = crowd.spawn_many((0..people as u64).map(|tag| Play::new(walk).phase(world.random.f32()).tag(tag)))?;
    let mut follower = Follower::new(&model, walk)?;
    let mut courses = vec![Course::default(); people];
    let mut events = EventQueue::new();
    let in_view = &players[..people.min(100)];
    let mut matrices = vec![Mat3x4::IDENTITY; in_view.len() * model.skeleton().palette_len()];

    let gameplay = Gameplay {
        arms: model.layer("UpperBody")?,
        knock: model.clip("Attack")?,
        hit: library.event("Hit")?,
        knocks: 0,
    };
    let mut square = Square {
        audio: Audio::default(),
        dust: Dust::default(),
        gameplay,
        arrivals: 0,
        walked: 0.0,
        closest: f32::MAX,
    };
    for _ in 0..(seconds / FRAME) as u32 {
        square.closest = square.closest.min(world.step());
        for index in world.arrivals() {
            square.gameplay.arrive(&mut crowd, players[index])?;
            square.arrivals += 1;
        }
        let velocities = Vec::from_iter(world.agents.iter().map(|agent| ours(agent.velocity)));
        square.walked += velocities.iter().map(|velocity| velocity.length() * FRAME).sum::<f32>();

        follower.follow(&mut crowd, &players, &velocities, FRAME, &mut courses)?;
        crowd.step(FRAME, &mut events)?;

        square.audio.update(&events);
        square.dust.update(&events, &crowd, &world, &courses)?;
        square.gameplay.update(&events);
        // Ready for the GPU, with each place from the simulation and each turn from its course.
        crowd.skin(in_view, &mut matrices)?;
    }
    Ok(square)
}

fn main() -> Result<(), Box<dyn Error>> {
    let people = std::env::args().nth(1).map_or(Ok(2_000), |text| text.parse())?;
    let Square { audio, dust, gameplay, arrivals, walked, closest } = run(people, 30.0)?;
    println!("{people} people walked {walked:.0} m in 30 s, and no two came within {closest:.2} m");
    println!("audio:    {} left and {} right footsteps", audio.steps[0], audio.steps[1]);
    println!("dust:     {} puffs", dust.raised);
    println!("gameplay: {arrivals} arrivals, {} knocks", gameplay.knocks);
    Ok(())
}
