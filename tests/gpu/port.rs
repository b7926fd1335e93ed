//! A port of the shader, written from the manual's layouts alone, against the CPU's pose calls. The fuzz targets use it too.

use super::layouts::{Request, Sample, Shown, Tally, float, look_up, samples, ticks};
use bytemuck::{cast, cast_slice};
use throng::{
    Batch, Crowd, Mat3x4, Player, PoseKind, Ticks,
    glam::{DAffine3, DMat4, DQuat, DVec4, Vec4Swizzles},
    gpu,
};

const NONE: u8 = 255;
const ROTATION: u32 = 0;
const SCALE: u32 = 2;
const MORPHS: u32 = 3;

/// One clip that a player mixes.
struct Pick {
    keys: u32,
    ticks: f64,
    weight: f64,
    layer: u32,
}

/// One player's request, and the models' words.
pub struct Port<'a> {
    words: &'a [u32],
    rig: u32,
    is_reduced: bool,
    picks: Vec<Pick>,
}

impl<'a> Port<'a> {
    pub fn new(words: &'a [u32], request: &Request, samples: &[Sample]) -> Port<'a> {
        let word = |address: u32| words[address as usize];
        let rig = word(request.model);
        let keys = |clip: u16, mirrored: u32| match clip {
            Sample::REST => word(rig + 5),
            _ => word(word(request.model + 1) + 2 * u32::from(clip) + mirrored),
        };
        let own = match request.flags & Request::BLEND {
            0 => vec![Shown { clip: request.source, ticks: ticks(request.time), weight: 1.0 }],
            _ => look_up(words, request, &mut Tally::default()),
        };
        let left = 1.0 - samples.iter().filter(|it| it.layer == 0).map(|it| f64::from(it.weight)).sum::<f64>();
        let own = own.iter().map(|it| Pick {
            keys: keys(it.clip, request.flags & Request::MIRRORED),
            ticks: it.ticks,
            weight: left * f64::from(it.weight),
            layer: 0,
        });
        let others = samples.iter().map(|it| Pick {
            keys: keys(it.clip, it.mirrored.into()),
            ticks: ticks(it.time()),
            weight: it.weight.into(),
            layer: it.layer.into(),
        });
        Port { words, rig, is_reduced: request.flags & Request::REDUCED != 0, picks: own.chain(others).collect() }
    }

    fn word(&self, address: u32) -> u32 {
        self.words[address as usize]
    }

    fn floats(&self, address: u32) -> DVec4 {
        DVec4::from([0, 1, 2, 3].map(|field| float(self.word(address + field))))
    }

    fn is_additive(&self, layer: u32) -> bool {
        self.word(self.rig + 7) >> layer & 1 == 1
    }

    fn track(&self, &Pick { keys, ticks, layer, .. }: &Pick, kind: u32, index: u32) -> DVec4 {
        let count = self.word(keys + 8 + kind);
        if index >= count && self.is_additive(layer) {
            return [DVec4::W, DVec4::ZERO, DVec4::ONE, DVec4::ZERO][kind as usize];
        } else if index >= count {
            return self.track(&self.rest(), kind, index);
        }
        let row = self.word(keys + 12 + kind);
        let base = self.floats(row + 4 * index);
        let [step, position] = [0, 1].map(|field| self.word(row + 4 * count + 2 * index + field));
        if float(step) == 0.0 {
            return base;
        }
        let [frames, frame_words, key_words] = [4, 5, 6].map(|field| self.word(keys + field));
        let key = |frame: usize| {
            let address = frames + frame as u32 * frame_words + position * key_words;
            match key_words {
                2 => DVec4::from(cast::<_, [i16; 4]>([self.word(address), self.word(address + 1)]).map(f64::from)),
                _ => self.floats(address),
            }
        };
        let times = &self.words[self.word(keys) as usize..][..self.word(keys + 1) as usize];
        let key = match times.partition_point(|&time| f64::from(time) <= ticks) {
            0 => key(0),
            next if next == times.len() => key(next - 1),
            next => {
                let fraction = (ticks - f64::from(times[next - 1])) / f64::from(times[next] - times[next - 1]);
                key(next - 1).lerp(key(next), fraction)
            }
        };
        base + float(step) * key
    }

    fn rest(&self) -> Pick {
        Pick { keys: self.word(self.rig + 5), ticks: 0.0, weight: 1.0, layer: 0 }
    }

    /// One track of the pose that `picks` make, under the masks' weights for `joint`.
    fn mix(&self, picks: &[Pick], kind: u32, index: u32, joint: u32) -> DVec4 {
        let near = |value: DVec4, other: DVec4| if value.dot(other) < 0.0 { -value } else { value };
        let nlerp = |from: DVec4, to: DVec4, share: f64| from.lerp(near(to, from), share).normalize();
        let mut under = DVec4::ZERO;
        for picks in picks.chunk_by(|a, b| a.layer == b.layer) {
            let total: f64 = picks.iter().map(|pick| pick.weight).sum();
            let mut sum = DVec4::ZERO;
            for pick in picks {
                let value = self.track(pick, kind, index);
                let evened = || near(value, sum) * (3.0 - value.length_squared()) / 2.0;
                sum += pick.weight * if kind == ROTATION { evened() } else { value };
            }
            let over = if kind == ROTATION { sum.normalize() } else { sum / total };
            let layer = picks[0].layer;
            let mask = self.word(self.rig + 8 + layer);
            let share = total * if mask == 0 { 1.0 } else { float(self.word(mask + joint)) };
            under = match (kind, self.is_additive(layer)) {
                _ if layer == 0 => over,
                (ROTATION, false) => nlerp(under, over, share),
                (ROTATION, true) => (DQuat::from_vec4(under) * DQuat::from_vec4(nlerp(DVec4::W, over, share))).into(),
                (_, false) => under.lerp(over, share),
                (SCALE, true) => under * DVec4::ONE.lerp(over, share),
                (_, true) => under + share * over,
            };
        }
        under
    }

    fn local_matrix(&self, joint: u32) -> DAffine3 {
        let rests = self.is_reduced && joint >= self.word(self.rig + 1);
        let picks = if rests { &[self.rest()] } else { &self.picks[..] };
        let [rotation, translation, scale] = [0, 1, 2].map(|kind| self.mix(picks, kind, joint, joint));
        DAffine3::from_scale_rotation_translation(scale.xyz(), DQuat::from_vec4(rotation), translation.xyz())
    }

    /// The numbers of the model-space matrices, and those of the palette.
    pub fn matrices(&self) -> [Vec<f64>; 2] {
        let [joints, palette_len, turns] = [0, 3, 4].map(|field| self.word(self.rig + field));
        let mut outputs = [joints, palette_len].map(|len| vec![f64::NAN; 12 * len as usize]);
        let mut write = |output: usize, index: u32, matrix: DMat4| {
            outputs[output][12 * index as usize..][..12].copy_from_slice(&matrix.transpose().to_cols_array()[..12]);
        };
        let mut slots = [DAffine3::NAN; 16];
        for first in (0..joints).step_by(64) {
            let addresses = (first..joints.min(first + 64)).map(|turn| turns + 4 * turn);
            let bytes = |address: u32| cast::<_, [u8; 12]>([0, 1, 2].map(|field| self.word(address + field)));
            let round = Vec::from_iter(addresses.clone().map(bytes));
            let joint = |turn: &[u8; 12]| u32::from(u16::from_le_bytes([turn[0], turn[1]]));
            let onto =
                |all: &[DAffine3], at: u8, matrix| if at == NONE { matrix } else { all[usize::from(at)] * matrix };
            let mut lanes = Vec::from_iter(round.iter().map(|it| onto(&slots, it[2], self.local_matrix(joint(it)))));
            for step in 0..usize::from(round[0][11]) {
                lanes = round.iter().zip(&lanes).map(|(turn, &matrix)| onto(&lanes, turn[4 + step], matrix)).collect();
            }
            for ((turn, address), matrix) in round.iter().zip(addresses).zip(lanes) {
                if turn[3] != NONE {
                    slots[usize::from(turn[3])] = matrix;
                }
                write(0, joint(turn), matrix.into());
                for output in (self.word(address + 3)..self.word(address + 7)).step_by(16) {
                    let [x, y, z] = [0, 4, 8].map(|row| self.floats(output + row));
                    write(1, self.word(output + 12), matrix * DMat4::from_cols(x, y, z, DVec4::W).transpose());
                }
            }
        }
        outputs
    }

    pub fn morph_weights(&self) -> Vec<f64> {
        let owner = |morph: u32| self.word(self.word(self.rig + 6) + morph);
        let weight = |morph: u32| self.mix(&self.picks, MORPHS, morph / 4, owner(morph))[morph as usize % 4];
        (0..self.word(self.rig + 2)).map(weight).collect()
    }
}

/// Compares every kind of output for `players`, `ahead` of the last step. Gives their requests.
pub fn compare(models: &gpu::Models, crowd: &Crowd, players: &[Player], ahead: u32) -> Vec<Request> {
    let mut requests = vec![gpu::Request::default(); players.len()];
    let mut plan = gpu::Plan::new(PoseKind::Joints);
    crowd.pose_requests(Batch::of(players).ahead(Ticks(ahead)), models, &mut requests, &mut plan).unwrap();
    let requests = Request::all(&requests);
    for (request, &player) in requests.iter().zip(players) {
        let port = Port::new(cast_slice(models.bytes()), request, samples(&plan, &plan.dispatches()[0], request));
        let [joints, palette] = port.matrices();
        for (kind, found) in
            [(PoseKind::Joints, joints), (PoseKind::Skin, palette), (PoseKind::Morphs, port.morph_weights())]
        {
            let batch = Batch::from(player).ahead(Ticks(ahead));
            let numbers = if kind == PoseKind::Morphs { 1 } else { 12 };
            let mut expected = vec![0.0; numbers * crowd.pose_len(player, kind).unwrap()];
            match kind {
                PoseKind::Joints => crowd.model_matrices(batch, bytemuck::cast_slice_mut::<_, Mat3x4>(&mut expected)),
                PoseKind::Skin => crowd.skin(batch, bytemuck::cast_slice_mut::<_, Mat3x4>(&mut expected)),
                _ => crowd.morph_weights(batch, &mut expected),
            }
            .unwrap();
            let size = expected.iter().fold(1.0, |size: f32, number| size.max(number.abs()));
            let agrees = |(found, &expected): (&f64, &f32)| (*found as f32 - expected).abs() < 1e-4 * size;
            assert!(
                found.len() == expected.len() && found.iter().zip(&expected).all(agrees),
                "{kind:?}, {ahead} ticks ahead, of {request:?} for {:?}",
                crowd.playback(player).unwrap(),
            );
        }
    }
    requests
}
