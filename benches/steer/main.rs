//! A steered crowd, beside per-object code that does the same: every speed and blend parameter is set in every frame,
//! and then the crowd steps. The `step` bench has the crowd of which only the speeds are set.

mod cast;
mod per_object;
#[path = "../support/mod.rs"]
mod support;

use cast::{Orders, model, orders, phases};
use per_object::PerObject;
use std::{f32::consts::TAU, hint::black_box};
use support::{Comparison, Runner};
use throng::{
    Course, Crowd, EventQueue, Follower, Layer, Library, Param, Play, Player, RootMotion, Simd, Ticks, Trigger,
    glam::Vec2,
};

const FRAME: Ticks = Ticks(600);
/// Under a machine, one player in this many is triggered in each frame.
const TRIGGERED: usize = 500;
/// Enough frames for the fades and the changes of leader to reach their usual number.
const WARM_UP: usize = 96;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Line,
    Plane,
    /// The line as one of a machine's two states. Its baseline has no machine.
    Machine,
    /// The line as a state whose speed is set through a parameter.
    SpeedParam,
    /// The line, and another on an upper layer whose weight is set too.
    UpperLayer,
}

#[derive(Clone, Copy)]
struct Case {
    kind: Kind,
    players: usize,
    motion: bool,
    turning: bool,
    /// The players take turns to be of each. The baseline has one.
    models: usize,
    /// Whether the handles are in random order, and not that of their slots.
    shuffled: bool,
    /// Whether the line or the plane is a locomotion blend.
    locomotion: bool,
}

const LINE: Case = Case {
    kind: Kind::Line,
    players: 100_000,
    motion: false,
    turning: false,
    models: 1,
    shuffled: false,
    locomotion: false,
};
const MOVING: Case = Case { motion: true, ..LINE };

fn main() {
    let mut runner = Runner::from_args();
    for (name, case) in [
        ("line/no-motion", LINE),
        ("line/root-motion", MOVING),
        ("turning-root", Case { turning: true, ..MOVING }),
        ("plane/no-motion", Case { kind: Kind::Plane, ..LINE }),
        ("plane/root-motion", Case { kind: Kind::Plane, ..MOVING }),
        ("machine/no-motion", Case { kind: Kind::Machine, ..LINE }),
        ("machine/root-motion", Case { kind: Kind::Machine, ..MOVING }),
        ("speed-parameter", Case { kind: Kind::SpeedParam, ..LINE }),
        ("upper-layer", Case { kind: Kind::UpperLayer, ..LINE }),
        ("16-models", Case { models: 16, ..MOVING }),
        ("shuffled-handles", Case { shuffled: true, ..MOVING }),
        ("size/100-players", Case { players: 100, ..MOVING }),
        ("size/10000-players", Case { players: 10_000, ..MOVING }),
        ("size/1000000-players", Case { players: 1_000_000, ..MOVING }),
    ] {
        runner.compare(name, "player", || compare(case));
    }
    for (name, case) in [
        ("line/no-motion", LINE),
        ("line/root-motion", MOVING),
        ("plane/no-motion", Case { kind: Kind::Plane, ..LINE }),
        ("plane/root-motion", Case { kind: Kind::Plane, ..MOVING }),
    ] {
        for simd in Simd::available() {
            runner.compare(&format!("locomotion/{name}/{simd}"), "player", || locomotion(case, simd));
        }
    }
    runner.compare("locomotion/following", "player", following);
    runner.compare("stages", "player", || stages(MOVING));
    for players in [10_000, 100_000, 1_000_000] {
        runner.compare(&format!("threads/{players}-players"), "player", || threads(Case { players, ..MOVING }));
    }
}

impl Case {
    fn orders(self) -> &'static [Orders] {
        orders(self.players, self.kind == Kind::Plane).leak()
    }

    #[inline(always)]
    fn step_objects(self, objects: &mut PerObject, orders: &Orders) {
        match (self.kind, self.motion, self.turning) {
            (Kind::Plane, false, _) => objects.step_plane::<false>(orders),
            (Kind::Plane, true, _) => objects.step_plane::<true>(orders),
            (_, false, _) => objects.step_line::<false, false>(orders),
            (_, true, false) => objects.step_line::<true, false>(orders),
            (_, true, true) => objects.step_line::<true, true>(orders),
        }
        if self.kind == Kind::UpperLayer {
            objects.step_arms(orders);
        }
    }
}

/// A crowd, and the simulation that steers it.
struct Steered {
    case: Case,
    crowd: Crowd,
    by_slot: bool,
    players: Vec<Player>,
    orders: &'static [Orders],
    frame: usize,
    rng: fastrand::Rng,
    x: Param,
    z: Param,
    arms: Layer,
    attack: Trigger,
    events: EventQueue,
    motion: Vec<RootMotion>,
}

