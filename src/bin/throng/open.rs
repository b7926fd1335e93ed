//! The arguments that commands share, and opening the model that they name.

use crate::report::{Failure, Outcome, print_problems};
use std::{fs, path::PathBuf};
use throng::{
    Clip, ClipInfo, Crowd, Error, LayerBlend, Library, Model, Play, Player, Registry,
    author::{LayerSource, ModelSource, builtin},
    import,
};

/// The game's payload types.
#[derive(clap::Args)]
pub struct SchemaArg {
    /// The JSON Schema of the game's payload types, as its registry exports it
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}

impl SchemaArg {
    /// The schema's types, or else the shipped ones.
    pub fn registry(&self) -> Outcome<Registry> {
        let Some(path) = &self.schema else { return Ok(Registry::new()) };
        let text = fs::read_to_string(path).map_err(|cause| Failure::file(path, cause))?;
        Registry::from_schema(text.trim_start_matches('\u{feff}')).map_err(|cause| Failure::file(path, cause))
    }
}

/// One model, from a file or built in.
#[derive(clap::Args)]
pub struct ModelArgs {
    /// A glTF, GLB or FBX file, or a pack [default: the built-in character]
    #[arg(value_name = "MODEL")]
    path: Option<PathBuf>,
    /// Which model, of a pack that holds several
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    #[command(flatten)]
    schema: SchemaArg,
}

impl ModelArgs {
    /// The payload types that the model is built with.
    pub fn registry(&self) -> Outcome<Registry> {
        self.schema.registry()
    }

    /// The model as a game would load it.
    pub fn open(&self) -> Outcome<Model> {
        self.open_with_source().map(|(model, _)| model)
    }

    /// The same, with its source. A pack's is empty.
    pub fn open_with_source(&self) -> Outcome<(Model, ModelSource)> {
        self.open_edited(|_| {})
    }

    /// The model and its source, for [`spawn_showing`]. With `mirror`, every clip of a source model gets a twin. A pack
    /// has only the twins that it was built with, and an empty source.
    pub fn open_to_show(&self, mirror: bool) -> Outcome<(Model, ModelSource)> {
        self.open_edited(|source| {
            if mirror {
                source.mirror.all = true;
                source.clips.iter_mut().for_each(|clip| clip.mirror = None);
            }
            let additive = source.clips.iter().any(|clip| clip.additive.is_some());
            if additive && source.layers.iter().all(|layer| layer.blend != LayerBlend::Additive) {
                source.layers.push(LayerSource::additive("(additive)"));
            }
        })
    }

    fn open_edited(&self, edit: impl FnOnce(&mut ModelSource)) -> Outcome<(Model, ModelSource)> {
        let registry = self.registry()?;
        let mut source = match &self.path {
            None => builtin::source(),
            Some(path) if import::can_read(path) && !import::is_pack_file(path) => import::read(path)?,
            Some(path) => return Ok((self.choose(&throng::open_with(path, &registry)?)?, ModelSource::default())),
        };
        edit(&mut source);
        let (model, warnings) = source.build_with_warnings(&registry)?;
        print_problems(&warnings);
        Ok((self.choose(&model.into())?, source))
    }

    fn choose(&self, library: &Library) -> Outcome<Model> {
        match (&self.model, library.models()) {
            (Some(name), _) => Ok(library.model(name)?.clone()),
            (None, [only]) => Ok(only.clone()),
            (None, models) => {
                let names: Vec<&str> = models.iter().map(Model::name).collect();
                let cause = format!("it holds {} models; choose one of {names:?} with --model", names.len());
                Err(Failure::file(&self.path.clone().unwrap_or_default(), cause))
            }
        }
    }
}

/// One clip of one model. A command that has it must require `clip` or `index`, or something in their place.
#[derive(clap::Args)]
pub struct ClipArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// The clip's name
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// The clip's index, as `inspect` lists it: for one whose name is missing or shared
    #[arg(long, value_name = "I")]
    index: Option<usize>,
    /// Swap left and right
    #[arg(long)]
    pub mirror: bool,
}

impl ClipArgs {
    /// The model, as [`ModelArgs::open_to_show`] gives it, and the clip that was asked for.
    pub fn open(&self) -> Outcome<(Model, Clip)> {
        let (model, source) = self.model.open_to_show(self.mirror)?;
        let clip = match &self.clip {
            Some(name) => named_clip(&model, &source, name)?,
            None => model.clip_at(self.index.unwrap_or_default())?,
        };
        Ok((model, clip))
    }
}

/// The clip called `name`. Only the model's source can tell that a missing one is a take that clips have replaced.
pub fn named_clip(model: &Model, source: &ModelSource, name: &str) -> Outcome<Clip> {
    model.clip(name).map_err(|error| match error {
        Error::NotFound { .. } if source.takes.iter().any(|take| take.name == name) => Failure::Message(format!(
            "model {:?} has no clip {name:?}: the sidecar's clips replace that take, and `throng inspect` lists them",
            model.name()
        )),
        error => error.into(),
    })
}

/// Spawns a player that plays `play`, which must be of `clip`. An additive clip plays over the rest pose, on the model's
/// first additive layer.
pub fn spawn_showing(crowd: &mut Crowd, model: &Model, clip: &ClipInfo, play: Play, mirror: bool) -> Outcome<Player> {
    let play = play.mirrored(mirror);
    match model.layers().find(|&(_, blend)| clip.is_additive() && blend == LayerBlend::Additive) {
        None => Ok(crowd.spawn(play)?),
        Some((layer, _)) => {
            let player = crowd.spawn(Play::nothing().model(model))?;
            crowd.play((player, model.layer(layer)?), play)?;
            Ok(player)
        }
    }
}

/// The clips worth looping in a crowd: those that are a whole pose, and not stand-ins unless there are no others.
pub fn crowd_clips(model: &Model) -> Vec<ClipInfo<'_>> {
    let whole = || model.clips().filter(|clip| !clip.is_additive());
    let any_real = whole().any(|clip| !clip.is_placeholder());
    whole().filter(|clip| !(any_real && clip.is_placeholder())).collect()
}
