//! Sequences of commands, steps, reloads and restores, given to two crowds that must stay alike.
//!
//! The twin has another back end, takes each step in two parts, is steered one player at a time, and is spared every command that was refused.

#![no_main]

use libfuzzer_sys::fuzz_target;
use std::collections::HashMap;
use throng::{Batch, Crowd, EventQueue, Kind, Layer, Mat3x4, Pacer, Player, PoseKind, Simd, Snapshot, Ticks};
use throng_fuzz::{
    adjustments::adjust,
    cast::{HUMANOID, MODELS},
    commands::{self, Way},
    exercise,
    poses::{self, Trust, assert_close},
    seeds,
    tape::Tape,
};

/// How often each range is open, by player, layer, clip and name: a clip can be fading out from under itself.
type Ledger = HashMap<(Player, Layer, String, String), u32>;

struct Run {
    crowd: Crowd,
    twin: Crowd,
    open: Ledger,
    saved: Option<Saved>,
    pacer: Pacer,
}

struct Saved {
    snapshot: Snapshot,
    checksum: u64,
    open: Ledger,
    /// The editions of the crowd's models, by the addresses of their names.
    models: Vec<*const u8>,
}

fn editions(crowd: &Crowd) -> Vec<*const u8> {
    crowd.models().map(|model| model.name().as_ptr()).collect()
}

fn palettes(crowd: &Crowd) -> Vec<Mat3x4> {
    let mut matrices = vec![Mat3x4::IDENTITY; crowd.pose_len(Batch::all(), PoseKind::Skin).unwrap()];
    crowd.skin(Batch::all(), &mut matrices).unwrap();
    matrices
}

/// All but the tick of each record, in the order of slots.
fn told(queues: &[&EventQueue]) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    let mut records: Vec<_> = queues.iter().flat_map(|queue| queue.records()).collect();
    records.sort_by_key(|record| record.player().slot());
    let facts = |r: &throng::Record| {
        let place = (r.clip(), r.layer_index(), r.event_index(), r.state_index());
        (r.player(), r.tag(), r.kind(), place, r.end_reason(), r.is_backward(), r.is_mirrored())
    };
    records.into_iter().map(facts).collect()
}

impl Run {
    fn step(&mut self, ticks: u32, first: u32, limit: usize) {
        commands::trace(format_args!("step {ticks} ticks, split at {first}, with a limit of {limit}"));
        let mut queues = [(); 3].map(|()| EventQueue::new());
        queues.iter_mut().for_each(|queue| queue.set_limit(limit));
        let (mut motion, [whole, early, late]) = (Vec::new(), &mut queues);
        exercise::step_as_foreseen(&mut self.crowd, Ticks(ticks), whole, &mut motion);
        self.twin.step(Ticks(first), early).unwrap();
        self.twin.step(Ticks(ticks - first), late).unwrap();
        assert!(bytemuck::cast_slice::<_, f32>(&motion).iter().all(|n| n.is_finite()), "root motion is not finite");
        assert!(whole.records().is_sorted_by_key(|r| (r.player().slot(), r.tick())), "the queue is out of order");
        assert!(whole.records().all(|record| record.tick().0 <= ticks), "a record is from after its step");
        if [&whole, &early, &late].iter().all(|queue| queue.records().all(|record| record.count().is_none())) {
            assert_eq!(told(&[whole]), told(&[early, late]), "splitting {ticks} ticks at {first} changed the records");
        }
        exercise::read(whole);
        for event in whole.iter().filter(|event| matches!(event.kind(), Kind::Begin | Kind::End)) {
            let (clip, name) = (event.clip_info().unwrap().name().into(), event.name().unwrap().into());
            let count = self.open.entry((event.player(), event.layer(), clip, name)).or_default();
            let change = if event.kind() == Kind::Begin { 1 } else { -1 };
            *count = count.checked_add_signed(change).unwrap_or_else(|| panic!("{event:?} has no Begin"));
        }
        self.open.retain(|_, count| *count > 0);
        for ((player, .., name), count) in &self.open {
            let open = self.crowd.open_ranges(*player).map_or(0, Iterator::count);
            assert!(*count as usize <= open, "range {name} of {player} closed with no End");
        }
    }

    fn restore(&mut self) {
        let Some(saved) = &self.saved else { return };
        commands::trace(format_args!("restore"));
        let Ok(()) = self.crowd.restore(&saved.snapshot) else { return };
        match saved.snapshot.to_bytes() {
            Ok(bytes) => self.twin.restore_bytes(&bytes).expect("a snapshot that restores does so as bytes too"),
            // Records of a model that has left are waiting, which only the crowd that was saved can take back.
            Err(_) => self.twin = twin_of(&self.crowd),
        }
        self.open.clone_from(&saved.open);
        if editions(&self.crowd) == saved.models {
            assert_eq!(self.crowd.checksum(), saved.checksum, "restoring gave another checksum");
        }
    }

