//! A model file, opened and posed through the batch kernels.

use std::path::{Path, PathBuf};
use throng::{
    Batch, Crowd, Library, Mat3x4, Model, Play, Player, Simd,
    author::{Binding, MeshSource, ModelSource},
    glam::Vec3,
};

pub struct Rig {
    pub source: ModelSource,
    pub model: Model,
}

#[derive(Debug, PartialEq)]
pub struct Pose {
    pub joints: Vec<Mat3x4>,
    pub palette: Vec<Mat3x4>,
    pub weights: Vec<f32>,
}

impl Rig {
    pub fn open(path: &Path) -> Rig {
        let source = throng::import::read(path).unwrap_or_else(|error| panic!("{error}"));
        let model = source.build().unwrap_or_else(|error| panic!("{error}"));
        Rig { source, model }
    }

    /// The first clip's pose.
    pub fn at(&self, seconds: f64) -> Pose {
        poses(&self.model, &[(0, seconds)], Simd::detect()).remove(0)
    }

    pub fn joint(&self, name: &str) -> usize {
        self.model.skeleton().find_joint(name).unwrap_or_else(|| panic!("no joint {name:?}"))
    }

    /// Where the first clip puts a joint.
    pub fn position(&self, name: &str, seconds: f64) -> Vec3 {
        self.at(seconds).joints[self.joint(name)].translation()
    }

    /// Where a pose puts one vertex of a mesh.
    pub fn vertex(&self, pose: &Pose, mesh: &MeshSource, vertex: usize) -> Vec3 {
        let skeleton = self.model.skeleton();
        let morphed = mesh.morphs.iter().map(|(morph, offsets)| offsets[vertex] * pose.weights[*morph]);
        let point = mesh.positions[vertex] + morphed.sum::<Vec3>();
        match mesh.binding {
            Binding::Skin(skin) => {
                let palette = &pose.palette[skeleton.palette_offset(skin)..];
                let pull = |&(place, weight): &(u16, f32)| palette[usize::from(place)].transform_point(point) * weight;
                mesh.influences_of(vertex).iter().map(pull).sum()
            }
            Binding::Attachment(index) => {
                let attachment = &skeleton.attachments()[index];
                (pose.joints[attachment.joint()] * attachment.offset()).transform_point(point)
            }
            other => panic!("unknown binding {other:?}"),
        }
    }
}

/// A pose for each clip index and time, all from one batch.
pub fn poses(model: &Model, samples: &[(usize, f64)], simd: Simd) -> Vec<Pose> {
    let mut crowd = Crowd::new(&Library::from(model.clone()));
    crowd.set_simd(simd).unwrap();
    let spawn =
        |&(clip, seconds): &(usize, f64)| crowd.spawn(Play::once(model.clip_at(clip).unwrap()).starting_at(seconds));
    let players: Vec<Player> = samples.iter().map(spawn).collect::<Result<_, _>>().unwrap();
    let skeleton = model.skeleton();
    let (joints, palette, weights) = (skeleton.joints().len(), skeleton.palette_len(), skeleton.morphs().len());
    let mut all = Pose {
        joints: vec![Mat3x4::IDENTITY; joints * players.len()],
        palette: vec![Mat3x4::IDENTITY; palette * players.len()],
        weights: vec![f32::NAN; weights * players.len()],
    };
    crowd.model_matrices(Batch::of(&players), &mut all.joints).unwrap();
    crowd.skin(Batch::of(&players), &mut all.palette).unwrap();
    crowd.morph_weights(Batch::of(&players), &mut all.weights).unwrap();
    let pose = |i: usize| Pose {
        joints: all.joints[i * joints..][..joints].to_vec(),
        palette: all.palette[i * palette..][..palette].to_vec(),
        weights: all.weights[i * weights..][..weights].to_vec(),
    };
    (0..players.len()).map(pose).collect()
}

/// Each corpus model's file and its `expected.json`, by folder name.
pub fn corpus_models(corpus: &Path) -> Vec<(PathBuf, serde_json::Value)> {
    let mut folders: Vec<_> = corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    assert!(folders.len() >= 20, "the corpus has only {} models", folders.len());
    let model = |folder: PathBuf| {
        let expected: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        (folder.join(expected["model"].as_str().unwrap()), expected)
    };
    folders.into_iter().map(model).collect()
}

/// Runs `use_file` on a file of this name and content, in a folder of its own.
pub fn with_file<T>(name: &str, bytes: impl AsRef<[u8]>, use_file: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    use_file(&path)
}

/// Asserts that opening a file fails, with a message that names it and holds `cause`.
#[track_caller]
pub fn assert_refused(path: &Path, cause: &str) {
    let Err(error) = throng::open(path) else { panic!("{path:?} opened, where {cause:?} was expected") };
    let message = error.to_string();
    assert!(message.starts_with(&*path.to_string_lossy()), "{message:?} doesn't start with the file");
    assert!(message.contains(cause), "{message:?} doesn't hold {cause:?}");
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(found.distance(expected) < 2e-3, "found {found}, expected {expected}");
}

/// Asserts that a model has just these warnings, in order, each holding the given text.
#[track_caller]
pub fn assert_warnings(rig: &Rig, expected: &[&str]) {
    let found: Vec<_> = rig.source.check(&Default::default()).into_iter().map(|problem| problem.message).collect();
    let matches = found.len() == expected.len() && found.iter().zip(expected).all(|(text, part)| text.contains(part));
    assert!(matches, "expected {expected:#?}, found {found:#?}");
}
