//! Blends that travel at their parameters, measured from sockets and root motion.

use crate::{
    feet::{in_place, unmarked},
    support::*,
};
use throng::{
    BakedPose, BakedTable, Crowd, EventQueue, Foot, Footstep, Library, Model, Play, Player, Registry, Ticks,
    author::{
        BlendShape, BlendSource, Channel, ClassSource, ClipSource, JointSource, ModelSource,
        builtin::{self, RUN_SPEED, WALK_SPEED},
    },
    glam::{Vec2, Vec3, Vec3Swizzles},
};

const FRAME: Ticks = Ticks(600);

/// A sidecar with a line of these clips.
pub fn sidecar(clips: [&str; 3]) -> String {
    let clips = clips.map(|clip| format!("{{ clip = {clip:?} }}")).join(", ");
    format!(
        "feet = true\n[[param]]\nname = 'speed'\n[[blend]]\nname = 'Move'\nparams = 'speed'\nlocomotion = true\nclips = [{clips}]"
    )
}

fn with_move(source: ModelSource) -> ModelSource {
    source.blend(BlendSource::locomotion("Move", "speed", ["Idle", "Walk", "Run"]))
}

/// One player of the blend `Move`.
struct Walker {
    model: Model,
    crowd: Crowd,
    player: Player,
    events: EventQueue,
}

/// What some seconds at one velocity came to.
struct Walked {
    velocity: Vec2,
    /// A planted toe's median speed over the ground.
    slide: f32,
    feet: Vec<Foot>,
}

impl Walker {
    fn new(model: &Model) -> Walker {
        let mut crowd = Crowd::from(model);
        let player = crowd.spawn(model.blend("Move").unwrap()).unwrap();
        Walker { model: model.clone(), crowd, player, events: EventQueue::new() }
    }

    fn set(&mut self, param: &str, value: f32) -> &mut Walker {
        self.crowd.set_param(self.player, self.model.param(param).unwrap(), value).unwrap();
        self
    }

    fn step(&mut self, time: Ticks) -> Vec3 {
        let mut motion = Vec::new();
        self.crowd.step_with_motion(time, &mut self.events, &mut motion).unwrap();
        motion[0].translation
    }

    fn toes(&self) -> [Vec3; 2] {
        let body = self.model.skeleton().humanoid().unwrap();
        let toe = |side: usize| body.toes()[side].unwrap_or(body.legs()[side][2]);
        [0, 1].map(|side| self.crowd.socket(self.player, toe(side)).unwrap().translation())
    }

    /// A toe is planted while it is the lower one, and within 1% of the model's height of the lowest that it gets.
    fn walk(&mut self, seconds: u32) -> Walked {
        let mut position = Vec3::ZERO;
        let mut before = self.toes();
        let mut lowest = [f32::MAX; 2];
        let mut touches = Vec::new();
        let mut feet = Vec::new();
        for _ in 0..60 * seconds {
            position += self.step(FRAME);
            feet.extend(self.events.of::<Footstep>().map(|(_, footstep)| footstep.foot));
            let toes = self.toes().map(|toe| position + toe);
            let side = usize::from(toes[1].y < toes[0].y);
            lowest[side] = lowest[side].min(toes[side].y);
            touches.push((side, toes[side].y, toes[side].xz().distance(before[side].xz()) * 60.0));
            before = toes;
        }
        let slack = 0.01 * self.model.skeleton().stature().unwrap().height;
        touches.retain(|&(side, height, _)| height < lowest[side] + slack);
        touches.sort_by(|a, b| a.2.total_cmp(&b.2));
        Walked { velocity: position.xz() / seconds as f32, slide: touches[touches.len() / 2].2, feet }
    }
}

#[track_caller]
fn assert_alternate(feet: &[Foot]) {
    assert!(feet.len() > 1 && feet.array_windows().all(|[foot, next]| foot != next), "{feet:?}");
}

