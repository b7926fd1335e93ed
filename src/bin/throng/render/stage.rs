//! The characters in a picture: a real crowd, stepped from shot to shot, and the events that it has fired.

use crate::{
    director::Director,
    draw::shape::{self, Part},
    report::Outcome,
};
use throng::{
    Crowd, Event, EventInfo, EventQueue, Kind, Model, Player, Ticks,
    author::MeshSource,
    glam::{Mat3, Vec3},
};

/// How long a fading event shows, in seconds.
pub const LINGER: f64 = 0.2;

#[derive(Clone)]
pub struct Stage<'a> {
    pub model: &'a Model,
    pub meshes: &'a [MeshSource],
    pub crowd: Crowd,
    pub director: Director,
    /// By slot.
    pub actors: Vec<Actor>,
    /// Events and ranges that are showing, oldest first.
    pub flashes: Vec<Flash>,
    /// Whether an event shows for [`LINGER`]. If not, it shows in the one shot that follows it.
    pub fading: bool,
}

#[derive(Clone, Copy)]
pub struct Actor {
    pub player: Player,
    /// Radians about +Y.
    pub heading: f32,
    /// How far root motion has taken it.
    pub travel: Vec3,
}

#[derive(Clone)]
pub struct Flash {
    pub actor: usize,
    pub name: String,
    /// The name, and its payloads' values.
    pub label: String,
    /// Seconds since it fired; `None` for a range that is still open.
    pub age: Option<f64>,
}

impl Flash {
    fn new(player: Player, event: &EventInfo, age: Option<f64>) -> Flash {
        let mut label = event.name().to_owned();
        for value in event.raw_payloads().flat_map(|payload| payload.fields().values()) {
            label += &format!(" {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        Flash { actor: player.slot(), name: event.name().into(), label, age }
    }
}

impl<'a> Stage<'a> {
    /// Steps the crowd, and notes which events show now.
    pub fn step(&mut self, time: Ticks) -> Outcome {
        let mut events = EventQueue::accumulating();
        let mut motion = Vec::new();
        self.director.run(&mut self.crowd, time.seconds(), |crowd, stretch| {
            crowd.step_with_motion(stretch.seconds, &mut events, &mut motion)?;
            for actor in &mut self.actors {
                motion[actor.player.slot()].apply(&mut actor.travel, &mut actor.heading);
            }
            Ok(())
        })?;

        self.flashes.retain_mut(|flash| {
            flash.age = flash.age.map(|age| age + time.seconds());
            flash.age.is_some_and(|age| self.fading && age < LINGER)
        });
        let mut open = Vec::new();
        for actor in &self.actors {
            open.extend(self.crowd.open_ranges(actor.player)?.map(|it| Flash::new(actor.player, &it.event, None)));
        }
        for event in &events {
            let Some(info) = event.info() else { continue };
            // A range that came and went between two shots shows like a point.
            let range = |event: &Event| (event.clip(), event.event_index());
            let began = |other: Event| other.kind() == Kind::Begin && range(&other) == range(&event);
            let missed = event.kind() == Kind::End && events.of_player(event.player()).any(began);
            let age = time.seconds() - event.moment();
            if (event.kind() == Kind::Event || missed) && (age < LINGER || !self.fading) {
                self.flashes.push(Flash::new(event.player(), &info, Some(age)));
            }
        }
        self.flashes.extend(open);
        Ok(())
    }

    /// An actor as it stands now, turned to its heading.
    pub fn parts(&self, actor: &Actor) -> Outcome<Vec<Part<'a>>> {
        let mut parts = shape::parts(&self.crowd, actor.player, self.model.skeleton(), self.meshes)?;
        let turn = Mat3::from_rotation_y(actor.heading);
        parts.iter_mut().flat_map(|part| &mut part.positions).for_each(|position| *position = turn * *position);
        Ok(parts)
    }
}
