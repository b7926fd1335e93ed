//! Each kind of accident is refused by its own message.

use crate::fixture::*;
use throng::Library;

fn refusal(bytes: &[u8]) -> String {
    Library::from_bytes(bytes).unwrap_err().to_string()
}

#[test]
fn a_pack_cut_anywhere_is_cut_short() {
    let pack = pack();
    for length in 0..pack.len() {
        let message = refusal(&pack[..length]);
        assert!(message.starts_with(&format!("the pack is cut short: it has {length} ")), "{message}");
    }
}

#[test]
fn a_pack_with_any_byte_flipped_is_damaged() {
    let mut pack = pack();
    for at in 0..pack.len() {
        for flip in [1 << (at % 8), 0xff] {
            pack[at] ^= flip;
            assert!(refusal(&pack).starts_with("the pack is damaged"), "byte {at}: {}", refusal(&pack));
            pack[at] ^= flip;
        }
    }
}

#[test]
fn a_pack_with_bytes_added_is_damaged() {
    assert_eq!(refusal(&[&pack()[..], b"\r\n"].concat()), "the pack is damaged: 2 bytes follow its end");
}

#[test]
fn a_newer_pack_says_so_whatever_its_body_holds() {
    let mut pack = [&pack()[..HEADER], b"the future"].concat();
    pack[8] = 3;
    reseal(&mut pack);
    assert!(refusal(&pack).starts_with("the pack is of a newer format, version 3"), "{}", refusal(&pack));
}

#[test]
fn another_kind_of_file_is_not_a_pack() {
    for bytes in [&b"glTF"[..], b"\x89PNG\r\n\x1a\n", &[0; 100]] {
        assert!(refusal(bytes).starts_with("this is not a pack"));
    }
}

#[test]
fn a_file_s_refusal_names_the_file() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let short = folder.path().join("short.pack");
    std::fs::write(&short, &pack()[..100]).unwrap();
    for (path, expected) in [
        (short, "cut short"),
        (folder.path().join("absent.pack"), "can't be read"),
        (folder.path().into(), "not a regular file"),
    ] {
        let message = Library::open_pack(&path).unwrap_err().to_string();
        assert!(message.starts_with(path.to_str().unwrap()) && message.contains(expected), "{message}");
    }
}
