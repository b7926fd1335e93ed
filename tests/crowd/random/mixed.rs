//! Several models in the same blocks, steered by slot, while players and models come and go and are reloaded.
//!
//! One crowd keeps its columns throughout, and is often rolled back. Its twin is steered a player at a time, and is made anew
//! from bytes before each step, so it has no old column and takes the general path alone. The two must agree to the bit.

use super::{
    harness::seeds,
    script::{Action, Command, Cue},
    world::{BLENDS, LAYERS, ONE, PARAMS, What, World, pick},
};
use crate::support::{clip, source};
use fastrand::Rng;
use std::collections::BTreeMap;
use throng::{
    Batch, Crowd, EventQueue, Kind, Listener, Listening, Mode, Model, Play, Player, RootMotion, Simd, Snapshot, Ticks,
};

const NAMES: [&str; 3] = ["a", "b", "c"];
const ROUNDS: usize = 40;
/// A little more than a block has, so that the players are on both sides of its end.
const MANY_SLOTS: usize = 2_100;

/// A live player of one of the worlds, with the values that it was last given.
struct Agent {
    player: Player,
    world: usize,
    speed: f32,
    params: [f32; 2],
}

struct Twins {
    rng: Rng,
    worlds: Vec<World>,
    /// A model with no parameter and no upper layer.
    plain: Model,
    kept: Crowd,
    rebuilt: Crowd,
    agents: Vec<Agent>,
    /// It is saved into again and again, so that it too has old columns.
    snapshot: Snapshot,
    /// How many ranges each player has open, by the queue's account.
    open: BTreeMap<u64, usize>,
}

fn random_world(rng: &mut Rng, name: &str) -> World {
    let seed = rng.u64(..);
    let world = match rng.u8(..7) {
        // Those of every fourth seed have clips that are far too long for these steps.
        0 => World::simple(seed - seed % 4),
        1..4 => World::walking(seed),
        _ => World::rich(seed),
    };
    let world = world.named(name);
    if rng.bool() { world.reordered() } else { world }
}

/// There are none while records of an old model wait for a step.
fn bytes_of(crowd: &Crowd) -> Option<Vec<u8>> {
    let mut snapshot = Snapshot::new();
    crowd.save(&mut snapshot);
    snapshot.to_bytes().ok()
}

/// Bytes that were `saved` just before a reload give the same players, in states that a strict restore accepts as they are.
fn check_lenient_restore(reloaded: &Crowd, saved: &[u8]) {
    let mut crowd = reloaded.clone();
    crowd.restore_bytes_lenient(saved).unwrap();
    assert!(crowd.players().eq(reloaded.players()));
    let checksum = crowd.checksum();
    crowd.restore_bytes(&bytes_of(&crowd).unwrap()).unwrap();
    assert_eq!(crowd.checksum(), checksum);
    crowd.step(Ticks(50), &mut EventQueue::new()).unwrap();
}

impl Twins {
    fn new(seed: u64) -> Twins {
        let mut rng = Rng::with_seed(seed);
        let worlds: Vec<World> = NAMES.iter().map(|name| random_world(&mut rng, name)).collect();
        let plain = source([clip("A", 0.02, &[("e", 0.01)])]).build().unwrap();
        let mut kept = Crowd::from(&plain);
        for world in &worlds {
            kept.add_model(&world.model).unwrap();
        }
        let slots = if seed.is_multiple_of(2) { 10 } else { MANY_SLOTS };
        let fillers = kept.spawn_many(vec![plain.clip("A").unwrap(); slots]).unwrap();
        for &filler in fillers.iter().filter(|filler| filler.slot() + 30 < slots || filler.slot() % 9 > 0) {
            kept.despawn(filler).unwrap();
        }
        let mut rebuilt = kept.clone();
        rebuilt.set_simd(Simd::Portable).unwrap();
        let (agents, snapshot, open) = Default::default();
        Twins { rng, worlds, plain, kept, rebuilt, agents, snapshot, open }
    }

    fn on_both(&mut self, change: impl Fn(&mut Crowd) -> throng::Result<()>) {
        change(&mut self.kept).unwrap();
        change(&mut self.rebuilt).unwrap();
    }

    /// Adds a player that mostly plays a looping blend or a machine.
    fn spawn(&mut self, world: usize) {
        let rng = &mut self.rng;
        let content = &self.worlds[world];
        let random = Cue::random(content, rng, 0);
        let steady = Cue { mode: Mode::Loop, rate: ONE, from: None, fade: 0, mirrored: false, ..random };
        let cue = match rng.u8(..4) {
            0 => random,
            1 | 2 if content.style.rich => Cue { what: What::Blend(rng.usize(..BLENDS)), ..steady },
            _ => Cue { what: What::Machine(0), ..steady },
        };
        let command = Command { who: 0, layer: 0, action: Action::Spawn(cue) };
        let mut players = Vec::new();
        for crowd in [&mut self.kept, &mut self.rebuilt] {
            command.apply(content, crowd, &mut players).unwrap();
        }
        assert_eq!(players[0], players[1]);
        self.agents.push(Agent { player: players[0], world, speed: 1.0, params: [rng.f32(), rng.f32()] });
    }

