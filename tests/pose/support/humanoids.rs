//! The humanoids that adjustments and bounds are tested on.

use throng::{
    Crowd, Model, Play, Player,
    author::{ModelSource, builtin},
};

/// A model, and the names of what the tests use of it. All face +Z at rest.
pub struct Subject {
    pub source: ModelSource,
    pub model: Model,
    /// The hips, the head, and the left thigh, shin, foot, upper arm and forearm.
    pub joints: [&'static str; 7],
    /// Clips in which it stands, walks and runs.
    pub gaits: [&'static str; 3],
}

impl Subject {
    fn new(source: ModelSource, joints: [&'static str; 7], gaits: [&'static str; 3]) -> Subject {
        Subject { model: source.build().unwrap(), source, joints, gaits }
    }

    /// A crowd with `each` players on each of `clips`, spread evenly over it.
    pub fn crowd_on(&self, clips: &[&str], each: usize) -> (Crowd, Vec<Player>) {
        let mut crowd = Crowd::from(&self.model);
        let plays = (0..clips.len() * each).map(|number| {
            Play::looping(self.model.clip(clips[number / each]).unwrap()).phase((number % each) as f32 / each as f32)
        });
        let players = crowd.spawn_many(plays).unwrap();
        (crowd, players)
    }

    /// Likewise on every clip.
    pub fn crowd(&self, each: usize) -> (Crowd, Vec<Player>) {
        self.crowd_on(&Vec::from_iter(self.model.clips().map(|clip| clip.name())), each)
    }
}

/// The built-in character, and with the corpus the mannequin and the knight.
pub fn subjects() -> &'static [Subject] {
    static SUBJECTS: std::sync::LazyLock<Vec<Subject>> = std::sync::LazyLock::new(|| {
        let builtin = Subject::new(
            builtin::source(),
            ["Hips", "Head", "LeftThigh", "LeftShin", "LeftFoot", "LeftUpperArm", "LeftForearm"],
            ["Idle", "Walk", "Run"],
        );
        [builtin].into_iter().chain(imported()).collect()
    });
    &SUBJECTS
}

#[cfg(not(feature = "import"))]
fn imported() -> Vec<Subject> {
    Vec::new()
}

#[cfg(feature = "import")]
fn imported() -> Vec<Subject> {
    let Some(corpus) = crate::common::corpus() else { return Vec::new() };
    // Baking every take would take long in an unoptimised build.
    let read = |file: &str, gaits: [&str; 3], others: [&str; 3]| {
        let is_kept = |name: &str| gaits.contains(&name) || others.contains(&name);
        let mut source = throng::import::read(corpus.join(file)).unwrap();
        source.takes.retain(|take| is_kept(&take.name));
        source.clips.retain(|clip| is_kept(&clip.name));
        source
    };
    let gaits = ["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop"];
    let mannequin = Subject::new(
        read("quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf", gaits, ["Sword_Attack", "Roll", "A_TPose"]),
        ["DEF-hips", "DEF-head", "DEF-thigh.L", "DEF-shin.L", "DEF-foot.L", "DEF-upper_arm.L", "DEF-forearm.L"],
        gaits,
    );
    let gaits = ["Idle", "Walking_A", "Running_A"];
    let knight = Subject::new(
        read("kaykit-knight/Knight.glb", gaits, ["Cheer", "Death_A", "T-Pose"]),
        ["hips", "head", "upperleg.l", "lowerleg.l", "foot.l", "upperarm.l", "lowerarm.l"],
        gaits,
    );
    vec![mannequin, knight]
}
