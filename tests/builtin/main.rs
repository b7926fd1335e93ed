//! The built-in character moves like a person. Feet are followed in the world, through root motion and sockets, as a
//! game would see them.

use throng::{
    Crowd, EventQueue, Foot, Footstep, Kind, Mat3x4, Play, Player, Registry, Ticks, author::builtin, glam::Vec3,
};

const RATE: u32 = 240;
/// How far a planted foot may be from the ground, or from its print. Clips are keyed at 30 Hz, and followed between keys.
const SLACK: f32 = 0.008;

struct Sample {
    /// In the world: the left foot's, then the right's.
    heels: [Vec3; 2],
    balls: [Vec3; 2],
    hands: [Vec3; 2],
    hips: Vec3,
    head: Vec3,
    /// Which foot's `Footstep` fired in the step that led here.
    footstep: Option<usize>,
    hitting: bool,
}

fn socket(crowd: &Crowd, player: Player, joint: &str) -> Mat3x4 {
    let mut matrix = [Mat3x4::IDENTITY];
    crowd.sockets(player, joint, &mut matrix[..]).unwrap();
    matrix[0]
}

fn follow(clip: &str, mirrored: bool, seconds: u32) -> Vec<Sample> {
    let model = builtin::model();
    let (mut crowd, play) = (Crowd::new(&model.clone().into()), Play::new(model.clip(clip).unwrap()));
    let player = crowd.spawn(play.mirrored(mirrored)).unwrap();
    let (mut events, mut motion, mut place) = (EventQueue::new(), Vec::new(), Vec3::ZERO);
    let sample = |_| {
        crowd.step_with_motion(Ticks(Ticks::PER_SECOND / RATE), &mut events, &mut motion).unwrap();
        place += motion[0].translation;
        let point = |joint: &str, offset| place + socket(&crowd, player, joint).transform_point(offset);
        let both = |joint: &str, offset| ["Left", "Right"].map(|side| point(&format!("{side}{joint}"), offset));
        Sample {
            heels: both("Foot", Vec3::new(0.0, -0.08, -0.06)),
            balls: both("Toe", Vec3::new(0.0, -0.025, 0.0)),
            hands: both("Hand", Vec3::ZERO),
            hips: point("Hips", Vec3::ZERO),
            head: point("Head", Vec3::ZERO),
            footstep: events.of::<Footstep>().map(|(_, step)| usize::from(step.foot == Foot::Right)).next(),
            hitting: crowd.open_ranges(player).unwrap().any(|range| range.event.name() == "Hit"),
        }
    };
    (0..seconds * RATE).map(sample).collect()
}

fn gaits() -> impl Iterator<Item = Vec<Sample>> {
    [("Walk", false), ("Walk", true), ("Run", false), ("Run", true)]
        .into_iter()
        .map(|(clip, twin)| follow(clip, twin, 3))
}

fn footsteps(samples: &[Sample]) -> impl Iterator<Item = (usize, usize)> {
    samples.iter().enumerate().filter_map(|(at, sample)| Some((at, sample.footstep?)))
}

fn height(sample: &Sample, foot: usize) -> f32 {
    sample.heels[foot].y.min(sample.balls[foot].y)
}

#[test]
fn it_builds_without_a_warning() {
    assert_eq!(builtin::source().check(&Registry::new()), []);
}

#[test]
fn a_footstep_fires_as_the_heel_of_the_leading_foot_comes_down() {
    for samples in gaits() {
        assert!(footsteps(&samples).count() >= 7);
        for (at, foot) in footsteps(&samples).skip(1) {
            let (before, now) = (&samples[at - 8], &samples[at]);
            assert!(now.heels[foot].y.abs() < 0.002, "the heel is at {}", now.heels[foot].y);
            assert!(height(before, foot) > 0.01, "it was down a frame earlier");
            assert!(now.balls[foot].y > 0.02, "the toes are not up");
            assert!(now.heels[foot].z > now.heels[1 - foot].z + 0.5);
        }
    }
}

#[test]
fn a_planted_foot_rolls_from_heel_to_toe_without_sliding() {
    for samples in gaits() {
        for (landed, foot) in footsteps(&samples).take(5) {
            let stance = &samples[landed..];
            let flat = stance.iter().position(|sample| sample.balls[foot].y < 0.002).unwrap();
            let rolled = stance.iter().position(|sample| sample.heels[foot].y > 0.13).unwrap();
            assert!(rolled > flat + RATE as usize / 8);
            for (at, sample) in stance[..=rolled].iter().enumerate() {
                let slip = match at < flat {
                    true => sample.heels[foot].distance(stance[0].heels[foot]),
                    false => sample.balls[foot].distance(stance[flat].balls[foot]),
                };
                assert!(slip < SLACK, "it is {slip} m from its print, {at} samples after landing");
            }
        }
    }
}

