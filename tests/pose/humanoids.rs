//! The humanoids that roles and adjustments are tested on.

use throng::{Model, author::builtin};

/// A model, and the names of what the tests use of it.
pub struct Subject {
    pub model: Model,
    /// The hips, the head, and the left thigh, shin, foot, upper arm and forearm.
    pub joints: [&'static str; 7],
}

/// The built-in character, and with the corpus the mannequin and the knight.
pub fn subjects() -> &'static [Subject] {
    static SUBJECTS: std::sync::LazyLock<Vec<Subject>> = std::sync::LazyLock::new(|| {
        let builtin = Subject {
            model: builtin::model(),
            joints: ["Hips", "Head", "LeftThigh", "LeftShin", "LeftFoot", "LeftUpperArm", "LeftForearm"],
        };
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
    let build = |file: &str, takes: &[&str]| {
        let mut source = throng::import::read(corpus.join(file)).unwrap();
        source.takes.retain(|take| takes.contains(&&*take.name));
        source.clips.retain(|clip| takes.contains(&&*clip.name));
        source.build().unwrap()
    };
    let mannequin = Subject {
        model: build(
            "quaternius-mannequin/AnimationLibrary_Godot_Standard.gltf",
            &["Idle_Loop", "Walk_Loop", "Jog_Fwd_Loop", "Sword_Attack", "Roll", "A_TPose"],
        ),
        joints: ["DEF-hips", "DEF-head", "DEF-thigh.L", "DEF-shin.L", "DEF-foot.L", "DEF-upper_arm.L", "DEF-forearm.L"],
    };
    let knight = Subject {
        model: build("kaykit-knight/Knight.glb", &["Idle", "Walking_A", "Running_A", "Cheer", "Death_A", "T-Pose"]),
        joints: ["hips", "head", "upperleg.l", "lowerleg.l", "foot.l", "upperarm.l", "lowerarm.l"],
    };
    vec![mannequin, knight]
}
