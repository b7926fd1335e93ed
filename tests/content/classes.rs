//! Classes give required clips one index in every model.

use crate::project::*;
use throng::Role;

#[test]
fn required_clips_have_the_same_index_in_every_model_of_a_class() {
    let project = Project::new();
    project.write("Classes.toml", CLASSES);
    project.model("a/deep/guard.gltf", &[("Wave", 1.0), ("Walk", 1.0), ("Idle", 1.0)]);
    project.model("b/scout.gltf", &[("Idle", 1.0), ("Sneak", 1.0), ("Walk", 1.0)]);
    project.write("a/deep/guard.anim.toml", "class = \"Soldier\"");
    project.write("b/scout.anim.toml", "class = \"Soldier\"");
    let library = throng::open(project.path("")).unwrap();
    let [guard, scout] = ["guard", "scout"].map(|name| library.model(name).unwrap());
    assert_eq!([clip_names(guard), clip_names(scout)], [["Idle", "Walk", "Wave"], ["Idle", "Walk", "Sneak"]]);
    assert_eq!(
        guard.clips().map(|clip| clip.role()).collect::<Vec<_>>(),
        [Role::Required, Role::Required, Role::Optional]
    );
    assert!(guard.find_clip("Sneak").is_none());
}

#[test]
fn the_search_for_classes_goes_above_the_working_folder() {
    let project = Project::new();
    project.write("classes.toml", CLASSES);
    project.model("a/b/guard.gltf", &[("Idle", 1.0), ("Walk", 1.0)]);
    project.write("a/b/guard.anim.toml", "class = \"Soldier\"");
    for path in ["guard.gltf", "../b/guard.gltf", "."] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_throng"));
        let output = command.args(["check", "--strict", path]).current_dir(project.path("a/b")).output().unwrap();
        assert!(output.status.success(), "{path}: {output:?}");
    }
}

#[test]
fn only_the_nearest_classes_file_counts() {
    let project = Project::new();
    project.write("classes.toml", CLASSES);
    project.write("a/classes.toml", "[Soldiers]\nrequired = [\"Walk\"]");
    project.model("a/guard.gltf", &[("Idle", 1.0), ("Walk", 1.0)]);
    project.write("a/guard.anim.toml", "\nclass = \"Soldier\"");
    assert_mentions(&project.fails("check a/guard.gltf"), &["guard.anim.toml:2: ", "did you mean \"Soldiers\"?"]);
}

#[test]
fn a_class_with_no_classes_file_is_an_error() {
    let errors = Project::soldier("class = \"Soldier\"").fails("check soldier.gltf");
    assert_mentions(&errors, &["soldier.anim.toml:1: ", "needs a classes.toml"]);
}

#[test]
fn a_missing_required_clip_is_a_placeholder_unless_strict() {
    let project = Project::soldier("class = \"Soldier\"");
    project.write("classes.toml", "[Soldier]\nrequired = [\"Die\", \"Idle\"]");
    assert_mentions(&project.succeeds("pack . -o world.pack").err, &["warning: ", "\"Die\"", "placeholder"]);
    assert!(project.open("world.pack").clips().next().is_some_and(|die| die.name() == "Die" && die.is_placeholder()));
    assert!(!project.fails("check soldier.gltf --strict").contains("placeholder"));
    // The model is packed already and has not changed, which must not hide its warning.
    assert_mentions(&project.succeeds("pack . -o world.pack").out, &["kept soldier, with 1 warning"]);
    for line in ["pack . -o world.pack --strict", "check soldier.gltf --strict", "check world.pack --strict"] {
        assert_mentions(&project.fails(line), &["error: ", "\"Die\""]);
    }
}

#[test]
fn two_clips_of_one_name_are_an_error_that_points_at_both() {
    let project =
        Project::soldier("[[clip]]\nname = \"Go\"\ntake = \"Walk\"\n\n[[clip]]\nname = \"Go\"\ntake = \"Idle\"");
    for line in ["check soldier.gltf", "pack soldier.gltf -o world.pack"] {
        assert_mentions(&project.fails(line), &["\"Go\"", "soldier.anim.toml:1", "soldier.anim.toml:5"]);
    }
    assert!(!project.path("world.pack").exists());
}

#[test]
fn a_packed_model_whose_class_has_since_changed_stops_the_pack() {
    let project = Project::soldier("class = \"Soldier\"");
    project.write("classes.toml", CLASSES);
    project.succeeds("pack soldier.gltf -o base.pack");
    project.model("guard.gltf", &[("Idle", 1.0), ("Walk", 1.0), ("Fire", 1.0)]);
    project.write("guard.anim.toml", "class = \"Soldier\"");
    project.succeeds("pack base.pack guard.gltf -o world.pack");
    let before = project.bytes("world.pack");

    project.write("classes.toml", "[Soldier]\nrequired = [\"Idle\", \"Fire\", \"Walk\"]");
    for line in ["pack base.pack guard.gltf -o world.pack", "check base.pack"] {
        let difference =
            "at index 1 the model has \"Walk\" and the class has \"Fire\"; the model's table lacks [\"Fire\"]";
        assert_mentions(&project.fails(line), &["base.pack: model \"soldier\"", "classes.toml:1", difference]);
    }
    assert_eq!(project.bytes("world.pack"), before);
}