#[test]
fn the_feet_alternate_and_the_run_starts_on_the_other_one() {
    let order = |clip| footsteps(&follow(clip, false, 2)).map(|(_, foot)| foot).take(4).collect::<Vec<_>>();
    assert_eq!([order("Walk"), order("Run")], [[0, 1, 0, 1], [1, 0, 1, 0]]);
}

#[test]
fn the_run_has_a_flight_and_the_walk_has_none() {
    let airborne = |clip| {
        let samples = follow(clip, false, 3);
        samples.iter().filter(|sample| height(sample, 0).min(height(sample, 1)) > SLACK).count() * 100 / samples.len()
    };
    assert_eq!(airborne("Walk"), 0);
    assert!((25..50).contains(&airborne("Run")));
}

#[test]
fn the_hips_bob_and_sway_and_each_arm_swings_against_its_leg() {
    for samples in gaits() {
        for axis in [0, 1] {
            let values = || samples.iter().map(|sample| sample.hips[axis]);
            let range = values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min);
            assert!((0.02..0.09).contains(&range), "the hips range over {range} m");
        }
        for (at, foot) in footsteps(&samples) {
            assert!(samples[at].hands[1 - foot].z > samples[at].hands[foot].z + 0.15);
        }
    }
}

#[test]
fn root_motion_is_at_the_stated_speeds() {
    // In 11 s both clips play whole laps.
    for (clip, speed) in [("Idle", 0.0), ("Walk", builtin::WALK_SPEED), ("Run", builtin::RUN_SPEED)] {
        let travel = follow(clip, false, 11).last().unwrap().hips.z;
        assert!((travel - 11.0 * speed).abs() < 0.01, "{clip} goes {travel} m");
    }
}

#[test]
fn loops_have_no_jump_and_no_foot_sinks() {
    for clip in ["Idle", "Walk", "Run", "Attack", "Die"] {
        for pair in follow(clip, false, 3).windows(2) {
            let points = |it: &Sample| [it.heels, it.balls, it.hands, [it.hips, it.head]].concat();
            let fastest = points(&pair[0]).iter().zip(points(&pair[1])).map(|(a, b)| a.distance(b)).fold(0.0, f32::max);
            // A boxer's fist is about the fastest that a joint goes.
            assert!(fastest * (RATE as f32) < 12.0, "{clip} has a joint at {} m/s", fastest * RATE as f32);
            assert!(points(&pair[1]).iter().all(|point| point.y > -SLACK), "{clip} goes under the ground");
        }
    }
}

#[test]
fn standing_and_punching_keep_the_toes_where_they_are() {
    let stance = follow("Idle", false, 1)[0].balls;
    for sample in follow("Idle", false, 2).iter().chain(&follow("Attack", false, 1)) {
        assert!(
            (0..2).all(|foot| sample.balls[foot].distance(stance[foot]) < SLACK && sample.balls[foot].y.abs() < SLACK)
        );
    }
}

#[test]
fn the_fist_is_farthest_out_during_the_hit() {
    for (mirrored, hand) in [(false, 1), (true, 0)] {
        let samples = follow("Attack", mirrored, 1);
        let farthest = samples.iter().max_by(|a, b| a.hands[hand].z.total_cmp(&b.hands[hand].z)).unwrap();
        assert!(farthest.hitting && farthest.hands[hand].z > 0.7, "the fist reaches {}", farthest.hands[hand]);
    }
}

#[test]
fn dying_ends_on_the_ground() {
    let last = follow("Die", false, 2).pop().unwrap();
    assert!(last.head.y < 0.2 && last.hips.y < 0.2 && last.head.z < last.hips.z - 0.5);
}

#[test]
fn the_upper_body_can_punch_while_the_legs_run() {
    let model = builtin::model();
    let (mut crowd, mut events) = (Crowd::new(&model.clone().into()), EventQueue::new());
    let [plain, layered] = [0; 2].map(|_| crowd.spawn(model.clip("Run").unwrap()).unwrap());
    crowd.play((layered, model.layer("UpperBody").unwrap()), model.clip("Attack").unwrap()).unwrap();
    crowd.step(0.45, &mut events).unwrap();
    let gap = |joint| socket(&crowd, plain, joint).translation().distance(socket(&crowd, layered, joint).translation());
    assert!(gap("LeftFoot") < 1e-5 && gap("RightHand") > 0.3);
    assert_eq!(events.of_player(layered).filter(|event| event.kind() == Kind::Begin).count(), 1);
}

#[test]
fn the_mesh_is_closed_and_faces_outward() {
    let mesh = &builtin::source().meshes[0];
    let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let edges: std::collections::HashSet<(u32, u32)> = edges.collect();
    assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
    let corners = mesh.triangles.iter().map(|triangle| triangle.map(|vertex| mesh.positions[vertex as usize]));
    let litres = corners.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() / 6.0 * 1e3;
    assert!((50.0..90.0).contains(&litres), "it holds {litres} litres");
}
