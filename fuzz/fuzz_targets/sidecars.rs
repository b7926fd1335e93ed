//! A TOML sidecar, an XNA sidecar or `classes.toml`, beside a tiny model: built, played, and moved to another class.
//!
//! The input's first byte says which file the rest is, and whether each model is a biped of three joints or a humanoid.
//! A sidecar can include `other.glb`, which has markup of its own, and
//! `shared.toml`. The input can also be that library's sidecar, or `shared.toml`.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use std::sync::LazyLock;
use throng::{Library, glam::Vec3, import};
use throng_fuzz::{commands::trace, exercise, glb::Glb, mutate, person::person, poses::Trust, scratch, seeds};

/// Each pair is `model.glb` and `other.glb`.
static MODELS: LazyLock<[[Vec<u8>; 2]; 4]> = LazyLock::new(|| {
    let (biped, source) = (Glb::biped(), person("person", 6));
    let person = Glb::person(&source, Vec3::ONE, "");
    let stout = Glb::person(&source, Vec3::new(130.0, 70.0, 100.0), "rig:");
    [[&biped, &biped], [&person, &stout], [&person, &person], [&biped, &stout]].map(|pair| pair.map(Glb::to_bytes))
});
/// How many files the input can be.
const FILES: u8 = 5;
const CLASSES: &str = include_str!("../seeds/classes.toml");
const BODY: &str = include_str!("../seeds/body.anim.toml");
const LIBRARY: &str = include_str!("../seeds/library.anim.toml");
const SHARED: &str = include_str!("../seeds/shared.toml");

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        (0, include_str!("../seeds/clips.anim.toml")),
        (0, include_str!("../seeds/logic.anim.toml")),
        (0, include_str!("../seeds/locomotion.anim.toml")),
        (0, "# Only this\r\ntakes_from = 'other.glb'\r\nclass = 'Biped'\r\n[[clip]]\r\nname = 'Walk'\r\ntake = 0\r\n"),
        (1, include_str!("../seeds/model_Anims.xml")),
        (2, CLASSES),
        (0, BODY),
        (3, LIBRARY),
        (4, SHARED),
        (0, include_str!("../seeds/sizes.anim.toml")),
        (FILES, include_str!("../seeds/humanoid.anim.toml")),
        (2 * FILES, include_str!("../seeds/humanoid.anim.toml")),
        (FILES + 3, include_str!("../seeds/walks.anim.toml")),
        (3 * FILES, include_str!("../seeds/creature.anim.toml")),
    ];
    let wide = |text: &str| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms = texts.iter().map(|&(file, text)| (file, text.as_bytes().to_vec()));
    let forms = forms.chain(texts[3..6].iter().map(|&(file, text)| (file, wide(text))));
    forms.map(|(file, bytes)| [vec![file], bytes].concat()).collect()
}

fn run(input: &[u8]) {
    let Some((file, text)) = input.split_first() else { return };
    let ([own, other], file) = (&MODELS[usize::from(file / FILES) % MODELS.len()], file % FILES);
    // With no separator and no escape, a path can't lead out of the scratch folder.
    if matches!(file, 0 | 3 | 4) && scratch::mentions(text, &["/", "\\"]) {
        return;
    }
    let sidecar = match file {
        0 => ("model.anim.toml", text),
        1 => ("model_Anims.xml", text),
        2 => ("model.anim.toml", &b"class = 'Guard'"[..]),
        _ => ("model.anim.toml", BODY.as_bytes()),
    };
    let text_if = |chosen: u8, usual: &'static str| if file == chosen { text } else { usual.as_bytes() };
    scratch::fill(&[
        ("model.glb", own),
        ("other.glb", other),
        sidecar,
        ("classes.toml", text_if(2, CLASSES)),
        ("other.anim.toml", text_if(3, LIBRARY)),
        ("shared.toml", text_if(4, SHARED)),
    ]);
    let model = scratch::folder().join("model.glb");
    if file == 2 {
        let _ = import::Classes::open(scratch::folder()).and_then(|classes| classes.to_rust());
    }
    let Ok(source) = import::read(&model).inspect_err(|error| trace(format_args!("{error}"))) else { return };
    match source.build() {
        Ok(built) => {
            let height = built.skeleton().stature().map(|stature| stature.height);
            if let Some((wanted, height)) = source.height.zip(height) {
                assert!((height / wanted - 1.0).abs() < 1e-3, "it is {height} m tall, and not {wanted}");
            }
            exercise::library(&Library::from(built), Trust::Baked);
        }
        Err(error) => trace(format_args!("{error}")),
    }
    if import::set_class(&model, "Guard").is_ok() && file != 2 {
        let edited = import::read(&model).expect("a sidecar that was read is still read after `set_class`");
        assert_eq!(edited.class.map(|class| class.name).as_deref(), Some("Guard"));
        assert!(edited.clips.len() >= source.clips.len(), "`set_class` lost a clip");
    }
}

fuzz_target!(init: seeds::plant(seeds), |input: &[u8]| run(input));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::sidecar)
});
