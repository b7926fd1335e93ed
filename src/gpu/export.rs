//! Lays a model out as the words that the shader reads. Nothing else in `gpu` knows how the CPU keeps keys and skeletons.
//!
//! An *address* counts 32-bit words from the start of the buffer. Every list starts at a multiple of four, so that the
//! shader can load 16 bytes at a time. The manual's `gpu.md` has each record's fields.
//!
//! ```text
//! model ─┬─ rig ─┬─ turns ── outputs (a palette's index and an inverse bind)     shared by bodies on one rig
//!        │       ├─ masks, morph owners
//!        │       └─ keys of the rest pose
//!        ├─ clips ── keys ─┬─ times, frames                                      shared by all that have the clip
//!        │                 └─ a row of tracks for each kind
//!        └─ blends ── members ─┬─ spans ── other clips' times                    shared by equal blends
//!                              └─ shifts of a locomotion blend's times
//! ```

use super::{
    rounds::{self, ROUND},
    sync_tables::{Span, SyncTables},
};
use crate::{
    asset::{
        blend::members::BlendTables,
        format::data::{LayerBlend, MAX_LAYERS},
        keys::{Keys, Kind},
        model::Model,
    },
    simd::{BLOCK, Block, WEIGHT_ONE},
};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use std::collections::HashMap;
use xxhash_rust::xxh3::xxh3_128;

/// The first words of the buffer, which keep any record from having the address 0. The last is the layout's version.
const PREAMBLE: [u32; 4] = [u32::from_le_bytes(*b"thro"), u32::from_le_bytes(*b"ng\0\0"), 0, 1];

/// The words so far, and where in them the things are that models can share.
#[derive(Clone)]
pub(super) struct Exporter {
    words: Vec<u32>,
    shared: HashMap<Identity, u32>,
}

/// What tells that something has been added before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    /// Where a rig or keys are in memory. Equal ones are one copy, which the caller's models keep alive.
    Pooled(usize),
    /// A hash of a list's bytes.
    Contents(u128),
}

impl Identity {
    fn of_pooled<T>(value: &T) -> Identity {
        Identity::Pooled(std::ptr::from_ref(value).addr())
    }
}

/// What stays the same for one track all through a clip, apart from its base.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Movement {
    /// What one unit of a key adds to the base. It is 0 for a constant track.
    step: f32,
    /// The key's position in a frame.
    place: u32,
}

