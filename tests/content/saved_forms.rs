//! Files as people really save them give the clean result, and the limits hold.

use crate::project::*;

const TOML: &str = "fps = 10 # as exported\n\n[[clip]]\nname = \"Aim\"\ntake = \"Fire\"\nframes = [0, 10]\n\n\
    [[clip]]\nname = \"Dégainer\"\ntake = \"Fire\"\nframes = [15, 40]\n\n[[clip.event]]\nname = \"Bang\"\nframe = 20\n";

fn with(sidecar: &str, content: impl AsRef<[u8]>) -> Project {
    let project = Project::soldier("");
    project.remove("soldier.anim.toml");
    project.write(sidecar, content);
    project
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

#[test]
fn any_unicode_encoding_and_line_ending_reads_the_same() {
    for (file, text) in [("soldier.anim.toml", TOML), ("soldier_Anims.xml", XNA)] {
        let (crlf, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{text}"));
        let mut forms = vec![text.into(), crlf.into_bytes(), marked.clone().into_bytes(), text.trim_end().into()];
        for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            forms.extend([utf16(&marked, bytes), utf16(text, bytes)]);
        }
        for (index, form) in forms.iter().enumerate() {
            assert_eq!(outline(&with(file, form).open("soldier.gltf")), XNA_CLIPS, "{file}, form {index}");
        }
    }
}

#[test]
fn xml_reads_the_same_however_it_is_laid_out() {
    let forms = [
        XNA.replace(">Aim<", ">\n   Aim\t<").replace(">15<", "> 15 <").replace(">Fire<", "> Fire\u{a0}<").into_bytes(),
        XNA.replace(">15<", ">1<!-- was 12 -->5<").replace("Bang", "<![CDATA[Bang]]>").replace('é', "&#233;").into(),
        XNA.replace("</EndFrame>\n      </Item>", "</EndFrame><Events Null=\"true\" /></Item>").into(),
        XNA.replace("<XnaContent>", "<XnaContent xmlns:Generic=\"System.Collections.Generic\">").into(),
        format!("\n\n  {XNA}").into(),
        // What a .NET StringWriter declares, whatever the file is then saved as.
        XNA.replace("utf-8", "utf-16").into(),
        latin1(&XNA.replace("utf-8", "Windows-1252")),
    ];
    for (index, form) in forms.iter().enumerate() {
        assert_eq!(outline(&with("soldier_Anims.xml", form).open("soldier.gltf")), XNA_CLIPS, "form {index}");
    }
}

#[test]
fn text_in_an_undeclared_legacy_encoding_is_refused_not_guessed() {
    for (file, text, line) in [("soldier.anim.toml", TOML, ":9:"), ("soldier_Anims.xml", XNA, ":14:")] {
        assert_mentions(&with(file, latin1(text)).fails("check ."), &[line, "not valid UTF-8"]);
    }
}

#[test]
fn file_names_match_in_any_case_and_normalisation() {
    let pairs = [
        ("Soldier.GLTF", "soldier_anims.XML", XNA),
        ("soldier.gltf", "SOLDIER.Anim.TOML", TOML),
        ("Épéiste.v2.gltf", "e\u{301}pe\u{301}iste.v2.anim.toml", TOML),
    ];
    for (model, sidecar, text) in pairs {
        let project = Project::new();
        project.model(model, &[("Idle", 2.0), ("Walk", 1.0), ("Fire", 4.0)]);
        project.write(sidecar, text);
        assert_eq!(outline(&project.open(model)), XNA_CLIPS, "{model}");
        assert_eq!(project.succeeds(&format!("check {sidecar}")).out, "checked 1 model: 0 errors, 0 warnings\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sidecar_belongs_to_the_model_whose_name_it_matches_exactly() {
    let project = with("soldier.anim.toml", TOML);
    project.model("Soldier.gltf", &[("Run", 1.0)]);
    assert_eq!(outline(&project.open("Soldier.gltf")), ["Run 1"]);
    assert_eq!(outline(&project.open("soldier.gltf")), XNA_CLIPS);
}

#[test]
fn decomposed_accents_name_the_same_thing_as_composed_ones() {
    let project = Project::new();
    project.model("e\u{301}lan.gltf", &[("De\u{301}part", 1.0), ("Arrêt", 2.0)]);
    project.write("classes.toml", "['Be\u{302}te']\nrequired = ['Arre\u{302}t', 'Départ']");
    let event = "event = { name = 'Frappe\u{301}', time = 1 }";
    project.write(
        "élan.anim.toml",
        format!("class = 'Bête'\nclip = {{ name = 'Arrêt', take = 'Arre\u{302}t', {event} }}"),
    );
    let model = project.open("e\u{301}lan.gltf");
    assert_eq!((model.name(), model.class()), ("élan", Some("Bête")));
    assert_eq!(outline(&model), ["Arrêt 2 Frappé@1", "Départ 1"]);
}

#[test]
fn a_sidecar_of_no_bytes_is_a_warning() {
    assert_mentions(&with("soldier.anim.toml", "").succeeds("check .").err, &["warning: ", "this sidecar is empty"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let project = Project::soldier("");
    std::fs::File::create(project.path("soldier.anim.toml")).unwrap().set_len((16 << 20) + 1).unwrap();
    assert_mentions(&project.fails("check soldier.gltf"), &["soldier.anim.toml", "the limit is 16777216"]);
}

#[test]
fn deep_nesting_is_refused() {
    let event =
        |data: String| format!("clip = {{ name = \"Walk\", event = {{ name = \"E\", time = 0, data = {data} }} }}");
    let dotted = format!("{{ {} = ", ["k"; 70].join("."));
    let files = [
        (
            "soldier.anim.toml",
            event(format!("{{ type = \"T\", x = {}{} }}", "[".repeat(40), "]".repeat(40))),
            "32 deep",
        ),
        ("soldier.anim.toml", event(format!("{}1{}", dotted.repeat(70), "}".repeat(70))), "32 deep"),
        ("soldier.anim.toml", event("[".repeat(100_000)), "not valid TOML"),
        ("soldier_Anims.xml", format!("{}{}", "<a>".repeat(100_000), "</a>".repeat(100_000)), "32 deep"),
    ];
    for (file, text, cause) in files {
        assert_mentions(&with(file, text).fails("check soldier.gltf"), &[cause]);
    }
}

#[test]
fn a_flood_of_problems_is_cut_short() {
    let keys: String = (0..5_000).map(|key| format!("key{key} = 1\n")).collect();
    let errors = Project::soldier(&keys).fails("check soldier.gltf");
    assert_eq!(errors.lines().count(), 1_001);
    assert_mentions(&errors, &["the rest are not listed"]);
}
