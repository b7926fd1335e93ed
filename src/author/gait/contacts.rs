//! When a foot lands.

use super::{
    ground::Ground,
    paths::{FootPaths, Path, Paths},
};
use glam::Vec3Swizzles;

/// A joint can be planted while it is under this share of its lift. A heel lands with the ankle still raised.
const MAX_PLANTED_HEIGHT: f64 = 0.3;
/// And while it goes forward at under this share of the character's speed. Skidding back counts as planted.
const MAX_PLANTED_SPEED: f64 = 0.5;
/// A contact shorter than this share of the foot's longest is a scuff in passing, and a swing shorter than this share of
/// its longest is a roll from heel to toe.
const MIN_SHARE: f64 = 0.3;

/// A run of samples in which a foot is planted. In a loop, the last may run on into the next lap.
#[derive(Clone, Copy)]
struct Contact {
    first: usize,
    len: usize,
}

/// The samples at which a foot lands after a swing, rising.
pub(super) fn landings(foot: &FootPaths, paths: &Paths, ground: &Ground) -> Vec<usize> {
    let count = paths.samples();
    let is_planted = |sample: usize| {
        let touches = |joint: &Path| {
            joint.height(sample) <= MAX_PLANTED_HEIGHT
                && ground.forward_speed(joint.velocities[sample]) < MAX_PLANTED_SPEED
        };
        foot.joints.iter().any(touches)
    };
    let mut contacts = contacts(&Vec::from_iter((0..count).map(is_planted)), paths.is_loop);
    let longest = contacts.iter().map(|contact| contact.len).max().unwrap_or(0);
    contacts.retain(|contact| contact.len as f64 >= MIN_SHARE * longest as f64);
    let Some(&last) = contacts.last() else { return Vec::new() };

    // How far forward over the ground the sole has come, at a sample of the first lap or the second.
    let positions = &foot.sole().positions;
    let progress = |sample: usize| {
        let position = positions[sample % count] + (positions[count] - positions[0]) * (sample / count) as f64;
        (position.xz() - ground.velocity * (sample as f64 * paths.interval())).dot(ground.direction)
    };
    let end = |contact: Contact| contact.first + contact.len - 1;
    let first_swing = match paths.is_loop {
        true => progress(contacts[0].first + count) - progress(end(last)),
        false => progress(contacts[0].first) - progress(0),
    };
    let later_swings = contacts.array_windows().map(|&[before, after]| progress(after.first) - progress(end(before)));
    let swings: Vec<f64> = [first_swing].into_iter().chain(later_swings).collect();
    let least = MIN_SHARE * swings.iter().copied().fold(0.0, f64::max);
    contacts.iter().zip(swings).filter(|&(_, swing)| swing > least).map(|(contact, _)| contact.first).collect()
}

/// A foot that never leaves the ground in a loop has none.
fn contacts(planted: &[bool], is_loop: bool) -> Vec<Contact> {
    let count = planted.len();
    let was_planted = |sample: usize| (sample > 0 || is_loop) && planted[(sample + count - 1) % count];
    let contact = |first: usize| {
        let limit = if is_loop { first + count } else { count };
        Contact { first, len: (first..limit).take_while(|sample| planted[sample % count]).count() }
    };
    (0..count).filter(|&sample| planted[sample] && !was_planted(sample)).map(contact).collect()
}
