//! The calls that steer many players at once, by slot and by handle. Each must do just what a call for each player does.

use crate::support::{moving, source, with_feet};
use fastrand::Rng;
use throng::{
    Crowd, Error, EventQueue, Footstep, Layer, Library, Model, Param, Play, Player, Record, Result, RootMotion, Simd,
    Snapshot, Ticks,
    author::{BlendSource, Condition, LayerSource, MachineSource, ModelSource, State, Transition},
    glam::Vec3,
};

/// A whole block of 2,048, a whole group of 64, and part of another.
const LARGE: usize = 2_048 + 64 + 13;

fn gaits(name: &str) -> ModelSource {
    let gait = |name, seconds, offset| {
        with_feet(moving(name, seconds, offset, 0.2), Footstep::LEFT, &[0.25 * seconds, 0.75 * seconds])
    };
    let mut source = source([gait("Walk", 1.0, Vec3::Z), gait("Run", 0.6, 3.0 * Vec3::Z), gait("Side", 0.8, Vec3::X)]);
    source.name = name.to_owned();
    source
}

fn soldier(name: &str, params: [&str; 2], layers: [&str; 2]) -> Model {
    let machine = MachineSource::new("Brain")
        .state(State::blend("Move", "Line"))
        .state(State::clip("Flee", "Run").speed(1.5))
        .transition(Transition::new("Move", "Flee").when(Condition::above("pace", 0.8)).fade(0.2))
        .transition(Transition::new("Flee", "Move").when(Condition::below("pace", 0.3)).fade(0.2).synced(true));
    let corners = [("Walk", [0.0, 0.0]), ("Run", [0.0, 1.0]), ("Side", [1.0, 0.5])];
    let source = params.into_iter().fold(gaits(name), ModelSource::param);
    let source = layers.into_iter().map(LayerSource::new).fold(source, ModelSource::layer);
    source
        .blend(BlendSource::line("Line", "pace", [("Walk", 0.0), ("Run", 1.0)]))
        .blend(BlendSource::plane("Plane", ["side", "pace"], corners))
        .machine(machine)
        .build()
        .unwrap()
}

/// Two models that have `pace` and `Arms` at different positions, and one that has neither, but others in their places.
fn models() -> [Model; 3] {
    [
        soldier("archer", ["pace", "side"], ["Arms", "Head"]),
        soldier("gunner", ["side", "pace"], ["Head", "Arms"]),
        gaits("dog").param("wag").layer(LayerSource::new("Tail")).build().unwrap(),
    ]
}

#[derive(Clone)]
struct World {
    crowd: Crowd,
    /// By slot.
    players: Vec<Player>,
    /// Those that have `pace` and `Arms`.
    soldiers: Vec<Player>,
    despawned: Vec<Player>,
    pace: Param,
    arms: Layer,
}

/// All that a step gives, and the state that it leaves.
#[derive(PartialEq)]
struct Outcome {
    records: Vec<Record>,
    motion: Vec<RootMotion>,
    checksum: u64,
}

impl World {
    /// Players of `models` in turn at random, that play all kinds of things. About one slot in 50 is vacant.
    fn new(models: &[Model], slots: usize, simd: Simd) -> World {
        let mut rng = Rng::with_seed(slots as u64);
        let mut crowd = Crowd::new(&Library::new());
        crowd.set_simd(simd).unwrap();
        for model in models {
            crowd.add_model(model).unwrap();
        }
        let arms = models[0].layer("Arms").unwrap();
        let mut despawned = Vec::new();
        for slot in 0..slots {
            let model = &models[rng.usize(..models.len())];
            let walk = model.clip("Walk").unwrap();
            let play = match rng.u8(..if model.name() == "dog" { 3 } else { 6 }) {
                0 => Play::looping(walk),
                1 => Play::once(walk),
                2 => Play::ping_pong(walk),
                3 => Play::new(model.blend("Line").unwrap()),
                4 => Play::new(model.blend("Plane").unwrap()),
                _ => Play::new(model.machine("Brain").unwrap()),
            };
            let player = crowd.spawn(play.phase(rng.f32())).unwrap();
            match rng.u8(..12) {
                0 | 1 => crowd.play(player, Play::new(model.clip("Run").unwrap()).fade(0.7).synced(true)).unwrap(),
                2 => crowd.play(player, Play::new(model.clip("Side").unwrap()).fade(0.7)).unwrap(),
                3 => crowd.pause(player).unwrap(),
                4 => crowd.stop(player).unwrap(),
                5 | 6 if model.name() != "dog" => crowd.play((player, arms), model.blend("Line").unwrap()).unwrap(),
                _ => {}
            }
            if slot == 20 || rng.u8(..50) == 0 {
                despawned.push(player);
            }
        }
        for &player in &despawned {
            crowd.despawn(player).unwrap();
        }
        let players: Vec<Player> = crowd.players().collect();
        let soldiers = players.iter().copied().filter(|&player| crowd.model_of(player).unwrap().name() != "dog");
        World { soldiers: soldiers.collect(), crowd, players, despawned, pace: models[0].param("pace").unwrap(), arms }
    }

