//! What a lenient restore reports.

use std::fmt;

/// A part of a model whose timing or logic is not as it was when a snapshot was saved. It prints as a sentence.
///
/// ```
/// use throng::{Crowd, ModelPart, Snapshot, author::{EventSource, builtin}};
///
/// let model = builtin::model();
/// let mut crowd = Crowd::from(&model);
/// crowd.spawn(model.clip("Run")?)?;
/// let mut snapshot = Snapshot::new();
/// crowd.save(&mut snapshot);
///
/// let mut patch = builtin::source();
/// patch.clip_mut("Run")?.events.push(EventSource::at("Pant", 0.2));
/// let changes = Crowd::from(&patch.build()?).restore_lenient(&snapshot)?;
/// assert_eq!((changes[0].part, changes[0].name.as_str()), (ModelPart::Clip, "Run"));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ContentChange {
    /// The model's name.
    pub model: String,
    /// What kind of part it is.
    pub part: ModelPart,
    /// The part's name.
    pub name: String,
    /// For a state, its machine's name.
    pub machine: Option<String>,
    /// Whether the model lacks it altogether.
    pub removed: bool,
}

/// The kinds of thing that a snapshot finds in a model by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelPart {
    /// A clip: its length, events, sync markers, mirrored twin, and whether it is additive.
    Clip,
    /// A blend: its list of clips, its points or weights, and its parameters.
    Blend,
    /// A layer: whether it overrides or adds.
    Layer,
    /// A state machine: its layer, first state and transitions.
    Machine,
    /// A state: what it plays, and in what mode, from what phase, at what speed and on which side.
    State,
    /// A parameter.
    Param,
    /// A trigger: whether it lapses.
    Trigger,
}

impl ModelPart {
    pub(super) fn noun(self) -> &'static str {
        match self {
            ModelPart::Clip => "clip",
            ModelPart::Blend => "blend",
            ModelPart::Layer => "layer",
            ModelPart::Machine => "state machine",
            ModelPart::State => "state",
            ModelPart::Param => "parameter",
            ModelPart::Trigger => "trigger",
        }
    }
}

impl ContentChange {
    /// The sentence, for a message that has named the model already.
    pub(super) fn describe(&self) -> String {
        let mut subject = format!("{} {:?}", self.part.noun(), self.name);
        if let Some(machine) = &self.machine {
            subject += &format!(" of state machine {machine:?}");
        }
        if self.removed {
            format!("it no longer has {subject}")
        } else {
            format!("the timing or logic of {subject} has changed")
        }
    }
}

impl fmt::Display for ContentChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "model {:?}: {}", self.model, self.describe())
    }
}
