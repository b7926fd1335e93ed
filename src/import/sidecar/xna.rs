//! XNA's `<model>_Anims.xml`, and the TOML that says the same.

use super::clip::Clip;
use crate::{
    Origin, Problem,
    author::{ClipSource, EventSource},
    import::{
        files::{
            names,
            text::{self, MAX_DEPTH, Text},
        },
        toml::{quote, suggest},
    },
};
use encoding_rs::Encoding;
use roxmltree::{Document, Node};
use std::{fmt::Write, ops::Range, path::Path};

/// The whole file. Items keep their places in the text, so that comments can follow them into TOML.
#[derive(Default)]
pub(in crate::import) struct Definition {
    take: Option<String>,
    frame_count: Option<u32>,
    parts: Vec<Part>,
    comments: Vec<(usize, String)>,
}

struct Part {
    name: String,
    frames: (u32, u32),
    events: Vec<Mark>,
    origin: Origin,
    span: Range<usize>,
}

struct Mark {
    name: String,
    frame: u32,
    origin: Origin,
    span: Range<usize>,
}

/// The file's text, in the encoding that its byte-order mark or else its declaration names.
pub(in crate::import) fn decode(path: &Path, bytes: &[u8]) -> Result<Text, Problem> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
    let declaration = head.trim_start().strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|text| text.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    // Under a name that nobody knows, the text is taken for UTF-8 and refused if it is not.
    Text::decode(path, bytes, label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes())))
}

/// As much as can be read of the file. The error is for one that is not XML at all.
pub(in crate::import) fn parse(text: &Text, problems: &mut Vec<Problem>) -> Result<Definition, Problem> {
    // Strictly, nothing may come before the declaration, but a pasted file often starts with a blank line.
    let xml = text.text.trim_start();
    let mut reader = Reader { text, skipped: text.text.len() - xml.len(), problems: Vec::new() };
    let document = Document::parse(xml).map_err(|error| {
        let line = text.origin_at(reader.skipped).line().unwrap_or(1) + error.pos().row - 1;
        Problem::error(&text.origin.at_line(line), format!("this is not valid XML: {error}"))
    })?;
    if let Some(deep) = document.descendants().find(|node| node.ancestors().nth(MAX_DEPTH).is_some()) {
        return Err(Problem::error(&reader.origin(deep), format!("this is nested more than {MAX_DEPTH} deep")));
    }
    let comments = document.descendants().filter(Node::is_comment);
    let comments = comments.map(|node| (node.range().start, node.text().unwrap_or_default().to_owned())).collect();
    let definition = Definition { comments, ..reader.definition(document.root()).unwrap_or_default() };
    problems.append(&mut reader.problems);
    Ok(definition)
}