/// From a shuffle to past the run. Run with `--nocapture` to see the slides.
fn check_walks(model: &Model) {
    let clips = model.blends().find(|blend| blend.name() == "Move").unwrap().clips();
    let [walk, run] = clips.filter_map(|clip| clip.ground_speed()).collect::<Vec<_>>()[..] else { panic!("two gaits") };
    let to_walk = [0.0, 0.25, 0.5, 0.75, 1.0].map(|part| 0.3 + part * (walk - 0.3));
    let beyond = [0.25, 0.5, 0.75, 1.0, 1.5].map(|part| walk + part * (run - walk));
    let mut line = format!("{}:", model.name());
    for (index, speed) in to_walk.into_iter().chain(beyond).enumerate() {
        let walked = Walker::new(model).set("speed", speed).walk(6);
        line += &format!(" {speed:.2} → {:.3},", walked.slide);
        assert!(walked.velocity.distance(Vec2::Y * speed) < 0.02 * speed, "{line} at {}", walked.velocity);
        assert!(index >= to_walk.len() || walked.slide <= 0.04 + 0.06 * speed, "{line}");
        assert_alternate(&walked.feet);
    }
    println!("{line}");
}

#[test]
fn the_built_in_character_keeps_its_feet_planted() {
    check_walks(&builtin::walker());
    check_walks(&with_move(in_place()).build().unwrap());
}

#[test]
fn a_clip_that_travels_needs_no_root_motion_of_its_own() {
    let mut source = with_move(unmarked());
    source.clips.iter_mut().for_each(|clip| clip.root_motion = None);
    source.feet = None;
    check_walks(&source.build().unwrap());
}

#[test]
fn a_model_with_no_legs_goes_by_its_roots_travel() {
    let roll = |name, speed: f32| {
        ClipSource::keyed(name, [Channel::translation("Cart", [(0.0, Vec3::ZERO), (1.0, Vec3::X * speed)])])
    };
    let cart = ModelSource::new("cart").joint(JointSource::new("Cart")).param("speed");
    let cart = with_move(cart.clip(ClipSource::still("Idle", 1.0)).clip(roll("Walk", 1.0)).clip(roll("Run", 4.0)));
    let mut walker = Walker::new(&cart.build().unwrap());
    assert!(walker.set("speed", 2.5).step(Ticks(18_000)).abs_diff_eq(Vec3::X * 1.25, 1e-3));
    assert!(walker.crowd.socket(walker.player, "Cart").unwrap().translation().length() < 1e-3);
}

#[test]
fn store_bought_characters_keep_their_feet_planted() {
    let studio = Studio::new();
    let Some(mannequin) = studio.open(MANNEQUIN, &sidecar(["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"])) else { return };
    check_walks(&mannequin);
    check_walks(&studio.open(KNIGHT, &sidecar(["Idle", "Walking_A", "Running_A"])).unwrap());
}

#[test]
fn at_a_shuffle_no_toe_sinks_into_the_floor() {
    let model = builtin::walker();
    let lowest = |speed: f32| {
        let mut walker = Walker::new(&model);
        walker.set("speed", speed);
        let heights = (0..120).flat_map(|_| (walker.step(Ticks(1_200)), walker.toes()).1.map(|toe| toe.y));
        heights.fold(f32::MAX, f32::min)
    };
    let floor = lowest(0.0).min(lowest(WALK_SPEED));
    // A plain mix of the idle and the walk puts one 4 cm down.
    for speed in [0.1, 0.35, 0.8] {
        assert!(lowest(speed) > floor - 0.02, "at {speed} m/s it is {} m down", floor - lowest(speed));
    }
}

#[test]
fn under_the_walk_both_stride_and_cadence_go_as_the_square_root() {
    // A quarter of the speed is half the walk's two steps a second, and twice the run's speed is twice its cadence.
    for (speed, steps) in [(WALK_SPEED / 4.0, 11), (WALK_SPEED, 22), (2.0 * RUN_SPEED, 60)] {
        let mut walker = Walker::new(&builtin::walker());
        walker.set("speed", speed).step(Ticks(100));
        walker.step(Ticks(11 * Ticks::PER_SECOND));
        assert_eq!(walker.events.of::<Footstep>().count(), steps, "at {speed} m/s");
    }
}