impl Steered {
    fn new(case: Case, orders: &'static [Orders], simd: Simd, by_slot: bool) -> throng::Result<Steered> {
        let mut library = Library::new();
        for number in 0..case.models {
            library.add(model(&format!("body{number}"), case.turning))?;
        }
        let mut crowd = Crowd::new(&library);
        crowd.set_simd(simd)?;
        crowd.set_serial(true);
        let mut players = Vec::new();
        for ((tag, phase), model) in (0..).zip(phases(case.players)).zip(library.models().iter().cycle()) {
            let play = match case.kind {
                Kind::Line if case.locomotion => Play::new(model.blend("Speed")?),
                Kind::Plane if case.locomotion => Play::new(model.blend("Velocity")?),
                Kind::Line | Kind::UpperLayer => Play::new(model.blend("Line")?),
                Kind::Plane => Play::new(model.blend("Plane")?),
                Kind::Machine => Play::new(model.machine("Soldier")?),
                Kind::SpeedParam => Play::new(model.machine("Paced")?),
            };
            let player = crowd.spawn(play.phase(phase).tag(tag))?;
            if case.kind == Kind::UpperLayer {
                crowd.play((player, model.layer("Arms")?), Play::new(model.blend("Arms")?).phase(phase))?;
            }
            players.push(player);
        }
        if case.kind == Kind::SpeedParam {
            // The baseline has no records of entering a state.
            crowd.step(Ticks(0), &mut EventQueue::new())?;
        }
        let mut rng = fastrand::Rng::with_seed(4);
        if case.shuffled {
            rng.shuffle(&mut players);
        }
        let model = &library.models()[0];
        Ok(Steered {
            case,
            crowd,
            by_slot,
            players,
            orders,
            frame: 0,
            rng,
            x: model.param("x")?,
            z: model.param("z")?,
            arms: model.layer("Arms")?,
            attack: model.trigger("attack")?,
            events: EventQueue::new(),
            motion: Vec::new(),
        })
    }

    fn set_params(&mut self, param: Param, values: &[f32]) -> throng::Result<()> {
        match self.by_slot {
            true => self.crowd.set_params_by_slot(param, values),
            false => self.crowd.set_params(&self.players, param, values),
        }
    }

    fn steer(&mut self) -> throng::Result<()> {
        let orders = &self.orders[self.frame % self.orders.len()];
        self.frame += 1;
        match self.by_slot {
            _ if self.case.kind == Kind::SpeedParam => self.set_params(self.x, &orders.speeds)?,
            true => self.crowd.set_speeds_by_slot(&orders.speeds)?,
            false => self.crowd.set_speeds(&self.players, &orders.speeds)?,
        }
        self.set_params(self.z, &orders.z)?;
        match self.case.kind {
            Kind::Line | Kind::SpeedParam => Ok(()),
            Kind::Plane => self.set_params(self.x, &orders.x),
            Kind::Machine => (0..self.players.len() / TRIGGERED)
                .try_for_each(|_| self.crowd.trigger(self.players[self.rng.usize(..self.players.len())], self.attack)),
            Kind::UpperLayer if self.by_slot => {
                self.set_params(self.x, &orders.x)?;
                self.crowd.set_layer_weights_by_slot(self.arms, &orders.weights)
            }
            Kind::UpperLayer => {
                self.set_params(self.x, &orders.x)?;
                let mut weights = self.players.iter().zip(&orders.weights);
                weights.try_for_each(|(&player, &weight)| self.crowd.set_layer_weight((player, self.arms), weight))
            }
        }
    }

    fn step(&mut self) -> throng::Result<()> {
        match self.case.motion {
            true => self.crowd.step_with_motion(FRAME, &mut self.events, &mut self.motion),
            false => self.crowd.step(FRAME, &mut self.events),
        }
    }

    fn run_frame(&mut self) {
        self.steer().and_then(|()| self.step()).unwrap();
    }

    /// Runs the frames of [`WARM_UP`], and gives the records that they made and the ground that they covered.
    fn warm_up(&mut self) -> [f64; 2] {
        let mut work = [0.0; 2];
        for _ in 0..WARM_UP {
            self.run_frame();
            work[0] += self.events.len() as f64;
            work[1] += self.motion.iter().map(|motion| f64::from(motion.translation.length())).sum::<f64>();
        }
        work
    }
}

