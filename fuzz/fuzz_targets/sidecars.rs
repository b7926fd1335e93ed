//! A TOML sidecar, an XNA sidecar or `classes.toml`, beside a tiny model: built, played, and moved to another class.
//!
//! The input's first byte says which file the rest is. A sidecar can include `other.glb`, which has markup of its own, and
//! `shared.toml`. The input can also be that library's sidecar, or `shared.toml`.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use std::sync::LazyLock;
use throng::{Library, import};
use throng_fuzz::{exercise, glb::Glb, mutate, scratch, seeds};

static MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| Glb::biped().to_bytes());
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
    ];
    let wide = |text: &str| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms = texts.iter().map(|&(file, text)| (file, text.as_bytes().to_vec()));
    let forms = forms.chain(texts[3..].iter().map(|&(file, text)| (file, wide(text))));
    forms.map(|(file, bytes)| [vec![file], bytes].concat()).collect()
}

fn run(input: &[u8]) {
    let Some((file, text)) = input.split_first() else { return };
    let file = file % 5;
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
        ("model.glb", &MODEL),
        ("other.glb", &MODEL),
        sidecar,
        ("classes.toml", text_if(2, CLASSES)),
        ("other.anim.toml", text_if(3, LIBRARY)),
        ("shared.toml", text_if(4, SHARED)),
    ]);
    let model = scratch::folder().join("model.glb");
    if file == 2 {
        let _ = import::Classes::open(scratch::folder()).and_then(|classes| classes.to_rust());
    }
    let Ok(source) = import::read(&model) else { return };
    match source.build() {
        Ok(built) => exercise::library(&Library::from(built)),
        Err(error) => drop(error.to_string()),
    }
    if import::set_class(&model, "Guard").is_ok() && file != 2 {
        let edited = import::read(&model).expect("a sidecar that was read is still read after `set_class`");
        assert_eq!(edited.class.map(|class| class.name).as_deref(), Some("Guard"));
        assert!(edited.clips.len() >= source.clips.len(), "`set_class` lost a clip");
    }
}

fuzz_target!(init: seeds::plant(seeds), |input: &[u8]| run(input));
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate::with(data, size, most, seed, mutate::text)
});
