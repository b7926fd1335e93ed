//! Reads joints' names: their words, their side, and the part of a body that they speak of.

/// An index into whatever a body has one of on each side.
pub(in crate::author) const LEFT: usize = 0;
pub(in crate::author) const RIGHT: usize = 1;

/// A part of a body, as riggers name it. `Hip`, `Leg`, `Shoulder` and `Arm` mean different bones in different rigs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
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

const PARTS: &[(Part, &[&str])] = &[
    (Part::Hip, &["hip", "hips", "pelvis"]),
    (Part::Spine, &["spine", "chest", "torso", "abdomen", "waist"]),
    (Part::Neck, &["neck", "necktwist", "necklower", "neckupper"]),
    (Part::Head, &["head", "skull"]),
    (Part::Thigh, &["thigh", "upleg", "upperleg", "legupper", "legup", "femur"]),
    (Part::Leg, &["leg"]),
    (Part::Shin, &["shin", "calf", "knee", "lowerleg", "leglower", "lowleg", "loleg", "tibia"]),
    (Part::Foot, &["foot", "ankle"]),
    (Part::Toe, &["toe", "toes", "toebase", "ball"]),
    (Part::Clavicle, &["clavicle", "collar", "collarbone", "clav", "scapula"]),
    (Part::Shoulder, &["shoulder", "shldr"]),
    (Part::UpperArm, &["upperarm", "uparm", "armupper", "armup", "humerus", "bicep"]),
    (Part::Arm, &["arm"]),
    (Part::Forearm, &["forearm", "elbow", "lowerarm", "armlower", "lowarm", "loarm", "radius"]),
    (Part::Wrist, &["wrist"]),
    (Part::Hand, &["hand", "fist"]),
    (Part::Palm, &["palm", "metacarpal", "carpal"]),
    (Part::Finger(0), &["thumb", "thumbmetacarpal"]),
    (Part::Finger(1), &["index", "pointer"]),
    (Part::Finger(2), &["middle", "mid"]),
    (Part::Finger(3), &["ring"]),
    (Part::Finger(4), &["pinky", "pinkie", "little"]),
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

/// A name, taken apart.
pub(super) struct Words {
    /// In lower case, without the namespace and the side. Numbers have no leading zeros.
    pub list: Vec<String>,
    pub side: Option<usize>,
    pub part: Option<Part>,
    pub is_control: bool,
    pub is_end: bool,
}

impl Words {
    pub fn new(name: &str) -> Words {
        let mut list = Vec::new();
        let mut side = None;
        for word in split(name.rsplit([':', '|']).next().unwrap_or(name)) {
            match take_side(&word).filter(|_| side.is_none()) {
                Some((found, rest)) => {
                    side = Some(found);
                    list.extend((!rest.is_empty()).then(|| rest.to_owned()));
                }
                None => list.push(word),
            }
        }
        let has = |words: &[&str]| list.iter().any(|word| words.contains(&word.as_str()));
        Words { side, part: part(&list), is_control: has(CONTROLS), is_end: has(ENDS), list }
    }

    pub fn has(&self, word: &str) -> bool {
        self.list.iter().any(|own| own == word)
    }

    pub fn is_helper(&self) -> bool {
        self.is_control || self.is_end
    }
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

fn named(word: &str) -> Option<Part> {
    PARTS.iter().find(|(_, names)| names.contains(&word)).map(|(part, _)| *part)
}

/// The part that the name ends in, so that `LeftHandIndex1` is no hand. Of two, the longer: `fore arm` is no `arm`.
fn part(words: &[String]) -> Option<Part> {
    let says_something = |word: &&str| !FILLERS.contains(word) && !word.starts_with(char::is_numeric);
    let words: Vec<&str> = words.iter().map(String::as_str).filter(says_something).collect();
    (words.len().saturating_sub(2)..words.len()).find_map(|first| named(&words[first..].concat()))
}
