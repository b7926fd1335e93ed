//! Puts one model's source together from its file, its sidecar, the files that the sidecar draws on, and its class.
//!
//! A broken part is reported and left out, and the rest is still read, so that one run finds every problem.

use super::{
    classes::{self, ClassFiles},
    disk::{self, Folders},
    format,
    lender::{Lender, SharedRetarget},
    problems_of,
    reader::{Imported, Options},
    sidecar::{self, Clip, Logic, Sidecar},
    stamp::{self, Dependency, Stamp},
    text,
};
use crate::{
    Origin, Problem, Result, Role,
    author::{ClassSource, ClipSource, ModelSource, TakeRef},
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

/// A model's source, and what it was read from.
pub(super) struct Loaded {
    /// It carries its problems. The error is for a model file that can't be read at all.
    pub source: Result<ModelSource, Vec<Problem>>,
    pub stamp: Stamp,
}

pub(super) fn load(path: &Path, folders: &Folders, class_files: &ClassFiles) -> Loaded {
    let mut loader =
        Loader { path, folders, class_files, stamp: Stamp::default(), problems: Vec::new(), others: HashMap::new() };
    let sidecar = loader.sidecar().unwrap_or_default();
    let model = loader.model_file(path, sidecar.options);
    let source = match model {
        Some((Imported { mut source, .. }, hash)) => {
            loader.stamp.model = hash;
            sidecar.body.apply(&mut source);
            loader.apply(sidecar, &mut source);
            source.problems.append(&mut loader.problems);
            Ok(source)
        }
        None => {
            // Nothing can be built, but the other files can still be checked, and known for what they are.
            sidecar.class.and_then(|class| loader.class(&class));
            for file in sidecar.takes_from.iter().chain(sidecar.clips.iter().filter_map(|clip| clip.file.as_ref())) {
                loader.other(file);
            }
            Err(loader.problems)
        }
    };
    Loaded { source, stamp: loader.stamp }
}

struct Loader<'a> {
    path: &'a Path,
    folders: &'a Folders,
    class_files: &'a ClassFiles,
    stamp: Stamp,
    problems: Vec<Problem>,
    /// The files that clips are drawn from, each read once. `None` is one that is broken.
    others: HashMap<PathBuf, Option<Lender>>,
}

