//! Crowds in known states, each player with the pose that the plain model gives it.

use super::{
    plain::{Pose, distance},
    rig::{BLEND, CLIPS, MINOR_JOINTS, Rig},
};
use fastrand::Rng;
use throng::{Batch, Crowd, Detail, EventQueue, Library, Mat3x4, Play, Player, PoseKind, Simd, Transform};

/// The baking tolerance at the test rigs' size, with room for a palette's levers.
pub const CLOSE: f32 = 2e-3;
/// What two kernels may differ by.
pub const ROUNDING: f32 = 2e-5;
/// Not a matrix that any pose has.
pub const UNWRITTEN: Mat3x4 = Mat3x4 { rows: [[77.0; 4]; 3] };

/// A mixed scene is stepped this far, into fades of `FADE` seconds.
const STEP: f32 = 0.2;
const FADE: f32 = 0.5;

pub struct Scene<'a> {
    pub crowd: Crowd,
    pub players: Vec<Player>,
    pub expected: Vec<(&'a Rig, Pose)>,
    rng: Rng,
}

impl<'a> Scene<'a> {
    fn new(rigs: &[&Rig], seed: usize) -> Scene<'a> {
        let mut crowd = Crowd::new(&Library::new());
        rigs.iter().for_each(|rig| crowd.add_model(&rig.model).unwrap());
        Scene { crowd, players: Vec::new(), expected: Vec::new(), rng: Rng::with_seed(seed as u64) }
    }

    /// Each player loops one clip.
    pub fn plain(rigs: &[&'a Rig], count: usize) -> Scene<'a> {
        let mut scene = Scene::new(rigs, count);
        for _ in 0..count {
            let (rig, clip, time) = (rigs[scene.rng.usize(..rigs.len())], scene.rng.usize(..CLIPS), scene.time());
            scene.players.push(scene.crowd.spawn(Play::looping(rig.clip(clip)).starting_at(time)).unwrap());
            scene.expected.push((rig, rig.sample(clip, time)));
        }
        scene
    }

    /// Players rest, play, blend, mirror, fade and use layers, at random.
    pub fn mixed(rigs: &[&'a Rig], count: usize) -> Scene<'a> {
        let mut scene = Scene::new(rigs, count);
        for _ in 0..count {
            let rig = rigs[scene.rng.usize(..rigs.len())];
            let (play, mut parts) = scene.any_play(rig, true);
            let player = scene.crowd.spawn(play).unwrap();
            if scene.rng.u8(..3) == 0 {
                let (play, incoming) = scene.any_play(rig, true);
                scene.crowd.play(player, play.fade(FADE)).unwrap();
                parts.iter_mut().for_each(|(_, weight)| *weight *= 1.0 - STEP / FADE);
                parts.extend(incoming.into_iter().map(|(pose, weight)| (pose, weight * STEP / FADE)));
            }
            let mut pose = Pose::blend(&parts);
            if scene.rng.u8(..3) == 0 {
                pose = scene.override_layer(rig, player, &pose);
            }
            if scene.rng.u8(..3) == 0 && rig.model.find_clip("A0").is_some() {
                pose = scene.additive_layer(rig, player, &pose);
            }
            scene.players.push(player);
            scene.expected.push((rig, pose));
        }
        scene.step(STEP);
        scene
    }

    fn time(&mut self) -> f32 {
        self.rng.u32(..1_000) as f32 / 1_000.0
    }

    /// Something to play, and the poses and weights of its clips after the step.
    fn any_play(&mut self, rig: &Rig, may_rest: bool) -> (Play, Vec<(Pose, f32)>) {
        let (clip, time) = (self.rng.usize(..CLIPS), self.time());
        let (play, parts) = match self.rng.u8(..8) {
            0 if may_rest => return (Play::nothing().model(&rig.model), vec![(rig.rest.clone(), 1.0)]),
            1 | 2 => {
                let parts: Vec<_> = (0..CLIPS).map(|clip| (rig.sample(clip, time + STEP), BLEND[clip])).collect();
                (Play::looping(rig.model.blend("Three").unwrap()).phase(time), parts)
            }
            _ => (Play::looping(rig.clip(clip)).starting_at(time), vec![(rig.sample(clip, time + STEP), 1.0)]),
        };
        match rig.model.clip_info(rig.clip(0)).unwrap().can_mirror() && self.rng.bool() {
            true => {
                (play.mirrored(true), parts.iter().map(|(pose, weight)| (pose.mirrored(&rig.twins), *weight)).collect())
            }
            false => (play, parts),
        }
    }

    fn override_layer(&mut self, rig: &Rig, player: Player, under: &Pose) -> Pose {
        let (target, (play, over)) = ((player, rig.model.layer("Over").unwrap()), self.any_play(rig, false));
        // A layer that fades in from nothing lets the base show through.
        let (weight, fades) = ([1.0, 0.7][self.rng.usize(..2)], self.rng.bool());
        self.crowd.play(target, play.fade(if fades { FADE } else { 0.0 })).unwrap();
        self.crowd.set_layer_weight(target, weight).unwrap();
        let weight = weight * if fades { STEP / FADE } else { 1.0 };
        under.overridden(
            &Pose::blend(&over),
            &Vec::from_iter(rig.mask.iter().map(|mask| mask * weight)),
            &rig.morph_owners,
        )
    }

    fn additive_layer(&mut self, rig: &Rig, player: Player, under: &Pose) -> Pose {
        let (target, weight) = ((player, rig.model.layer("Add").unwrap()), [1.0, 0.4][self.rng.usize(..2)]);
        let play = |scene: &mut Scene, fade: f32| {
            let (clip, time) = (scene.rng.usize(..CLIPS), scene.time());
            let handle = rig.model.clip(&format!("A{clip}")).unwrap();
            scene.crowd.play(target, Play::looping(handle).starting_at(time).fade(fade)).unwrap();
            rig.sample(clip, time + STEP).minus(&rig.rest)
        };
        let mut difference = play(self, 0.0);
        if self.rng.bool() {
            difference = Pose::blend(&[(difference, 1.0 - STEP / FADE), (play(self, FADE), STEP / FADE)]);
        }
        self.crowd.set_layer_weight(target, weight).unwrap();
        under.plus(&difference, &vec![weight; rig.mask.len()], &rig.morph_owners)
    }

    /// Gives every `nth` player the reduced joint set. They must be of `BODY`.
    pub fn reduce(&mut self, nth: usize) {
        for (player, (rig, pose)) in self.players.iter().zip(&mut self.expected).step_by(nth) {
            self.crowd.set_detail(*player, Detail::REDUCED).unwrap();
            for joint in MINOR_JOINTS {
                pose.joints[joint] = rig.rest.joints[joint];
            }
        }
    }

    pub fn step(&mut self, seconds: f32) {
        self.crowd.step(seconds, &mut EventQueue::new()).unwrap();
    }

    pub fn each<T>(&self, of: impl Fn(&Rig, &Pose) -> Vec<T>) -> Vec<T> {
        self.expected.iter().flat_map(|(rig, pose)| of(rig, pose)).collect()
    }

    /// Compares all four outputs with the plain model, on every back end.
    pub fn check(&mut self) {
        let (palettes, matrices) = (self.each(Rig::palette), self.each(Rig::model_matrices));
        let locals = self.each(|rig, pose| rig.order.iter().map(|joint| Mat3x4::from(pose.joints[*joint])).collect());
        let morphs = self.each(|_, pose| pose.morphs.clone());
        for simd in Simd::available() {
            self.crowd.set_simd(simd).unwrap();
            let (crowd, players) = (&self.crowd, &self.players);
            let check =
                |what: &str, error: f32| assert!(error < CLOSE, "{what} of {} on {simd}: {error}", players.len());
            check("palettes", distance(&skin(crowd, players), &palettes));

            let mut out = vec![UNWRITTEN; matrices.len()];
            assert_eq!(crowd.model_matrices(players, &mut out), Ok(matrices.len()));
            check("matrices", distance(&out, &matrices));

            let mut out = vec![Transform::from_translation([77.0; 3].into()); locals.len()];
            assert_eq!(crowd.local_transforms(players, &mut out), Ok(locals.len()));
            assert!(out.iter().all(|local| local.rotation.is_normalized()));
            check("local transforms", distance(&Vec::from_iter(out.into_iter().map(Mat3x4::from)), &locals));

            let mut out = vec![77.0; morphs.len()];
            assert_eq!(crowd.morph_weights(players, &mut out), Ok(morphs.len()));
            out.iter().zip(&morphs).for_each(|(got, want)| check("morph weights", (got - want).abs()));
        }
    }
}

pub fn skin(crowd: &Crowd, players: &[Player]) -> Vec<Mat3x4> {
    skin_ahead(crowd, players, 0.0)
}

pub fn skin_ahead(crowd: &Crowd, players: &[Player], seconds: f32) -> Vec<Mat3x4> {
    let mut out = vec![UNWRITTEN; crowd.pose_len(players, PoseKind::Skin).unwrap()];
    assert_eq!(crowd.skin(Batch::of(players).ahead(seconds), &mut out), Ok(out.len()));
    out
}

pub fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
