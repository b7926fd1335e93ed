//! Reads joints' names: their words, their side, and the part of a body that they speak of.

use std::collections::HashMap;

/// An index into whatever a body has one of on each side.
pub(in crate::author) const LEFT: usize = 0;
pub(in crate::author) const RIGHT: usize = 1;

/// A part of a body, as riggers name it. `Hip`, `Leg`, `Shoulder` and `Arm` mean different bones in different rigs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::author) enum BodyPart {
    Hip,
    Spine,
    Neck,
    Head,
    Thigh,
    Leg,
    Shin,
    Foot,
    Toe,
    Clavicle,
    Shoulder,
    UpperArm,
    Arm,
    Forearm,
    Wrist,
    Hand,
    Palm,
    /// From 0 for the thumb to 4 for the little finger.
    Finger(usize),
}

const PARTS: &[(BodyPart, &[&str])] = &[
    (BodyPart::Hip, &["hip", "hips", "pelvis"]),
    (BodyPart::Spine, &["spine", "chest", "torso", "abdomen", "waist"]),
    (BodyPart::Neck, &["neck", "necktwist", "necklower", "neckupper"]),
    (BodyPart::Head, &["head", "skull"]),
    (BodyPart::Thigh, &["thigh", "upleg", "upperleg", "legupper", "legup", "femur"]),
    (BodyPart::Leg, &["leg"]),
    (BodyPart::Shin, &["shin", "calf", "knee", "lowerleg", "leglower", "lowleg", "loleg", "tibia"]),
    (BodyPart::Foot, &["foot", "ankle"]),
    (BodyPart::Toe, &["toe", "toes", "toebase", "ball"]),
    (BodyPart::Clavicle, &["clavicle", "collar", "collarbone", "clav", "scapula"]),
    (BodyPart::Shoulder, &["shoulder", "shldr"]),
    (BodyPart::UpperArm, &["upperarm", "uparm", "armupper", "armup", "humerus", "bicep"]),
    (BodyPart::Arm, &["arm"]),
    (BodyPart::Forearm, &["forearm", "elbow", "lowerarm", "armlower", "lowarm", "loarm", "radius"]),
    (BodyPart::Wrist, &["wrist"]),
    (BodyPart::Hand, &["hand", "fist"]),
    (BodyPart::Palm, &["palm", "metacarpal", "carpal"]),
    (BodyPart::Finger(0), &["thumb", "thumbmetacarpal"]),
    (BodyPart::Finger(1), &["index", "pointer"]),
    (BodyPart::Finger(2), &["middle", "mid"]),
    (BodyPart::Finger(3), &["ring"]),
    (BodyPart::Finger(4), &["pinky", "pinkie", "little"]),
];

/// Words that may follow a part's name without changing what it means.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "joint", "jnt", "jt", "j", "bone", "bn", "bind", "bnd", "def", "skin", "bend", "stretch", "c", "m", "x",
    "finger", "proximal", "intermediate", "distal",
];

/// Words for what an animator moves or looks through, rather than what a skin follows.
#[rustfmt::skip]
const CONTROLS: &[&str] = &[
    "ik", "fk", "pole", "target", "ctrl", "ctl", "control", "controller", "mch", "org", "vis", "tweak", "aim",
    "helper", "dummy", "locator", "null", "empty", "camera", "cam", "light", "lamp", "footsteps", "scale",
];

/// Words for the marker at the far end of a chain's last bone.
const ENDS: &[&str] = &["end", "nub", "endsite"];

/// A name without its namespace, case, separators and leading zeros, and with its side taken out.
pub(in crate::author) type Spelling = (String, Option<usize>);

/// A name, taken apart.
pub(in crate::author) struct Words {
    list: Vec<String>,
    /// The whole name, and then the name without the rig's prefix.
    pub spellings: [Spelling; 2],
    pub side: Option<usize>,
    pub part: Option<BodyPart>,
    pub is_control: bool,
    pub is_end: bool,
}

impl Words {
    /// The names of all of a rig's joints. A prefix that they share says nothing of any of them, even if it is `R2_`.
    pub fn of_rig<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Words> {
        let lists: Vec<_> = names.map(|name| split(name.rsplit([':', '|']).next().unwrap_or(name))).collect();
        let prefix = prefix(&lists);
        let mut rig: Vec<_> = lists.iter().map(|list| Words::new(list, prefix)).collect();
        // Rigify marks the bones that deform with `DEF`. Its controls have the plain names, such as `head`.
        if rig.iter().any(|words| words.has("def") && words.part == Some(BodyPart::Thigh)) {
            for words in rig.iter_mut().filter(|words| !words.has("def")) {
                words.is_control = true;
            }
        }
        rig
    }

