//! Small models, and a crowd whose records read as text.

use throng::{
    Clip, Crowd, EndReason, Event, EventQueue, Footstep, Kind, Library, Model, Play, Playback, Player, RootMotion,
    Span,
    author::{Channel, ClipSource, EventSource, JointSource, ModelSource, RootMotionSource},
    glam::{Quat, Vec3},
};

/// A model of one joint, with these clips.
pub fn source(clips: impl IntoIterator<Item = ClipSource>) -> ModelSource {
    clips.into_iter().fold(ModelSource::new("test").joint(JointSource::new("Root")), ModelSource::clip)
}

/// A clip that holds still, with point events given as names and seconds.
pub fn clip(name: &str, seconds: f64, points: &[(&str, f64)]) -> ClipSource {
    points.iter().fold(ClipSource::still(name, seconds), |clip, &(name, at)| clip.event(EventSource::at(name, at)))
}

pub fn range(name: &str, from: f64, until: f64) -> EventSource {
    EventSource::at(name, from).until(until)
}

/// A clip whose root goes by `offset` and turns by `turn` radians, evenly.
pub fn moving(name: &str, seconds: f64, offset: Vec3, turn: f32) -> ClipSource {
    let channels = [
        Channel::translation("Root", [(0.0, Vec3::ZERO), (seconds, offset)]),
        Channel::rotation("Root", [(0.0, Quat::IDENTITY), (seconds, Quat::from_rotation_y(turn))]),
    ];
    ClipSource::keyed(name, channels).root_motion(RootMotionSource::ground().yaw(true).joint("Root"))
}

/// Adds footfalls named "L" and "R" at these seconds, in turn from `first`.
pub fn with_feet(clip: ClipSource, first: Footstep, times: &[f64]) -> ClipSource {
    let feet = [("L", Footstep::LEFT), ("R", Footstep::RIGHT)].into_iter().cycle().skip_while(|foot| foot.1 != first);
    times.iter().zip(feet).fold(clip, |clip, (&at, (name, foot))| clip.event(EventSource::at(name, at).payload(foot)))
}

/// A record as text: a point's name, or else its kind and what it is about.
pub fn describe(event: Event<'_>) -> String {
    let (kind, name) = (event.kind(), event.name().unwrap_or_default());
    match (kind, event.end_reason()) {
        (Kind::Event, _) => name.to_owned(),
        (_, Some(reason)) if reason != EndReason::Completed => format!("End {name} ({reason:?})"),
        (Kind::Begin | Kind::End | Kind::Entered | Kind::Exited, _) => format!("{kind:?} {name}"),
        (Kind::Finished | Kind::Interrupted, _) => format!("{kind:?} {}", event.clip_info().unwrap().name()),
        (Kind::FoldedLaps | Kind::FoldedTransitions, _) => format!("{kind:?} {}", event.count().unwrap()),
        _ => format!("{kind:?}"),
    }
}

/// A crowd of one model, with its queue.
pub struct Stage {
    pub model: Model,
    pub crowd: Crowd,
    pub queue: EventQueue,
}

impl Stage {
    pub fn new(source: ModelSource) -> Stage {
        let model = source.build().unwrap();
        Stage { crowd: Crowd::new(&Library::from(model.clone())), model, queue: EventQueue::new() }
    }

    pub fn of(clips: impl IntoIterator<Item = ClipSource>) -> Stage {
        Stage::new(source(clips))
    }

    /// A stage of one clip, and a player that plays it as `how` says.
    pub fn solo(clip: ClipSource, how: impl FnOnce(Clip) -> Play) -> (Stage, Player) {
        let mut stage = Stage::of([clip]);
        let player = stage.spawn(how(stage.model.clip_at(0).unwrap()));
        (stage, player)
    }

    pub fn clip(&self, name: &str) -> Clip {
        self.model.clip(name).unwrap()
    }

    pub fn spawn(&mut self, play: impl Into<Play>) -> Player {
        self.crowd.spawn(play).unwrap()
    }

    pub fn playback(&self, player: Player) -> Playback<'_> {
        self.crowd.playback(player).unwrap()
    }

    /// Steps, and gives the records with commas between them.
    pub fn step(&mut self, time: impl Into<Span>) -> String {
        self.crowd.step(time, &mut self.queue).unwrap();
        self.queue.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    /// Steps `count` times, and gives all the records.
    pub fn steps(&mut self, count: usize, time: impl Into<Span> + Copy) -> String {
        (0..count).map(|_| self.step(time)).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
    }

    /// The ticks of the last step's records.
    pub fn ticks(&self) -> Vec<u32> {
        self.queue.records().map(|record| record.tick().0).collect()
    }

    /// Steps, and gives the root motion of `player`.
    pub fn motion(&mut self, player: Player, time: impl Into<Span>) -> RootMotion {
        let mut motion = Vec::new();
        self.crowd.step_with_motion(time, &mut self.queue, &mut motion).unwrap();
        motion[player.slot()]
    }
}