    /// A column with a `value` for each of `players`, and NaN for every other slot.
    fn column(&self, players: &[Player], mut value: impl FnMut() -> f32) -> Vec<f32> {
        let mut column = vec![f32::NAN; self.crowd.slot_count()];
        for player in players {
            column[player.slot()] = value();
        }
        column
    }

    fn step(&mut self) -> Outcome {
        let mut queue = EventQueue::new();
        let mut motion = Vec::new();
        self.crowd.step_with_motion(Ticks(3_000), &mut queue, &mut motion).unwrap();
        Outcome { records: queue.records().copied().collect(), motion, checksum: self.crowd.checksum() }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut snapshot = Snapshot::new();
        self.crowd.save(&mut snapshot);
        snapshot.to_bytes().unwrap()
    }

    /// The error of a `call` that has to be refused, and to change nothing.
    #[track_caller]
    fn refusal(&self, call: impl FnOnce(&mut Crowd) -> Result<()>) -> Error {
        let mut tried = self.clone();
        let error = call(&mut tried.crowd).unwrap_err();
        assert!(tried.bytes() == self.bytes(), "{error}, but the crowd has changed");
        error
    }
}

/// Mostly forward, with some reversals, stops, and speeds that round to 0 from either side.
fn speed(rng: &mut Rng) -> f32 {
    match rng.u8(..10) {
        0 => -2.0 * rng.f32(),
        1 => [0.0, -0.0, 1e-6, -1e-6, 1.0][rng.usize(..5)],
        _ => 0.5 + rng.f32(),
    }
}

/// In and around the blends, and now and then on one of the machine's thresholds.
fn pace(rng: &mut Rng) -> f32 {
    if rng.u8(..8) == 0 { [0.0, 0.3, 0.8, 1.0][rng.usize(..4)] } else { 1.4 * rng.f32() - 0.2 }
}

/// Runs twin crowds. In each frame `steer` tells the first in bulk, and the second one by one. A crowd that is large enough
/// to reach a second block runs only briefly, and on one back end.
fn assert_same(models: &[Model], slots: usize, steer: impl Fn(&mut World, &mut World, &mut Rng)) {
    let start = World::new(models, slots, Simd::Portable);
    for simd in Simd::available().filter(|&simd| slots < LARGE || simd == Simd::detect()) {
        let mut bulk = start.clone();
        let mut single = start.clone();
        bulk.crowd.set_simd(simd).unwrap();
        let mut rng = Rng::with_seed(1);
        for frame in 0..if slots < LARGE { 6 } else { 1 } {
            steer(&mut bulk, &mut single, &mut rng);
            if frame == 0 {
                assert_ne!(bulk.crowd.checksum(), start.crowd.checksum());
            }
            assert!(bulk.step() == single.step(), "{slots} slots on {simd}, in step {frame}");
        }
    }
}

/// [`assert_same`] for mixed crowds of several sizes, and for a crowd of one model.
fn assert_same_in_any_crowd(steer: impl Fn(&mut World, &mut World, &mut Rng)) {
    let models = models();
    for slots in [7, 64, 65, LARGE] {
        assert_same(&models, slots, &steer);
    }
    assert_same(&models[..1], 140, &steer);
}

#[test]
fn speeds_by_slot_do_what_a_call_for_each_player_does() {
    assert_same_in_any_crowd(|bulk, single, rng| {
        let speeds = bulk.column(&bulk.players, || speed(rng));
        bulk.crowd.set_speeds_by_slot(&speeds).unwrap();
        for &player in &single.players {
            single.crowd.set_speed(player, speeds[player.slot()]).unwrap();
        }
    });
}

