//! Reading through an engine's own files.

use crate::project::*;
use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};
use throng::import::{self, Files};

/// Files in memory, under their exact paths.
struct Archive(BTreeMap<PathBuf, Vec<u8>>);

impl Files for Archive {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let below = self.0.keys().filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let names = BTreeSet::from_iter(below.map(OsString::from));
        if names.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(Vec::from_iter(names)) }
    }
}

/// A soldier with this sidecar, a class above him, and markup and clips in other folders. Nothing is left on the disk.
fn archive(sidecar: &str) -> Arc<Archive> {
    let project = Project::new();
    project.model("army/soldier.gltf", &[("Idle", 2.0)]);
    project.write("army/soldier.anim.toml", sidecar);
    project.animations("clips/slow/walk.gltf", JOINTS, &[("Walk", 1.0)]);
    project.write("shared.toml", "[[clip]]\nname = 'Half'\ntake = 'Idle'\nseconds = [0, 0.5]");
    project.write("classes.toml", "[Soldier]\nrequired = ['Walk']");
    let models = ["army/soldier.gltf", "army/soldier.bin", "clips/slow/walk.gltf", "clips/slow/walk.bin"];
    let files = models.into_iter().chain(["army/soldier.anim.toml", "shared.toml", "classes.toml"]);
    Arc::new(Archive(files.map(|file| (file.into(), project.bytes(file))).collect()))
}

#[test]
fn buffers_sidecars_includes_globs_and_classes_all_come_from_the_engine() {
    let files = archive("class = 'Soldier'\ninclude = ['../SHARED.toml']\ntakes_from = ['../clips/**/*.gltf']");
    let model = import::read_from(files, "army/soldier.gltf").unwrap().build().unwrap();
    assert_eq!(model.class(), Some("Soldier"));
    let clips = outline(&model);
    assert_eq!(clips[0], "Walk 1");
    assert!(clips.contains(&"Half 0.5".to_owned()), "{clips:?}");
}

#[test]
fn an_error_names_the_engines_path_and_its_line() {
    let files = archive("# Clips.\ntakes_from = ['../clips/slow/wlak.gltf']");
    let error = import::read_from(files, "army/soldier.gltf").unwrap_err().to_string();
    assert_mentions(&error, &["army/soldier.anim.toml:2: there is no file", "did you mean \"walk.gltf\""]);
}

#[test]
fn a_path_out_of_the_engines_files_names_nothing_even_if_the_disk_has_it() {
    let disk = Project::soldier("");
    for path in [disk.path("soldier.gltf").to_str().unwrap(), "../../clips/slow/walk.gltf"] {
        let error = import::read_from(archive(&format!("takes_from = ['{path}']")), "army/soldier.gltf").unwrap_err();
        assert_mentions(&error.to_string(), &["soldier.anim.toml:1: there is no file"]);
    }
}