#[test]
fn a_standing_player_is_its_idle() {
    let model = builtin::walker();
    for speed in [0.0, 0.001, -3.0] {
        let mut walker = Walker::new(&model);
        let idler = walker.crowd.spawn(model.clip("Idle").unwrap()).unwrap();
        assert_eq!(walker.set("speed", speed).step(Ticks(123_456)), Vec3::ZERO);
        let playback = |player| walker.crowd.playback(player).map(|it| (it.clip(), it.laps(), it.time())).unwrap();
        assert_eq!(playback(walker.player), playback(idler));
        assert_eq!(walker.crowd.socket(walker.player, "Head").unwrap(), walker.crowd.socket(idler, "Head").unwrap());
    }
}

#[test]
fn stopping_and_starting_make_no_jump() {
    let mut walker = Walker::new(&builtin::walker());
    let hand = |walker: &Walker| walker.crowd.socket(walker.player, "LeftHand").unwrap().translation();
    for ticks in [20_000, 31_000, 47_000, 9_000] {
        walker.set("speed", 1.0).step(Ticks(ticks));
        let striding = walker.toes();
        let creeping = hand(walker.set("speed", 0.002));
        assert!(hand(walker.set("speed", 0.0)).distance(creeping) < 0.02);
        walker.step(Ticks(ticks));
        let standing = hand(&walker);
        assert!(hand(walker.set("speed", 0.002)).distance(standing) < 0.02);
        // The stride goes on from where it was, with only the idle's part of the pose another.
        assert!(walker.set("speed", 1.0).toes()[0].distance(striding[0]) < 0.02);
    }
}

#[test]
fn a_baked_player_is_seen_to_walk() {
    let model = builtin::walker();
    let table = BakedTable::new(&model, 30.0).unwrap();
    let mut walker = Walker::new(&model);
    let plain = walker.crowd.spawn(model.clip("Walk").unwrap()).unwrap();
    // The idle weighs three times what the walk does.
    walker.set("speed", WALK_SPEED / 16.0);
    walker.crowd.set_speed(plain, 0.25).unwrap();
    walker.step(Ticks(50_000));
    let mut poses = [BakedPose::default(); 2];
    walker.crowd.baked(&[walker.player, plain], &table, &mut poses[..]).unwrap();
    assert_eq!(poses[0].frames, poses[1].frames);
}

#[test]
fn a_blend_with_nothing_to_stand_in_slows_to_a_stop() {
    let model = builtin::source().blend(BlendSource::locomotion("Move", "speed", ["Run", "Walk"])).build().unwrap();
    let mut walker = Walker::new(&model);
    assert_eq!(walker.step(Ticks(36_000)), Vec3::ZERO);
    assert!(walker.events.is_empty());
    let walked = walker.set("speed", WALK_SPEED / 2.0).walk(3);
    assert_near(walked.velocity.y, WALK_SPEED / 2.0, 0.001);
    assert_eq!(walked.feet[..3], [Foot::Right, Foot::Left, Foot::Right]);
}

#[test]
fn a_given_place_changes_the_weights_and_not_the_travel() {
    let clips = [("Idle", None), ("Walk", Some(2.0)), ("Run", None)].map(|(clip, at)| (clip.into(), at));
    let model =
        builtin::source().blend(BlendSource::new("Move", BlendShape::LocomotionLine("speed".into(), clips.into())));
    let walked = Walker::new(&model.build().unwrap()).set("speed", 2.0).walk(7);
    assert_near(walked.velocity.y, 2.0, 0.002);
    assert!(walked.slide < 0.05 && (20..=21).contains(&walked.feet.len()), "{}, {:?}", walked.slide, walked.feet);
}