fn compare(case: Case) -> Comparison<'static> {
    let orders = case.orders();
    let mut comparison = Comparison::new(case.players);
    let mut theirs = [0.0; 2];
    comparison.baseline("tuned per-object", || {
        let mut objects = PerObject::new(case.players, case.turning);
        let mut frames = orders.iter().cycle();
        theirs = [0.0; 2];
        for orders in frames.by_ref().take(WARM_UP) {
            case.step_objects(&mut objects, orders);
            theirs[0] += objects.queue.len() as f64;
            theirs[1] += objects.motion.iter().map(|motion| f64::from(motion.truncate().length())).sum::<f64>();
        }
        #[inline(always)]
        move || case.step_objects(black_box(&mut objects), frames.next().unwrap())
    });
    for simd in Simd::available() {
        for by_slot in [true, false].into_iter().filter(|&by_slot| !(by_slot && case.shuffled)) {
            let mut steered = Steered::new(case, orders, simd, by_slot).unwrap();
            // Both sides must do as much. A machine's players also report their states, and stand still to attack.
            let tolerance = if case.kind == Kind::Machine { 0.4 } else { 0.02 };
            let ours = steered.warm_up();
            let agree = ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= tolerance * theirs);
            assert!(agree, "records and ground: {ours:?} against the baseline's {theirs:?}");
            let name = format!("{simd}, by {}", if by_slot { "slot" } else { "handle" });
            comparison.side(name, move || black_box(&mut steered).run_frame());
        }
    }
    comparison
}

/// A locomotion blend beside the ordinary one of the same clips, under the same orders.
fn locomotion(case: Case, simd: Simd) -> Comparison<'static> {
    let orders = case.orders();
    let mut comparison = Comparison::new(case.players);
    for (name, locomotion) in [("an ordinary blend", false), ("a locomotion blend", true)] {
        let mut steered = Steered::new(Case { locomotion, ..case }, orders, simd, true).unwrap();
        steered.warm_up();
        comparison.side(name, move || black_box(&mut steered).run_frame());
    }
    comparison
}

/// [`Follower::follow`] alone, beside the usual way, which keeps each heading as an angle.
fn following() -> Comparison<'static> {
    let case = Case { locomotion: true, ..LINE };
    let orders = orders(case.players, true).leak();
    let frame = |orders: &Orders| Vec::from_iter(orders.x.iter().zip(&orders.z).map(|(&x, &z)| Vec2::new(x, z)));
    let frames: &[Vec<Vec2>] = Vec::from_iter(orders.iter().map(frame)).leak();
    let mut comparison = Comparison::new(case.players);

    let Steered { mut crowd, players, z, .. } = Steered::new(case, orders, Simd::detect(), false).unwrap();
    let mut agents = vec![(Vec2::ZERO, 0.0f32); case.players];
    let mut speeds = vec![0.0; case.players];
    let mut velocities = frames.iter().cycle();
    comparison.side("angles, then set_params", move || {
        let seconds = FRAME.seconds() as f32;
        let share = 1.0 - (-seconds / 0.15).exp();
        for (((velocity, heading), speed), given) in agents.iter_mut().zip(&mut speeds).zip(velocities.next().unwrap())
        {
            *velocity = velocity.lerp(*given, share);
            *speed = velocity.length();
            if *speed > 0.05 {
                let turn = velocity.x.atan2(velocity.y) - *heading;
                *heading += (turn - TAU * (turn / TAU).round()).clamp(-TAU * seconds, TAU * seconds);
            }
        }
        crowd.set_params(&players, z, &speeds).unwrap();
    });

    let Steered { mut crowd, players, .. } = Steered::new(case, orders, Simd::detect(), false).unwrap();
    let model = crowd.model_of(players[0]).unwrap();
    let mut follower = Follower::new(model, model.blend("Speed").unwrap()).unwrap();
    let mut courses = vec![Course::default(); case.players];
    let mut velocities = frames.iter().cycle();
    comparison.side("Follower::follow", move || {
        follower.follow(&mut crowd, &players, velocities.next().unwrap(), FRAME, &mut courses).unwrap();
    });
    comparison
}

/// The parts of a steered frame, each alone.
fn stages(case: Case) -> Comparison<'static> {
    let orders = case.orders();
    let warm = |motion: bool, by_slot: bool| {
        let mut steered = Steered::new(Case { motion, ..case }, orders, Simd::detect(), by_slot).unwrap();
        steered.warm_up();
        steered
    };
    let mut comparison = Comparison::new(case.players);
    let mut steered = warm(true, true);
    comparison.side("the whole frame", move || steered.run_frame());
    for (name, by_slot) in [("the two calls by slot", true), ("the two calls by handle", false)] {
        let mut steered = warm(true, by_slot);
        comparison.side(name, move || steered.steer().unwrap());
    }
    for (name, motion) in [("a step with no new values", false), ("the same with root motion", true)] {
        let mut steered = warm(motion, true);
        comparison.side(name, move || steered.step().unwrap());
    }
    comparison
}

fn threads(case: Case) -> Comparison<'static> {
    let orders = case.orders();
    let mut comparison = Comparison::new(case.players);
    for (name, serial) in
        [("one thread".to_owned(), true), (format!("{} threads", rayon::current_num_threads()), false)]
    {
        let mut steered = Steered::new(case, orders, Simd::detect(), true).unwrap();
        steered.crowd.set_serial(serial);
        steered.warm_up();
        comparison.side(name, move || black_box(&mut steered).run_frame());
    }
    comparison
}
