//! From velocities to parameters and headings.

use crate::support::*;
use std::f32::consts::{FRAC_PI_2, PI};
use throng::{
    BlendId, Course, Crowd, EventQueue, Follower, Library, Model, Player, Ticks,
    author::{BlendShape, BlendSource, Facing, builtin},
    glam::{Vec2, Vec3, Vec3Swizzles},
};

const FRAME: Ticks = Ticks(600);

struct Agent {
    crowd: Crowd,
    follower: Follower,
    player: Player,
    course: [Course; 1],
}

impl Agent {
    fn new(model: &Model, settings: impl FnOnce(Follower) -> Follower) -> Agent {
        let blend = model.blend("Move").unwrap();
        let mut crowd = Crowd::from(model);
        let player = crowd.spawn(blend).unwrap();
        Agent { crowd, follower: settings(Follower::new(model, blend).unwrap()), player, course: [Course::default()] }
    }

    /// Gives the velocity of its root motion in the world, in the last of so many frames.
    fn follow(&mut self, velocity: Vec2, frames: u32) -> Vec2 {
        let mut motion = Vec::new();
        for _ in 0..frames {
            self.follower.follow(&mut self.crowd, &[self.player], &[velocity], FRAME, &mut self.course).unwrap();
            self.crowd.step_with_motion(FRAME, &mut EventQueue::new(), &mut motion).unwrap();
        }
        (self.course[0].rotation() * motion[0].translation).xz() * 60.0
    }

    fn heading(&self) -> f32 {
        self.course[0].heading()
    }
}

/// Its clips are said to go four ways, so only its travel is right.
fn strafer() -> Model {
    let places = [
        ("Idle", [0.0, 0.0]),
        ("Walk", [0.0, 1.4]),
        ("Walk", [1.0, 0.0]),
        ("Walk", [-1.0, 0.0]),
        ("Walk", [0.0, -1.0]),
    ];
    let shape =
        BlendShape::LocomotionPlane(["x".into(), "z".into()], places.map(|(clip, at)| (clip.into(), Some(at))).into());
    builtin::source().param("x").param("z").blend(BlendSource::new("Move", shape)).build().unwrap()
}

#[test]
fn root_motion_comes_to_the_velocity_whichever_way_the_model_faces() {
    let askew = builtin::walker_source().forward(Facing::PlusX).build().unwrap();
    for model in [builtin::walker(), askew, strafer()] {
        let mut agent = Agent::new(&model, |follower| follower);
        for velocity in [Vec2::new(0.5, -0.5), Vec2::new(-0.5, 0.5), Vec2::NEG_Y * 1.2, Vec2::X * 5.0] {
            let travel = agent.follow(velocity, 90);
            assert!(travel.distance(velocity) < 0.005 * velocity.length(), "{travel} for {velocity}");
            assert!(agent.follower.start(velocity).facing().distance(agent.course[0].facing()) < 1e-3);
        }
    }
}

#[test]
fn a_velocity_is_smoothed_alike_at_any_frame_rate() {
    let mut agent = Agent::new(&builtin::walker(), |follower| follower.smoothing(0.5));
    let mut at_once = agent.course;
    agent.follower.follow(&mut agent.crowd, &[agent.player], &[Vec2::Y], 0.5, &mut at_once).unwrap();
    let speed = agent.follow(Vec2::Y, 30).y;
    for speed in [speed, at_once[0].velocity().y] {
        assert_near(speed, 1.0 - (-1.0f32).exp(), 0.001);
    }
}

#[test]
fn a_course_advances_alone_as_it_does_with_its_player() {
    let mut agent = Agent::new(&strafer(), |follower| follower.turn_rate(2.0));
    let mut alone = agent.course;
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..50 {
        let velocity = Vec2::from_angle(7.0 * rng.f32()) * 2.0 * rng.f32();
        agent.follower.advance(&[velocity], FRAME, &mut alone).unwrap();
        agent.follow(velocity, 1);
        assert_eq!(alone, agent.course);
    }
    for (velocities, named) in [(&[Vec2::NAN][..], "velocity"), (&[Vec2::X; 2], "courses")] {
        assert_mentions(&agent.follower.advance(velocities, FRAME, &mut alone).unwrap_err().to_string(), &[named]);
        assert_eq!(alone, agent.course);
    }
}

#[test]
fn a_knock_dies_away_at_the_smoothing() {
    let mut agent = Agent::new(&builtin::walker(), |follower| follower.smoothing(0.5));
    agent.course[0].set_velocity(Vec2::Y * 2.0);
    assert_near(agent.follow(Vec2::ZERO, 30).y, 2.0 * (-1.0f32).exp(), 0.002);
}

#[test]
fn a_heading_turns_the_short_way_at_its_rate() {
    let mut agent = Agent::new(&builtin::walker(), |follower| follower.smoothing(0.0).turn_rate(1.0));
    agent.follow(Vec2::NEG_X, 30);
    assert_near(agent.heading(), -0.5, 1e-4);
    agent.follow(Vec2::NEG_X, 90);
    assert_near(agent.heading(), -FRAC_PI_2, 1e-6);

    agent.course = [Course::new(0.0)];
    agent.follow(Vec2::NEG_Y, 60);
    assert_near(agent.heading().abs(), 1.0, 1e-4);
    agent.course = [Course::new(PI - 0.1)];
    agent.follow(Vec2::NEG_X, 30);
    assert_near(agent.heading(), 0.4 - PI, 1e-4);
    assert!((agent.course[0].rotation() * Vec3::Z).xz().distance(agent.course[0].facing()) < 1e-6);
}

