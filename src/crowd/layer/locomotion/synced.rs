//! Which playhead falls in step with which, as a synced play starts.
//!
//! A clip or an ordinary blend has one playhead. A locomotion blend has [two](crate::crowd::layer::parked), and a stride must go on from a
//! stride, whichever of them runs. Otherwise a player that changed blends while it stood could set off on the foot that it had
//! last put down.

use crate::{
    asset::tables::Tables,
    crowd::layer::{fade::fall_in_step, instance::Instance, parked::Parked, playhead::Stage},
};

/// What a playhead keeps the time of.
#[derive(Clone, Copy, PartialEq)]
enum Activity {
    /// A locomotion blend's clips that move, or anything else that has sync markers.
    Stride,
    /// A locomotion blend's standing clip.
    Standing,
    /// Anything else, which may be either.
    Unknown,
}

impl Activity {
    /// That of the playhead that runs.
    fn of(instance: &Instance, model: &Tables) -> Activity {
        match instance.sync_group(model).filter(|group| group.tables.is_locomotion()) {
            Some(group) if group.member(instance.leader.into()).stands => Activity::Standing,
            Some(_) => Activity::Stride,
            None if instance.head.length > 0 && instance.head.sync_track(model).keys != 0 => Activity::Stride,
            None => Activity::Unknown,
        }
    }

    fn goes_with(self, other: Activity) -> bool {
        self == other || self == Activity::Unknown || other == Activity::Unknown
    }
}

/// Puts each playhead of the `new` instance in step with its counterpart in `old`. Says whether the two that run are in step,
/// and so are to be kept in step through a fade.
pub(crate) fn start_in_step(new: &mut Instance, old: &Instance, model: &Tables) -> bool {
    let old_activity = Activity::of(old, model);
    let runs_alike = Activity::of(new, model).goes_with(old_activity);
    let old_parked = old.parked_head(model);
    let [for_running, for_parked] = match old_activity {
        Activity::Unknown => [Some(old.head); 2],
        _ if runs_alike => [Some(old.head), old_parked],
        _ => [old_parked, Some(old.head)],
    };

    let parked = new.parked_head(model);
    let is_placed = for_running.is_some_and(|other| fall_in_step(&mut new.head, &other, model));
    if let Some((mut head, other)) = parked.zip(for_parked)
        && fall_in_step(&mut head, &other, model)
    {
        new.parked = Parked::at(new.parked.member(), &head);
        // The two share a stage. The parked one may be the first to move, from a footstep that `old` has fired.
        if head.stage == Stage::Placed {
            new.head.stage = Stage::Placed;
        }
    }
    is_placed && runs_alike
}