    /// A copy of the crowd goes back to the save by each of the lenient calls, which must list the same changes.
    fn restore_leniently(&self) {
        let Some(saved) = &self.saved else { return };
        commands::trace(format_args!("restore leniently"));
        let [mut from_memory, mut from_bytes] = [self.crowd.clone(), self.crowd.clone()];
        let Ok(changes) = from_memory.restore_lenient(&saved.snapshot) else {
            return assert_eq!(from_memory.checksum(), self.crowd.checksum(), "a refusal changed the crowd");
        };
        exercise::step(&mut from_memory, Ticks(9_000));
        let Ok(bytes) = saved.snapshot.to_bytes() else { return };
        let others = from_bytes.restore_bytes_lenient(&bytes).expect("a snapshot that restores does so as bytes too");
        assert_eq!(changes, others, "a snapshot and its bytes have different changes");
        exercise::step(&mut from_bytes, Ticks(9_000));
    }

    fn pose(&mut self, ahead: Ticks) {
        commands::trace(format_args!("pose {ahead:?} ahead"));
        poses::pose(&self.crowd, ahead, Trust::Smooth);
        exercise::read_back(&self.crowd);
        let mut matrices = palettes(&self.crowd);
        assert_close(&matrices, &palettes(&self.twin), "two back ends gave different poses");
        self.crowd.skin(Batch::all().paced(&mut self.pacer), &mut matrices).unwrap();
    }

    fn reload_unchanged(&mut self) {
        let Some(model) = self.crowd.models().next().cloned() else { return };
        commands::trace(format_args!("reload {} unchanged", model.name()));
        let before = palettes(&self.crowd);
        [&mut self.crowd, &mut self.twin].into_iter().for_each(|crowd| crowd.replace_model(&model).unwrap());
        assert_close(&before, &palettes(&self.crowd), "reloading the same model moved a pose");
    }

    fn act(&mut self, tape: &mut Tape) {
        match tape.below(21) {
            0..=4 => {
                let ticks: u32 = tape.pick(&[600, 1, 0, 2, 1_800, 3_600, 7_200, 9_000, 18_000, 21_600, 36_000, 50_001]);
                let first = tape.pick(&[1, ticks / 2, ticks / 3, ticks.saturating_sub(1), 0, 1_800, 3_600]).min(ticks);
                self.step(ticks, first, tape.pick(&[4_000, 4_000, 4_000, 4_000, 4_000, 30, 0]));
            }
            5 => match tape.below(8) {
                0 => self.step(2_000_000, 777_777, 100),
                1 => self.reload_unchanged(),
                2 => self.crowd.models().for_each(|model| poses::baked(&self.crowd, model)),
                3 => assert!(self.crowd.step(tape.pick(&[f64::NAN, -1.0, 1e6]), &mut EventQueue::new()).is_err()),
                4 => self.restore_leniently(),
                _ => self.pose(Ticks(tape.pick(&[0, 360, 10_800, 72_000]))),
            },
            6 if tape.byte() < 128 => self.restore(),
            6 => {
                commands::trace(format_args!("save"));
                let (snapshot, checksum) = (exercise::saved(&self.crowd), self.crowd.checksum());
                self.saved = Some(Saved { snapshot, checksum, open: self.open.clone(), models: editions(&self.crowd) });
            }
            7 => adjust(tape, &self.crowd, Trust::Smooth),
            _ => {
                let command = commands::choose(tape, &self.crowd);
                if command(&mut self.crowd, Way::Together).is_ok() {
                    command(&mut self.twin, Way::OneByOne).expect("the twin accepts what the crowd does");
                }
            }
        }
        assert_eq!(self.crowd.checksum(), self.twin.checksum(), "the crowd and its twin have parted");
    }
}

fn twin_of(crowd: &Crowd) -> Crowd {
    let mut twin = crowd.clone();
    twin.set_simd(Simd::Portable).unwrap();
    twin
}

fn run(input: &[u8]) {
    let (mut tape, mut crowd) = (Tape(input), Crowd::from(&MODELS[0]));
    crowd.add_model(&MODELS[HUMANOID]).unwrap();
    crowd.set_serial(true);
    crowd.set_simd(tape.pick(&Simd::available().collect::<Vec<_>>())).unwrap();
    let mut run = Run { twin: twin_of(&crowd), crowd, open: Ledger::new(), saved: None, pacer: Pacer::new() };
    while !tape.0.is_empty() {
        run.act(&mut tape);
    }
    run.step(600, 200, 4_000);
    run.pose(Ticks(0));
    for player in run.crowd.players().collect::<Vec<_>>() {
        [&mut run.crowd, &mut run.twin].into_iter().for_each(|crowd| crowd.despawn(player).unwrap());
    }
    run.step(0, 0, 4_000);
    assert!(run.open.is_empty(), "ranges never ended: {:?}", run.open);
}

fuzz_target!(init: seeds::plant(|| seeds::noise(100, 300)), |input: &[u8]| run(input));
