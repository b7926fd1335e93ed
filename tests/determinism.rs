//! The numbers that every platform and back end has to give, bit for bit.
//!
//! Other tests hold the results to the rules. These only hold machines to one another, so their checksums are simply
//! what x86-64 gave. A change that is meant to alter one prints its new value.

use std::sync::LazyLock;
use throng::{
    Crowd, Easing, EventQueue, Library, Mat3x4, Mode, Model, Play, Player, Simd, Snapshot, Ticks,
    author::{
        BlendSource, Channel, ClipSource, Condition, LayerSource, MachineSource, Reference, RootMotionSource, State,
        Transition, builtin,
    },
    glam::{Quat, Vec3},
};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// One whole group of lanes, and part of another.
const PLAYERS: u32 = 83;
const FRAMES: u32 = 48;

/// The built-in character, with a clip that turns, an additive layer, a plane and a machine.
static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let turn = [
        Channel::translation("Root", [(0.0, Vec3::ZERO), (0.9, Vec3::new(0.5, 0.0, 1.0))]),
        Channel::rotation("Root", [(0.0, Quat::IDENTITY), (0.9, Quat::from_xyzw(0.0, 0.6, 0.0, 0.8))]),
    ];
    let lean = [
        Channel::rotation("Hips", [(0.0, Quat::IDENTITY), (0.7, Quat::from_xyzw(0.28, 0.0, 0.0, 0.96))]),
        Channel::scale("Hips", [(0.0, Vec3::ONE), (0.7, Vec3::new(1.1, 0.9, 1.0))]),
    ];
    let steer = [("Idle", [0.0, 0.0]), ("Walk", [1.4, 0.0]), ("Run", [3.6, 0.2]), ("Turn", [1.1, 1.0])];
    let soldier = MachineSource::new("Soldier")
        .state(State::blend("Move", "Locomotion"))
        .state(State::clip("Charge", "Run").speed(1.3).mirrored(true))
        .state(State::clip("Attack", "Attack"))
        .transition(Transition::from_any("Attack").when(Condition::trigger("attack")).fade(0.1))
        .transition(Transition::new("Move", "Charge").when(Condition::above("speed", 3.0)).fade(0.25).synced(true))
        .transition(Transition::new("Charge", "Move").when(Condition::Laps(2)).fade(0.3).easing(Easing::Smooth))
        .transition(Transition::new("Attack", "Move").when(Condition::Left(0.2)).fade(0.2));
    let source = builtin::source()
        .clip(ClipSource::keyed("Turn", turn).root_motion(RootMotionSource::ground().joint("Root").yaw(true)))
        .clip(ClipSource::keyed("Lean", lean).additive(Reference::Rest))
        .layer(LayerSource::additive("Extra"))
        .param("turn")
        .trigger("attack")
        .blend(BlendSource::plane("Steer", ["speed", "turn"], steer))
        .machine(soldier);
    source.build().unwrap()
});

/// Random numbers that depend on neither the width of `usize` nor the version of a crate.
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: u32) -> u32 {
        self.0 += 1;
        (xxh3_64(&self.0.to_le_bytes()) % u64::from(end)) as u32
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.below(1_000) as f32 / 1_000.0
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.below(from.len() as u32) as usize]
    }
}

struct Game {
    model: Model,
    crowd: Crowd,
    dice: Dice,
}

impl Game {
    fn vary(&mut self, play: Play) -> Play {
        let speed = self.dice.between(0.5, 2.0) * self.dice.pick(&[1.0, 1.0, 1.0, -1.0]);
        let play = play.mode(self.dice.pick(&[Mode::Loop, Mode::Loop, Mode::Once, Mode::PingPong, Mode::Laps(2)]));
        let play = play.speed(speed).phase(self.dice.between(0.0, 1.0));
        self.dice.pick(&[play, play, play.mirrored(true)])
    }

    fn clip(&mut self) -> Play {
        let name = self.dice.pick(&["Idle", "Walk", "Run", "Attack", "Turn"]);
        self.vary(Play::new(self.model.clip(name).unwrap()))
    }

    fn blend(&mut self) -> Play {
        let name = self.dice.pick(&["Locomotion", "Steer"]);
        self.vary(Play::new(self.model.blend(name).unwrap()))
    }

    fn fading(&mut self, play: Play) -> Play {
        let easing = self.dice.pick(&[Easing::Linear, Easing::In, Easing::Out, Easing::Smooth]);
        let play = play.fade(self.dice.between(0.05, 1.5)).easing(easing);
        self.dice.pick(&[play, play.synced(true)])
    }

    fn steer(&mut self, player: Player) -> throng::Result<()> {
        self.crowd.set_param(player, self.model.param("speed")?, self.dice.between(-0.5, 4.0))?;
        self.crowd.set_param(player, self.model.param("turn")?, self.dice.between(-0.2, 1.2))
    }
}

type Spawn = fn(&mut Game) -> Play;
type Command = fn(&mut Game, Player) -> throng::Result<()>;