#[test]
fn params_by_slot_do_what_a_call_for_each_player_that_has_the_parameter_does() {
    assert_same_in_any_crowd(|bulk, single, rng| {
        let values = bulk.column(&bulk.soldiers, || pace(rng));
        bulk.crowd.set_params_by_slot(bulk.pace, &values).unwrap();
        for &player in &single.soldiers {
            single.crowd.set_param(player, single.pace, values[player.slot()]).unwrap();
            assert_eq!(bulk.crowd.param(player, bulk.pace), Ok(values[player.slot()]));
        }
    });
}

#[test]
fn layer_weights_by_slot_do_what_a_call_for_each_player_that_has_the_layer_does() {
    assert_same_in_any_crowd(|bulk, single, rng| {
        let weights = bulk.column(&bulk.soldiers, || pace(rng).clamp(0.0, 1.0));
        bulk.crowd.set_layer_weights_by_slot(bulk.arms, &weights).unwrap();
        for &player in &single.soldiers {
            single.crowd.set_layer_weight((player, single.arms), weights[player.slot()]).unwrap();
            assert_eq!(bulk.crowd.playback((player, bulk.arms)).unwrap().layer_weight(), weights[player.slot()]);
        }
    });
}

#[test]
fn a_player_that_is_spawned_in_a_vacant_slot_has_none_of_that_slots_values() {
    let models = models();
    let mut world = World::new(&models, 100, Simd::detect());
    world.crowd.set_speeds_by_slot(&[0.5; 100]).unwrap();
    world.crowd.set_params_by_slot(world.pace, &[0.5; 100]).unwrap();
    world.crowd.set_layer_weights_by_slot(world.arms, &[0.5; 100]).unwrap();
    let player = world.crowd.spawn(models[0].blend("Line").unwrap()).unwrap();
    assert!(player.slot() < 100);
    assert_eq!(world.crowd.playback(player).unwrap().speed(), 1.0);
    assert_eq!(world.crowd.param(player, world.pace), Ok(0.0));
    assert_eq!(world.crowd.playback((player, world.arms)).unwrap().layer_weight(), 1.0);
}

/// `players` as a game might list them: in order, from any slot on, with holes, backward, shuffled, or with repeats.
fn listed(players: &[Player], way: usize, rng: &mut Rng) -> Vec<Player> {
    let mut list = players.to_vec();
    match way {
        0 => {}
        1 => list.rotate_left(rng.usize(..players.len())),
        2 => list.retain(|_| rng.u8(..15) > 0),
        3 => list.reverse(),
        4 => rng.shuffle(&mut list),
        5 => list.extend_from_within(..players.len() / 2),
        // A repeat in the middle of a run, whose two ends are still as far apart as a whole run's.
        _ => (5..list.len()).step_by(23).for_each(|at| list[at] = list[at - 1]),
    }
    list
}

#[test]
fn speeds_and_params_by_handle_do_what_a_call_for_each_does_in_any_order() {
    let models = models();
    for way in 0..7 {
        let steer = |bulk: &mut World, single: &mut World, rng: &mut Rng| {
            let players = listed(&bulk.players, way, rng);
            let speeds: Vec<f32> = players.iter().map(|_| speed(rng)).collect();
            bulk.crowd.set_speeds(&players, &speeds).unwrap();
            for (&player, &speed) in players.iter().zip(&speeds) {
                single.crowd.set_speed(player, speed).unwrap();
            }
            let soldiers = listed(&bulk.soldiers, way, rng);
            let values: Vec<f32> = soldiers.iter().map(|_| pace(rng)).collect();
            bulk.crowd.set_params(&soldiers, bulk.pace, &values).unwrap();
            for (&player, &value) in soldiers.iter().zip(&values) {
                single.crowd.set_param(player, single.pace, value).unwrap();
            }
        };
        assert_same(&models, 40, steer);
        assert_same(&models[..2], if way == 1 { LARGE } else { 140 }, steer);
    }
}

#[test]
fn a_column_of_the_wrong_length_changes_nothing() {
    let world = World::new(&models(), 100, Simd::detect());
    // The number of players is the likeliest slip.
    for length in [0, world.players.len(), 99, 101, 128] {
        let column = vec![0.5; length];
        for error in [
            world.refusal(|crowd| crowd.set_speeds_by_slot(&column)),
            world.refusal(|crowd| crowd.set_params_by_slot(world.pace, &column)),
            world.refusal(|crowd| crowd.set_layer_weights_by_slot(world.arms, &column)),
        ] {
            assert!(matches!(error, Error::Length { needed: 100, given, .. } if given == length), "{error}");
        }
    }
}