    fn new(list: &[String], prefix: &[String]) -> Words {
        let (whole, whole_side) = without_side(list);
        let (own, side) = without_side(list.strip_prefix(prefix).filter(|rest| !rest.is_empty()).unwrap_or(list));
        let has = |words: &[&str]| own.iter().any(|word| words.contains(&word.as_str()));
        Words {
            spellings: [(whole.concat(), whole_side), (own.concat(), side)],
            side,
            part: part(&own),
            is_control: has(CONTROLS),
            is_end: has(ENDS),
            list: whole,
        }
    }

    pub fn has(&self, word: &str) -> bool {
        self.list.iter().any(|own| own == word)
    }

    pub fn is_helper(&self) -> bool {
        self.is_control || self.is_end
    }
}

/// The side that a name has, and its other words in lower case, joined by `_`.
pub(in crate::author) fn side_and_rest(name: &str) -> (Option<crate::Foot>, String) {
    let (rest, side) = without_side(&split(name));
    (side.map(|side| if side == LEFT { crate::Foot::Left } else { crate::Foot::Right }), rest.join("_"))
}

/// Splits at separators, between letters and digits, and where a capital starts a word: `Bip01LToe` has four.
fn split(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = Vec::<String>::new();
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        let small_follows = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let starts = !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || letter.is_uppercase() && (before.is_lowercase() || small_follows);
        match words.last_mut().filter(|_| !starts) {
            Some(word) if word == "0" => *word = letter.to_string(),
            Some(word) => word.extend(letter.to_lowercase()),
            None => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// The words with which most of a rig's names start, such as `mixamorig` or `Bip 01`.
fn prefix(names: &[Vec<String>]) -> &[String] {
    let mut prefix: &[String] = &[];
    loop {
        let mut counts = HashMap::<&[String], usize>::new();
        for name in names.iter().filter(|name| name.len() > prefix.len() + 1 && name.starts_with(prefix)) {
            *counts.entry(&name[..=prefix.len()]).or_default() += 1;
        }
        let is_shared = |(longer, count): &(&[String], usize)| {
            // Most of a rig may well be on the left, or be controls.
            let word = longer[prefix.len()].as_str();
            let tenths = if take_side(word).is_some() || CONTROLS.contains(&word) { 9 } else { 6 };
            *count > 1 && count * 10 > names.len() * tenths
        };
        match counts.into_iter().find(is_shared) {
            Some((longer, _)) => prefix = longer,
            None => return prefix,
        }
    }
}

/// The words other than the first mention of a side, and that side.
fn without_side(words: &[String]) -> (Vec<String>, Option<usize>) {
    let mut rest = Vec::new();
    let mut side = None;
    for word in words {
        match take_side(word).filter(|_| side.is_none()) {
            Some((found, remainder)) => {
                side = Some(found);
                rest.extend((!remainder.is_empty()).then(|| remainder.to_owned()));
            }
            None => rest.push(word.clone()),
        }
    }
    (rest, side)
}

/// The side that a word names, and what else is in it: `lefthand`, `rfemur`.
fn take_side(word: &str) -> Option<(usize, &str)> {
    for (side, long, short) in [(LEFT, "left", &["l", "lf", "lt"][..]), (RIGHT, "right", &["r", "rt"])] {
        if short.contains(&word) {
            return Some((side, ""));
        }
        let before_part = word.strip_prefix(short[0]).filter(|rest| named(rest).is_some());
        if let Some(rest) = word.strip_prefix(long).or(before_part) {
            return Some((side, rest));
        }
    }
    None
}

fn named(word: &str) -> Option<BodyPart> {
    PARTS.iter().find(|(_, names)| names.contains(&word)).map(|(part, _)| *part)
}

/// The part that the name ends in, so that `LeftHandIndex1` is no hand. Of two, the longer: `fore arm` is no `arm`.
fn part(words: &[String]) -> Option<BodyPart> {
    let says_something = |word: &&str| !FILLERS.contains(word) && !word.starts_with(char::is_numeric);
    let words: Vec<&str> = words.iter().map(String::as_str).filter(says_something).collect();
    (words.len().saturating_sub(2)..words.len()).find_map(|first| named(&words[first..].concat()))
}