#[test]
fn a_line_goes_backward_and_a_plane_every_way() {
    let sidecar = "param = [{ name = 'x' }, { name = 'z' }]\n[[blend]]\nname = 'Move'\nlocomotion = true\n";
    let studio = Studio::new();
    let line = format!("{sidecar}params = 'z'\nclips = ['Walking_Backwards', 'Idle', 'Walking_A']");
    let Some(line) = studio.open(KNIGHT, &line) else { return };
    let walked = Walker::new(&line).set("z", -0.4).walk(6);
    assert!(walked.velocity.distance(Vec2::NEG_Y * 0.4) < 0.008 && walked.slide < 0.07, "{}", walked.slide);

    let clips = "'Idle', 'Walking_A', 'Running_A', 'Walking_Backwards', 'Running_Strafe_Left', 'Running_Strafe_Right'";
    let plane = studio.open(KNIGHT, &format!("{sidecar}params = ['x', 'z']\nclips = [{clips}]")).unwrap();
    for (eighth, speed) in (0..8).zip([0.4, 1.0, 4.0].into_iter().cycle()) {
        let velocity = Vec2::from_angle(eighth as f32 * std::f32::consts::FRAC_PI_4) * speed;
        let walked = Walker::new(&plane).set("x", velocity.x).set("z", velocity.y).walk(6);
        assert!(walked.velocity.distance(velocity) < 0.02 * speed, "{} for {velocity}", walked.velocity);
        assert_alternate(&walked.feet);
    }
}

#[test]
fn a_pack_and_a_reload_keep_the_walk() {
    let model = with_move(in_place()).build().unwrap();
    let packed = Library::from_bytes(&Library::from(model.clone()).to_bytes()).unwrap().models()[0].clone();
    let mut walkers = [&model, &packed].map(Walker::new);
    for speed in [0.0, 0.5, 0.0, 2.0] {
        walkers[1].crowd.replace_model(&packed).unwrap();
        let [own, other] = walkers.each_mut().map(|it| (it.set("speed", speed).step(Ticks(25_000)), it.toes()));
        assert_eq!(own, other, "at {speed} m/s");
    }
}

#[test]
fn a_placeholder_is_left_out() {
    let mut source = with_move(builtin::source()).class(ClassSource::new("person", ["Idle", "Walk", "Run"]));
    source.clips.retain(|clip| clip.name != "Run");
    source.blends.remove(0);
    let walked = Walker::new(&source.build().unwrap()).set("speed", 3.0).walk(2);
    assert_near(walked.velocity.y, 3.0, 0.003);
}

#[test]
fn blends_that_cannot_travel_are_refused() {
    let mut source = unmarked().param("x").clip(ClipSource::still("Pose", 0.0).ground_speed(1.0));
    source.clips.retain(|clip| clip.name != "Die");
    let refusal = |blend: BlendSource| source.clone().blend(blend).build().unwrap_err().to_string();
    let line = |clips: &[&str]| refusal(BlendSource::locomotion("Move", "speed", clips.iter().copied()));
    assert_mentions(&line(&["Idle", "Attack", "Walk"]), &["\"Idle\", \"Attack\"", "only one may stand", "`speed`"]);
    assert_mentions(&line(&["Idle"]), &["\"Idle\" goes nowhere"]);
    assert_mentions(&line(&["Walk", "Walk"]), &["both go at 1.4", "`at`"]);
    assert_mentions(&line(&["Walk", "Pose"]), &["\"Pose\" has no length"]);
    let plane = BlendSource::locomotion_plane("Move", ["x", "speed"], ["Idle", "Walk", "Run"]);
    assert_mentions(&refusal(plane), &["along one line", "one parameter"]);
    for at in [f32::NAN, f32::INFINITY, 1e-30] {
        let shape = BlendShape::LocomotionLine("speed".into(), vec![("Walk".into(), Some(at))]);
        assert_mentions(&refusal(BlendSource::new("Move", shape)), &["\"Walk\" must go from"]);
    }

    let askew = [("Walk", [0.0, 1.0]), ("Run", [3.0, 0.0])].map(|(clip, at)| (clip.into(), Some(at)));
    let askew = BlendSource::new("Move", BlendShape::LocomotionPlane(["x".into(), "speed".into()], askew.into()));
    let warnings = source.blend(askew).check(&Registry::new());
    assert_mentions(&warnings[0].to_string(), &["\"Run\" walks 90°", "slide"]);
}

#[test]
fn any_way_of_playing_is_sound() {
    let model = builtin::walker();
    let mut walker = Walker::new(&model);
    walker.crowd.play(walker.player, Play::new(model.blend("Move").unwrap()).speed(-2.0)).unwrap();
    assert_near(walker.set("speed", 0.7).walk(2).velocity.y, -1.4, 0.002);
    assert!(walker.set("speed", f32::MAX).step(FRAME).is_finite());
}