/// Spawns players, and in each frame commands some and replaces some. Gives the checksums of all that followed.
fn run(simd: Simd, spawn: Spawn, command: Command) -> throng::Result<String> {
    let mut game = Game { model: MODEL.clone(), crowd: Crowd::from(&*MODEL), dice: Dice(0) };
    game.crowd.set_simd(simd)?;
    let plays: Vec<_> = (0..PLAYERS).map(|tag| spawn(&mut game).tag(u64::from(tag) << 30)).collect();
    let mut players = game.crowd.spawn_many(plays)?;
    let (mut events, mut moves, mut hands) = (EventQueue::new(), Vec::new(), vec![Mat3x4::IDENTITY; players.len()]);
    let [mut queue, mut state, mut motion, mut sockets, mut saved] = std::array::from_fn(|_| Xxh3Default::new());
    events.set_limit(players.len() * 30);
    for frame in 0..FRAMES {
        for player in &mut players {
            match game.dice.below(60) {
                0..8 => command(&mut game, *player)?,
                8 => {
                    game.crowd.despawn(*player)?;
                    let play = spawn(&mut game);
                    *player = game.crowd.spawn(play)?;
                }
                _ => {}
            }
        }
        // Two long steps fold laps, and take the crowd's clock past 32 bits.
        let ticks = if frame % 20 == 19 { 3_000_000_001 } else { game.dice.pick(&[0, 250, 600, 601, 1_800, 9_000]) };
        game.crowd.step_with_motion(Ticks(ticks), &mut events, &mut moves)?;
        events.records().for_each(|record| queue.update(bytemuck::bytes_of(record)));
        motion.update(bytemuck::cast_slice(&moves));
        if frame % 6 == 5 {
            state.update(&game.crowd.checksum().to_le_bytes());
            game.crowd.sockets(&players, "RightHand", &mut hands)?;
            sockets.update(bytemuck::cast_slice(&hands));

            let mut snapshot = Snapshot::new();
            game.crowd.save(&mut snapshot);
            let bytes = snapshot.to_bytes()?;
            saved.update(&bytes);
            game.crowd.restore_bytes(&bytes)?;
        }
    }
    let [queue, state, motion, sockets, saved] = [queue, state, motion, sockets, saved].map(|sum| sum.digest() as u32);
    Ok(format!("queue {queue:08x}, state {state:08x}, motion {motion:08x}, sockets {sockets:08x}, saved {saved:08x}"))
}

fn check(expected: &str, spawn: Spawn, command: Command) {
    for simd in Simd::available() {
        assert_eq!(run(simd, spawn, command).unwrap(), expected, "on {simd}");
    }
}

#[test]
fn a_model_bakes_to_the_same_pack_everywhere() {
    let expected = "dd896001ca211b99";
    assert_eq!(format!("{:016x}", xxh3_64(&Library::from(MODEL.clone()).to_bytes())), expected);
}

#[test]
fn a_locomotion_blend_bakes_to_the_same_pack_everywhere() {
    let expected = "ff573fa9cc6b7eb6";
    assert_eq!(format!("{:016x}", xxh3_64(&Library::from(builtin::walker()).to_bytes())), expected);
}

#[test]
fn plain_players_give_the_same_bits_everywhere() {
    let expected = "queue ddd01032, state d915d8e7, motion a8b3ef9d, sockets 44895210, saved 346642ad";
    check(expected, Game::clip, |game, player| match game.dice.below(4) {
        0 => game.crowd.set_speed(player, game.dice.between(-3.0, 3.0)),
        1 => game.crowd.seek(player, game.dice.between(0.0, 0.7)),
        2 if game.crowd.playback(player)?.mode() == Mode::Loop => {
            game.crowd.advance_to(player, game.dice.between(0.0, 0.7))
        }
        _ => {
            let play = game.clip();
            game.crowd.play(player, play)
        }
    });
}

#[test]
fn fades_give_the_same_bits_everywhere() {
    let expected = "queue d95ec500, state 665be34e, motion aefd4fd5, sockets d9f56e99, saved 25db8d69";
    check(expected, Game::clip, |game, player| {
        let play = game.clip();
        let play = game.fading(play);
        match game.crowd.playback(player)?.mode() {
            Mode::Once => game.crowd.queue(player, play),
            _ => game.crowd.play(player, play),
        }
    });
}

#[test]
fn blends_give_the_same_bits_everywhere() {
    let expected = "queue 3858d1ba, state ce5e42fe, motion fdf91247, sockets 37ebd96f, saved e40ad1e9";
    check(expected, Game::blend, |game, player| {
        if game.dice.below(4) == 0 {
            let play = game.blend();
            let play = game.fading(play);
            game.crowd.play(player, play)?;
        }
        game.steer(player)
    });
}

#[test]
fn layers_give_the_same_bits_everywhere() {
    let expected = "queue 4d8d4fe6, state a9b07f33, motion 77f0beaf, sockets 0406b662, saved 5a7e7e3d";
    check(expected, Game::clip, |game, player| {
        let (layer, play) = match game.dice.below(2) {
            0 => ("UpperBody", game.clip()),
            _ => ("Extra", Play::ping_pong(game.model.clip("Lean")?)),
        };
        let (target, play) = ((player, game.model.layer(layer)?), game.fading(play));
        game.crowd.play(target, play)?;
        game.crowd.set_layer_weight(target, game.dice.between(0.0, 1.0))
    });
}

#[test]
fn machines_give_the_same_bits_everywhere() {
    let expected = "queue 75e670c6, state fcea27a1, motion 0785c8fa, sockets 0616eb3b, saved 44fe3b0e";
    let soldier: Spawn = |game| Play::new(game.model.machine("Soldier").unwrap());
    check(expected, soldier, |game, player| match game.dice.below(3) {
        0 => game.crowd.trigger(player, game.model.trigger("attack")?),
        _ => game.steer(player),
    });
}
