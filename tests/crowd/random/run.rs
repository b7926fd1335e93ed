//! Runs a script on a crowd. Every run checks the queue's order and its limit, and that its ranges and states come in pairs.

use super::{
    script::{Action, Round, Script},
    world::{LAYERS, ONE, SOUND, World},
};
use crate::support::{clip, source};
use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};
use throng::{
    Crowd, EndReason, Event, EventQueue, Foot, Footstep, Kind, Library, Listener, Listening, Play, Player, RootMotion,
    Simd, Snapshot, Ticks,
};

/// A record, with its tick counted from the start of the round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub who: usize,
    pub tick: u32,
    pub layer: usize,
    pub kind: Kind,
    pub clip: Option<usize>,
    /// The index of the event or state.
    pub item: Option<usize>,
    pub backward: bool,
    pub mirrored: bool,
    /// The foot that its payload reports.
    pub foot: Option<Foot>,
    pub reason: Option<EndReason>,
    pub is_audio: bool,
}

/// One layer of a live player, as it reads back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub who: usize,
    pub layer: usize,
    /// The clip, its time in ten-thousandths of a tick, its laps, and whether it goes backward.
    pub playing: Option<(usize, i64, i64, bool)>,
    pub mirrored: bool,
    pub finished: bool,
    pub fading: bool,
    pub state: Option<usize>,
}

/// The outcome of one round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub refused: Vec<bool>,
    /// By player, in order of spawning.
    pub lines: Vec<Line>,
    pub views: Vec<View>,
    pub players: Vec<Player>,
    pub motion: Vec<[u32; 4]>,
    pub checksum: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Hearing {
    Everything,
    Nothing,
    NoAudioOrLoops,
    /// One of the others, chosen again at each command.
    Changing,
}

#[derive(Clone, Copy)]
pub enum Limit {
    Records(usize),
    /// For each step, exactly as many records as it has.
    JustEnough,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub simd: Simd,
    /// Among so many stopped players that a step goes to the thread pool.
    pub spread: bool,
    pub motion: bool,
    /// With each step cut into random parts.
    pub split: bool,
    /// With the crowd saved, spoilt and restored at random points.
    pub snapshots: bool,
    pub hearing: Hearing,
    pub limit: Limit,
}

impl Setup {
    pub fn plain() -> Setup {
        let (simd, hearing) = (Simd::detect(), Hearing::Everything);
        let limit = Limit::Records(usize::MAX);
        Setup { simd, spread: false, motion: true, split: false, snapshots: false, hearing, limit }
    }
}

/// Stopped players, with vacant slots scattered among them. Even the small crowd fills whole vectors.
fn fillers(count: usize) -> Crowd {
    let mut source = source([clip("A", 1.0, &[("e", 0.5)])]);
    source.name = "filler".to_owned();
    let model = source.build().unwrap();
    let mut crowd = Crowd::new(&Library::from(model.clone()));
    let players = crowd.spawn_many(vec![Play::nothing().model(&model); count]).unwrap();
    (0..6).for_each(|index| crowd.despawn(players[count / 6 * index + 1]).unwrap());
    crowd
}

static FILLERS: LazyLock<[Crowd; 2]> = LazyLock::new(|| [fillers(36), fillers(16_400)]);

/// A range's name and edges.
type RangeKey = (u64, Ticks, Option<Ticks>);

struct Run<'a> {
    world: &'a World,
    setup: Setup,
    rng: Rng,
    crowd: Crowd,
    players: Vec<Player>,
    /// For each player, the listener that it has.
    listeners: Vec<Listener>,
    /// How often each range is open by the queue's account, under its player, layer, clip and key.
    open: BTreeMap<(usize, usize, usize, RangeKey), u32>,
    /// The state of each player's layers by the queue's account.
    states: BTreeMap<(usize, usize), usize>,
}