#[test]
fn one_bad_value_anywhere_changes_nothing() {
    for simd in Simd::available() {
        let world = World::new(&models(), 141, simd);
        let soldiers = &world.soldiers;
        for at in [0, soldiers.len() / 2, soldiers.len() - 1] {
            let column = |bad: f32| {
                let mut column = vec![0.5; world.crowd.slot_count()];
                column[soldiers[at].slot()] = bad;
                column
            };
            let list = |bad: f32| Vec::from_iter((0..soldiers.len()).map(|index| if index == at { bad } else { 0.5 }));
            let mut errors = Vec::new();
            for bad in [f32::NAN, f32::INFINITY, 1_000.5, -1_000.5] {
                errors.push(world.refusal(|crowd| crowd.set_speeds_by_slot(&column(bad))));
                errors.push(world.refusal(|crowd| crowd.set_speeds(soldiers, &list(bad))));
            }
            for bad in [f32::NAN, f32::NEG_INFINITY] {
                errors.push(world.refusal(|crowd| crowd.set_params_by_slot(world.pace, &column(bad))));
                errors.push(world.refusal(|crowd| crowd.set_params(soldiers, world.pace, &list(bad))));
            }
            for bad in [f32::NAN, -0.01, 1.01] {
                errors.push(world.refusal(|crowd| crowd.set_layer_weights_by_slot(world.arms, &column(bad))));
            }
            assert!(errors.iter().all(|error| matches!(error, Error::OutOfRange { .. })), "{errors:?}");
        }
    }
}

#[test]
fn a_bad_value_in_the_second_block_leaves_the_first_as_it_was() {
    let world = World::new(&models()[..2], LARGE, Simd::detect());
    let mut column = vec![0.5; LARGE];
    column[world.players.last().unwrap().slot()] = f32::NAN;
    world.refusal(|crowd| crowd.set_speeds_by_slot(&column));
    world.refusal(|crowd| crowd.set_params_by_slot(world.pace, &column));
    world.refusal(|crowd| crowd.set_layer_weights_by_slot(world.arms, &column));
}

#[test]
fn a_name_that_no_model_has_and_the_base_layer_are_refused() {
    let [archer, _, dog] = models();
    let world = World::new(&[archer], 10, Simd::detect());
    let error = world.refusal(|crowd| crowd.set_params_by_slot(dog.param("wag")?, &[0.5; 10]));
    assert!(matches!(error, Error::StaleHandle { what: "parameter", .. }), "{error}");
    let error = world.refusal(|crowd| crowd.set_layer_weights_by_slot(dog.layer("Tail")?, &[0.5; 10]));
    assert!(matches!(error, Error::StaleHandle { what: "layer", .. }), "{error}");
    let error = world.refusal(|crowd| crowd.set_layer_weights_by_slot(Layer::BASE, &[0.5; 10]));
    assert!(error.to_string().contains("the base layer has no weight"), "{error}");
}

#[test]
fn a_stale_handle_in_the_middle_of_a_run_changes_nothing() {
    let models = models();
    for simd in Simd::available() {
        let mut world = World::new(&models[..2], 200, simd);
        // First while their slots are vacant, and then when other players have them.
        for _ in 0..2 {
            for &stale in &world.despawned {
                let mut list: Vec<Player> =
                    world.crowd.players().filter(|other| other.slot() != stale.slot()).collect();
                list.insert(list.partition_point(|other| other.slot() < stale.slot()), stale);
                let values = vec![0.5; list.len()];
                assert_eq!(world.refusal(|crowd| crowd.set_speeds(&list, &values)), Error::StalePlayer(stale));
                let error = world.refusal(|crowd| crowd.set_params(&list, world.pace, &values));
                assert_eq!(error, Error::StalePlayer(stale));
            }
            world.crowd.spawn_many(world.despawned.iter().map(|_| models[0].clip("Walk").unwrap())).unwrap();
        }
    }
}

#[test]
fn a_listed_player_that_lacks_the_parameter_changes_nothing() {
    let world = World::new(&models(), 200, Simd::detect());
    let error = world.refusal(|crowd| crowd.set_params(&world.players, world.pace, &vec![0.5; world.players.len()]));
    assert_eq!(error.to_string(), r#"model "dog" has no parameter "pace""#);
}
