//! glTF files as people really save them, and where their buffers may come from.

use crate::{
    rig::{Rig, assert_near, assert_refused, with_file},
    write::{
        fbx::{Fbx, LINEAR, ROOT},
        gltf::Gltf,
    },
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;
use std::fs;

#[track_caller]
fn assert_slides(rig: Rig) {
    assert_near(rig.position("a", 0.5), [5.0, 0.0, 0.0]);
}

fn embedded() -> String {
    let gltf = Gltf::slide();
    gltf.text(&format!("data:application/octet-stream;base64,{}", STANDARD.encode(&gltf.bin)))
}

#[test]
fn a_byte_order_mark_crlf_and_utf16_change_nothing() {
    let text = format!("\u{feff}{}", embedded().replace('\n', "\r\n"));
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(to_bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_slides(with_file("model.gltf", bytes, Rig::open));
    }
}

#[test]
fn the_content_decides_between_glb_and_json_whatever_the_name() {
    assert_slides(with_file("Söldner 兵.GLB", Gltf::slide().glb(), Rig::open));
    assert_slides(with_file("model.gltf", Gltf::slide().glb(), Rig::open));
    assert_slides(with_file("model.glb", embedded(), Rig::open));
}

#[test]
fn a_model_opens_by_its_content_under_any_name() {
    let mut fbx = Fbx::new(0, 30);
    let bone = fbx.bone("a", ROOT, &[]);
    fbx.curve(bone, "Lcl Translation", "X", LINEAR, &[(0, 0.0), (30, 10.0)]);
    for name in ["model.vrm", "model.VRMA", "model", "model.fbx", "model.glb"] {
        for bytes in [Gltf::slide().glb(), fbx.text().into_bytes()] {
            with_file(name, bytes, |path| {
                assert_slides(Rig::open(path));
                assert_eq!(throng::open(path).unwrap().models()[0].name(), "model");
            });
        }
    }
}

#[test]
fn a_folder_gives_its_avatars_but_neither_backups_nor_an_avatar_beside_its_own_export() {
    with_file("alone.vrm", Gltf::slide().glb(), |path| {
        fs::write(path.with_extension("anim.toml"), "[[clip]]\nname = 'Cut'").unwrap();
        for (name, gltf) in [("both.vrm", Gltf::slide()), ("both.glb", Gltf::skinned()), ("old.bak", Gltf::slide())] {
            fs::write(path.with_file_name(name), gltf.glb()).unwrap();
        }
        let library = throng::open(path.parent().unwrap()).unwrap();
        assert_eq!(library.models().iter().map(|model| model.name()).collect::<Vec<_>>(), ["alone", "both"]);
        assert!(library.models()[0].clip("Cut").is_ok());
        assert_eq!(library.models()[1].skeleton().skins().len(), 1);
    });
}

#[test]
fn utf16_needs_no_mark_and_a_stray_byte_in_unread_text_is_harmless() {
    let utf16: Vec<u8> = embedded().encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_slides(with_file("model.gltf", utf16, Rig::open));
    let latin1 = [&b"{\"extras\": \"\xa9\","[..], &embedded().as_bytes()[1..]].concat();
    assert_slides(with_file("model.gltf", latin1, Rig::open));
}

#[test]
fn a_later_minor_version_opens_if_it_needs_no_later_reader() {
    assert_slides(Gltf::slide().with("/asset", json!({ "version": "2.9", "minVersion": "2.0" })).open());
}

#[test]
fn data_uris_may_be_unpadded_or_not_base64() {
    let gltf = Gltf::slide();
    let percent: String = gltf.bin.iter().map(|byte| format!("%{byte:02x}")).collect();
    let unpadded = STANDARD.encode(&gltf.bin).trim_end_matches('=').to_owned();
    for uri in [format!("data:,{percent}"), format!("DATA:application/gltf-buffer;base64,{unpadded}")] {
        assert_slides(with_file("model.gltf", gltf.text(&uri), Rig::open));
    }
}

#[test]
fn buffer_paths_may_be_encoded_unencoded_or_in_other_folders() {
    let gltf = Gltf::slide();
    let cases = [
        ("my%20keys%C3%A9.bin", "my keysé.bin"),
        ("my keysé 兵.bin", "my keysé 兵.bin"),
        ("100%.bin", "100%.bin"),
        ("a%20b.bin", "a%20b.bin"),
        ("./data/../data/keys.bin", "data/keys.bin"),
        ("data\\keys.bin", "data/keys.bin"),
    ];
    for (uri, file) in cases {
        with_file("model.gltf", gltf.text(uri), |path| {
            fs::create_dir(path.with_file_name("data")).unwrap();
            fs::write(path.with_file_name(file), &gltf.bin).unwrap();
            assert_slides(Rig::open(path));
        });
    }
}

#[test]
fn a_buffer_url_is_refused_and_never_fetched() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let host = server.local_addr().unwrap();
    for uri in
        [format!("http://{host}/keys.bin"), format!("http%3A%2F%2F{host}/keys.bin"), format!("//{host}/keys.bin")]
    {
        with_file("model.gltf", Gltf::slide().text(&uri), |path| assert_refused(path, "is not a relative path"));
    }
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn an_absolute_buffer_path_is_refused_even_if_the_file_is_there() {
    let gltf = Gltf::slide();
    with_file("keys.bin", &gltf.bin, |buffer| {
        let buffer = buffer.to_str().unwrap();
        for uri in
            [buffer.to_owned(), format!("file://{buffer}"), buffer.replace('/', "\\"), buffer.replace('/', "%2F")]
        {
            with_file("model.gltf", gltf.text(&uri), |path| assert_refused(path, "is not a relative path"));
        }
    });
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_without_waiting_for_a_writer() {
    with_file("model.gltf", Gltf::slide().text("keys.bin"), |path| {
        let pipes = ["keys.bin", "pipe.glb", "pipe.fbx"].map(|name| path.with_file_name(name));
        assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
        for model in [path, &pipes[1], &pipes[2]] {
            assert_refused(model, "not a regular file");
        }
    });
}

#[test]
fn a_missing_or_short_buffer_is_named() {
    let gltf = Gltf::slide();
    with_file("model.gltf", gltf.text("keys.bin"), |path| {
        assert_refused(path, "keys.bin\": can't read the file");
        fs::write(path.with_file_name("keys.bin"), &gltf.bin[..20]).unwrap();
        assert_refused(path, "keys.bin\": it is cut short: it holds 20 of 32 bytes");
    });
}

#[test]
fn textures_and_material_extensions_never_stop_a_model() {
    let mut gltf = Gltf::slide();
    let buffer = gltf.push("buffers", json!({ "uri": "absent.bin", "byteLength": 9 }));
    let view = gltf.push("bufferViews", json!({ "buffer": buffer, "byteLength": 9 }));
    let required =
        ["KHR_texture_basisu", "KHR_materials_pbrSpecularGlossiness", "EXT_texture_webp", "ACME_materials_fur"];
    let gltf = gltf.with("/images", json!([{ "uri": "absent.png" }, { "bufferView": view }]));
    assert_slides(
        gltf.with("/extensionsRequired", json!(required)).with("/extensionsUsed", json!(["ACME_physics"])).open(),
    );
}

#[test]
fn integers_may_be_written_as_decimals_and_names_as_null() {
    assert_slides(Gltf::slide().with("/accessors/0/count", json!(2.0)).with("/animations/0/name", json!(null)).open());
}
