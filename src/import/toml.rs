//! Reads typed values out of a TOML file, each with its line.
//!
//! A value of the wrong kind is reported and comes back as `None`. So a reader carries on to the end of the file, and
//! the user sees every problem at once, which a serde derive can't do.

use super::files::{
    names,
    text::{self, MAX_DEPTH, Text},
};
use crate::{Origin, Problem, author::Ref, error::nearest};
use std::{cell::RefCell, ops::Range};
use toml_edit::{ArrayOfTables, Document, Item, TableLike, Value};

/// What to say of a key that a table has [captured](Node::has_captured).
pub(super) const MISPLACED: &str = "a sidecar's own keys go before its first table";

/// A parsed file, and the problems found in it so far.
pub(super) struct TomlFile<'t> {
    text: &'t Text,
    document: Document<&'t str>,
    /// The keys that belong before the first table, and that no table would be expected to have.
    own_keys: Vec<&'static str>,
    problems: RefCell<Vec<Problem>>,
}

impl<'t> TomlFile<'t> {
    pub fn parse(text: &'t Text) -> Result<Self, Problem> {
        let document = Document::parse(text.text.as_str()).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let culprit = text.text.get(span.clone()).filter(|culprit| (1..=40).contains(&culprit.trim().len()));
            let near = culprit.map(|culprit| format!(" (at {culprit:?})")).unwrap_or_default();
            Problem::error(&text.origin_at(span.start), format!("this is not valid TOML: {}{near}", error.message()))
        })?;
        Ok(TomlFile { text, document, own_keys: Vec::new(), problems: RefCell::default() })
    }

    /// Names the keys that belong before the first table, so that one that is written after it gets a hint.
    pub fn with_own_keys(self, own_keys: Vec<&'static str>) -> Self {
        TomlFile { own_keys, ..self }
    }

    pub fn root(&self) -> Node<'_> {
        Node { file: self, key: "", raw: Raw::Table(self.document.as_table()), at: 0, depth: 0 }
    }

    /// The problems, from the top of the file down.
    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems = self.problems.into_inner();
        problems.sort_by_key(|problem| problem.origin.line());
        problems
    }
}

