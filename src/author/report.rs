//! Collects problems, and looks names up so that a miss says what was probably meant.

use super::{ModelSource, Ref, Take};
use crate::{Origin, Problem, Severity, error::nearest};
use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
};

/// Finding the nearest name reads the whole list, so only this many misses in one list get a suggestion.
const MAX_SUGGESTIONS: u32 = 50;
/// The most names that one message lists.
const MAX_LISTED: usize = 16;

/// The problems found so far.
pub(super) struct Report<'a> {
    pub problems: Vec<Problem>,
    /// Where items with no origin of their own are reported.
    model: &'a Origin,
}

impl<'a> Report<'a> {
    pub fn new(model: &'a Origin) -> Self {
        Report { problems: Vec::new(), model }
    }

    pub fn error(&mut self, origin: &Origin, message: impl Into<String>) {
        self.problems.push(Problem::error(origin_or(origin, self.model), message));
    }

    pub fn warning(&mut self, origin: &Origin, message: impl Into<String>) {
        self.problems.push(Problem::warning(origin_or(origin, self.model), message));
    }

    /// The value, or else `None` and an error that opens with `subject`.
    pub fn ok<T>(&mut self, origin: &Origin, subject: &str, result: Result<T, String>) -> Option<T> {
        result.map_err(|why| self.error(origin, format!("{subject}: {why}"))).ok()
    }

    /// Whether `count` of `what` is within the limit.
    pub fn within(&mut self, origin: &Origin, owner: &str, count: usize, what: &str, most: usize) -> bool {
        if count > most {
            self.error(origin, format!("{owner} has {count} {what}; the most is {most}"));
        }
        count <= most
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| problem.severity == Severity::Error)
    }

    /// The names of items that must each have their own. Of two alike, the first is the one found.
    pub fn unique<'n>(
        &mut self,
        what: &'static str,
        items: impl IntoIterator<Item = (&'n String, &'n Origin)>,
    ) -> Names<'n> {
        let (names, origins): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let mut names = Names::new(what, names);
        for (index, (name, origin)) in names.list.iter().zip(&origins).enumerate() {
            let first = names.places[name][0];
            if name.is_empty() {
                self.error(origin, format!("{what} {index} has no name"));
            } else if first != index {
                self.error(origin, format!("two {what}s are named {name:?}{}; rename one", other_at(origins[first])));
            }
        }
        for places in names.places.values_mut() {
            places.truncate(1);
        }
        names
    }
}

/// An item's own origin, or else its owner's.
pub(super) fn origin_or<'a>(own: &'a Origin, owner: &'a Origin) -> &'a Origin {
    if own.file().is_some() { own } else { owner }
}

/// Points a message about two items at the one that the problem's origin doesn't.
pub(super) fn other_at(origin: &Origin) -> String {
    origin.file().map_or(String::new(), |_| format!(": this one, and the one at {origin}"))
}

/// An item as messages call it: by its name, or by its index if it has none.
pub(super) fn label(name: &str, index: usize) -> String {
    if name.is_empty() { index.to_string() } else { format!("{name:?}") }
}

/// The first few labels, and how many more there are.
pub(crate) fn listed(labels: impl ExactSizeIterator<Item = String>) -> String {
    let more = labels.len().saturating_sub(MAX_LISTED);
    let shown = labels.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// A number to five decimal places at most, which is enough to name a tick.
pub(super) fn decimal(value: f64) -> String {
    if value.abs() < 1e12 { format!("{}", (value * 1e5).round() / 1e5 + 0.0) } else { format!("{value:e}") }
}

/// A list of names, some of which may be alike or empty.
pub(super) struct Names<'a> {
    what: &'static str,
    owner: &'static str,
    list: Vec<&'a str>,
    places: HashMap<&'a str, Vec<usize>>,
    /// The names of the model's takes, in a list of clips.
    takes: HashSet<&'a str>,
    misses: Cell<u32>,
}

impl<'a> Names<'a> {
    pub fn new(what: &'static str, names: impl IntoIterator<Item = &'a String>) -> Self {
        let list: Vec<&str> = names.into_iter().map(String::as_str).collect();
        let mut places = HashMap::<_, Vec<_>>::new();
        for (index, name) in list.iter().enumerate() {
            places.entry(*name).or_default().push(index);
        }
        Names { what, owner: "the model", list, places, takes: HashSet::new(), misses: Cell::new(0) }
    }

    /// Says whose names they are, if not the model's.
    pub fn of(self, owner: &'static str) -> Self {
        Names { owner, ..self }
    }

    /// Says that these are clips of `takes`. A take that has no clip of its name has been replaced by others.
    pub fn cut_from(self, takes: &'a [Take]) -> Self {
        Names { takes: takes.iter().filter(|take| take.listed).map(|take| &*take.name).collect(), ..self }
    }

    pub fn label(&self, index: usize) -> String {
        label(self.list[index], index)
    }

    /// The indices that have this name.
    pub fn all(&self, name: &str) -> &[usize] {
        self.places.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub fn find(&self, name: &str) -> Result<usize, String> {
        let Names { what, owner, .. } = self;
        match self.all(name) {
            [index] => Ok(*index),
            [] => Err(format!("{owner} has no {what} {name:?}{}", self.suggestion(name))),
            several => {
                let indices = listed(several.iter().map(usize::to_string));
                Err(format!("{what} name {name:?} is ambiguous: it is that of indices {indices}"))
            }
        }
    }

    pub fn resolve(&self, item: &Ref) -> Result<usize, String> {
        match item {
            Ref::Name(name) => self.find(name),
            Ref::Index(index) => self.index(*index),
        }
    }

    pub fn index(&self, index: usize) -> Result<usize, String> {
        let Names { what, owner, .. } = self;
        match self.list.len() {
            0 => Err(format!("{owner} has no {what}s")),
            count if index >= count => Err(format!("{owner} has no {what} {index}; the last is {}", count - 1)),
            _ => Ok(index),
        }
    }

    /// The end of a message about a name that isn't here.
    pub fn suggestion(&self, name: &str) -> String {
        if self.takes.contains(name) {
            return "; that is a take, which the clips that draw on it replace".into();
        }
        if self.misses.replace(self.misses.get().saturating_add(1)) >= MAX_SUGGESTIONS {
            return String::new();
        }
        match nearest(name, self.list.iter().copied()) {
            Some(nearest) => format!("; did you mean {nearest:?}?"),
            None if self.list.is_empty() => format!("; it has no {}s at all", self.what),
            None => format!("; it has {}", listed((0..self.list.len()).map(|index| self.label(index)))),
        }
    }
}

impl ModelSource {
    pub(super) fn joint_names(&self) -> Names<'_> {
        Names::new("joint", self.joints.iter().map(|joint| &joint.name))
    }

    pub(super) fn morph_names(&self) -> Names<'_> {
        Names::new("morph target", self.morphs.iter().map(|morph| &morph.name))
    }

    pub(super) fn take_names(&self) -> Names<'_> {
        Names::new("take", self.takes.iter().map(|take| &take.name))
    }
}
