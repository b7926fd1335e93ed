//! The one error type, and the located problems that content checks report.

use crate::Player;
use std::{fmt, ops::RangeInclusive, path::Path, sync::Arc};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A call that returns an error has changed nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Error {
    /// The player was despawned, or was never in this crowd.
    StalePlayer(Player),
    /// A handle of this kind (`what`) comes from a model that is not loaded, or that was reloaded with other names.
    #[non_exhaustive]
    StaleHandle { what: &'static str },
    /// A handle of this kind (`what`) comes from the model `owner`, but the player is of `model`.
    #[non_exhaustive]
    WrongModel { what: &'static str, owner: String, model: String },
    /// The `value` given for `what` is NaN, or outside `min..=max`.
    #[non_exhaustive]
    OutOfRange { what: &'static str, value: f64, min: f64, max: f64 },
    /// The buffer or slice `what` holds `given` items where `needed` are called for.
    #[non_exhaustive]
    Length { what: &'static str, needed: usize, given: usize },
    /// `owner` has no `what` called `name`; `nearest` is the likeliest one that it has.
    #[non_exhaustive]
    NotFound { owner: String, what: &'static str, name: String, nearest: Option<String> },
    /// `owner` has several of `what` called `name`, at `indices`.
    #[non_exhaustive]
    Ambiguous { owner: String, what: &'static str, name: String, indices: Vec<usize> },
    /// An adjustment needs the `joint` of `owner` to hang from the joint `above`, and it doesn't.
    #[non_exhaustive]
    NotInChain { owner: String, joint: String, above: String },
    /// The call makes no sense, such as mirroring a clip that has no twin; the text says why.
    Invalid(String),
    /// Content is broken. Holds every problem found, warnings too.
    Content(Vec<Problem>),
    /// A snapshot is damaged, or doesn't fit the crowd's models; the text says how.
    Snapshot(String),
}

impl Error {
    /// An [`Error::OutOfRange`], for a binding that checks a number before it calls the crate.
    pub fn out_of_range(what: &'static str, value: f64, range: RangeInclusive<f64>) -> Error {
        Error::OutOfRange { what, value, min: *range.start(), max: *range.end() }
    }

    /// An [`Error::NotFound`] that suggests the closest of `known`, for a binding that looks up names of its own.
    pub fn not_found<'a>(
        owner: impl Into<String>,
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let nearest = nearest(name, known).map(str::to_owned);
        Error::NotFound { owner: owner.into(), what, name: name.to_owned(), nearest }
    }

    /// Why `name` picks out no one item of `known`, given the `indices` of those that have it.
    pub(crate) fn not_one<'a>(
        owner: String,
        what: &'static str,
        name: &str,
        indices: Vec<usize>,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        match indices.is_empty() {
            true => Error::not_found(owner, what, name, known),
            false => Error::Ambiguous { owner, what, name: name.to_owned(), indices },
        }
    }
}

/// The name in `known` that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a longer name.
    let folded = |text: &str| text.chars().take(64).flat_map(char::to_lowercase).collect::<String>();
    let name = folded(name);
    let scored = known.into_iter().map(|other| (strsim::normalized_damerau_levenshtein(&name, &folded(other)), other));
    scored.filter(|(score, _)| *score >= 0.3).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, other)| other)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::StalePlayer(player) => write!(f, "{player} is stale: it was despawned, or was never in this crowd"),
            Error::StaleHandle { what } => {
                write!(f, "this {what} is stale: its model is not loaded, or was reloaded with other names")
            }
            Error::WrongModel { what, owner, model } => {
                write!(f, "this {what} belongs to model {owner:?}, but the player is of model {model:?}")
            }
            Error::OutOfRange { what, value, min, max } => {
                write!(f, "{what} is {value}; it must be from {min} to {max}")
            }
            Error::Length { what, needed, given } => write!(f, "{what} holds {given} items, but {needed} are needed"),
            Error::NotFound { owner, what, name, nearest } => {
                write!(f, "{owner} has no {what} {name:?}")?;
                if let Some(nearest) = nearest {
                    write!(f, "; did you mean {nearest:?}?")?;
                }
                Ok(())
            }
            Error::Ambiguous { owner, what, name, indices } => {
                write!(f, "{what} name {name:?} is ambiguous in {owner}: use one of the indices {indices:?}")
            }
            Error::NotInChain { owner, joint, above } => {
                write!(
                    f,
                    "joint {joint:?} of {owner} doesn't hang from {above:?}, so they can't be adjusted as a chain"
                )
            }
            Error::Invalid(why) | Error::Snapshot(why) => f.write_str(why),
            Error::Content(problems) => {
                let mut errors = problems.iter().filter(|problem| problem.severity == Severity::Error);
                errors.next().map_or(Ok(()), |first| write!(f, "{first}"))?;
                errors.try_for_each(|problem| write!(f, "\n{problem}"))
            }
        }
    }
}

impl std::error::Error for Error {}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Error {
        Error::Content(vec![problem])
    }
}

/// Where a piece of content was written. Content made in code has the default origin, which is nowhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    file: Option<Arc<Path>>,
    line: Option<u32>,
}

impl Origin {
    /// A whole file.
    pub fn new(file: impl AsRef<Path>) -> Origin {
        Origin { file: Some(file.as_ref().into()), line: None }
    }

    /// A line of the same file, counted from 1.
    #[must_use]
    pub fn at_line(&self, line: u32) -> Origin {
        Origin { file: self.file.clone(), line: Some(line) }
    }

    /// The file, if the content came from one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line, counted from 1, if it is known.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}", file.display())?;
        }
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        Ok(())
    }
}

/// Whether a [`Problem`] stops a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The content builds, but probably not as it was meant.
    Warning,
    /// The content doesn't build.
    Error,
}

/// One thing wrong with content, and where.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Problem {
    /// Whether it stops the build.
    pub severity: Severity,
    /// Where it was written.
    pub origin: Origin,
    /// What is wrong, and what to do.
    pub message: String,
}

impl Problem {
    pub(crate) fn error(origin: &Origin, message: impl Into<String>) -> Problem {
        Problem { severity: Severity::Error, origin: origin.clone(), message: message.into() }
    }

    pub(crate) fn warning(origin: &Origin, message: impl Into<String>) -> Problem {
        Problem { severity: Severity::Warning, ..Problem::error(origin, message) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin.file {
            Some(_) => write!(f, "{}: {}", self.origin, self.message),
            None => f.write_str(&self.message),
        }
    }
}