#[derive(Clone, Copy)]
enum Raw<'a> {
    Value(&'a Value),
    Table(&'a toml_edit::Table),
    Tables(&'a ArrayOfTables),
}

/// One value, however it was written: `[[a]]` and `a = [{}]` read alike.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    file: &'a TomlFile<'a>,
    /// The key that it, or the list that holds it, stands under.
    pub key: &'a str,
    raw: Raw<'a>,
    at: usize,
    depth: usize,
}

impl<'a> Node<'a> {
    pub fn origin(self) -> Origin {
        self.file.text.origin_at(self.at)
    }

    /// Reports an error on this value's line. The `None` is for the caller to return.
    pub fn error<T>(self, message: impl Into<String>) -> Option<T> {
        self.report(|origin| Problem::error(origin, message));
        None
    }

    fn report(self, problem: impl FnOnce(&Origin) -> Problem) {
        let origin = self.origin();
        text::report(&mut self.file.problems.borrow_mut(), &origin, || problem(&origin));
    }

    /// Reports that this is not the `wanted` kind of value.
    pub fn expected<T>(self, wanted: &str) -> Option<T> {
        let found = match self.value() {
            Some(Value::String(text)) => format!("the text {:?}", text.value()),
            Some(Value::Array(list)) => format!("a list of {}", list.len()),
            _ if self.is_list() => "a list of tables".to_owned(),
            _ if self.is_table() => "a table".to_owned(),
            _ => self.span().map_or("", |span| &self.file.text.text[span]).to_owned(),
        };
        self.error(format!("{:?} must be {wanted}, not {found}", self.key))
    }

    /// The value, unless it is written under a `[header]`.
    pub fn value(self) -> Option<&'a Value> {
        if let Raw::Value(value) = self.raw { Some(value) } else { None }
    }

    /// Where the value is in the text, unless it is written under a `[header]`.
    pub fn span(self) -> Option<Range<usize>> {
        self.value()?.span()
    }

    /// Where its key starts in the text, or for an item of a list, where the item does.
    pub fn offset(self) -> usize {
        self.at
    }

    pub fn is_list(self) -> bool {
        matches!(self.raw, Raw::Tables(_) | Raw::Value(Value::Array(_)))
    }

    pub fn is_table(self) -> bool {
        self.table_like().is_some()
    }

    fn table_like(self) -> Option<&'a dyn TableLike> {
        match self.raw {
            Raw::Table(table) => Some(table),
            Raw::Value(Value::InlineTable(table)) => Some(table),
            _ => None,
        }
    }

    fn child(self, key: &'a str, raw: Raw<'a>, span: Option<Range<usize>>) -> Node<'a> {
        Node { file: self.file, key, raw, at: span.map_or(self.at, |span| span.start), depth: self.depth + 1 }
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(self) -> Vec<Node<'a>> {
        match self.raw {
            Raw::Tables(list) => list.iter().map(|item| self.child(self.key, Raw::Table(item), item.span())).collect(),
            Raw::Value(Value::Array(list)) => {
                list.iter().map(|item| self.child(self.key, Raw::Value(item), item.span())).collect()
            }
            _ => vec![self],
        }
    }

    /// The values of a table with any keys.
    pub fn entries(self) -> Option<Vec<Node<'a>>> {
        let table = self.table_like().or_else(|| self.expected("a table"))?;
        let entry = |(key, item): (&'a str, &'a Item)| {
            let raw = match item {
                Item::Value(value) => Raw::Value(value),
                Item::Table(table) => Raw::Table(table),
                Item::ArrayOfTables(tables) => Raw::Tables(tables),
                Item::None => return None,
            };
            Some(self.child(key, raw, table.key(key).and_then(|key| key.span())))
        };
        Some(table.iter().filter_map(entry).collect())
    }

    /// Whether `key` is likely in this table only because it was written after the table's `[header]`.
    pub fn has_captured(self, key: &str) -> bool {
        self.depth > 0 && self.value().is_none() && self.file.own_keys.contains(&key)
    }

    /// A table that may hold only the `known` keys. `what` names it in messages, as in "a clip".
    pub fn table(self, what: &'static str, known: &[&str]) -> Option<Table<'a>> {
        let (entries, unknown) = self.entries()?.into_iter().partition(|entry| known.contains(&entry.key));
        for entry in unknown as Vec<Node> {
            entry.report(|origin| {
                let hint = if self.has_captured(entry.key) { MISPLACED.to_owned() } else { suggest(entry.key, known) };
                Problem::error(origin, format!("unknown key {:?} in {what}; {hint}", entry.key))
            });
        }
        Some(Table { node: self, what, entries })
    }

    pub fn text(self) -> Option<&'a str> {
        self.value().and_then(Value::as_str).or_else(|| self.expected("text in quotes"))
    }

    /// Text that names something, composed so that names which look alike are alike.
    pub fn string(self) -> Option<String> {
        self.text().map(names::composed)
    }

    /// A name that the user gives to something.
    pub fn name(self) -> Option<String> {
        let name = self.text()?;
        if name.trim().is_empty() {
            return self.expected("a name");
        }
        if name.trim() != name {
            self.report(|origin| Problem::warning(origin, format!("the name {name:?} starts or ends with a space")));
        }
        Some(names::composed(name))
    }

    /// Text, with the place where it was written.
    pub fn located(self) -> Option<(String, Origin)> {
        Some((self.string()?, self.origin()))
    }

    pub fn flag(self) -> Option<bool> {
        self.value().and_then(Value::as_bool).or_else(|| self.expected("true or false"))
    }

    pub fn number(self) -> Option<f64> {
        match self.value() {
            Some(Value::Integer(number)) => Some(*number.value() as f64),
            Some(Value::Float(number)) if number.value().is_finite() => Some(*number.value()),
            _ => self.expected("a number"),
        }
    }

    pub fn float(self) -> Option<f32> {
        Some(self.number()? as f32).filter(|number| number.is_finite()).or_else(|| self.expected("a smaller number"))
    }

    pub fn positive(self) -> Option<f64> {
        Some(self.number()?).filter(|&number| number > 0.0).or_else(|| self.expected("more than 0"))
    }

    /// A whole number of at least `least`.
    pub fn count(self, least: u32) -> Option<u32> {
        let count = self.value().and_then(Value::as_integer).and_then(|count| u32::try_from(count).ok());
        count.filter(|&count| count >= least).or_else(|| self.expected(&format!("a whole number, {least} or more")))
    }

    /// A take or a joint. Its name stays as it is written, as joints' names do, since renderers bind meshes by them.
    pub fn reference(self) -> Option<Ref> {
        match self.value() {
            Some(Value::String(name)) => Some(Ref::Name(name.value().clone())),
            Some(Value::Integer(_)) => Some(Ref::Index(self.count(0)? as usize)),
            _ => self.expected("a name in quotes, or an index"),
        }
    }

    /// A list of exactly two values. `form` shows it, as in "[first, last]".
    pub fn pair<T>(self, form: &str, read: impl Fn(Node<'a>) -> Option<T>) -> Option<(T, T)> {
        match self.items()[..] {
            [first, second] => read(first).zip(read(second)),
            _ => self.expected(form),
        }
    }

    /// One of a fixed set of words.
    pub fn choice<T: Clone>(self, choices: &[(&str, T)]) -> Option<T> {
        let word = self.text()?;
        choices.iter().find(|(known, _)| *known == word).map(|(_, value)| value.clone()).or_else(|| {
            let words: Vec<_> = choices.iter().map(|(known, _)| *known).collect();
            self.error(format!("{:?} can't be {word:?}; {}", self.key, suggest(word, &words)))
        })
    }

    /// Any value that JSON can hold.
    pub fn json(self) -> Option<serde_json::Value> {
        if self.depth > MAX_DEPTH {
            return self.error(format!("this is nested more than {MAX_DEPTH} deep"));
        }
        Some(match self.value() {
            _ if self.is_list() => self.items().into_iter().filter_map(Node::json).collect(),
            _ if self.is_table() => object(self.entries()?).into(),
            Some(Value::String(text)) => text.value().as_str().into(),
            Some(Value::Integer(number)) => (*number.value()).into(),
            Some(Value::Float(_)) => self.number()?.into(),
            Some(Value::Boolean(flag)) => (*flag.value()).into(),
            _ => return self.expected("text in quotes, a number, true, false, a list or a table"),
        })
    }
}

