//! Looks and reaches that a script keeps, and the host reads.

use crate::Host;
use std::collections::BTreeMap;
use throng::{
    Batch, JointRef, Mat3x4, Player,
    adjust::{Adjustment, Limb, Look, Reach},
    author::builtin,
    glam::Vec3,
};

#[test]
fn a_table_is_the_look_or_reach_that_rust_would_make() {
    let mut host = Host::new();
    let target = Vec3::new(1.0, 1.5, -4.0);
    assert_eq!(host.eval::<Look>("{ target = { 1, 1.5, -4 } }"), Look::at(target));
    assert_eq!(host.eval::<Look>("{ target = { 1, 1.5, -4 }, weight = 0.25 }"), Look::at(target).weight(0.25));
    let reach: Reach = host.eval("{ target = { 1, 1.5, -4 }, pole = { 0, 0, 1 }, weight = 0.5 }");
    assert_eq!(reach, Reach::to(target).pole(Vec3::Z).weight(0.5));
}

#[test]
fn a_script_puts_a_hand_on_a_point() {
    let mut host = Host::of(builtin::model());
    let reaches: BTreeMap<Player, Reach> = host.eval("{ [p] = { target = { -0.2, 1.3, 0.3 } } }");
    let (players, reaches): (Vec<_>, Vec<_>) = reaches.into_iter().unzip();
    let adjustments = [Adjustment::reach(Limb::RIGHT_ARM, &reaches).only(&players)];
    let mut hand = [Mat3x4::IDENTITY];
    host.crowd.sockets(Batch::all().adjusted(&adjustments), JointRef::RIGHT_HAND, &mut hand).unwrap();
    assert!(hand[0].translation().abs_diff_eq(Vec3::new(-0.2, 1.3, 0.3), 1e-3));
}

#[test]
fn a_bad_table_is_refused_as_it_is_read() {
    let mut host = Host::new();
    for (table, expected) in [
        ("{}", "needs a \"target\""),
        ("{ target = 1 }", "three numbers"),
        ("{ target = { 1, 2 } }", "three numbers"),
        ("{ target = { 1, 2, 3, 4 } }", "three numbers"),
        ("{ target = { x = 1, y = 2, z = 3 } }", "three numbers"),
        ("{ target = { 1, 2, 0 / 0 } }", "target is NaN"),
        ("{ target = { 1, 2, 3 }, weight = 2 }", "weight is 2"),
        ("{ target = { 1, 2, 3 }, wieght = 1 }", "there is no option \"wieght\""),
    ] {
        for error in [host.attempt::<Look>(table).unwrap_err(), host.attempt::<Reach>(table).unwrap_err()] {
            assert!(error.to_string().contains(expected), "{table}: {error}");
        }
    }
}
