//! Saved games: what a snapshot survives, and how it is refused. Random rewinds are among the property tests.

use crate::support::{Stage, clip, moving, range, source};
use throng::{
    Crowd, Detail, Error, EventQueue, Kind, Library, Listening, MirrorRule, Mode, Model, Payload, Play, Player,
    Registry, Snapshot, SyncRule,
    author::{
        BlendSource, ClipSource, Condition, EventSource, LayerSource, MachineSource, ModelSource, State, Transition,
    },
    glam::Vec3,
};

fn walk() -> ClipSource {
    clip("Walk", 1.0, &[("Step", 0.5)])
}

fn attack() -> ClipSource {
    clip("Attack", 1.0, &[]).event(range("Hit", 0.2, 0.6)).mode(Mode::Once)
}

fn brain(states: [&str; 2], fade: f64) -> MachineSource {
    let machine = MachineSource::new("Brain").initial("Walk");
    states
        .into_iter()
        .fold(machine, |machine, name| machine.state(State::clip(name, name)))
        .transition(Transition::new("Walk", "Attack").when(Condition::trigger("fight")).fade(fade))
        .transition(Transition::new("Attack", "Walk").when(Condition::Finished))
}

fn soldier(clips: impl IntoIterator<Item = ClipSource>, machine: MachineSource) -> ModelSource {
    let gait = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Run", 1.0)]);
    source(clips).param("speed").trigger("fight").layer(LayerSource::new("Upper")).blend(gait).machine(machine)
}

fn original() -> ModelSource {
    let clips = [walk(), attack(), clip("Run", 0.5, &[]), clip("Unused", 1.0, &[])];
    soldier(clips, brain(["Walk", "Attack"], 0.5))
}

/// Players in a machine mid-fade with a range open, in a blend with an upper layer, and with records waiting.
fn battle() -> (Stage, Vec<Player>) {
    let mut stage = Stage::new(original());
    let (model, attack) = (stage.model.clone(), stage.clip("Attack"));
    let gone = stage.spawn(attack);
    let fighter = stage.spawn(Play::new(model.machine("Brain").unwrap()).tag(7));
    let runner = stage.spawn(model.blend("Gait").unwrap());
    stage.crowd.set_param(runner, model.param("speed").unwrap(), 0.25).unwrap();
    stage.crowd.play((runner, model.layer("Upper").unwrap()), attack).unwrap();
    stage.step(0.1);
    stage.crowd.trigger(fighter, model.trigger("fight").unwrap()).unwrap();
    stage.step(0.3);
    stage.crowd.despawn(gone).unwrap();
    (stage, vec![fighter, runner])
}

fn bytes_of(crowd: &Crowd) -> Vec<u8> {
    let mut snapshot = Snapshot::new();
    crowd.save(&mut snapshot);
    snapshot.to_bytes().unwrap()
}

/// What the battle goes on to do. The runner's cycle is 0.875 s, and it is 0.4 s into it.
const SEQUEL: &str = "End Hit (Despawn), End Hit, Finished Attack, Exited Attack, Entered Walk, \
                      Step, End Hit, Looped, Finished Attack, Step";

/// The error from restoring the battle into a crowd of `source`, which has to stay as it was.
fn refusal(source: ModelSource, bytes: &[u8]) -> String {
    let mut stage = Stage::new(source);
    stage.spawn(stage.model.clip_at(0).unwrap());
    let before = bytes_of(&stage.crowd);
    let Err(Error::Snapshot(why)) = stage.crowd.restore_bytes(bytes) else { panic!("the snapshot was not refused") };
    assert_eq!(bytes_of(&stage.crowd), before);
    why
}

#[test]
fn a_restored_crowd_fires_and_spawns_as_the_original_did() {
    let ((mut stage, _), mut snapshot) = (battle(), Snapshot::new());
    stage.crowd.save(&mut snapshot);
    let mut outcomes = Vec::new();
    for _ in 0..2 {
        assert_eq!(stage.step(1.0), SEQUEL);
        outcomes.push((stage.spawn(stage.clip("Walk")), stage.crowd.checksum()));
        stage.crowd.restore(&snapshot).unwrap();
    }
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[0].0.slot(), 0);
}

