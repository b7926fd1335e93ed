//! Pairs names that differ only in the side that they mention, for mirroring and to tell which way a model faces.

use std::{collections::BTreeMap, ops::Range};

/// Longer names are left to be paired by position.
const MAX_NAME: usize = 256;

/// Each place where a name may say left (0) or right (1): `LeftArm`, `arm.L`, `lThigh`, `Bip01LToe`, `handL`, `rt_arm`.
fn sides(name: &str) -> Vec<(Range<usize>, usize)> {
    let lower = name.to_ascii_lowercase();
    let bytes = name.as_bytes();
    let is = |at: usize, test: fn(&u8) -> bool| bytes.get(at).is_some_and(test);
    let upper = |at| is(at, u8::is_ascii_uppercase);
    let small = |at| is(at, u8::is_ascii_lowercase);
    let letter = |at| upper(at) || small(at);
    let breaks = |at: usize| at == 0 || !letter(at - 1) || !letter(at) || upper(at) && (small(at - 1) || small(at + 1));
    let mut found = Vec::new();
    for (word, side) in [("left", 0), ("right", 1), ("l", 0), ("r", 1), ("lf", 0), ("lt", 0), ("rt", 1)] {
        let places = lower.match_indices(word).map(|(at, _)| at..at + word.len());
        found.extend(places.filter(|at| word.len() > 2 || breaks(at.start) && breaks(at.end)).map(|at| (at, side)));
    }
    found
}

/// Pairs those of `names` that have no partner yet, where one left and one right are alike and in the same `group`.
/// If `loosely`, only letters count, since some exporters number the two sides differently. Returns the new pairs, left first.
pub(in crate::author) fn pair(
    names: &[&str],
    group: impl Fn(usize) -> usize,
    loosely: bool,
    partners: &mut [Option<usize>],
) -> Vec<[usize; 2]> {
    let mut alike = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (index, name) in names.iter().enumerate().filter(|(at, name)| partners[*at].is_none() && name.len() <= MAX_NAME)
    {
        for (place, side) in sides(name) {
            let fold = |part: &str| part.to_lowercase().replace(|it: char| loosely && !it.is_alphabetic(), "");
            alike.entry((group(index), fold(&name[..place.start]), fold(&name[place.end..]))).or_default()[side]
                .push(index);
        }
    }
    let mut pairs = Vec::new();
    for [lefts, rights] in alike.values() {
        if let (&[left], &[right]) = (&lefts[..], &rights[..])
            && partners[left].or(partners[right]).is_none()
        {
            (partners[left], partners[right]) = (Some(right), Some(left));
            pairs.push([left, right]);
        }
    }
    pairs
}

/// The indices of the names that are each other's left and right.
pub(in crate::author) fn left_and_right(names: &[&str]) -> Vec<[usize; 2]> {
    let mut partners = vec![None; names.len()];
    [false, true].into_iter().flat_map(|loosely| pair(names, |_| 0, loosely, &mut partners)).collect()
}

#[cfg(test)]
mod tests {
    fn paired(a: &str, b: &str) -> bool {
        super::left_and_right(&[a, b]) == [[0, 1]]
    }

    #[test]
    fn the_usual_conventions_pair() {
        for (left, right) in [
            ("DEF-hand.L", "DEF-hand.R"),
            ("handslot.l", "handslot.r"),
            ("Lefthand", "RightHand"),
            ("b_LeftHand_011", "b_RightHand_08"),
            ("Bip01LToe0Nub", "Bip01RToe0Nub"),
            ("Bip01 L Thigh", "Bip01 R Thigh"),
            ("arm_joint_L_1", "arm_joint_R_1"),
            ("lThigh", "rThigh"),
            ("shoulderL", "shoulderR"),
            ("lf_épaule", "rt_épaule"),
        ] {
            assert!(paired(left, right), "{left} and {right}");
        }
    }

    #[test]
    fn a_letter_inside_a_word_is_no_side() {
        for (a, b) in [("lip", "rip"), ("LIP", "RIP"), ("heel", "heer"), ("LeftHand", "RightFoot")] {
            assert!(!paired(a, b), "{a} and {b}");
        }
    }
}
