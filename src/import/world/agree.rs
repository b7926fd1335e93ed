//! What has to hold between the models of a world: distinct names, and one list of required clips for each class.

use super::{
    gather::Job,
    member::{Content, Member},
    report::Action,
};
use crate::{
    Origin, Problem,
    author::ClassSource,
    import::{
        classes::{self, ClassFiles, Classes},
        files::{Folders, names},
    },
};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

/// A disagreement stops a build. In a check it is a warning, since the files may be meant for different packs.
fn clash(job: Job, path: &Path, message: String) -> Problem {
    (if job == Job::Build { Problem::error } else { Problem::warning })(&Origin::new(path), message)
}

/// `members` are in order of name.
pub(super) fn names(members: &[Member], job: Job, problems: &mut Vec<Problem>) {
    let compared = members.iter().map(|member| &member.report);
    let compared: Vec<_> = compared.filter(|model| job == Job::Build || model.action != Action::Copied).collect();
    for pair in compared.windows(2).filter(|pair| pair[0].name == pair[1].name) {
        let name = &pair[0].name;
        let other = pair[0].path.display();
        let message = format!("two models are called {name:?}, this one and the one in {other}; rename either file");
        problems.push(clash(job, &pair[1].path, message));
    }
}

/// Compares each model's table with its class's current list. `named` are the classes files among the world's paths.
pub(super) fn tables(
    members: &[Member],
    named: &[&Classes],
    job: Job,
    folders: &Folders,
    class_files: &ClassFiles,
    problems: &mut Vec<Problem>,
) {
    let mut nearest = Nearest { folders, class_files, reported: HashSet::new() };
    let mut first_of_class = HashMap::new();
    let mut unlisted = HashSet::new();
    for Member { report: model, content, .. } in members {
        let Some((class, table)) = content.as_ref().and_then(Content::table) else { continue };
        let origin = Origin::new(&model.path);
        let own = nearest.class(&model.path, class, problems);
        // A pack can lie far from the content that it was built from, so it answers to the world's classes as well.
        let others = named.iter().filter(|_| model.action == Action::Copied && (job == Job::Build || own.is_none()));
        let lists: Vec<_> = own.iter().chain(others.filter_map(|classes| classes.class(class).ok())).collect();
        let mismatch = lists.iter().find_map(|list| Some((list, difference(&table, &list.required)?)));
        if let Some((list, difference)) = mismatch {
            let name = &model.name;
            let at = &list.origin;
            let message = format!(
                "model {name:?} doesn't match class {class:?} ({at}): {difference}; pack it again from its source"
            );
            problems.push(Problem::error(&origin, message));
            continue;
        }
        if lists.is_empty() && unlisted.insert((&model.path, class)) {
            let message =
                format!("no classes.toml lists class {class:?}, so its models go unchecked; add one to the paths");
            problems.push(Problem::warning(&origin, message));
        }
        let (first, expected) = first_of_class.entry(class).or_insert_with(|| (model, table.clone()));
        if let Some(difference) = difference(&table, expected) {
            let name = &model.name;
            let other = &first.name;
            let at = first.path.display();
            let message =
                format!("model {name:?} doesn't match class {class:?} as model {other:?} ({at}) has it: {difference}");
            problems.push(clash(job, &model.path, message));
        }
    }
}

/// Finds each model's nearest classes.
struct Nearest<'a> {
    folders: &'a Folders,
    class_files: &'a ClassFiles,
    /// The files whose problems have been passed on.
    reported: HashSet<PathBuf>,
}

impl Nearest<'_> {
    fn class(&mut self, model: &Path, class: &str, problems: &mut Vec<Problem>) -> Option<ClassSource> {
        let path = classes::nearest(names::folder_of(model), self.folders).map_err(|why| problems.push(why)).ok()??;
        let file = self.class_files.get(&path);
        if self.reported.insert(path) {
            problems.extend_from_slice(&file.problems);
        }
        file.classes.as_ref()?.class(class).ok().cloned()
    }
}

/// How a model's required clips differ from a class's list, in words.
fn difference(table: &[&str], list: &[impl AsRef<str>]) -> Option<String> {
    let list: Vec<_> = list.iter().map(AsRef::as_ref).collect();
    let index = (0..table.len().max(list.len())).find(|&index| table.get(index) != list.get(index))?;
    let show = |name: Option<&&str>| name.map_or("no required clip".to_owned(), |name| format!("{name:?}"));
    let has = show(table.get(index));
    let wanted = show(list.get(index));
    let mut text = format!("at index {index} the model has {has} and the class has {wanted}");
    for (label, these, those) in
        [("the model's table lacks", &list[..], table), ("the class doesn't list", table, &list)]
    {
        let those: HashSet<_> = those.iter().collect();
        let only: Vec<_> = these.iter().filter(|name| !those.contains(name)).collect();
        if !only.is_empty() {
            text += &format!("; {label} {only:?}");
        }
    }
    Some(text)
}
