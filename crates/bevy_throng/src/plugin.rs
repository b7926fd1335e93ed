//! The plugin: its settings, and the order of its systems.

use crate::{
    animation::{self, Animation},
    character::{self, Animated},
    detail, draw, joints,
    load::{self, Payloads},
    look::{self, Looks},
    messages::{self, CrowdEvent, Fired},
    step::{
        length::{self, LongestStep, StepTime},
        movement::{self, Extrapolated},
        params::{self, NewParams},
        velocity,
    },
};
use bevy::{
    asset::AssetEventSystems,
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};
use std::time::Duration;
use throng::{Footstep, Payload};

/// Loads, steps and draws [`Character`](crate::Character)s. Add it after `DefaultPlugins`.
///
/// A server needs only `MinimalPlugins`, `AssetPlugin` and `TransformPlugin`.
#[derive(Clone, Debug)]
pub struct CrowdPlugin {
    stepping: Stepping,
    longest_step: Duration,
}

impl CrowdPlugin {
    /// Sets when the crowd steps, which is once in each frame by default.
    #[must_use]
    pub fn stepping(self, stepping: Stepping) -> CrowdPlugin {
        CrowdPlugin { stepping, ..self }
    }

    /// Sets the longest step, which is 0.25 s by default. Time past it is dropped, so a hitch sends no flood of events.
    #[must_use]
    pub fn longest_step(self, longest_step: Duration) -> CrowdPlugin {
        CrowdPlugin { longest_step, ..self }
    }
}

impl Default for CrowdPlugin {
    fn default() -> CrowdPlugin {
        CrowdPlugin { stepping: Stepping::Update, longest_step: Duration::from_millis(250) }
    }
}

/// Which of the game's schedules the crowd keeps time with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stepping {
    /// It steps once in each frame, in `PostUpdate`.
    Update,
    /// It steps in `FixedPostUpdate`. Each frame draws poses and places as they are by then, past the last step.
    FixedUpdate,
}

impl Stepping {
    fn schedule(self) -> InternedScheduleLabel {
        match self {
            Stepping::Update => PostUpdate.intern(),
            Stepping::FixedUpdate => FixedPostUpdate.intern(),
        }
    }
}

/// The schedule that [`Stepping`] picked, for systems that are added later.
#[derive(Resource)]
struct StepSchedule(InternedScheduleLabel);

/// The plugin's systems, in their order. The first three run in the schedule that [`Stepping`] picks.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CrowdSystems {
    /// Models join the crowd, and new characters get their players. It also runs in every `PostUpdate`, so that nobody waits
    /// for a fixed step to be drawn.
    Start,
    /// Velocities and parameters are set, the crowd steps, and characters move. A run condition on it pauses the crowd.
    Step,
    /// The step's messages are written. A system after this reads them in the same frame.
    Send,
    /// Sockets and joints are placed, in `PostUpdate` before transforms propagate.
    Place,
    /// The visible characters' poses are got ready for the renderer, in `Last`.
    Pose,
}

impl Plugin for CrowdPlugin {
    fn build(&self, app: &mut App) {
        use CrowdSystems::{Place, Pose, Send, Start, Step};
        load::build(app);
        let stepping = self.stepping.schedule();
        let start =
            || (animation::adopt_models, params::renew, character::stop, character::start).chain().in_set(Start);
        let step = (length::measure, params::set_params::<NewParams>, velocity::follow, movement::step).chain();
        app.insert_resource(Animation::new())
            .insert_resource(StepSchedule(stepping))
            .insert_resource(LongestStep(self.longest_step))
            .init_resource::<StepTime>()
            .init_resource::<Looks>()
            .add_message::<CrowdEvent>()
            .add_observer(character::mark_outgoing)
            .add_observer(character::despawn_player)
            .add_observer(character::suspend)
            .add_observer(character::resume)
            .add_observer(detail::reset)
            .configure_sets(stepping, (Start, Step, Send).chain())
            .configure_sets(PostUpdate, Place.after(Start).after(Send).before(TransformSystems::Propagate))
            .add_systems(stepping, start())
            .add_systems(stepping, step.in_set(Step))
            .add_systems(stepping, messages::send_records.run_if(messages::has_stepped).in_set(Send))
            .add_systems(PostUpdate, (look::gather, joints::place_sockets, joints::place_joints).chain().in_set(Place))
            .add_systems(Last, (detail::choose, draw::pose).chain().in_set(Pose))
            .add_payload::<Footstep>();
        if self.stepping == Stepping::FixedUpdate {
            app.init_resource::<Extrapolated>()
                .add_systems(First, movement::restore)
                .add_systems(PostUpdate, (start(), params::set_params::<Added<Animated>>.in_set(Start)).chain())
                .add_systems(PostUpdate, movement::extrapolate.before(look::gather).in_set(Place));
        }

        // New meshes, materials and buffers reach the renderer in the frame that they are made in.
        let dress = draw::Dress.after(Start).before(AssetEventSystems).before(TransformSystems::Propagate);
        app.configure_sets(PostUpdate, dress);
        draw::build(app);
        #[cfg(feature = "render")]
        crate::render::build(app);
    }

    fn finish(&self, app: &mut App) {
        load::finish(app);
    }
}

mod sealed {
    /// It keeps [`CrowdApp`](super::CrowdApp) to `App`, so that it can gain methods.
    pub trait Sealed {}

    impl Sealed for bevy::app::App {}
}

/// Adds to `App`.
pub trait CrowdApp: sealed::Sealed {
    /// Reads content's payloads of type `T` as that type, and sends them as [`Fired<T>`] messages.
    ///
    /// # Panics
    ///
    /// If [`CrowdPlugin`] hasn't been added, or another type has the same name.
    fn add_payload<T: Payload + Clone>(&mut self) -> &mut Self;
}

impl CrowdApp for App {
    fn add_payload<T: Payload + Clone>(&mut self) -> &mut App {
        let schedule = self.world().get_resource::<StepSchedule>().expect("add CrowdPlugin before any payload type").0;
        // A second system would send every message twice.
        if self.world().contains_resource::<Messages<Fired<T>>>() {
            return self;
        }
        if let Err(error) = self.world_mut().resource_mut::<Payloads>().0.register::<T>() {
            panic!("{error}");
        }
        let send = messages::send_payloads::<T>.run_if(messages::has_stepped).in_set(CrowdSystems::Send);
        self.add_message::<Fired<T>>().add_systems(schedule, send)
    }
}