    fn command(&mut self) {
        let rng = &mut self.rng;
        let Agent { player, world, .. } = self.agents[rng.usize(..self.agents.len())];
        let world = &self.worlds[world];
        let layer = if rng.u8(..3) > 0 { 0 } else { rng.usize(1..LAYERS.len()) };
        let command = Command { who: 0, layer, action: Action::random(world, rng, layer) };
        let [kept, rebuilt] =
            [&mut self.kept, &mut self.rebuilt].map(|crowd| command.apply(world, crowd, &mut vec![player]).is_ok());
        assert_eq!(kept, rebuilt, "{command:?}");
        self.agents.retain(|agent| self.kept.contains(agent.player));
    }

    fn change_a_listener(&mut self) {
        let player = self.agents[self.rng.usize(..self.agents.len())].player;
        let hears_loops = self.rng.bool();
        self.on_both(|crowd| {
            let some = crowd.add_listener(&Listening::everything().mute_kind(Kind::Looped))?;
            crowd.set_listener(player, if hears_loops { Listener::EVERYTHING } else { some })
        });
    }

    /// Gives one model other content: under its players, or after they and it have gone.
    fn change_a_model(&mut self) {
        let world = self.rng.usize(..NAMES.len());
        let new = random_world(&mut self.rng, NAMES[world]);
        let old = std::mem::replace(&mut self.worlds[world], new).model;
        let new = self.worlds[world].model.clone();
        if self.rng.u8(..3) > 0 {
            let saved = bytes_of(&self.kept);
            self.on_both(|crowd| crowd.replace_model(&new));
            if let Some(saved) = saved {
                check_lenient_restore(&self.kept, &saved);
            }
            return;
        }
        for agent in self.agents.extract_if(.., |agent| agent.world == world).collect::<Vec<_>>() {
            self.on_both(|crowd| crowd.despawn(agent.player));
        }
        self.on_both(|crowd| crowd.remove_model(&old).and_then(|()| crowd.add_model(&new)));
    }

    /// A column with a value for each agent, and `others` in every other slot.
    fn column(&self, others: f32, value: impl Fn(&Agent) -> f32) -> Vec<f32> {
        let mut column = vec![f32::NAN; self.kept.slot_count()];
        for player in self.kept.players() {
            column[player.slot()] = others;
        }
        for agent in &self.agents {
            column[agent.player.slot()] = value(agent);
        }
        column
    }

    fn steer(&mut self) {
        let rng = &mut self.rng;
        for agent in &mut self.agents {
            agent.speed = match rng.u8(..60) {
                0 => 0.0,
                1 => -agent.speed,
                2..6 => 3.0 * rng.f32(),
                _ => agent.speed * (0.95 + 0.1 * rng.f32()),
            };
            for value in &mut agent.params {
                *value = match rng.u8(..20) {
                    0 => pick(rng, &[-0.0, 0.0, 0.25, 0.5, 0.75, 1.0]),
                    1 => 1.4 * rng.f32() - 0.2,
                    2..8 => *value,
                    _ => *value + 0.1 * (rng.f32() - 0.5),
                };
            }
        }
        if self.rng.u8(..4) > 0 {
            let speeds = self.column(1.5, |agent| agent.speed);
            self.kept.set_speeds_by_slot(&speeds).unwrap();
            for player in self.kept.players() {
                self.rebuilt.set_speed(player, speeds[player.slot()]).unwrap();
            }
        }
        for (index, name) in PARAMS.into_iter().enumerate() {
            let param = self.worlds[0].model.param(name).unwrap();
            if self.rng.u8(..4) > 0 {
                let values = self.column(f32::NAN, |agent| agent.params[index]);
                self.kept.set_params_by_slot(param, &values).unwrap();
                for agent in &self.agents {
                    self.rebuilt.set_param(agent.player, param, agent.params[index]).unwrap();
                }
            }
        }
        if self.rng.u8(..4) == 0 {
            let layer = self.worlds[0].layer(self.rng.usize(1..LAYERS.len()));
            let weights = self.column(f32::NAN, |agent| agent.params[0].clamp(0.0, 1.0));
            self.kept.set_layer_weights_by_slot(layer, &weights).unwrap();
            for agent in &self.agents {
                self.rebuilt.set_layer_weight((agent.player, layer), weights[agent.player.slot()]).unwrap();
            }
        }
    }

