//! Clips as cuts of takes, and their events.

use super::{Channel, Ref, RootMotionSource, Take};
use crate::{Mode, Origin, RawPayload, Role};

/// The take that a clip draws on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum TakeRef {
    /// The take with the clip's name, or else the only take.
    #[default]
    Auto,
    /// One of the source's takes.
    Shared(Ref),
    /// A take that belongs to this clip alone.
    Own(Take),
}

impl<T: Into<Ref>> From<T> for TakeRef {
    fn from(take: T) -> TakeRef {
        TakeRef::Shared(take.into())
    }
}

impl From<Take> for TakeRef {
    fn from(take: Take) -> TakeRef {
        TakeRef::Own(take)
    }
}

/// The part of its take that a clip plays. Both ends are included, and evaluated whether or not they have keys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Cut {
    /// From time 0 to the take's end.
    #[default]
    All,
    /// From one frame to another. Frame 0 is at time 0.
    Frames(f64, f64),
    /// From one time to another.
    Seconds(f64, f64),
}

/// The pose that an additive clip is the difference from.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Reference {
    /// The clip's own first frame.
    #[default]
    FirstFrame,
    /// The rest pose.
    Rest,
    /// The clip with this name, this many seconds from its start. It may be a disabled clip.
    Clip(String, f64),
}

/// A clip: a cut of a take, with its events and settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClipSource {
    /// No two clips of a model share one.
    pub name: String,
    /// The take that it draws on.
    pub take: TakeRef,
    /// The part of the take that it plays.
    pub cut: Cut,
    /// What its frame numbers count in, before the model's rate and the take's.
    pub fps: Option<f64>,
    /// In place of any rate: frames 0 to `frame_count - 1` are spread evenly over the take, as XNA does.
    pub frame_count: Option<u32>,
    /// Whether to drop the time before the take's first key.
    pub trim: bool,
    /// Whether to add one frame that returns to the first pose, for a loop authored without its repeated last frame.
    pub close_loop: bool,
    /// How it plays unless told otherwise.
    pub mode: Mode,
    /// `None` is required if the class lists its name, and optional if not.
    pub role: Option<Role>,
    /// In the order that breaks ties.
    pub events: Vec<EventSource>,
    /// The track whose point events are its sync markers. Without one, events whose payloads declare a sync key are.
    pub sync_track: Option<String>,
    /// Makes it additive: a difference from this pose.
    pub additive: Option<Reference>,
    /// Whether to bake a mirrored twin. `None` follows the model's [`Mirror::all`](super::Mirror::all).
    pub mirror: Option<bool>,
    /// The travel to take out of it. `None` follows the model's setting, unless the clip is additive.
    pub root_motion: Option<RootMotionSource>,
    /// Its ground speed in the built model, in metres a second, in place of the measured one. 0 says that it has no gait.
    pub ground_speed: Option<f32>,
    /// Where it was written.
    pub origin: Origin,
    /// Its `ground_speed` is in the lengths that its take has here, so it changes with the model's `scale` or `height`.
    pub(crate) speed_scales: bool,
    /// It stands for a whole take, so like the take it may share its name or have none.
    pub(crate) named_by_take: bool,
}