#[test]
fn an_agent_that_only_jitters_stands_and_keeps_its_heading() {
    let model = builtin::walker();
    let mut agent = Agent::new(&model, |follower| follower);
    agent.follow(Vec2::X, 60);
    agent.follow(Vec2::ZERO, 60);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        assert_eq!(agent.follow(Vec2::from_angle(7.0 * rng.f32()) * 0.05, 1), Vec2::ZERO);
    }
    assert_near(agent.heading(), FRAC_PI_2, 1e-6);
    assert_eq!(agent.crowd.playback(agent.player).unwrap().clip(), model.find_clip("Idle"));
}

#[test]
fn on_a_plane_an_agent_can_face_one_way_and_go_another() {
    let mut agent = Agent::new(&strafer(), |follower| follower.smoothing(0.0).turn_rate(0.0));
    agent.course[0].set_heading(1.0);
    let velocity = Vec2::new(-0.3, -0.6);
    assert!(agent.follow(velocity, 2).distance(velocity) < 0.003);
    assert_near(agent.heading(), 1.0, 1e-6);
}

#[test]
fn on_a_line_that_goes_both_ways_an_agent_that_is_not_turned_backs_away() {
    let places = [("Idle", 0.0), ("Walk", 1.4), ("Walk", -1.0)].map(|(clip, at)| (clip.into(), Some(at)));
    let shape = BlendShape::LocomotionLine("speed".into(), places.into());
    let model = builtin::source().blend(BlendSource::new("Move", shape)).build().unwrap();
    let mut agent = Agent::new(&model, |follower| follower.smoothing(0.0).turn_rate(0.0));
    agent.course[0].set_heading(FRAC_PI_2);
    for (velocity, along) in [(Vec2::X * 0.8, 0.8), (Vec2::X * -0.8, -0.8), (Vec2::new(-0.6, 0.8), -0.6)] {
        let travel = agent.follow(velocity, 2);
        assert!(travel.distance(Vec2::X * along) < 0.003, "{travel} for {velocity}");
    }
}

#[test]
fn a_course_that_is_no_number_is_refused() {
    for model in [builtin::walker(), strafer()] {
        let mut agent = Agent::new(&model, |follower| follower);
        let checksum = agent.crowd.checksum();
        let mut too_fast = agent.follower.start(Vec2::splat(f32::MAX));
        too_fast.set_heading(0.7);
        for course in [Course::new(f32::NAN), agent.follower.start(Vec2::NAN), too_fast] {
            let outcome = agent.follower.follow(&mut agent.crowd, &[agent.player], &[Vec2::X], 0.0, &mut [course]);
            assert_mentions(&outcome.unwrap_err().to_string(), &["course"]);
            assert_eq!(agent.crowd.checksum(), checksum);
        }
    }
}

#[test]
fn a_refused_call_changes_nothing() {
    let model = strafer();
    let other = builtin::walker_source().param("x").build().unwrap();
    let mut library = Library::from(model.clone());
    library.add(other.clone()).unwrap();
    let mut crowd = Crowd::new(&library);
    let [player, lacking_z, gone] = [&model, &other, &model].map(|it| crowd.spawn(it.blend("Move").unwrap()).unwrap());
    crowd.despawn(gone).unwrap();
    let follower = Follower::new(&model, model.blend("Move").unwrap()).unwrap();
    let checksum = crowd.checksum();
    let mut refusal = |mut follower: Follower, second: Player, velocities: &[Vec2], seconds: f32| {
        let mut courses = [Course::default(); 2];
        let error = follower.follow(&mut crowd, &[player, second], velocities, seconds, &mut courses).unwrap_err();
        assert_eq!((courses, crowd.checksum()), ([Course::default(); 2], checksum));
        error.to_string()
    };
    let good = [Vec2::ONE; 2];
    assert_mentions(&refusal(follower.clone(), player, &[Vec2::ONE, Vec2::NAN], 0.1), &["velocity", "NaN"]);
    assert_mentions(&refusal(follower.clone(), player, &good[..1], 0.1), &["velocities", "2 are needed"]);
    assert_mentions(&refusal(follower.clone(), player, &good, -0.1), &["time"]);
    assert_mentions(&refusal(follower.clone(), lacking_z, &good, 0.1), &["no parameter \"z\""]);
    assert_mentions(&refusal(follower.clone().turn_rate(-1.0), player, &good, 0.1), &["turn rate"]);
    refusal(follower, gone, &good, 0.1);

    let ordinary = Follower::new(&model, model.blend("Locomotion").unwrap()).unwrap_err();
    assert_mentions(&ordinary.to_string(), &["\"Locomotion\"", "locomotion = true"]);
}

#[test]
fn a_follower_takes_its_blend_by_id_and_refuses_one_that_its_model_lacks() {
    const MOVE: BlendId = BlendId::new("Move");
    let walker = builtin::walker();
    let mut crowd = Crowd::from(&walker);
    let player = crowd.spawn(walker.blend("Move").unwrap()).unwrap();
    let mut follower = Follower::new(&walker, MOVE).unwrap().smoothing(0.0);
    follower.follow(&mut crowd, &[player], &[Vec2::new(3.0, 4.0)], 0.1, &mut [Course::default()]).unwrap();
    assert_eq!(crowd.param(player, walker.param("speed").unwrap()).unwrap(), 5.0);

    let other = builtin::model();
    let lacking = Follower::new(&other, MOVE).unwrap_err();
    assert_mentions(&lacking.to_string(), &["\"humanoid\" has no blend with this id", "\"Locomotion\""]);
    let foreign = Follower::new(&other, walker.blend("Move").unwrap()).unwrap_err();
    assert_mentions(&foreign.to_string(), &["this blend is not one of model \"humanoid\"'s"]);
}