impl Exporter {
    pub fn new() -> Exporter {
        Exporter { words: PREAMBLE.into(), shared: HashMap::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        cast_slice(&self.words)
    }

    /// Forgets all that was added since there were so many bytes.
    pub fn truncate(&mut self, bytes: usize) {
        let len = bytes / size_of::<u32>();
        self.words.truncate(len);
        self.shared.retain(|_, address| (*address as usize) < len);
    }

    /// Adds a list, padded to four words, and gives its address.
    fn list<T: Pod>(&mut self, items: &[T]) -> u32 {
        let start = self.words.len();
        let bytes: &[u8] = cast_slice(items);
        self.words.resize(start + bytes.len().div_ceil(16) * 4, 0);
        cast_slice_mut(&mut self.words[start..])[..bytes.len()].copy_from_slice(bytes);
        start as u32
    }

    /// The address of what `export` adds, which it does only once.
    fn once(&mut self, identity: Identity, export: impl FnOnce(&mut Exporter) -> u32) -> u32 {
        if let Some(&address) = self.shared.get(&identity) {
            return address;
        }
        let address = export(self);
        self.shared.insert(identity, address);
        address
    }

    /// Adds a list unless an equal one was added this way, and gives its address.
    fn shared_list<T: Pod>(&mut self, items: &[T]) -> u32 {
        self.once(Identity::Contents(xxh3_128(cast_slice(items))), |exporter| exporter.list(items))
    }

    /// Adds a model with the sync `tables` of each of its blends, and gives its address.
    pub fn model(&mut self, model: &Model, tables: &[Option<SyncTables>]) -> u32 {
        let rig = self.once(Identity::of_pooled(model.tables().rig()), |exporter| exporter.rig(model));
        let mut clips = Vec::new();
        for clip in &model.data().clips {
            for motion in [&clip.motion, clip.mirrored.as_ref().unwrap_or(&clip.motion)] {
                clips
                    .push(self.once(Identity::of_pooled::<Keys>(&motion.keys), |exporter| exporter.keys(&motion.keys)));
            }
        }
        let mut blends = Vec::new();
        for (blend, tables) in model.tables().blends.iter().zip(tables) {
            blends.push(match tables {
                Some(tables) => tables.sides.each_ref().map(|spans| self.members(model, blend, spans)),
                None => [0; 2],
            });
        }
        let record = [rig, self.list(&clips), self.list(&blends), 0];
        self.list(&record)
    }

    fn rig(&mut self, model: &Model) -> u32 {
        let skeleton = model.skeleton();
        let joints = skeleton.joints().len();
        let morphs = skeleton.morphs().len();
        let rest = Kind::ALL.map(|kind| {
            let tracks = if kind == Kind::Morphs { morphs.div_ceil(4) } else { joints };
            Vec::from_iter((0..tracks.div_ceil(BLOCK)).map(|block| *skeleton.rest().neutral(kind, block, false)))
        });
        let rest = self.tracks(&[0], &[], false, rest.each_ref().map(|row| &row[..]));
        let turns = self.turns(model);
        let owners = self.list(&Vec::from_iter(skeleton.morphs().iter().map(|morph| morph.joint() as u32)));
        let mut additive = 0;
        let mut masks = [0; MAX_LAYERS];
        for (number, layer) in model.data().layers.iter().enumerate() {
            additive |= u32::from(layer.blend == LayerBlend::Additive) << number;
            masks[number] = layer.mask.as_ref().map_or(0, |mask| self.list(mask));
        }
        let counts = [joints, skeleton.reduced_len(), morphs, skeleton.palette_len()].map(|count| count as u32);
        self.list(&[counts, [turns, rest, owners, additive], masks])
    }

    /// Adds a record for each joint's turn, and one more that says where the last one's outputs end.
    fn turns(&mut self, model: &Model) -> u32 {
        let skeleton = model.skeleton();
        let mut outputs = vec![Vec::new(); skeleton.joints().len()];
        let palette = skeleton.skins().iter().flat_map(|skin| skin.joints().iter().zip(skin.inverse_binds()));
        for (index, (&joint, bind)) in (0..).zip(palette) {
            let [x, y, z] = bytemuck::cast::<_, [[u32; 4]; 3]>(*bind);
            outputs[usize::from(joint)].push([x, y, z, [index, 0, 0, 0]]);
        }
        let mut records = Vec::new();
        for round in rounds::turns(skeleton.joints()).chunks(ROUND) {
            let steps = rounds::steps(round) as u8;
            for turn in round {
                let [low, high] = (turn.joint as u16).to_le_bytes();
                let [a, b, c, d, e, f] = turn.jumps;
                let [joint, early, late] =
                    [[low, high, turn.parent_slot, turn.slot], [a, b, c, d], [e, f, 0, steps]].map(u32::from_le_bytes);
                records.push([joint, early, late, self.list(&outputs[turn.joint])]);
            }
        }
        records.push([0, 0, 0, self.words.len() as u32]);
        self.list(&records)
    }

    fn keys(&mut self, keys: &Keys) -> u32 {
        self.tracks(keys.times(), keys.frame_bytes(), keys.is_packed(), Kind::ALL.map(|kind| keys.row(kind)))
    }

    /// Adds a record of keys. `frames` has four 16-bit numbers for each key if it is `packed`, and else four `f32`s.
    fn tracks(&mut self, times: &[u32], frames: &[u8], packed: bool, rows: [&[Block]; 4]) -> u32 {
        // The CPU's steps are for keys that have been multiplied by their frames' weights.
        let unit = if packed { WEIGHT_ONE as f32 } else { 1.0 };
        let addresses = rows.map(|row| {
            let bases = Vec::from_iter(row.iter().map(|block| block.base));
            let movements = row.iter().flat_map(|block| {
                let movement =
                    |(step, place): (f32, u8)| Movement { step: step * unit, place: block.first + u32::from(place) };
                block.step.into_iter().zip(block.place).map(movement)
            });
            let address = self.list(&bases);
            self.list(&Vec::from_iter(movements));
            address
        });
        let counts = rows.map(|row| (row.len() * BLOCK) as u32);
        let frame_words = (frames.len() / size_of::<u32>() / times.len()) as u32;
        let frames_per_tick = (times.len() - 1) as f32 / times[times.len() - 1].max(1) as f32;
        let timeline = [self.list(times), times.len() as u32, frames_per_tick.to_bits(), 0];
        let frames = [self.list(frames), frame_words, if packed { 2 } else { 4 }, 0];
        self.list(&[timeline, frames, counts, addresses])
    }

    /// Adds a record for each of a blend's members, with the `spans` of its lap.
    fn members(&mut self, model: &Model, blend: &BlendTables, spans: &[Vec<Span>]) -> u32 {
        let members = &blend.members;
        let mut records = Vec::new();
        for (member, spans) in members.iter().zip(spans) {
            let mut span_records = Vec::new();
            for span in spans {
                let times = self.shared_list(&span.times);
                span_records.push([span.start.to_bits(), span.end.to_bits(), times, members.len() as u32]);
            }
            records.push([member.clip.into(), member.length, self.shared_list(&span_records), spans.len() as u32]);

            let is_evened = blend.is_locomotion() && !member.stands;
            let gait = model.data().clips[usize::from(member.clip)].gait.as_ref().filter(|_| is_evened);
            let shifts = gait.map_or(&[][..], |gait| &gait.shifts);
            let half_stride = member.half_stride.unwrap_or(u16::MAX);
            records.push([member.stands.into(), half_stride.into(), self.shifts(shifts), shifts.len() as u32]);
        }
        self.shared_list(&records)
    }

    /// Adds a gait's shifts, and then the first again for the loop's end. With none, the address is 0.
    fn shifts(&mut self, shifts: &[i32]) -> u32 {
        let Some(first) = shifts.first() else { return 0 };
        self.shared_list(&Vec::from_iter(shifts.iter().chain([first]).map(|&shift| shift as f32)))
    }
}