#[test]
fn an_art_patch_and_a_new_order_leave_a_saved_game_good() {
    let (saved, players) = battle();
    let run = moving("Run", 0.5, Vec3::Z, 0.0);
    let clips = [clip("New", 2.0, &[]), run, attack(), walk(), clip("Unused", 3.0, &[("Other", 1.0)])];
    let mut patched = soldier(clips, brain(["Attack", "Walk"], 0.5));
    patched.params.insert(0, "first".into());
    patched.triggers.insert(0, "other".into());
    let mut stage = Stage::new(patched);
    stage.crowd.restore_bytes(&bytes_of(&saved.crowd)).unwrap();
    assert_eq!(stage.playback(players[0]).state(), Some("Attack"));
    assert_eq!(stage.playback(players[0]).fade(), Some(0.6));
    assert_eq!(stage.crowd.tag(players[0]), Ok(7));
    assert_eq!(stage.crowd.param(players[1], stage.model.param("speed").unwrap()), Ok(0.25));
    assert_eq!(stage.step(1.0), SEQUEL);
}

#[test]
fn the_order_of_loading_changes_neither_the_bytes_nor_the_checksum() {
    let models = [original().build().unwrap(), renamed("other").build().unwrap()];
    let outcomes = [[0, 1], [1, 0]].map(|order| {
        let mut crowd = Crowd::new(&Library::new());
        order.into_iter().for_each(|at| crowd.add_model(&models[at]).unwrap());
        crowd.spawn_many(models.iter().map(|model| model.clip("Walk").unwrap())).unwrap();
        crowd.step(0.7, &mut EventQueue::new()).unwrap();
        (bytes_of(&crowd), crowd.checksum())
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

fn renamed(name: &str) -> ModelSource {
    let mut source = original();
    source.name = name.to_owned();
    source
}

#[test]
fn a_snapshot_that_does_not_fit_is_refused_by_name() {
    let bytes = bytes_of(&battle().0.crowd);
    let with = |walk, attack, fade| soldier([walk, attack, clip("Run", 0.5, &[])], brain(["Walk", "Attack"], fade));
    let moved_hit = clip("Attack", 1.0, &[]).event(range("Hit", 0.2, 0.7)).mode(Mode::Once);
    let mut restarted = original();
    restarted.machines[0].initial = Some("Attack".to_owned());
    let mut no_layer = original();
    no_layer.layers.clear();
    for (source, expected) in [
        (renamed("tset"), r#"the crowd has no model "test"; did you mean "tset"?"#),
        (with(clip("Walk", 1.1, &[("Step", 0.5)]), attack(), 0.5), r#"clip "Walk" has changed"#),
        (with(walk(), moved_hit, 0.5), r#"clip "Attack" has changed"#),
        (with(walk(), attack(), 0.4), r#"state machine "Brain" has changed"#),
        (restarted, r#"state machine "Brain" has changed"#),
        (source([walk(), attack()]), r#"it no longer has state machine "Brain""#),
        (no_layer, r#"it no longer has layer "Upper""#),
    ] {
        let why = refusal(source, &bytes);
        assert!(why.contains(expected), "{why}");
    }
}

#[test]
fn a_damaged_snapshot_is_refused_for_what_it_is() {
    let (stage, _) = battle();
    let (bytes, mut crowd) = (bytes_of(&stage.crowd), stage.crowd.clone());
    let mut refusal = |bytes: &[u8]| crowd.restore_bytes(bytes).unwrap_err().to_string();
    for at in 0..bytes.len() {
        assert!(refusal(&bytes[..at]).contains("cut short"), "{at} bytes");
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(refusal(&flipped).contains("damaged"), "byte {at}");
    }
    let mut newer = bytes.clone();
    newer[8] = 3;
    assert!(refusal(&resealed(newer)).contains("newer format, version 3"));
    assert!(refusal(&Library::from(stage.model.clone()).to_bytes()).contains("not a snapshot"));
    assert_eq!(crowd.checksum(), stage.crowd.checksum());
}

/// The same bytes with the length and both checksums made right again.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let len = bytes.len() as u64 - 32;
    bytes[12..20].copy_from_slice(&len.to_le_bytes());
    let body = xxhash_rust::xxh3::xxh3_64(&bytes[32..]);
    bytes[20..28].copy_from_slice(&body.to_le_bytes());
    let header = xxhash_rust::xxh3::xxh3_64(&bytes[8..28]) as u32;
    bytes[28..32].copy_from_slice(&header.to_le_bytes());
    bytes
}

#[test]
fn nonsense_under_a_right_checksum_is_refused_or_runs() {
    let (stage, _) = battle();
    let (bytes, mut rng, mut outcomes) = (bytes_of(&stage.crowd), fastrand::Rng::with_seed(1), [0, 0]);
    for _ in 0..3_000 {
        let (mut mutant, mut crowd, mut queue) = (bytes.clone(), stage.crowd.clone(), EventQueue::new());
        mutant[rng.usize(32..bytes.len())] = if rng.bool() { rng.u8(..4) } else { rng.u8(..) };
        let restored = crowd.restore_bytes(&resealed(mutant)).is_ok();
        outcomes[usize::from(restored)] += 1;
        assert!(restored || crowd.checksum() == stage.crowd.checksum());
        for seconds in [0.1, 3.0].into_iter().filter(|_| restored) {
            let players: Vec<Player> = crowd.players().collect();
            crowd.model_matrices(&players, &mut [throng::Mat3x4::IDENTITY; 3]).unwrap();
            crowd.step_with_motion(seconds, &mut queue, &mut Vec::new()).unwrap();
            assert!(queue.iter().all(|event| !crate::support::describe(event).is_empty()));
        }
    }
    assert!(outcomes[0] > 100 && outcomes[1] > 100, "{outcomes:?}");
}

#[test]
fn nonsense_under_changed_content_is_refused_or_runs_and_can_be_saved_again() {
    let bytes = bytes_of(&battle().0.crowd);
    let clips = [clip("Run", 0.7, &[]), clip("Attack", 2.0, &[]).mode(Mode::Once), walk()];
    let changed = Stage::new(soldier(clips, brain(["Attack", "Walk"], 0.4)));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut restored = 0;
    for _ in 0..6_000 {
        let mut mutant = bytes.clone();
        let at = rng.usize(32..bytes.len());
        match rng.u8(..3) {
            0 => mutant[at] = rng.u8(..4),
            1 => mutant[at] = rng.u8(..),
            // It makes a varint huge.
            _ => drop(mutant.splice(at..at, vec![0xFF; rng.usize(1..9)])),
        }
        let mut crowd = changed.crowd.clone();
        if crowd.restore_bytes_lenient(&resealed(mutant)).is_err() {
            assert!(crowd.is_empty());
            continue;
        }
        restored += 1;
        crowd.clone().restore_bytes(&bytes_of(&crowd)).unwrap();
        let mut queue = EventQueue::new();
        for seconds in [0.1, 3.0] {
            crowd.step_with_motion(seconds, &mut queue, &mut Vec::new()).unwrap();
            assert!(queue.iter().all(|event| !crate::support::describe(event).is_empty()));
        }
    }
    assert!((500..5_500).contains(&restored), "{restored}");
}

/// A folded record has no room to name a model that has left, and only a step makes one.
#[test]
fn a_folded_record_that_waits_for_the_queue_is_refused() {
    let (stage, _) = battle();
    let (bytes, mut refused) = (bytes_of(&stage.crowd), 0);
    for at in (32..bytes.len()).filter(|&at| bytes[at] == Kind::End as u8) {
        let (mut mutant, mut crowd, mut queue) = (bytes.clone(), stage.crowd.clone(), EventQueue::new());
        mutant[at] = Kind::FoldedLaps as u8;
        if let Err(why) = crowd.restore_bytes(&resealed(mutant)) {
            refused += usize::from(why.to_string().contains("a waiting record is a folded one"));
            continue;
        }
        crowd.players().collect::<Vec<_>>().into_iter().for_each(|player| crowd.despawn(player).unwrap());
        crowd.remove_model(stage.model.id()).unwrap();
        crowd.step(0.1, &mut queue).unwrap();
        assert!(queue.iter().all(|event| event.clip_info().is_some() || event.machine_info().is_some()));
    }
    assert_eq!(refused, 1);
}

#[test]
fn the_lowest_lap_does_not_overflow_the_wait_for_a_lap_count() {
    let machine = MachineSource::new("Brain").state(State::blend("Move", "Gait")).state(State::clip("Rest", "Run"));
    let machine = machine.transition(Transition::new("Move", "Rest").when(Condition::Laps(100)));
    let mut stage = Stage::new(soldier([walk(), clip("Run", 0.5, &[])], machine));
    let player = stage.spawn(stage.model.machine("Brain").unwrap());
    stage.step(77.0);
    // As varints: lap 77, at the start of a clip of 36,000 ticks; and then `i64::MIN` for the lap.
    let mut bytes = bytes_of(&stage.crowd);
    let at = bytes.windows(6).position(|some| some == [0x9A, 1, 0, 0xA0, 0x99, 2]).unwrap();
    bytes.splice(at..=at, [0xFF; 9]);
    stage.crowd.restore_bytes(&resealed(bytes)).unwrap();
    assert_eq!(stage.step(1.0), "Step, Looped");
    assert_eq!(stage.playback(player).laps(), i64::MIN + 1);
}

#[test]
fn listeners_and_detail_are_saved_but_are_not_in_the_checksum() {
    let (mut saved, players) = battle();
    let before = saved.crowd.checksum();
    let listener = saved.crowd.add_listener(&Listening::nothing().hear("Walk", "Step")).unwrap();
    players.iter().for_each(|&player| saved.crowd.set_listener(player, listener).unwrap());
    saved.crowd.set_detail(players[0], Detail::REDUCED.every(3)).unwrap();
    assert_eq!(saved.crowd.checksum(), before);

    let mut stage = Stage::new(original());
    stage.crowd.restore_bytes(&bytes_of(&saved.crowd)).unwrap();
    assert_eq!(stage.crowd.detail(players[0]), Ok(Detail::REDUCED.every(3)));
    assert_eq!(stage.step(1.0), "End Hit (Despawn), End Hit (Muted), End Hit (Muted), Step, Step");
}

#[test]
fn the_checksum_sees_every_change_that_a_game_can_branch_on() {
    let (stage, players) = battle();
    let (model, [fighter, runner]) = (&stage.model, [players[0], players[1]]);
    type Change<'a> = &'a dyn Fn(&mut Crowd) -> throng::Result<()>;
    let changes: [Change<'_>; 8] = [
        &|_| Ok(()),
        &|crowd| crowd.step(1e-9, &mut EventQueue::new()),
        &|crowd| crowd.set_speed(fighter, 1.0001),
        &|crowd| crowd.set_tag(runner, 1),
        &|crowd| crowd.pause(runner),
        &|crowd| crowd.set_param(fighter, model.param("speed")?, 0.1),
        &|crowd| crowd.trigger(fighter, model.trigger("fight")?),
        &|crowd| crowd.spawn(model.clip("Walk")?).and_then(|player| crowd.despawn(player)),
    ];
    let checksums = changes.map(|change| {
        let mut crowd = stage.crowd.clone();
        change(&mut crowd).unwrap();
        crowd.checksum()
    });
    assert_eq!(std::collections::HashSet::from(checksums).len(), checksums.len());
}

#[test]
fn a_restore_after_a_model_was_added_keeps_that_model() {
    let ((mut stage, _), mut snapshot) = (battle(), Snapshot::new());
    stage.crowd.save(&mut snapshot);
    stage.step(1.0);
    stage.crowd.add_model(&renamed("other").build().unwrap()).unwrap();
    stage.crowd.restore(&snapshot).unwrap();
    assert_eq!(stage.crowd.models().count(), 2);
    assert_eq!(stage.step(1.0), SEQUEL);
}

#[test]
fn a_restore_does_not_mistake_another_model_or_listener_at_the_same_index() {
    let (mut saved, players) = battle();
    let steps = saved.crowd.add_listener(&Listening::nothing().hear("Walk", "Step")).unwrap();
    saved.crowd.set_listener(players[0], steps).unwrap();
    let mut snapshot = Snapshot::new();
    saved.crowd.save(&mut snapshot);

    let mut other_listener =
        Stage { crowd: Crowd::from(&saved.model), model: saved.model.clone(), queue: EventQueue::new() };
    other_listener.crowd.add_listener(&Listening::nothing().hear("Attack", "Hit")).unwrap();
    let mut other_model = Stage::new(renamed("other"));
    other_model.crowd.add_model(&saved.model).unwrap();
    other_model.crowd.add_listener(&Listening::nothing().hear("Walk", "Step")).unwrap();
    let sequel = saved.step(1.0);
    for mut stage in [other_listener, other_model] {
        stage.crowd.restore(&snapshot).unwrap();
        assert_eq!(stage.crowd.model_of(players[0]).unwrap().name(), "test");
        assert_eq!(stage.step(1.0), sequel);
    }

    // It has the same id, since its names are the same.
    let clips = [clip("Walk", 2.0, &[]), attack(), clip("Run", 0.5, &[]), clip("Unused", 1.0, &[])];
    saved.crowd.replace_model(&soldier(clips, brain(["Walk", "Attack"], 0.5)).build().unwrap()).unwrap();
    assert!(saved.crowd.restore(&snapshot).unwrap_err().to_string().contains(r#"clip "Walk" has changed"#));
}

#[test]
fn a_few_players_left_of_many_make_a_small_snapshot_that_restores_both_ways() {
    const SLOTS: usize = 100_000;
    let mut stage = Stage::new(original());
    let plays = [Play::new(stage.clip("Walk")), stage.model.blend("Gait").unwrap().into()];
    let players = stage.crowd.spawn_many((0..SLOTS).map(|index| plays[index % 2].tag(index as u64))).unwrap();
    stage.step(0.25);
    let mut full = Snapshot::new();
    stage.crowd.save(&mut full);
    let full_checksum = stage.crowd.checksum();
    let kept = 50_000..50_100;
    for player in players.iter().filter(|player| !kept.contains(&player.slot())) {
        stage.crowd.despawn(*player).unwrap();
    }
    // It has held the full crowd, as a snapshot in a ring would have.
    let mut sparse = full.clone();
    stage.crowd.save(&mut sparse);
    // A generation and a place in the free list for each slot, and the one block that has players.
    assert!(sparse.size() < 8 * SLOTS + 2_048 * 128, "{} bytes", sparse.size());

    // The slots that were freed last are used first, and these cross the edge of a vacant block.
    let sequel = |stage: &mut Stage| {
        assert_eq!(stage.crowd.players().collect::<Vec<_>>(), players[kept.clone()]);
        let spawned = stage.crowd.spawn_many((0..3_000).map(|index| plays[index % 2])).unwrap();
        assert!(spawned.iter().map(|player| player.slot()).eq((SLOTS - 3_000..SLOTS).rev()));
        assert!(!stage.crowd.contains(players[SLOTS - 1]));
        assert_eq!(stage.step(0.25), ["Step"; 100].join(", "));
        assert_eq!(stage.step(0.25), ["Step"; 3_000].join(", "));
        (spawned, stage.crowd.checksum())
    };
    let expected = sequel(&mut stage);
    stage.crowd.restore(&full).unwrap();
    assert_eq!(stage.crowd.checksum(), full_checksum);
    stage.step(0.25);
    assert!(stage.queue.records().map(|record| record.tag()).eq(0..SLOTS as u64));
    stage.crowd.restore(&sparse).unwrap();
    assert!(sequel(&mut stage) == expected);
    stage.crowd = Crowd::from(&stage.model);
    stage.crowd.restore(&sparse).unwrap();
    assert!(sequel(&mut stage) == expected);
    stage.crowd.restore_bytes(&sparse.to_bytes().unwrap()).unwrap();
    assert!(sequel(&mut stage) == expected);
}

/// A payload whose sync key is the same on both sides, or with `SWAPS` is not.
#[derive(PartialEq, serde::Serialize, serde::Deserialize)]
struct Hoof<const SWAPS: bool> {
    side: u8,
}

impl<const SWAPS: bool> Payload for Hoof<SWAPS> {
    const NAME: &'static str = "Hoof";

    fn sync() -> Option<SyncRule> {
        Some(SyncRule::by_fields(["side"]))
    }

    fn mirror() -> MirrorRule {
        if SWAPS { MirrorRule::new().swap("side", 0, 1) } else { MirrorRule::new() }
    }
}

fn horse<const SWAPS: bool>(first: u8, twin: bool) -> Model {
    let hoof = |at, side| EventSource::at("Clop", at).payload(Hoof::<SWAPS> { side });
    let clips = [("Walk", 1.0), ("Trot", 0.6)]
        .map(|(name, end)| clip(name, end, &[]).event(hoof(0.1, first)).event(hoof(0.5, 1 - first)).mirror(twin));
    let gait = BlendSource::line("Gait", "speed", [("Walk", 0.0), ("Trot", 1.0)]);
    let machine =
        MachineSource::new("Brain").state(State::empty("Stand")).state(State::blend("Go", "Gait").mirrored(twin));
    let machine = machine.transition(Transition::new("Stand", "Go").when(Condition::Played(1.0)));
    let registry = Registry::new().with::<Hoof<SWAPS>>().unwrap();
    source(clips).param("speed").blend(gait).machine(machine).build_with(&registry).unwrap()
}

#[test]
fn other_sync_markers_refuse_what_plays_that_side_and_nothing_else() {
    let model = horse::<true>(0, true);
    let (walk, gait) = (Play::new(model.clip("Walk").unwrap()), Play::new(model.blend("Gait").unwrap()));
    let fits = |play: Play, other: &Model| {
        let mut crowd = Crowd::from(&model);
        crowd.spawn(play).unwrap();
        Crowd::from(other).restore_bytes(&bytes_of(&crowd)).map_err(|why| why.to_string())
    };
    let (other_feet, other_twins, no_twins) =
        (horse::<true>(1, true), horse::<false>(0, true), horse::<true>(0, false));
    let cause = r#"clip "Walk" has changed"#;
    for play in [walk, gait] {
        assert_eq!([fits(play, &other_twins), fits(play, &no_twins)], [Ok(()), Ok(())]);
        assert_eq!(fits(play.mirrored(true), &model), Ok(()));
        assert!(fits(play, &other_feet).unwrap_err().contains(cause));
        assert!(fits(play.mirrored(true), &other_twins).unwrap_err().contains(cause));
        assert!(fits(play.mirrored(true), &no_twins).unwrap_err().contains("has no mirrored twin"));
    }
    let brain = model.machine("Brain").unwrap().into();
    assert!(fits(brain, &other_twins).unwrap_err().contains(cause));
}

/// The bytes of a crowd, with the last run of `from` changed to `to`.
fn edited(crowd: &Crowd, from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut bytes = bytes_of(crowd);
    let at = bytes.windows(from.len()).rposition(|some| some == from).unwrap();
    bytes.splice(at..at + from.len(), to.iter().copied());
    resealed(bytes)
}

#[test]
fn a_clip_whose_rate_is_not_its_speed_is_refused() {
    let (mut stage, _) = Stage::solo(walk(), Play::looping);
    stage.step(0.1);
    // As varints: a speed of 10,000 and the same rate; and then a rate of 2²⁵ − 1.
    let bytes = edited(&stage.crowd, &[0x90, 0x4E, 0x90, 0x4E], &[0x90, 0x4E, 0xFF, 0xFF, 0xFF, 0x0F]);
    assert!(refusal(source([walk()]), &bytes).contains("a clip's rate is not its speed"));
}

#[test]
fn a_snapshot_that_names_a_model_twice_is_refused() {
    let mut stage = Stage::new(original());
    let other = renamed("tent").build().unwrap();
    stage.crowd.add_model(&other).unwrap();
    stage.crowd.spawn_many([stage.clip("Walk"), other.clip("Walk").unwrap()]).unwrap();
    assert!(refusal(original(), &edited(&stage.crowd, b"tent", b"test")).contains("its models are repeated"));
}