impl ClipSource {
    /// A loop of the whole take of the same name, or of the only take.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            take: TakeRef::Auto,
            cut: Cut::All,
            fps: None,
            frame_count: None,
            trim: false,
            close_loop: false,
            mode: Mode::Loop,
            role: None,
            events: Vec::new(),
            sync_track: None,
            additive: None,
            mirror: None,
            root_motion: None,
            ground_speed: None,
            origin: Origin::default(),
            speed_scales: false,
            named_by_take: false,
        }
    }

    /// A loop that holds the rest pose for `seconds`.
    pub fn still(name: impl Into<String>, seconds: f64) -> Self {
        let name = name.into();
        Self::new(&name).take(Take::new(name).length(seconds))
    }

    /// A loop of these curves, which ends at their last key.
    pub fn keyed(name: impl Into<String>, channels: impl IntoIterator<Item = Channel>) -> Self {
        let name = name.into();
        Self::new(&name).take(Take { channels: channels.into_iter().collect(), ..Take::new(name) })
    }

    /// Cuts from frame `first` to frame `last`, both included.
    #[must_use]
    pub fn frames(self, first: impl Into<f64>, last: impl Into<f64>) -> Self {
        Self { cut: Cut::Frames(first.into(), last.into()), ..self }
    }

    /// Cuts from `start` to `end` seconds of the take.
    #[must_use]
    pub fn seconds(self, start: f64, end: f64) -> Self {
        Self { cut: Cut::Seconds(start, end), ..self }
    }

    /// Sets the track whose point events are its sync markers.
    #[must_use]
    pub fn sync_track(self, track: impl Into<String>) -> Self {
        Self { sync_track: Some(track.into()), ..self }
    }

    adders! {
        /// Adds an event.
        event => events: EventSource;
    }

    setters! {
        /// Sets its take: a name, an index, or a [`Take`] of its own.
        take: impl Into<TakeRef>;
        /// Sets what its frame numbers count in.
        fps: f64;
        /// Spreads this many frames evenly over the take, in place of a rate.
        frame_count: u32;
        /// Sets whether to drop the time before the take's first key.
        trim: bool;
        /// Sets whether to add a frame that returns to the first pose.
        close_loop: bool;
        /// Sets how it plays unless told otherwise.
        mode: Mode;
        /// Sets whether it is required, optional or left out.
        role: Role;
        /// Makes it a difference from this pose.
        additive: Reference;
        /// Sets whether to bake a mirrored twin.
        mirror: bool;
        /// Sets the travel to take out of it.
        root_motion: RootMotionSource;
        /// Sets how fast it covers ground, in metres a second, in place of the measured speed.
        ground_speed: f32;
        /// Sets where it was written.
        origin: Origin;
    }
}

/// A moment in a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Moment {
    /// Seconds from the clip's start.
    Time(f64),
    /// A frame, in the take's numbering.
    Frame(f64),
}

/// An event: a point in a clip, or a range.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventSource {
    /// What the game listens for.
    pub name: String,
    /// Empty for the default track.
    pub track: String,
    /// When it fires, or when its range begins.
    pub start: Moment,
    /// When its range ends.
    pub end: Option<Moment>,
    /// Whether it still fires while its clip fades out.
    pub survives_fade: bool,
    /// The data that it carries.
    pub payloads: Vec<RawPayload>,
    /// Where it was written.
    pub origin: Origin,
}

impl EventSource {
    /// A point event on the default track.
    pub fn new(name: impl Into<String>, start: Moment) -> Self {
        let name = name.into();
        let track = String::new();
        let origin = Origin::default();
        Self { name, track, start, end: None, survives_fade: false, payloads: Vec::new(), origin }
    }

    /// A point event, `seconds` from the clip's start.
    pub fn at(name: impl Into<String>, seconds: f64) -> Self {
        Self::new(name, Moment::Time(seconds))
    }

    /// A point event at a frame, in the take's numbering.
    pub fn at_frame(name: impl Into<String>, frame: impl Into<f64>) -> Self {
        Self::new(name, Moment::Frame(frame.into()))
    }

    /// Makes it a range that ends `seconds` from the clip's start.
    #[must_use]
    pub fn until(self, seconds: f64) -> Self {
        Self { end: Some(Moment::Time(seconds)), ..self }
    }

    /// Makes it a range that ends at a frame, in the take's numbering.
    #[must_use]
    pub fn until_frame(self, frame: impl Into<f64>) -> Self {
        Self { end: Some(Moment::Frame(frame.into())), ..self }
    }

    adders! {
        /// Adds a payload.
        payload => payloads: impl Into<RawPayload>;
    }

    setters! {
        /// Sets its track.
        track: impl Into<String>;
        /// Sets whether it still fires while its clip fades out.
        survives_fade: bool;
        /// Sets where it was written.
        origin: Origin;
    }
}
