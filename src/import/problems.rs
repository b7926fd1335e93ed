//! Errors as lists of problems, and the hint that ends many of them.

use crate::{Error, Origin, Problem, Severity, error::nearest};

pub(super) fn has_errors(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

/// An error as problems, reported at `origin` unless it says where it comes from.
pub(super) fn problems_of(error: Error, origin: &Origin) -> Vec<Problem> {
    match error {
        Error::Content(problems) => problems,
        other => vec![Problem::error(origin, other.to_string())],
    }
}

/// What to add to a message about an unknown `name`: the one of the `known` that was likely meant, or nothing.
pub(super) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|nearest| format!("; did you mean {nearest:?}?")).unwrap_or_default()
}
