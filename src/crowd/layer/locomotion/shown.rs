//! The clips that a locomotion blend shows.
//!
//! Between standing and a walk, it shows the walk's *half stride* in place of an even mix of the two:
//!
//! ```text
//! the moving clips' weight   0 ──────────────── ½ ──────────────── 1
//! what is shown              standing      half strides       moving clips
//! ```

use crate::{
    asset::{blend::weights::fraction, tables::Tables},
    crowd::layer::{instance::Instance, playhead::Playhead, sync_group::SyncGroup},
};

/// How much of a player's pose is drawn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Showing {
    /// All its clips, by their weights.
    Mix,
    /// Only the heaviest of a player's clips will be seen. That of a locomotion blend is to be one that moves, if any does.
    OneClip,
}

/// Calls `show` with each clip of `instance`, whose playhead is at `head`, its time and its weight. The weights sum to 1.
///
/// `blend_mix` in `gpu/poses.wgsl` is a port of this, and the viewer's tests hold the two together.
#[inline(never)]
pub(crate) fn for_each_shown(
    instance: &Instance,
    head: &Playhead,
    group: SyncGroup<'_>,
    model: &Tables,
    showing: Showing,
    show: &mut impl FnMut(u16, i64, f64),
) {
    if group.member(instance.leader.into()).stands {
        return show(head.clip, head.time(), 1.0);
    }
    let position = group.at(head);
    let time_of = |member: usize| {
        let time = position.place(member).time;
        let clip = model.clip(group.member(member).clip).0;
        clip.gait.as_ref().map_or(time, |gait| gait.evened(time, clip.length.fine()))
    };
    if showing == Showing::OneClip {
        let heaviest = instance.weights.heaviest(|member| group.follows_leader(member));
        let member = heaviest.unwrap_or(instance.leader.into());
        return show(group.member(member).clip, time_of(member), 1.0);
    }

    let movers = instance.weights.iter().filter(|&(member, _)| group.follows_leader(member));
    let moving = fraction(movers.clone().map(|(_, share)| share).sum());
    // What each moving clip's weight gives to its half stride, and takes from the standing clip's to go with it.
    let traded = (moving.recip() - 1.0).min(1.0);
    let mut standing = 1.0 - moving;
    for (member, share) in movers {
        let time = time_of(member);
        let mut weight = fraction(share);
        if let Some(half_stride) = group.member(member).half_stride.filter(|_| traded > 0.0) {
            show(half_stride, time, 2.0 * traded * weight);
            standing -= traded * weight;
            weight -= traded * weight;
        }
        if weight > 0.0 {
            show(group.member(member).clip, time, weight);
        }
    }
    // Less than this is rounding.
    if standing > 1e-9 {
        let parked = instance.parked;
        show(group.member(parked.member().into()).clip, parked.ticks().fine(), standing);
    }
}
