//! A TOML sidecar, an XNA sidecar or `classes.toml`, beside a tiny model: built, played, and moved to another class.
//!
//! The input's first byte says which file the rest is.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use std::sync::LazyLock;
use throng::{Library, import};
use throng_fuzz::{exercise, glb::Glb, mutate, scratch, seeds};

static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| Glb::biped().to_bytes());
const CLASSES: &str = include_str!("../seeds/classes.toml");

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        (0, include_str!("../seeds/clips.anim.toml")),
        (0, include_str!("../seeds/logic.anim.toml")),
        (0, "# Only this\r\ntakes_from = 'other.glb'\r\nclass = 'Biped'\r\n[[clip]]\r\nname = 'Walk'\r\ntake = 0\r\n"),
        (1, include_str!("../seeds/model_Anims.xml")),
        (2, CLASSES),
    ];
    let wide = |text: &str| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms = texts.iter().map(|&(file, text)| (file, text.as_bytes().to_vec()));
    let forms = forms.chain(texts[2..].iter().map(|&(file, text)| (file, wide(text))));
    forms.map(|(file, bytes)| [vec![file], bytes].concat()).collect()
}

fn run(input: &[u8]) {
    let Some((file, text)) = input.split_first() else { return };
    let (sidecar, classes) = match file % 3 {
        // With no separator and no escape, a path can't lead out of the scratch folder.
        0 if scratch::mentions(text, &["/", "\\"]) => return,
        0 => (("model.anim.toml", text), CLASSES.as_bytes()),
        1 => (("model_Anims.xml", text), CLASSES.as_bytes()),
        _ => (("model.anim.toml", &b"class = 'Guard'"[..]), text),
    };
    scratch::fill(&[("model.glb", &MODEL), ("other.glb", &MODEL), sidecar, ("classes.toml", classes)]);
    let model = scratch::folder().join("model.glb");
    if file % 3 == 2 {
        let _ = import::Classes::open(scratch::folder()).and_then(|classes| classes.to_rust());
    }
    let Ok(source) = import::read(&model) else { return };
    match source.build() {
        Ok(built) => exercise::library(&Library::from(built)),
        Err(error) => drop(error.to_string()),
    }
    if import::set_class(&model, "Guard").is_ok() && file % 3 != 2 {
        let edited = import::read(&model).expect("a sidecar that was read is still read after `set_class`");
        assert_eq!(edited.class.map(|class| class.name).as_deref(), Some("Guard"));
        assert!(edited.clips.len() >= source.clips.len(), "`set_class` lost a clip");
    }
}

fuzz_target!(init: seeds::plant(seeds), |input: &[u8]| run(input));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::text)
});
