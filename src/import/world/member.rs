//! Brings one model of a world up to date: builds it, keeps it from the old pack, or takes it from another.

use super::report::{Action, ModelReport};
use crate::{
    Model, Origin, Problem, Registry, Role, Severity,
    asset::{format::data::ModelData, pack::PackEntry},
    import::{
        classes::ClassFiles,
        files::{Folders, disk, names::model_name},
        load::{Loaded, load},
        stamp::{Hash, Stamp},
    },
    payload::Interner,
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub(super) struct Member {
    pub report: ModelReport,
    /// `None` for a model that has been reported as broken.
    pub content: Option<Content>,
    pub problems: Vec<Problem>,
    /// The files with no mesh that it draws clips from.
    pub clip_files: Vec<PathBuf>,
    /// The identities of the files of markup that it includes.
    pub markup: Vec<PathBuf>,
}

/// A model as a pack takes it.
pub(super) struct Content {
    pub data: ModelData,
    pub stamps: Vec<u8>,
}

impl Content {
    /// Its class, and its required clips in order.
    pub fn table(&self) -> Option<(&str, Vec<&str>)> {
        let required = self.data.clips.iter().filter(|clip| clip.role == Role::Required);
        Some((self.data.class.as_deref()?, required.map(|clip| clip.name.as_str()).collect()))
    }
}

pub(super) struct Builder<'b> {
    pub registry: &'b Registry,
    pub schema: Hash,
    pub strict: bool,
    pub old: HashMap<&'b str, &'b PackEntry>,
    pub folders: &'b Folders,
    pub class_files: &'b ClassFiles,
}

impl Builder<'_> {
    /// The model in the file at `path`.
    pub fn source(&self, path: &Path) -> Member {
        let Some(&old) = self.old.get(&*model_name(path)) else { return self.build(path, Action::Built) };
        let why = match (Stamp::from_bytes(&old.stamps), &old.data) {
            (None, _) => "it was packed by another release or tool".to_owned(),
            (_, Err(why)) => why.clone(),
            (Some(stamp), Ok(data)) => match stamp.change(path, self.schema, self.folders) {
                Some(change) => change,
                // They are errors now, and only building it can say what they are.
                None if self.strict && stamp.warnings > 0 => "it has warnings".to_owned(),
                None => {
                    let content = Content { data: data.clone(), stamps: old.stamps.clone() };
                    return self.member(path, &stamp, Action::Kept, Some(content), Vec::new());
                }
            },
        };
        self.build(path, Action::Rebuilt(why))
    }

    fn build(&self, path: &Path, action: Action) -> Member {
        let Loaded { source, stamp } = load(path, self.folders, self.class_files);
        let (model, problems) = match source {
            Ok(source) => source.strict(self.strict).load(self.registry, &mut Interner::new(self.registry)),
            Err(problems) => (None, problems),
        };
        let warnings = problems.iter().filter(|problem| problem.severity == Severity::Warning).count() as u32;
        let stamp = Stamp { schema: self.schema, warnings, ..stamp };
        let content = model.map(|model| Content { data: model.data().clone(), stamps: stamp.to_bytes() });
        self.member(path, &stamp, action, content, problems)
    }

    fn member(
        &self,
        path: &Path,
        stamp: &Stamp,
        action: Action,
        content: Option<Content>,
        problems: Vec<Problem>,
    ) -> Member {
        let inputs = stamp.inputs(path, self.folders);
        let warnings = stamp.warnings as usize;
        let report = ModelReport { name: model_name(path), path: path.to_owned(), inputs, action, warnings };
        let clip_files = stamp.files.iter().filter(|file| file.animation_only);
        Member {
            report,
            content,
            problems,
            clip_files: clip_files.map(|file| file.locate(path, self.folders)).collect(),
            markup: stamp.markup.iter().map(|file| disk::identity(&file.locate(path, self.folders))).collect(),
        }
    }

    /// A model of the pack at `path`, after loading it as a game would.
    pub fn packed(&self, path: &Path, entry: PackEntry) -> Member {
        let PackEntry { name, stamps, data } = entry;
        let origin = Origin::new(path);
        let about = |why: &String| format!("model {name:?}, {why}");
        let (errors, warnings) = match data.clone().map(|data| Model::load(data, &mut Interner::new(self.registry))) {
            Ok(Ok(model)) => {
                let lacking = model.clips().filter(|clip| clip.is_placeholder());
                let lacking = lacking.map(|clip| format!("required clip {:?} is a placeholder", clip.name()));
                let unsynced = model.sync_warnings().into_iter().map(|(_, why)| why);
                (Vec::new(), lacking.chain(unsynced).map(|why| about(&why)).collect())
            }
            Ok(Err(misfits)) => (misfits.iter().map(about).collect(), Vec::new()),
            Err(why) => (vec![why], Vec::new()),
        };
        let path = path.to_owned();
        let count = warnings.len();
        let errors = errors.into_iter().map(|why| Problem::error(&origin, why));
        let problems = errors.chain(warnings.into_iter().map(|why| Problem::warning(&origin, why))).collect();
        let report = ModelReport { name, inputs: vec![path.clone()], path, action: Action::Copied, warnings: count };
        Member {
            report,
            content: data.ok().map(|data| Content { data, stamps }),
            problems,
            clip_files: Vec::new(),
            markup: Vec::new(),
        }
    }
}
