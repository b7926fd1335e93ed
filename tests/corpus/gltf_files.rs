//! glTF files as people really save them, and where their buffers may come from.

use crate::{
    rig::{Rig, assert_near, assert_refused, with_file},
    write::gltf::Gltf,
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