#[test]
fn a_pack_far_from_its_classes_is_compared_with_the_worlds() {
    let project = Project::new();
    for name in ["old", "new"] {
        project.model(&format!("content/{name}.gltf"), &[("Idle", 1.0), ("Walk", 1.0)]);
        project.write(&format!("content/{name}.anim.toml"), "class = \"Soldier\"");
    }
    project.write("content/classes.toml", CLASSES);
    project.succeeds("pack content/old.gltf -o build/old.pack");
    assert_mentions(&project.succeeds("check build/old.pack").err, &["warning: ", "no classes.toml lists"]);

    project.write("content/classes.toml", "[Soldier]\nrequired = [\"Idle\"]");
    for line in ["check build/old.pack content/classes.toml", "pack build/old.pack content/new.gltf -o world.pack"] {
        assert_mentions(&project.fails(line), &["model \"old\" doesn't match", "the class doesn't list [\"Walk\"]"]);
    }
}

#[test]
fn one_class_cannot_have_two_lists_in_a_pack() {
    let project = Project::new();
    for (name, list) in [("a", "\"Idle\", \"Walk\""), ("b", "\"Walk\", \"Idle\"")] {
        project.model(&format!("{name}/{name}.gltf"), &[("Idle", 1.0), ("Walk", 1.0)]);
        project.write(&format!("{name}/{name}.anim.toml"), "class = \"Soldier\"");
        project.write(&format!("{name}/classes.toml"), format!("[Soldier]\nrequired = [{list}]"));
    }
    assert_mentions(&project.fails("pack . -o world.pack"), &["model \"b\"", "model \"a\"", "at index 0"]);
}

#[test]
fn a_broken_classes_file_is_reported_once_for_all_its_models() {
    let project = Project::soldier("class = \"Soldier\"");
    project.model("guard.gltf", &[("Idle", 1.0)]);
    project.write("guard.anim.toml", "class = \"Soldier\"");
    project.write("classes.toml", "stray = 1\n[Soldier]\nrequired = [\n'Idle',\n'Idle']\n[Beast]\nrequire = []");
    let errors = project.fails("check .");
    assert_eq!(errors.lines().count(), 3, "{errors}");
    assert_mentions(
        &errors,
        &[":1: \"stray\" is not a class", ":5: class \"Soldier\" lists \"Idle\" twice", ":7: unknown key"],
    );
}

#[test]
fn a_world_parses_its_classes_once_for_all_its_models() {
    let project = Project::new();
    let classes: String = (0..1_000).map(|class| format!("[C{class}]\nrequired = ['Idle', 'Walk']\n")).collect();
    project.write("classes.toml", classes);
    for model in 0..8 {
        project.model(&format!("m{model}.gltf"), &[("Idle", 2.0), ("Walk", 1.0)]);
        project.write(&format!("m{model}.anim.toml"), format!("class = 'C{model}'"));
    }
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let allocations = |work: &(dyn Fn() + Sync)| {
        one_thread.install(|| {
            let before = crate::counting::allocations();
            work();
            crate::counting::allocations() - before
        })
    };
    let parsing = allocations(&|| drop(throng::import::Classes::open(project.path("classes.toml")).unwrap()));
    let world = allocations(&|| assert!(!throng::import::World::new([project.path("")]).check().has_errors()));
    assert!(world < 2 * parsing, "the world took {world} allocations, and parsing takes {parsing}");
}

#[test]
fn one_id_plays_a_class_s_blend_or_machine_on_each_of_its_models() {
    use throng::{BlendId, Crowd, MachineId, Play};
    const MOVE: BlendId = BlendId::new("Move");
    const BRAIN: MachineId = MachineId::new("Brain");
    let project = Project::new();
    // A model with no Kick leaves the blend Fight out, so Move has another index there.
    project.write(
        "classes.toml",
        "[Soldier]
        required = ['Idle', 'Walk']
        blend = [
            { name = 'Fight', clips = [{ clip = 'Kick', weight = 1 }] },
            { name = 'Move', clips = [{ clip = 'Idle', weight = 1 }, { clip = 'Walk', weight = 1 }] },
        ]
        [[Soldier.machine]]
        name = 'Brain'
        state = [{ name = 'Rest', clip = 'Idle' }, { name = 'Fight', blend = 'Fight' }]
        transition = [{ from = 'Rest', to = 'Fight', when = { has_clip = 'Kick', played = 5 } }]",
    );
    project.model("guard.gltf", &[("Idle", 1.0), ("Walk", 1.0), ("Kick", 1.0)]);
    project.model("scout.gltf", &[("Idle", 1.0), ("Walk", 1.0)]);
    project.model("cow.gltf", &[("Idle", 1.0)]);
    project.write("guard.anim.toml", "class = 'Soldier'");
    project.write("scout.anim.toml", "class = 'Soldier'");
    let library = throng::open(project.path("")).unwrap();
    let mut crowd = Crowd::new(&library);
    for (name, index) in [("guard", 1), ("scout", 0)] {
        let model = library.model(name).unwrap();
        let player = crowd.spawn(Play::new(MOVE).model(model)).unwrap();
        let blend = crowd.playback(player).unwrap().blend().unwrap();
        assert_eq!((blend, blend.index()), (model.blend("Move").unwrap(), index));
        crowd.play(player, BRAIN).unwrap();
        assert_eq!(crowd.playback(player).unwrap().state(), Some("Rest"));
    }

    assert_mentions(&crowd.spawn(MOVE).unwrap_err().to_string(), &["Play::model"]);
    let cow = crowd.spawn(library.model("cow").unwrap().clip("Idle").unwrap()).unwrap();
    let before = crowd.checksum();
    assert_mentions(&crowd.play(cow, MOVE).unwrap_err().to_string(), &["model \"cow\" has no blend"]);
    assert_mentions(&crowd.play(cow, BRAIN).unwrap_err().to_string(), &["model \"cow\" has no state machine"]);
    assert_eq!(crowd.checksum(), before);
}
