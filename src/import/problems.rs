//! Errors as lists of problems.

use crate::{Error, Origin, Problem, Severity};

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