impl Loader<'_> {
    fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    fn report_at<T>(&mut self, result: Result<T>, origin: &Origin) -> Option<T> {
        result.map_err(|error| self.problems.extend(problems_of(error, origin))).ok()
    }

    /// A glTF or FBX file with no sidecar applied, and its hash.
    fn model_file(&mut self, path: &Path, options: Options) -> Option<(Imported, stamp::Hash)> {
        // Hashed first, so that a file that is saved again while it is being read counts as changed the next time.
        let hash = stamp::hash_file(path).unwrap_or_default();
        let mut imported = self.report_at(format::read(path, options), &Origin::new(path))?;
        let Imported { source, files, .. } = &mut imported;
        source.name = super::model_name(path);
        source.takes.iter_mut().for_each(|take| take.name = text::composed(&take.name));
        let buffers = files.iter().skip(1).map(|file| Dependency::new(self.path, file, stamp::hash_file(file)));
        self.stamp.files.extend(buffers);
        Some((imported, hash))
    }

    fn sidecar(&mut self) -> Option<Sidecar> {
        let path = self.report(sidecar::find(self.path, self.folders))??;
        let bytes = self.report(text::read(&path))?;
        self.stamp.sidecar = Some(stamp::hash(&bytes));
        if bytes.is_empty() {
            self.problems
                .push(Problem::warning(&Origin::new(&path), "this sidecar is empty; was its export cut short?"));
        }
        Some(Sidecar::parse(&path, &bytes, &mut self.problems))
    }

    /// The class of this name in the nearest classes, and the logic that its models share.
    fn class(&mut self, (name, origin): &(String, Origin)) -> Option<(ClassSource, Logic)> {
        let missing =
            || Problem::error(origin, format!("class {name:?} needs a classes.toml, in this folder or above"));
        let nearest = classes::nearest(disk::folder_of(self.path), self.folders);
        let path = self.report(nearest.and_then(|path| path.ok_or_else(missing)))?;
        let file = self.class_files.get(&path);
        self.stamp.classes = file.hash;
        self.problems.extend_from_slice(&file.problems);
        self.report_at(file.classes.as_ref()?.with_logic(name).cloned(), origin)
    }

    fn other(&mut self, (written, origin): &(String, Origin)) -> Option<&mut Lender> {
        let path = self.folders.locate(disk::folder_of(self.path), written);
        if !path.exists() {
            self.problems.push(Problem::error(origin, disk::missing(&path)));
            return None;
        }
        let key = disk::identity(&path);
        if !self.others.contains_key(&key) {
            let other =
                self.model_file(&path, Options::default()).map(|(Imported { source, about_takes, .. }, hash)| {
                    self.problems.extend(about_takes);
                    let animation_only = source.meshes.is_empty();
                    self.stamp
                        .files
                        .push(Dependency { animation_only, ..Dependency::new(self.path, &path, Some(hash)) });
                    Lender::new(source)
                });
            self.others.insert(key.clone(), other);
        }
        self.others.get_mut(&key)?.as_mut()
    }

    fn apply(&mut self, sidecar: Sidecar, model: &mut ModelSource) {
        let Sidecar { class, fps, takes_from, retarget, clips, mirror, root_motion, reduced, tolerance, logic, .. } =
            sidecar;
        (model.fps, model.mirror, model.root_motion) = (fps, mirror, root_motion);
        (model.reduced, model.tolerance) = (reduced, tolerance);
        let mut retarget = SharedRetarget::new(retarget);
        for file in &takes_from {
            let Some(other) = self.other(file) else { continue };
            let settings = retarget.settings_for(other);
            for take in 0..other.source.takes.len() {
                let index = other.give(take, &settings, model);
                model.takes[index].listed = !model.takes[index].is_aside();
            }
        }
        self.add_clips(clips, &mut retarget, model);
        // A file that is broken may be the one that has their joints.
        if !super::has_errors(&self.problems) {
            self.problems.extend(retarget.unused_pairs());
        }
        if let Some(class) = class {
            match self.class(&class) {
                Some((class, shared)) => {
                    model.class = Some(class);
                    shared.add_to(model);
                }
                // Else each would be blamed for the missing class.
                None => model.clips.iter_mut().for_each(|clip| _ = clip.role.take_if(|role| *role == Role::Required)),
            }
        }
        logic.add_to(model);
    }

    fn add_clips(&mut self, mut clips: Vec<Clip>, shared: &mut SharedRetarget, model: &mut ModelSource) {
        if clips.iter().any(|clip| clip.file.is_some() || clip.retarget.is_some()) {
            // Takes of other files are about to join the list, where they must not be found by name or by index.
            for Clip { source: clip, .. } in clips.iter_mut().filter(|clip| clip.file.is_none()) {
                let take = take_for(clip, model);
                self.pin(clip, Some(take));
            }
        }
        for Clip { source: mut clip, file, retarget } in clips {
            if let Some(file) = file {
                let take = self.other(&file).map(|other| {
                    let settings = shared.settings_for_clip(other, retarget.map(|(settings, _)| settings));
                    Ok(other.give(take_for(&clip, &other.source)?, &settings, model))
                });
                self.pin(&mut clip, take);
            } else if let (Some((settings, origin)), Some(index)) = (retarget, model.take_of(&clip)) {
                match self.others.values_mut().flatten().find_map(|other| Some((other.take_at(index)?, other))) {
                    Some((take, other)) => {
                        let settings = shared.settings_for_clip(other, Some(settings));
                        clip.take = other.give(take, &settings, model).into();
                    }
                    None => {
                        let fault = format!("clip {:?} has \"retarget\", but its take is the model's own", clip.name);
                        self.problems.push(Problem::error(&origin, fault));
                    }
                }
            }
            model.clips.push(clip);
        }
    }

    /// Gives a clip its take. Without one it keeps just its name, so that what refers to it is not blamed too.
    fn pin(&mut self, clip: &mut ClipSource, take: Option<Result<usize>>) {
        let blame = |why| Problem::error(&clip.origin, format!("clip {:?}: {why}", clip.name));
        match take.and_then(|take| self.report(take.map_err(blame))) {
            Some(take) => clip.take = TakeRef::from(take),
            None => {
                *clip = ClipSource { role: clip.role, ..ClipSource::still(&clip.name, 1.0).origin(clip.origin.clone()) }
            }
        }
    }
}

/// The index of the take of `file` that a clip means.
fn take_for(clip: &ClipSource, file: &ModelSource) -> Result<usize> {
    match (file.take_of(clip), &clip.take) {
        (Some(take), _) => Ok(take),
        (None, TakeRef::Shared(take)) => file.take_index(take.clone()),
        (None, _) => file.take_index(clip.name.as_str()),
    }
}
