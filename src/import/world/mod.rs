//! A game's content as a whole: checking it, packing it and opening it.
//!
//! All three gather files, bring each model up to date, and then compare the models with each other and their classes.

mod agree;
mod gather;
mod member;
mod report;
mod shared;

pub use report::{Action, ModelReport, Report};

use super::{
    classes::ClassFiles,
    files::{Folders, disk},
    formats::is_pack_file,
    output::refuse_as_output,
    problems::has_errors,
    sidecar, stamp,
};
use crate::{
    Error, Library, Model, Origin, Problem, Registry, Result, Severity,
    asset::pack::{self, PackEntry},
    payload::Interner,
};
use gather::{Gathered, Job};
use member::{Builder, Content, Member};
use rayon::prelude::*;
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

/// A set of content files and folders, to check, pack or open together.
///
/// ```no_run
/// // In build.rs, or a tool of the game's own.
/// let report = throng::import::World::new(["content"]).strict(true).pack("assets/world.pack")?;
/// println!("{} models", report.models.len());
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct World {
    paths: Vec<PathBuf>,
    registry: Registry,
    strict: bool,
}

impl World {
    /// Each path is a model, a sidecar (which stands for its model), a `classes.toml`, a pack, or a folder, which is
    /// searched to any depth.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> World {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        World { paths, registry: Registry::new(), strict: false }
    }

    /// Sets the payload types that events are checked against. The default is the shipped ones.
    #[must_use]
    pub fn registry(self, registry: &Registry) -> World {
        World { registry: registry.clone(), ..self }
    }

    /// Sets whether warnings count as errors.
    #[must_use]
    pub fn strict(self, strict: bool) -> World {
        World { strict, ..self }
    }

    /// Finds every problem, and writes nothing. Packs that lie in the folders are checked too.
    pub fn check(&self) -> Report {
        let folders = Folders::default();
        let files = Gathered::new(&self.paths, Job::Check, &folders);
        self.survey(&files, &[], Job::Check, &folders).1
    }

    /// Builds every model into one library.
    ///
    /// # Errors
    ///
    /// [`Error::Content`] with every problem, if any is an error.
    pub fn open(&self) -> Result<Library> {
        let folders = Folders::default();
        let files = Gathered::new(&self.paths, Job::Build, &folders);
        let (members, report) = self.survey(&files, &[], Job::Build, &folders);
        report.passed()?;
        // They were built side by side, and are loaded again so that they share their payloads.
        let mut library = Library::new();
        let mut interner = Interner::new(&self.registry);
        for Content { data, .. } in members.into_iter().filter_map(|member| member.content) {
            library.add(Model::load(data, &mut interner).map_err(|all| Error::Invalid(all.join("\n")))?)?;
        }
        Ok(library)
    }

    /// Builds every model into the pack at `output`. Those whose files are as they were when that pack was last written
    /// are kept from it. The same content gives the same bytes, wherever it lies.
    ///
    /// # Errors
    ///
    /// [`Error::Content`] with every problem, if any is an error. The old pack is then left as it was.
    pub fn pack(&self, output: impl AsRef<Path>) -> Result<Report> {
        let output = output.as_ref();
        let folders = Folders::default();
        refuse_as_output(output, [])?;
        // An old pack that is damaged, or of a newer format, only means that everything is built again.
        let old = is_pack_file(output).then(|| disk::read(output, usize::MAX).ok()).flatten().unwrap_or_default();
        let old = pack::read(&old).unwrap_or_default();
        let files = Gathered::new(&self.paths, Job::Build, &folders);
        let (members, report) = self.survey(&files, &old, Job::Build, &folders);
        let mut report = report.passed()?;
        let built = report.models.iter().filter(|model| model.action != Action::Copied);
        refuse_as_output(output, built.flat_map(|model| &model.inputs).map(PathBuf::as_path))?;

        let names: HashSet<_> = members.iter().map(|member| &member.report.name).collect();
        report.removed = old.iter().map(|old| &old.name).filter(|old| !names.contains(old)).cloned().collect();
        let contents = members.iter().filter_map(|member| member.content.as_ref());
        report.written =
            disk::replace(output, &pack::write(contents.map(|content| (&content.data, &*content.stamps))))?;
        Ok(report)
    }

    /// The world's models in order of name, and what is wrong with it.
    fn survey(&self, files: &Gathered, old: &[PackEntry], job: Job, folders: &Folders) -> (Vec<Member>, Report) {
        let class_files = &ClassFiles::default();
        let builder = Builder {
            registry: &self.registry,
            schema: stamp::hash(self.registry.to_schema().as_bytes()),
            strict: self.strict,
            old: old.iter().map(|entry| (entry.name.as_str(), entry)).collect(),
            folders,
            class_files,
        };
        let (mut members, clip_files) = sources(&files.models, &builder);
        let mut problems = files.problems.clone();
        shared::excuse_included(&members, &mut problems);
        for (path, bytes) in &files.packs {
            match pack::read(bytes) {
                Ok(entries) => members.extend(entries.into_iter().map(|entry| builder.packed(path, entry))),
                Err(why) => problems.push(Problem::error(&Origin::new(path), why)),
            }
        }
        members.sort_by(|a, b| (&a.report.name, &a.report.path).cmp(&(&b.report.name, &b.report.path)));
        let named: Vec<_> = files.classes.iter().map(|path| class_files.get(path)).collect();
        problems.extend(named.iter().flat_map(|file| file.problems.clone()));
        let classes: Vec<_> = named.iter().filter_map(|file| file.classes.as_ref()).collect();
        shared::name_includers(&mut members);
        members.iter_mut().for_each(|member| problems.append(&mut member.problems));
        agree::names(&members, job, &mut problems);
        agree::tables(&members, &classes, job, folders, class_files, &mut problems);
        if members.is_empty() && (job == Job::Build || classes.is_empty()) && !has_errors(&problems) {
            problems.push(Problem::error(&Origin::default(), "there are no models in the paths that were given"));
        }

        // Models share classes.toml, markup and clip files, and each reports what is wrong with them.
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert(shared::identity(problem)));
        if self.strict {
            problems.iter_mut().for_each(|problem| problem.severity = Severity::Error);
        }
        let models = members.iter().map(|member| member.report.clone()).collect();
        (members, Report { problems, models, clip_files, removed: Vec::new(), written: false })
    }
}

/// The models among these files, and the files that turn out to hold only other models' clips.
fn sources(paths: &[PathBuf], builder: &Builder<'_>) -> (Vec<Member>, Vec<PathBuf>) {
    let build = |paths: Vec<&PathBuf>| paths.into_par_iter().map(|path| builder.source(path)).collect::<Vec<_>>();
    // Only a sidecar can draw on another file, and a file with a sidecar is a model whoever draws on it.
    let (bare, with_sidecar): (Vec<_>, _) =
        paths.iter().partition(|path| sidecar::find(path, builder.folders) == Ok(None));
    let mut members = build(with_sidecar);
    let drawn_on: HashSet<_> =
        members.iter().flat_map(|member| &member.clip_files).map(|path| disk::identity(path)).collect();
    let (clip_files, models): (Vec<_>, _) = bare.into_iter().partition(|path| drawn_on.contains(&disk::identity(path)));
    members.extend(build(models));
    (members, clip_files.into_iter().cloned().collect())
}
