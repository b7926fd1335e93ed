//! `throng codegen`. Its output is compiled against this very build of the crate, and run.

use crate::project::*;
use std::{path::Path, process::Command};

const AWKWARD: &str = r#"
[Soldier]
required = ["Idle", "Walk"]
blend = [
    { name = "Walk", clips = [{ clip = "Walk", weight = 1 }] },
    { name = "x\n*/ \"", clips = [{ clip = "Walk", weight = 1 }] },
    { name = "X", clips = [{ clip = "Walk", weight = 1 }] },
    { name = "\u202E`\"y", clips = [{ clip = "Walk", weight = 1 }] },
]
machine = [{ name = "Walk", state = [{ name = "Rest", clip = "Idle" }] }]

[type]
required = ["Class", "check", "1H_Melee-Attack", "Armature|mixamo.com", "HTTPGet", "Épée", "歩く", "???", "_", "a😀"]

[Self]
required = ["\"); panic!(\"", "line\nbreak */ ```", "back\\slash {x}", "\u202Eevil", "ǅ ß ﬁ", "\u0301"]

[throng]
[check]
["兵 2"]
["_"]
"#;

const MAIN: &str = r#"
#![deny(warnings)]
mod classes;
mod included {
    include!("classes.rs");
}

fn main() {
    use classes::{soldier, type_};
    let indices = [type_::CLASS, type_::CHECK, type_::_1H_MELEE_ATTACK, type_::ARMATURE_MIXAMO_COM, type_::HTTP_GET];
    assert_eq!(indices, [0, 1, 2, 3, 4].map(throng::ClipIndex::new));
    assert_eq!([type_::ÉPÉE, type_::歩く], [5, 6].map(throng::ClipIndex::new));
    assert_eq!((classes::SELF.name(), included::SOLDIER), ("Self", classes::SOLDIER));

    assert_eq!(soldier::blend::WALK, throng::BlendId::new("Walk"));
    assert_eq!(included::soldier::machine::WALK, throng::MachineId::new("Walk"));

    let library = throng::open("world.pack").unwrap();
    match classes::check(&library) {
        Ok(()) => print!("{}", library.models()[0].clip_info(soldier::WALK).unwrap().name()),
        Err(error) => print!("{error}"),
    }
}
"#;

/// Compiles `main.rs`. Cargo keeps a library for each set of features; any can open a pack, and the newest is current.
fn compile(project: &Project) {
    let deps = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let is_library = |path: &Path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libthrong-") && name.ends_with(".rlib")
    };
    let libraries = deps.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| is_library(path));
    let library = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg("--edition=2024").arg("--out-dir").arg(project.path("")).arg(project.path("main.rs"));
    let output = rustc.arg(format!("--extern=throng={}", library.display())).arg("-L").arg(deps).output().unwrap();
    assert!(output.status.success(), "{}\n{}", String::from_utf8_lossy(&output.stderr), project.text("classes.rs"));
}

#[test]
fn the_code_compiles_for_any_names_and_catches_a_pack_built_from_another_list() {
    let project = Project::soldier("class = 'Soldier'");
    project.write("classes.toml", AWKWARD);
    project.write("main.rs", MAIN);
    project.succeeds("codegen -o classes.rs");
    compile(&project);
    let game = || {
        project.succeeds("pack . -o world.pack");
        let output = Command::new(project.path("main")).current_dir(project.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(game(), "Walk");
    project.write("classes.toml", "[Soldier]\nrequired = ['Walk', 'Idle']");
    assert_mentions(&game(), &["model \"soldier\"", "other required clips"]);
}

#[test]
fn names_that_collide_in_rust_are_reported() {
    let project = Project::new();
    project.write("classes.toml", "[BigCat]\nrequired = ['WalkFast', 'walk fast', 'Run', 'Ｒｕｎ']\n[big_cat]");
    let errors = project.fails("codegen -o classes.rs");
    assert_mentions(
        &errors,
        &[":3: classes \"BigCat\" and \"big_cat\"", "\"WalkFast\" and \"walk fast\"", "WALK_FAST"],
    );
    assert_eq!(errors.lines().count(), 3, "{errors}");
    assert!(!project.path("classes.rs").exists());
}

#[test]
fn code_that_is_up_to_date_is_left_alone() {
    let project = Project::new();
    project.write("content/classes.toml", CLASSES);
    assert_eq!(project.succeeds("codegen content -o src/classes.rs --json").json()["written"], true);
    let report = project.succeeds("codegen content/classes.toml -o src/classes.rs --json").json();
    assert!(report["written"] == false && report["classes"][0]["required"][1] == "Walk");
    assert_eq!(project.succeeds("codegen content").out, project.text("src/classes.rs"));
    assert_mentions(&project.fails("codegen content -o content/classes.toml"), &["names a source file"]);

    let pack = throng::Library::new().to_bytes();
    project.write("world.pack", &pack);
    assert_mentions(&project.fails("codegen content -o world.pack"), &["this is a pack"]);
    assert_eq!(project.bytes("world.pack"), pack);
}