    /// Saves the crowd that keeps its columns, lets it go another way, and restores it.
    fn roll_back(&mut self) {
        let crowd = &mut self.kept;
        crowd.save(&mut self.snapshot);
        if self.rng.bool() {
            for player in crowd.players().collect::<Vec<_>>() {
                crowd.despawn(player).unwrap();
            }
        }
        let upper = Play::new(self.worlds[0].model.machine("1").unwrap());
        crowd.spawn_many([upper, self.plain.clip("A").unwrap().into()].repeat(self.rng.usize(..50))).unwrap();
        crowd.step(Ticks(100), &mut EventQueue::new()).unwrap();
        crowd.restore(&self.snapshot).unwrap();
    }

    fn step(&mut self, what: &str) {
        if let Some(bytes) = bytes_of(&self.rebuilt) {
            self.rebuilt.restore_bytes(&bytes).unwrap();
        }
        let ticks = Ticks(pick(&mut self.rng, &[50, 50, 50, 50, 50, 0, 1, 21, 300, 1_300]));
        let foretold = self.motion_ahead(ticks);

        let wants_motion = self.rng.u8(..4) > 0;
        let [(queue, motion), (expected_queue, expected_motion)] = [&mut self.kept, &mut self.rebuilt].map(|crowd| {
            let mut queue = EventQueue::new();
            let mut motion = Vec::new();
            match wants_motion {
                true => crowd.step_with_motion(ticks, &mut queue, &mut motion).unwrap(),
                false => crowd.step(ticks, &mut queue).unwrap(),
            }
            (queue, motion)
        });
        for (found, expected) in queue.iter().zip(&expected_queue) {
            assert!(*found == *expected, "{what}: {found:?}, not {expected:?}");
        }
        assert_eq!(queue.len(), expected_queue.len(), "{what}");
        for (agent, foretold) in self.agents.iter().zip(foretold).filter(|_| wants_motion) {
            assert_eq!(foretold, motion[agent.player.slot()], "{what}, {}", agent.player);
        }
        let bits = |motion: RootMotion| bytemuck::cast::<_, [u32; 4]>(motion);
        for (slot, (found, expected)) in motion.into_iter().zip(expected_motion).enumerate() {
            assert!(bits(found) == bits(expected), "{what}, slot {slot}: {found:?}, not {expected:?}");
        }
        assert_eq!(self.kept.checksum(), self.rebuilt.checksum(), "{what}");
        self.check_ranges(&queue, what);
    }

    /// What the crowd foretells of a step's root motion.
    fn motion_ahead(&self, ticks: Ticks) -> Vec<RootMotion> {
        let players: Vec<Player> = self.agents.iter().map(|agent| agent.player).collect();
        let mut motion = vec![RootMotion::default(); players.len()];
        self.kept.motion_ahead(Batch::from(&players[..]).ahead(ticks), &mut motion).unwrap();
        motion
    }

    /// Every `Begin` gets one `End`, whatever has become of its model.
    fn check_ranges(&mut self, queue: &EventQueue, what: &str) {
        for event in queue {
            let open = self.open.entry(event.player().to_bits()).or_default();
            match event.kind() {
                Kind::Begin => *open += 1,
                Kind::End => *open = open.checked_sub(1).unwrap_or_else(|| panic!("{what}: unpaired {event:?}")),
                _ => {}
            }
        }
        self.open.retain(|_, open| *open > 0);
        let count = |player: Player| (player.to_bits(), self.kept.open_ranges(player).unwrap().count());
        assert_eq!(self.open, self.kept.players().map(count).filter(|&(_, open)| open > 0).collect(), "{what}");
    }
}

#[test]
fn old_columns_of_mixed_models_give_what_new_ones_do_on_the_general_path() {
    for seed in seeds(4) {
        let mut twins = Twins::new(seed);
        for round in 0..ROUNDS {
            // The crowd grows into new groups, and at first it has one model besides the plain one.
            while twins.agents.len() < 40 + 2 * round {
                let world = if round < 8 { 0 } else { twins.rng.usize(..NAMES.len()) };
                twins.spawn(world);
            }
            for _ in 0..twins.rng.u8(..24) {
                match twins.rng.u8(..60) {
                    0 if twins.agents.len() > 30 => twins.change_a_model(),
                    _ if twins.agents.is_empty() => break,
                    1 => twins.roll_back(),
                    2 | 3 => twins.steer(),
                    4 | 5 => twins.change_a_listener(),
                    _ => twins.command(),
                }
            }
            twins.steer();
            twins.step(&format!("seed {seed}, round {round}"));
        }
    }
}