pub fn run(world: &World, script: &Script, setup: Setup) -> Vec<Frame> {
    let mut crowd = FILLERS[usize::from(setup.spread)].clone();
    crowd.add_model(&world.model).unwrap();
    crowd.set_simd(setup.simd).unwrap();
    let (players, listeners, open, states) = Default::default();
    let mut run = Run { world, setup, rng: Rng::with_seed(7), crowd, players, listeners, open, states };
    let round = |round: &Round| {
        let mut frame = Frame::default();
        for &command in &round.commands {
            run.detour();
            frame.refused.push(command.apply(world, &mut run.crowd, &mut run.players).is_err());
            if matches!(command.action, Action::Spawn(_)) || setup.hearing == Hearing::Changing {
                run.listen(command.who);
            }
        }
        for steering in &round.steering {
            run.detour();
            steering.apply(world, &mut run.crowd, &run.players);
        }
        run.detour();
        run.step(round.ticks, &mut frame);
        run.read_back(&mut frame);
        frame
    };
    script.0.iter().map(round).collect()
}

impl Run<'_> {
    fn listen(&mut self, who: usize) {
        let choices = [Hearing::Everything, Hearing::Nothing, Hearing::NoAudioOrLoops];
        let listener = match self.setup.hearing {
            Hearing::Changing => choices[self.rng.usize(..3)],
            hearing => hearing,
        };
        let listener = match listener {
            Hearing::Everything => Listener::EVERYTHING,
            Hearing::Nothing => Listener::NOTHING,
            _ => self.crowd.add_listener(&Listening::everything().mute_track("Audio").mute_kind(Kind::Looped)).unwrap(),
        };
        self.listeners.resize(self.players.len(), Listener::EVERYTHING);
        if self.crowd.set_listener(self.players[who], listener).is_ok() {
            self.listeners[who] = listener;
        }
    }

    /// Now and then saves the crowd, and either spoils and restores it, or moves it to a new crowd through bytes.
    fn detour(&mut self) {
        if !self.setup.snapshots || self.rng.u8(..6) > 0 {
            return;
        }
        let (mut snapshot, checksum) = (Snapshot::new(), self.crowd.checksum());
        self.crowd.save(&mut snapshot);
        if self.rng.bool() {
            self.crowd.step(Ticks(self.rng.u32(..500)), &mut EventQueue::new()).unwrap();
            let _ = self.crowd.despawn(self.players.last().copied().unwrap_or(Player::from_bits(0)));
            self.crowd.spawn_many([self.world.model.clip_at(3).unwrap(); 9]).unwrap();
            self.crowd.restore(&snapshot).unwrap();
        } else {
            let mut library = Library::from(self.world.model.clone());
            library.add(self.crowd.model("filler").unwrap().clone()).unwrap();
            self.crowd = Crowd::new(&library);
            self.crowd.set_simd(self.rng.choice(Simd::available().collect::<Vec<_>>()).unwrap()).unwrap();
            self.crowd.restore_bytes(&snapshot.to_bytes().unwrap()).unwrap();
        }
        assert_eq!(self.crowd.checksum(), checksum);
    }

    fn step(&mut self, ticks: u32, frame: &mut Frame) {
        let (mut queue, mut motion) = (EventQueue::new(), Vec::<RootMotion>::new());
        let cuts = if self.setup.split { self.rng.usize(..8) } else { 0 };
        let mut ends: Vec<u32> = (0..cuts).map(|_| self.rng.u32(..=ticks)).chain([ticks]).collect();
        ends.sort_unstable();
        let mut start = 0;
        for end in ends {
            queue.set_limit(self.limit_for(Ticks(end - start)));
            match self.setup.motion {
                true => self.crowd.step_with_motion(Ticks(end - start), &mut queue, &mut motion).unwrap(),
                false => self.crowd.step(Ticks(end - start), &mut queue).unwrap(),
            }
            // Tick 0 has what commands caused, in the order that they were given.
            let layer = |event: Event<'_>| if event.tick().0 == 0 { 0 } else { event.layer_index() };
            assert!(queue.iter().is_sorted_by_key(|event| (event.player().slot(), event.tick(), layer(event))));
            self.check_limit(&queue);
            frame.lines.extend(queue.iter().map(|event| self.account(event, start)));
            start = end;
        }
        frame.lines.sort_by_key(|line| line.who);
        let moved = self.players.iter().filter_map(|player| motion.get(player.slot()));
        frame.motion = moved.map(|&motion| bytemuck::cast(motion)).collect();
    }

    fn limit_for(&self, step: Ticks) -> usize {
        if let Limit::Records(records) = self.setup.limit {
            return records;
        }
        let mut queue = EventQueue::new();
        queue.set_limit(usize::MAX);
        self.crowd.clone().step(step, &mut queue).unwrap();
        queue.len()
    }

    /// A step may pass its limit by what commands caused, and by eight laps' records and a dozen more for each clip. This
    /// allows that only for the clips and machines that are heard.
    fn check_limit(&self, queue: &EventQueue) {
        if queue.len() <= queue.limit() {
            return;
        }
        let stepped = queue.records().filter(|record| record.tick().0 > 0);
        let heard =
            |record: &throng::Record| (record.tag(), record.layer_index(), record.clip().map(|clip| clip.index()));
        let lap = |clip: usize| {
            let edges: usize =
                self.world.clips[clip].events.iter().map(|event| 1 + usize::from(event.until.is_some())).sum();
            // A ping-pong's lap is there and back.
            2 * (edges + 1)
        };
        let clips: BTreeSet<_> = stepped.clone().map(heard).collect();
        let allowed: usize = clips.iter().map(|&(_, _, clip)| 8 * clip.map_or(0, lap) + 12).sum();
        let records = stepped.count();
        assert!(
            records <= queue.limit() + allowed,
            "{records} records, for a limit of {} and {allowed} more",
            queue.limit()
        );
    }

    fn account(&mut self, event: Event<'_>, start: u32) -> Line {
        let (who, layer, clip) = (event.tag() as usize, event.layer_index(), event.clip().map(|clip| clip.index()));
        assert_eq!(event.player(), self.players[who]);
        let steady = self.setup.hearing == Hearing::Everything;
        match event.kind() {
            kind @ (Kind::Begin | Kind::End) => {
                let count = self.open.entry((who, layer, clip.unwrap(), key(event.info().unwrap()))).or_default();
                *count =
                    if kind == Kind::Begin { *count + 1 } else { count.checked_sub(1).expect("End without Begin") };
            }
            Kind::Entered if steady => assert_eq!(self.states.insert((who, layer), event.state_index().unwrap()), None),
            Kind::Exited if steady => assert_eq!(self.states.remove(&(who, layer)), event.state_index()),
            _ => {}
        }
        Line {
            who,
            tick: start + event.tick().0,
            layer,
            kind: event.kind(),
            clip,
            item: event.event_index().or(event.state_index()),
            backward: event.is_backward(),
            mirrored: event.is_mirrored(),
            foot: event.payload::<Footstep>().map(|footstep| footstep.foot),
            reason: event.end_reason(),
            is_audio: event.info().is_some_and(|info| info.name() == SOUND),
        }
    }

    fn read_back(&mut self, frame: &mut Frame) {
        let mut open = BTreeMap::new();
        for (who, &player) in self.players.iter().enumerate().filter(|(_, player)| self.crowd.contains(**player)) {
            for layer in 0..LAYERS.len() {
                let playback = self.crowd.playback((player, self.world.layer(layer))).unwrap();
                let time = (playback.time() * f64::from(Ticks::PER_SECOND) * ONE as f64).round() as i64;
                let playing = playback.clip().map(|clip| (clip.index(), time, playback.laps(), playback.is_backward()));
                let (finished, fading) = (playback.is_finished(), playback.fade().is_some());
                let state = playback.state().map(|name| name.parse().unwrap());
                assert!(self.setup.hearing != Hearing::Everything || self.states.get(&(who, layer)) == state.as_ref());
                let mirrored = playback.is_mirrored();
                frame.views.push(View { who, layer, playing, mirrored, finished, fading, state });
            }
            for range in self.crowd.open_ranges(player).unwrap() {
                let heard = match self.listeners[who] {
                    Listener::EVERYTHING => true,
                    Listener::NOTHING => false,
                    _ => range.event.name() != SOUND,
                };
                let layer = (0..LAYERS.len()).find(|&layer| self.world.layer(layer) == range.layer).unwrap();
                *open.entry((who, layer, range.clip.index(), key(range.event))).or_default() += u32::from(heard);
            }
        }
        [&mut open, &mut self.open].into_iter().for_each(|open| open.retain(|_, count| *count > 0));
        assert_eq!(self.open, open, "the ranges that the queue left open, and those that are");
        frame.players = self.players.clone();
        if !self.setup.spread || self.rng.u8(..8) == 0 {
            frame.checksum = self.crowd.checksum();
        }
    }
}

fn key(range: throng::EventInfo<'_>) -> RangeKey {
    (range.id().to_bits(), range.time(), range.until())
}
