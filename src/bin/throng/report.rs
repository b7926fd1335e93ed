//! How a command reports: lines of JSON, its failures, what goes to standard error, and the exit status.

use crate::words;
use std::{
    fmt,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};
use throng::{Error, Problem};

/// What a command returns.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command stopped.
#[derive(Debug)]
pub enum Failure {
    /// A call into the crate failed.
    Crate(Error),
    /// The command refused; the text says why.
    Message(String),
    /// Standard output can't be written. `?` on an `io::Error` gives this, so use [`Failure::file`] for files.
    Output(io::Error),
    /// The command has printed its errors already.
    Reported,
}

impl Failure {
    /// A file that could not be read, written or understood.
    pub fn file(path: &Path, cause: impl fmt::Display) -> Failure {
        Failure::Message(format!("{}: {cause}", path.display()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Crate(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

/// Writes one line to standard error, made [plain](words::plain).
///
/// Unlike `eprintln!` it survives a closed pipe, where there is nobody left to tell.
pub fn say(line: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "{}", words::plain(&line.to_string()));
}

/// Writes a value as one line of JSON.
pub fn json_line(out: &mut dyn Write, value: &impl serde::Serialize) -> Outcome {
    serde_json::to_writer(&mut *out, value).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// Writes each problem to standard error, as `error: ...` or `warning: ...`.
pub fn print_problems<'a>(problems: impl IntoIterator<Item = &'a Problem>) {
    for problem in problems {
        say(format_args!("{}: {problem}", words::variant(problem.severity)));
    }
}

/// Reports a failure, and gives the status to exit with.
pub fn exit(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has all that it wants, as in `throng trace ... | head`.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => say(format_args!("error: can't write to standard output: {error}")),
        Err(Failure::Crate(Error::Content(problems))) => print_problems(&problems),
        Err(Failure::Crate(error)) => say(format_args!("error: {error}")),
        Err(Failure::Message(text)) => say(format_args!("error: {text}")),
        Err(Failure::Reported) => {}
    }
    ExitCode::FAILURE
}
