//! A request to play something, once it has been checked against a model.

use crate::{
    asset::{
        format::data::LayerBlend,
        machine::{Easing, Source},
        mode::Mode,
        model::Model,
        tables::Tables,
    },
    crowd::events::record::EndReason,
    error::{Error, Result},
    time::Ticks,
};

/// A checked [`Play`](crate::Play), in a model's indices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlayRequest {
    /// With a machine, the source, mode and mirroring come from the state that it starts in.
    pub machine: Option<u16>,
    /// That state, unless it is the machine's first.
    pub state: Option<u16>,
    /// For the machine's draws.
    pub seed: Option<u32>,
    pub source: Source,
    pub mode: Mode,
    pub speed: u32,
    pub reversed: bool,
    pub start: Start,
    pub mirrored: bool,
    pub fade: Ticks,
    pub easing: Easing,
    pub synced: bool,
}

impl PlayRequest {
    pub const NOTHING: PlayRequest = PlayRequest {
        machine: None,
        state: None,
        seed: None,
        source: Source::Nothing,
        mode: Mode::Once,
        speed: 0,
        reversed: false,
        start: Start::Edge,
        mirrored: false,
        fade: Ticks(0),
        easing: Easing::Linear,
        synced: false,
    };

    /// Why the ranges of what it replaces end.
    pub fn end_reason(&self) -> EndReason {
        if self.source == Source::Nothing { EndReason::Stop } else { EndReason::Switch }
    }
}

/// Where in its clip a play starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    /// The clip's start going forward, and its end going back.
    Edge,
    Time(i64),
    Phase(f32),
}

/// The mode that `source` plays in unless it is told otherwise.
pub(crate) fn authored_mode(model: &Tables, source: Source) -> Mode {
    match source {
        Source::Nothing => Mode::Once,
        Source::Clip(clip) => model.clip(clip).0.mode,
        Source::Blend(blend) => model.data.blends[usize::from(blend)].mode,
    }
}

/// Checks that `model` has `source`, with twins if it is to be `mirrored`, and that it suits `layer`.
pub(crate) fn check_source(model: &Model, source: Source, mirrored: bool, layer: u8) -> Result<()> {
    if let Source::Clip(index) = source {
        model.clip_at(index.into())?;
    }
    let layer = &model.data().layers[usize::from(layer)];
    for clip in model.tables().clips_of(&source).iter().map(|&clip| model.tables().clip(clip).0) {
        let why = if mirrored && clip.mirrored.is_none() {
            "has no mirrored twin; mark it with `mirror = true`".to_owned()
        } else if clip.additive != (layer.blend == LayerBlend::Additive) {
            let (clip, kind) = if clip.additive { ("is", "is not") } else { ("is not", "is") };
            format!("{clip} additive, but layer {:?} {kind}", layer.name)
        } else {
            continue;
        };
        return Err(Error::Invalid(format!("clip {:?} of {} {why}", clip.name, model.label())));
    }
    Ok(())
}