/// A table's values as a JSON object.
pub(super) fn object<'a>(entries: impl IntoIterator<Item = Node<'a>>) -> serde_json::Map<String, serde_json::Value> {
    entries.into_iter().filter_map(|entry| Some((entry.key.to_owned(), entry.json()?))).collect()
}

/// What to write in place of a word that is not one of the `known`.
pub(super) fn suggest(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(nearest) => format!("did you mean {nearest:?}?"),
        None => format!("the choices are {}", quoted(known)),
    }
}

fn quoted(words: &[&str]) -> String {
    words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(", ")
}

/// A table whose keys have been checked.
pub(super) struct Table<'a> {
    pub node: Node<'a>,
    what: &'static str,
    entries: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub fn origin(&self) -> Origin {
        self.node.origin()
    }

    /// Its known keys' values, as they were written.
    pub fn entries(&self) -> &[Node<'a>] {
        &self.entries
    }

    /// Its known keys, each with its line.
    pub fn keys(&self) -> Vec<(String, Origin)> {
        self.entries.iter().map(|entry| (entry.key.to_owned(), entry.origin())).collect()
    }

    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().find(|entry| entry.key == key).copied()
    }

    /// An optional key's value.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(Node<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// A required key's value.
    pub fn need<T>(&self, key: &str, read: impl FnOnce(Node<'a>) -> Option<T>) -> Option<T> {
        self.get(key).or_else(|| self.node.error(format!("{} needs {key:?}", self.what))).and_then(read)
    }

    /// A key that is false when it is left out.
    pub fn flag(&self, key: &str) -> bool {
        self.read(key, Node::flag).unwrap_or(false)
    }

    /// The items of an optional list that could be read.
    pub fn list<T>(&self, key: &str, read: impl FnMut(Node<'a>) -> Option<T>) -> Vec<T> {
        self.get(key).map(Node::items).into_iter().flatten().filter_map(read).collect()
    }

    /// Whichever is given of keys that exclude each other.
    pub fn one_of(&self, keys: &[&str]) -> Option<Node<'a>> {
        let mut given = self.entries.iter().filter(|entry| keys.contains(&entry.key));
        let first = *given.next()?;
        for other in given {
            other.error::<()>(format!("{} has both {:?} and {:?}; keep one", self.what, first.key, other.key));
        }
        Some(first)
    }
}

/// Text as a TOML string.
pub(super) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}
