//! What a world's problems need once it is known which models include which files of markup.

use super::member::Member;
use crate::{Problem, Severity, author::listed, import::files::disk};
use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

/// What makes two models' problems the same one.
pub(super) fn identity(problem: &Problem) -> (Option<PathBuf>, Option<u32>, String) {
    (problem.origin.file().map(disk::identity), problem.origin.line(), problem.message.clone())
}

/// Drops the search's warnings of stray sidecars, for those that turn out to be included.
pub(super) fn excuse_included(members: &[Member], problems: &mut Vec<Problem>) {
    let included: HashSet<_> = members.iter().flat_map(|member| &member.markup).collect();
    problems.retain(|problem| {
        let is_included = problem.origin.file().is_some_and(|file| included.contains(&disk::identity(file)));
        !(is_included && problem.severity == Severity::Warning)
    });
}

/// Says which models have a problem in shared markup, since the line alone doesn't, and others may be sound.
pub(super) fn name_includers(members: &mut [Member]) {
    // `None` is a problem that an animation file has by itself.
    let mut includers = HashMap::<_, Option<Vec<String>>>::new();
    for member in members.iter() {
        for problem in member.problems.iter().map(identity).collect::<HashSet<_>>() {
            let is_included = problem.0.as_ref().is_some_and(|file| member.markup.contains(file));
            match includers.entry(problem).or_insert(Some(Vec::new())) {
                Some(names) if is_included => names.push(format!("{:?}", member.report.name)),
                names => *names = None,
            }
        }
    }
    for problem in members.iter_mut().flat_map(|member| &mut member.problems) {
        if let Some(names) = &includers[&identity(problem)] {
            problem.message += &format!(" (included by {})", listed(names.iter().cloned()));
        }
    }
}
