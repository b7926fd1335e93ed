//! What a crowd asks of the allocator. This is a binary of its own because it replaces the allocator.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};
use throng::{
    Crowd, EventQueue, Footstep, Kind, Library, Listening, Mode, Model, Play, Player, RootMotion, Snapshot, Ticks,
    author::{
        BlendSource, Channel, ClipSource, Condition, EventSource, JointSource, LayerSource, MachineSource, ModelSource,
        RootMotionSource, State, Transition,
    },
    glam::Vec3,
};

thread_local! {
    /// This thread's allocations so far, and the bytes that it holds.
    static USED: Cell<(u64, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: it passes every call on to the system's allocator, and its own counting never allocates.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        USED.with(|used| used.update(|(calls, bytes)| (calls + 1, bytes + layout.size() as isize)));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        USED.with(|used| used.update(|(calls, bytes)| (calls, bytes - layout.size() as isize)));
        // SAFETY: likewise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn model() -> Model {
    source().build().unwrap()
}

fn source() -> ModelSource {
    let gait = |name, seconds: f64| {
        ClipSource::keyed(name, [Channel::translation("Root", [(0.0, Vec3::ZERO), (seconds, Vec3::Z)])])
            .event(EventSource::at("Step", 0.0).payload(Footstep::LEFT))
            .event(EventSource::at("Step", seconds / 2.0).payload(Footstep::RIGHT))
    };
    let hit = ClipSource::still("Hit", 0.3).mode(Mode::Once).event(EventSource::at("Window", 0.1).until(0.2));
    let corners = [("Walk", [0.0, 0.0]), ("Run", [0.0, 1.0]), ("Left", [1.0, 0.5]), ("Right", [-1.0, 0.5])];
    let machine = MachineSource::new("Soldier")
        .state(State::blend("Move", "Move"))
        .state(State::clip("Hit", "Hit"))
        .transition(Transition::new("Move", "Hit").when(Condition::trigger("hit")).fade(0.1))
        .transition(Transition::new("Hit", "Move").when(Condition::Finished).fade(0.1));
    ModelSource::new("soldier")
        .joint(JointSource::new("Root"))
        .root_motion(RootMotionSource::ground().joint("Root"))
        .clip(gait("Walk", 1.0))
        .clip(gait("Run", 0.5))
        .clip(gait("Left", 0.8))
        .clip(gait("Right", 0.8))
        .clip(hit)
        .layer(LayerSource::new("Arms"))
        .param("speed")
        .trigger("hit")
        .blend(BlendSource::line("Move", "speed", [("Walk", 0.0), ("Run", 1.0)]))
        .param("side")
        .blend(BlendSource::plane("Roam", ["side", "speed"], corners))
        .machine(machine)
}

struct Game {
    model: Model,
    crowd: Crowd,
    players: Vec<Player>,
    queue: EventQueue,
    motion: Vec<RootMotion>,
    footsteps: usize,
}

impl Game {
    fn new(play: impl Fn(&Model) -> Play) -> Game {
        let model = model();
        let mut crowd = Crowd::new(&Library::from(model.clone()));
        crowd.set_serial(true);
        let players = crowd.spawn_many((0..150).map(|index| play(&model).phase(index as f32 / 150.0))).unwrap();
        Game { model, crowd, players, queue: EventQueue::new(), motion: Vec::new(), footsteps: 0 }
    }

    /// Warms up on frames that each give `commands` a thirtieth of the players, and checks that more allocate nothing.
    fn assert_settles(mut self, mut commands: impl FnMut(&mut Game, usize, usize)) {
        let mut run = |game: &mut Game, frames: std::ops::Range<usize>| {
            for frame in frames {
                (frame % 30..game.players.len()).step_by(30).for_each(|index| commands(game, index, frame / 30));
                game.crowd.step_with_motion(Ticks(600), &mut game.queue, &mut game.motion).unwrap();
                game.footsteps += game.queue.of::<Footstep>().count();
            }
        };
        run(&mut self, 0..240);
        let (before, footsteps) = (USED.get().0, self.footsteps);
        run(&mut self, 240..480);
        assert_eq!(USED.get().0 - before, 0);
        assert!(self.footsteps > footsteps + 500);
    }
}

fn walking(model: &Model) -> Play {
    Play::new(model.clip("Walk").unwrap())
}

#[test]
fn a_frame_of_plain_players_allocates_nothing() {
    Game::new(walking).assert_settles(|game, index, turn| {
        game.crowd.set_speed(game.players[index], [0.8, 1.2][turn % 2]).unwrap();
        assert!(game.crowd.playback(game.players[index]).unwrap().clip().is_some());
    });
}

#[test]
fn a_frame_with_fades_and_layers_allocates_nothing() {
    Game::new(walking).assert_settles(|Game { model, crowd, players, .. }, index, turn| {
        let (next, arms) = (model.clip_at(turn % 2).unwrap(), (players[index], model.layer("Arms").unwrap()));
        crowd.play(players[index], Play::new(next).fade(0.7).synced(true)).unwrap();
        crowd.play(arms, Play::new(model.clip("Hit").unwrap()).fade(0.05)).unwrap();
        crowd.queue(arms, Play::nothing().fade(0.05)).unwrap();
    });
}

#[test]
fn a_frame_with_players_coming_and_going_allocates_nothing() {
    let mut game = Game::new(walking);
    let listener = game.crowd.add_listener(&Listening::everything().mute_kind(Kind::Looped)).unwrap();
    game.assert_settles(|Game { model, crowd, players, .. }, index, turn| {
        crowd.despawn(players[index]).unwrap();
        let play = [walking(model), Play::new(model.machine("Soldier").unwrap())][turn % 2];
        players[index] = crowd.spawn(play).unwrap();
        crowd.set_listener(players[index], listener).unwrap();
    });
}

#[test]
fn a_frame_with_machines_and_snapshots_allocates_nothing() {
    let mut snapshot = Snapshot::new();
    let game = Game::new(|model| Play::new(model.machine("Soldier").unwrap()));
    game.assert_settles(|Game { model, crowd, players, .. }, index, turn| {
        crowd.set_param(players[index], model.param("speed").unwrap(), [0.2, 0.9][turn % 2]).unwrap();
        if turn % 2 == index % 2 {
            crowd.trigger(players[index], model.trigger("hit").unwrap()).unwrap();
        }
        if index < 30 {
            crowd.save(&mut snapshot);
            crowd.restore(&snapshot).unwrap();
        }
    });
}

#[test]
fn a_queue_gives_back_what_a_hitch_took() {
    // One long step, and many short ones before a clear.
    for (queue, steps, seconds) in [(EventQueue::new(), 1, 600.0), (EventQueue::accumulating(), 600, 0.9)] {
        let mut game = Game { queue, ..Game::new(walking) };
        let frames = |game: &mut Game, count: usize| {
            for _ in 0..count {
                if steps > 1 {
                    game.queue.clear();
                }
                game.crowd.step(Ticks(600), &mut game.queue).unwrap();
            }
        };
        frames(&mut game, 100);
        let before = USED.get().1;
        for _ in 0..steps {
            game.crowd.step(seconds, &mut game.queue).unwrap();
        }
        assert!(USED.get().1 - before > 6 << 20);
        frames(&mut game, 600);
        assert!(USED.get().1 - before < 1 << 20, "{} bytes are still held", USED.get().1 - before);
        let calls = USED.get().0;
        frames(&mut game, 600);
        assert_eq!(USED.get().0, calls);
    }
}

#[test]
fn a_steered_frame_allocates_nothing() {
    for (by_slot, play) in
        [true, false].into_iter().flat_map(|by_slot| ["Move", "Roam", "Soldier"].map(|play| (by_slot, play)))
    {
        let mut game =
            Game::new(|model| model.blend(play).map_or_else(|_| model.machine(play).unwrap().into(), Play::new));
        let arms = game.model.layer("Arms").unwrap();
        for &player in &game.players {
            let upper = Play::new(game.model.blend("Move").unwrap()).phase(player.slot() as f32 / 150.0);
            game.crowd.play((player, arms), upper).unwrap();
        }
        // Steered players never repeat exactly, so the queue is given room for a busier frame than any to come.
        game.crowd.step(0.25, &mut game.queue).unwrap();
        let mut values = vec![0.0; game.players.len()];
        game.assert_settles(|Game { model, crowd, players, .. }, index, turn| {
            if play == "Soldier" && turn % 2 == index % 2 {
                crowd.trigger(players[index], model.trigger("hit").unwrap()).unwrap();
            }
            if index >= 30 {
                return;
            }
            // Each value goes from 0 to 1 and back in 60 frames.
            for (slot, value) in values.iter_mut().enumerate() {
                *value = (((slot + turn * 30 + index) % 60) as f32 / 30.0 - 1.0).abs();
            }
            let params = ["speed", "side"].map(|name| model.param(name).unwrap());
            if by_slot {
                crowd.set_speeds_by_slot(&values).unwrap();
                params.into_iter().try_for_each(|param| crowd.set_params_by_slot(param, &values)).unwrap();
                crowd.set_layer_weights_by_slot(arms, &values).unwrap();
            } else {
                crowd.set_speeds(players, &values).unwrap();
                params.into_iter().try_for_each(|param| crowd.set_params(players, param, &values)).unwrap();
                for (&player, &weight) in players.iter().zip(&values) {
                    crowd.set_layer_weight((player, arms), weight).unwrap();
                }
            }
        });
    }
}

fn prop() -> Model {
    ModelSource::new("prop").joint(JointSource::new("Root")).clip(ClipSource::still("A", 1.0)).build().unwrap()
}

/// Going by name allocates for every player, and a plain copy for none.
#[test]
fn a_restore_is_a_plain_copy_while_the_models_in_use_are_the_same() {
    let Game { mut crowd, .. } = Game::new(walking);
    let allocations_after = |crowd: &mut Crowd, change: &dyn Fn(&mut Crowd)| {
        let mut snapshot = Snapshot::new();
        crowd.save(&mut snapshot);
        let checksum = crowd.checksum();
        crowd.step(0.3, &mut EventQueue::new()).unwrap();
        crowd.restore(&snapshot).unwrap();
        crowd.step(0.3, &mut EventQueue::new()).unwrap();
        change(crowd);
        let before = USED.get().0;
        crowd.restore(&snapshot).unwrap();
        let allocations = USED.get().0 - before;
        assert_eq!(crowd.checksum(), checksum);
        allocations
    };
    let listening = Listening::everything().mute_kind(Kind::Looped);
    assert_eq!(allocations_after(&mut crowd, &|crowd| crowd.add_model(&prop()).unwrap()), 0);
    assert_eq!(allocations_after(&mut crowd, &|crowd| _ = crowd.add_listener(&listening).unwrap()), 0);
    // The one is the list of the models in use.
    assert_eq!(allocations_after(&mut crowd, &|crowd| crowd.replace_model(&prop()).unwrap()), 1);
    assert_eq!(allocations_after(&mut crowd, &|crowd| crowd.remove_model(&prop()).unwrap()), 1);
    assert!(allocations_after(&mut crowd, &|crowd| crowd.replace_model(&model()).unwrap()) > 50);
}

#[test]
fn crowds_of_one_library_share_its_tables() {
    const MODELS: usize = 20;
    let mut library = Library::new();
    for number in 0..MODELS {
        let mut source = source();
        source.name = format!("soldier{number}");
        library.add(source.build().unwrap()).unwrap();
    }
    // The first crowd has the models make their tables.
    let _first = Crowd::new(&library);
    let before = USED.get().1;
    let crowds: Vec<Crowd> = (0..100).map(|_| Crowd::new(&library)).collect();
    let each = (USED.get().1 - before) as usize / crowds.len() / MODELS;
    println!("{each} bytes for each model in each crowd");
    assert!(each <= 400, "{each}");
}

#[test]
fn a_steered_player_in_a_blend_with_root_motion_costs_at_most_128_bytes() {
    const PLAYERS: usize = 100_000;
    let model = model();
    let values: Vec<f32> = (0..PLAYERS).map(|slot| (slot % 101) as f32 / 100.0).collect();
    for blend in ["Move", "Roam"] {
        let mut crowd = Crowd::from(&model);
        crowd.set_serial(true);
        let before = USED.get().1;
        let play = Play::new(model.blend(blend).unwrap());
        crowd.spawn_many(values.iter().map(|&phase| play.phase(phase))).unwrap();
        for _ in 0..3 {
            crowd.set_speeds_by_slot(&values).unwrap();
            for param in ["speed", "side"] {
                crowd.set_params_by_slot(model.param(param).unwrap(), &values).unwrap();
            }
            crowd.step_with_motion(Ticks(600), &mut EventQueue::new(), &mut Vec::new()).unwrap();
        }
        let each = (USED.get().1 - before) as f64 / PLAYERS as f64;
        println!("{each:.1} bytes for each player in {blend}");
        assert!((32.0..=128.0).contains(&each), "{each} in {blend}");
    }
}

#[test]
fn a_frame_whose_players_pass_their_shares_of_the_limit_allocates_nothing() {
    let mut game = Game::new(|model| Play::new(model.machine("Soldier").unwrap()));
    game.queue.set_limit(150);
    game.assert_settles(|Game { model, crowd, players, .. }, index, _| {
        crowd.trigger(players[index], model.trigger("hit").unwrap()).unwrap();
    });
}

#[test]
fn a_plain_player_costs_at_most_64_bytes() {
    const PLAYERS: usize = 100_000;
    let model =
        ModelSource::new("m").joint(JointSource::new("Root")).clip(ClipSource::still("A", 1.0)).build().unwrap();
    let (mut crowd, clip) = (Crowd::new(&Library::from(model.clone())), model.clip("A").unwrap());
    let before = USED.get().1;
    crowd.spawn_many((0..PLAYERS).map(|_| clip)).unwrap();
    crowd.step(0.5, &mut EventQueue::new()).unwrap();
    let each = (USED.get().1 - before) as f64 / PLAYERS as f64;
    println!("{each:.1} bytes for each player");
    assert!((32.0..=64.0).contains(&each), "{each}");
}

/// `blends` blends of the same eight clips, each with 100 corners in its root's path and two footfalls.
fn many_blends(blends: usize) -> ModelSource {
    let names = ["A", "B", "C", "D", "E", "F", "G", "H"];
    let clip = |name| {
        let keys = (0..100).map(|key| (f64::from(key) / 30.0, Vec3::new((key % 2) as f32, 0.0, key as f32)));
        let feet = [Footstep::LEFT, Footstep::RIGHT];
        let step = |at: usize| EventSource::at("Step", at as f64 / 2.0).payload(feet[at % 2]);
        (0..2).map(step).fold(ClipSource::keyed(name, [Channel::translation("Root", keys)]), ClipSource::event)
    };
    let source =
        ModelSource::new("m").joint(JointSource::new("Root")).root_motion(RootMotionSource::ground().joint("Root"));
    let blend = |number| BlendSource::weights(format!("Blend{number}"), names.map(|name| (name, 1.0)));
    (0..blends).map(blend).fold(names.into_iter().map(clip).fold(source, ModelSource::clip), ModelSource::blend)
}

#[test]
fn many_blends_of_the_same_clips_take_bounded_memory() {
    let (source, before) = (many_blends(300), USED.get().1);
    let model = source.build().unwrap();
    let held = USED.get().1 - before;
    assert!(held < 40 << 20, "{held} bytes");

    let (mut crowd, mut motion) = (Crowd::from(&model), Vec::new());
    crowd.spawn(model.blend("Blend299").unwrap()).unwrap();
    crowd.step_with_motion(1.0, &mut EventQueue::new(), &mut motion).unwrap();
    assert!(motion[0].translation.abs_diff_eq(30.0 * Vec3::Z, 1e-2), "{motion:?}");
}