struct Reader<'t> {
    text: &'t Text,
    skipped: usize,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    fn origin(&self, node: Node) -> Origin {
        self.text.origin_at(self.skipped + node.range().start)
    }

    fn error<T>(&mut self, node: Node, message: impl Into<String>) -> Option<T> {
        let origin = self.origin(node);
        text::report(&mut self.problems, &origin, || Problem::error(&origin, message));
        None
    }

    /// The child elements of `parent` that have one of the `known` names. Anything else in it is reported.
    fn children<'a, 'x>(&mut self, parent: Node<'a, 'x>, known: &[&str]) -> Vec<Node<'a, 'x>> {
        let stray = |node: Node| node.is_text() && !node.text().unwrap_or_default().trim().is_empty();
        let known_child = |node: &Node| {
            let name = node.tag_name().name();
            if node.is_element() && !known.contains(&name) {
                self.error::<()>(
                    *node,
                    format!("unknown element <{name}>{}; {}", within(parent), suggest(name, known)),
                );
            } else if stray(*node) {
                let text = node.text().unwrap_or_default().trim();
                self.error::<()>(*node, format!("stray text {text:?}{}", within(parent)));
            }
            node.is_element() && known.contains(&name)
        };
        parent.children().filter(known_child).collect()
    }

    /// The child of each name, in any order. All but one called `Events` must be there.
    fn fields<'a, 'x, const N: usize>(&mut self, parent: Node<'a, 'x>, names: [&str; N]) -> [Option<Node<'a, 'x>>; N] {
        let children = self.children(parent, &names);
        names.map(|name| {
            let mut named = children.iter().filter(|child| child.tag_name().name() == name);
            match (named.next(), named.next()) {
                (_, Some(&again)) => self.error(again, format!("<{name}> is given twice{}", within(parent))),
                (None, _) if name != "Events" => self.error(parent, format!("<{name}> is missing{}", within(parent))),
                (only, _) => only.copied(),
            }
        })
    }

    fn string(&mut self, node: Option<Node>) -> Option<String> {
        let node = node?;
        if let Some(inner) = node.first_element_child() {
            return self.error(inner, format!("<{}> holds a value, not elements", node.tag_name().name()));
        }
        // A comment or a CDATA section can split the text.
        let text: String = node.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        Some(names::composed(text.trim()))
    }

    fn name(&mut self, node: Option<Node>) -> Option<String> {
        let name = Some(self.string(node)?).filter(|name| !name.is_empty());
        name.or_else(|| self.error(node?, format!("<{}> is empty", node?.tag_name().name())))
    }

    fn number(&mut self, node: Option<Node>, least: u32) -> Option<u32> {
        let text = self.string(node)?;
        text.parse().ok().filter(|&number| number >= least).or_else(|| {
            let name = node?.tag_name().name();
            self.error(node?, format!("<{name}> must be a whole number, {least} or more, not {text:?}"))
        })
    }

    fn items<T>(&mut self, list: Option<Node>, read: fn(&mut Self, Node) -> Option<T>) -> Vec<T> {
        let items = list.map(|list| self.children(list, &["Item"])).unwrap_or_default();
        items.into_iter().filter_map(|item| read(self, item)).collect()
    }

    fn definition(&mut self, root: Node) -> Option<Definition> {
        let [content] = self.fields(root, ["XnaContent"]);
        let [asset] = self.fields(content?, ["Asset"]);
        let [take, count, parts] = self.fields(asset?, ["OriginalClipName", "OriginalFrameCount", "ClipParts"]);
        let take = self.string(take);
        let frame_count = self.number(count, 1);
        let parts = self.items(parts, Self::part);
        // Without these two the parts mean nothing, and would each add an error of their own.
        Some(Definition { take: Some(take?), frame_count: Some(frame_count?), parts, comments: Vec::new() })
    }

    fn part(&mut self, item: Node) -> Option<Part> {
        let [name, first, last, events] = self.fields(item, ["ClipName", "StartFrame", "EndFrame", "Events"]);
        let name = self.name(name);
        let frames = self.number(first, 0).zip(self.number(last, 0));
        let events = self.items(events, Self::mark);
        Some(Part { name: name?, frames: frames?, events, origin: self.origin(item), span: item.range() })
    }

    fn mark(&mut self, item: Node) -> Option<Mark> {
        let [name, frame] = self.fields(item, ["Name", "Keyframe"]);
        let (name, frame) = self.name(name).zip(self.number(frame, 0))?;
        Some(Mark { name, frame, origin: self.origin(item), span: item.range() })
    }
}

fn within(parent: Node) -> String {
    if parent.is_element() { format!(" in <{}>", parent.tag_name().name()) } else { String::new() }
}

impl Definition {
    pub fn into_clips(self) -> Vec<Clip> {
        let take = self.take.unwrap_or_default();
        let clip = |part: Part| {
            let event = |mark: Mark| EventSource::at_frame(mark.name, mark.frame).origin(mark.origin);
            let cut = ClipSource::new(part.name).take(take.as_str()).frames(part.frames.0, part.frames.1);
            let events = part.events.into_iter().map(event).collect();
            Clip::new(ClipSource { frame_count: self.frame_count, events, origin: part.origin, ..cut })
        };
        self.parts.into_iter().map(clip).collect()
    }

    /// A TOML sidecar with the same clips. Each comment goes above the item that it was in or before.
    pub fn to_toml(&self) -> String {
        let mut toml = String::new();
        let mut comments = self.comments.iter().peekable();
        let mut comments_before = |toml: &mut String, offset: usize| {
            while let Some((_, comment)) = comments.next_if(|(at, _)| *at < offset) {
                for line in comment.trim().lines() {
                    let _ = writeln!(toml, "# {}", line.trim().replace(char::is_control, " "));
                }
            }
        };
        comments_before(&mut toml, self.parts.first().map_or(0, |part| part.span.start));
        let take = quote(self.take.as_deref().unwrap_or_default());
        let count = self.frame_count.unwrap_or(1);
        for Part { name, frames: (first, last), events, span, .. } in &self.parts {
            toml.push('\n');
            comments_before(&mut toml, events.first().map_or(span.end, |mark| mark.span.start));
            let name = quote(name);
            let _ = writeln!(toml, "[[clip]]\nname = {name}\ntake = {take}");
            let _ = writeln!(toml, "frame_count = {count}\nframes = [{first}, {last}]");
            for mark in events {
                toml.push('\n');
                comments_before(&mut toml, mark.span.end);
                let _ = writeln!(toml, "[[clip.event]]\nname = {}\nframe = {}", quote(&mark.name), mark.frame);
            }
        }
        comments_before(&mut toml, usize::MAX);
        toml
    }
}
