//! Tells authors where sync markers will go unused.

use super::tables::Tables;

/// What a warning is about, by name.
pub(crate) enum About<'a> {
    Blend(&'a str),
    Machine(&'a str),
}

/// The blends and synced transitions whose markers can't be matched, and so align by phase.
pub(super) fn of(model: &Tables) -> Vec<(About<'_>, String)> {
    let sync_track = |clip: u16| &model.clip(clip).1.sync_tracks[0];
    let name = |clip: u16| &model.clip(clip).0.name;
    let mut warnings = Vec::new();
    for (blend, tables) in model.data.blends.iter().zip(&model.blends) {
        let in_step = Vec::from_iter(tables.members.iter().filter(|member| !member.stands).map(|member| member.clip));
        let marked: Vec<_> = in_step.iter().filter(|&&clip| sync_track(clip).keys != 0).map(|&c| name(c)).collect();
        let why = match marked[..] {
            _ if tables.cycles[0].is_some() || marked.is_empty() || in_step.len() < 2 => continue,
            [only] => format!("only clip {only:?} has any"),
            _ => format!("clips {marked:?} don't share keys in one repeating order"),
        };
        let warning = format!("blend {:?} aligns by phase, as its sync markers can't be matched: {why}", blend.name);
        warnings.push((About::Blend(&blend.name), warning));
    }
    for machine in &model.data.machines {
        // For each thing that a state may play, its first clip that has markers.
        let marked = |state: usize| {
            let first_marked = |source| model.clips_of(&source).iter().copied().find(|&c| sync_track(c).keys != 0);
            machine.states[state].sources().filter_map(first_marked)
        };
        for transition in machine.transitions.iter().filter(|transition| transition.synced) {
            let froms = transition.from.map_or(0..machine.states.len(), |from| from.into()..usize::from(from) + 1);
            // Tracks that match one track match each other, so it is enough to compare each end with the other's first.
            let (Some(first_from), Some(first_to)) =
                (froms.clone().flat_map(marked).next(), marked(transition.to.into()).next())
            else {
                continue;
            };
            let from_each = froms.flat_map(marked).map(|from| (from, first_to));
            let mut pairs = from_each.chain(marked(transition.to.into()).map(|to| (first_from, to)));
            if let Some((from, to)) = pairs.find(|&(from, to)| sync_track(from).matched(sync_track(to)).is_none()) {
                let warning = format!(
                    "machine {:?} fades from clip {:?} to {:?} by phase, as their sync markers can't be matched: \
                         they don't share keys in one repeating order",
                    machine.name,
                    name(from),
                    name(to)
                );
                warnings.push((About::Machine(&machine.name), warning));
            }
        }
    }
    warnings
}
