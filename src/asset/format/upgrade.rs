//! Reads a body of version 1 as one of version 2.

use super::{
    v1,
    v2::{self, Shared, add},
};

/// Nothing is shared in the result, and its entries have no stamps: what the release of version 1 baked is to be baked
/// again, not kept.
pub(crate) fn body(bytes: &[u8]) -> Result<v2::Body<'_>, String> {
    let directory = postcard::take_from_bytes::<v1::Directory>(bytes);
    let (directory, mut rest) = directory.map_err(|why| format!("its directory can't be decoded ({why})"))?;
    let wrong_length = "its directory doesn't add up to its length";
    let mut shared = Shared::default();
    let mut entries = Vec::with_capacity(directory.len());
    for v1::Entry { listing, length, .. } in directory {
        let name = listing.name;
        match postcard::take_from_bytes(rest.split_off(..length).ok_or(wrong_length)?) {
            Ok((old, [])) => entries.push(v2::Entry { stamps: &[], model: model(old, &mut shared) }),
            Ok(_) => return Err(format!("model {name:?}: stray bytes follow it")),
            Err(why) => return Err(format!("model {name:?}: it can't be decoded ({why})")),
        }
    }
    if rest.is_empty() { Ok(v2::Body { shared, entries }) } else { Err(wrong_length.into()) }
}

fn model<'a>(old: v1::Model<'a>, shared: &mut Shared<'a>) -> v2::Model<'a> {
    v2::Model {
        name: old.name,
        class: old.class,
        skeleton: skeleton(old.skeleton, shared),
        clips: old.clips.into_iter().map(|old| clip(old, shared)).collect(),
        payloads: old.payloads,
        layers: old.layers,
        params: old.params,
        triggers: old.triggers.into_iter().map(|name| v2::Trigger { name, lapses: false }).collect(),
        blends: old.blends.into_iter().map(blend).collect(),
        machines: old.machines.into_iter().map(machine).collect(),
    }
}

fn machine(v1::Machine { name, layer, initial, states, transitions, patterns }: v1::Machine<'_>) -> v2::Machine<'_> {
    v2::Machine { name, layer, initial, states: states.into_iter().map(state).collect(), transitions, patterns }
}

fn state(v1::State { name, source, mode, speed, mirrored }: v1::State<'_>) -> v2::State<'_> {
    v2::State {
        name,
        source,
        alternatives: Vec::new(),
        mode,
        speed,
        speed_param: None,
        ignores_player_speed: false,
        mirrored,
        random_phase: false,
    }
}

fn skeleton<'a>(old: v1::Skeleton<'a>, shared: &mut Shared<'a>) -> v2::Skeleton<'a> {
    v2::Skeleton {
        joints: add(&mut shared.joint_lists, old.joints),
        reduced: old.reduced,
        skins: old.skins.into_iter().map(|skin| add(&mut shared.skins, skin)).collect(),
        attachments: old.attachments,
        morphs: old.morphs,
        unit_meters: old.unit_meters,
        axes: old.axes,
        stature: None,
        humanoid: None,
        girth: None,
    }
}

fn blend(v1::Blend { name, mode, clips, shape }: v1::Blend<'_>) -> v2::Blend<'_> {
    v2::Blend { name, mode, clips, shape, locomotion: None }
}

fn clip<'a>(old: v1::Clip<'a>, shared: &mut Shared<'a>) -> v2::Clip<'a> {
    v2::Clip {
        name: old.name,
        role: old.role,
        placeholder: old.placeholder,
        mode: old.mode,
        length: old.length,
        additive: old.additive,
        events: old.events,
        sync_track: old.sync_track,
        motion: motion(old.motion, shared),
        mirrored: old.mirrored.map(|twin| motion(twin, shared)),
        gait: None,
    }
}

fn motion<'a>(old: v1::Motion<'a>, shared: &mut Shared<'a>) -> v2::Motion {
    v2::Motion {
        keys: add(&mut shared.keys, keys(old.keys)),
        root: old.root.map(|track| add(&mut shared.root_tracks, track)),
        bounds: old.bounds,
    }
}

fn keys(old: v1::Keys<'_>) -> v2::Keys<'_> {
    v2::Keys {
        additive: old.additive,
        times: old.times,
        live: old.live,
        rows: old.blocks.map(|row| v2::Row::new(row.iter().map(|block| (&block.base, &block.step)))),
        packed: old.packed,
        frames: old.frames,
    }
}
