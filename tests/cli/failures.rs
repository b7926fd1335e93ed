use crate::Folder;
use std::process::Stdio;

#[test]
fn bad_values_are_refused_by_name() {
    let folder = Folder::new();
    for (line, cause) in [
        ("trace bare.gltf --clip Tak --steps 1", "did you mean \"Take\"?"),
        ("trace puppet.gltf --clip Take --steps 1", "the sidecar's clips replace that take"),
        ("render puppet.gltf --clip Take -o out.png", "the sidecar's clips replace that take"),
        ("trace bare.gltf --clip Take --steps 5,NaN", "step 1 of --steps"),
        ("trace bare.gltf --clip Take --steps -1,2", "step 0 of --steps"),
        ("trace bare.gltf --clip Take --steps 1,,2", "--steps"),
        ("trace bare.gltf --clip Take --steps 1 --speed -1001", "speed is -1001"),
        ("trace bare.gltf --clip Take --steps 1 --from 3", "from 0 to 2"),
        ("trace bare.gltf --clip Take --steps 1 --mode bounce", "ping-pong"),
        ("pose bare.gltf --index 2 --time 0", "no clip at index 2"),
        ("pose bare.gltf --clip Take --time NaN", "NaN"),
        ("pose bare.gltf --time 0", "--clip"),
        ("pose bare.gltf --clip Take --index 0 --time 0", "--index"),
        ("simulate --players -1", "--players"),
        ("simulate --players 99999999999", "--players"),
        ("simulate --seconds -1", "--seconds"),
        ("simulate --threads 0", "--threads"),
        ("simulate --simd mmx", "avx2"),
    ] {
        folder.refuses(line, cause);
    }
}

#[test]
fn bad_files_are_refused_by_name_by_every_command() {
    let folder = Folder::new();
    folder.write("short.glb", "glTF");
    folder.write("notes.txt", "not a model");
    folder.write("bare.anim.toml", "\nfsp = 30\n");
    let commands = ["inspect", "simulate", "pose --index 0 --time 0", "trace --index 0 --steps 1", "render -o out.png"];
    for command in commands {
        for file in ["missing.glb", "short.glb", "notes.txt"] {
            folder.refuses(&format!("{command} {file}"), file);
        }
        folder.refuses(&format!("{command} bare.gltf"), "bare.anim.toml:2");
        folder.refuses(&format!("{command} --schema notes.txt"), "notes.txt");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    for line in ["trace bare.gltf --index 0 --steps 80000", "trace bare.gltf --index 0 --steps 80000 --json", "inspect"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap().as_str()), (Some(0), ""));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Folder::new().command("inspect bare.gltf").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("can't write to standard output"));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_file_whole() {
    let folder = Folder::new();
    for (line, file) in [
        ("render bare.gltf --frames 1 --size 32x32 -o", "out.png"),
        ("render bare.gltf --frames 1 --size 32x32 -o", "out.gif"),
        ("pack bare.gltf -o", "out.pack"),
        ("codegen -o", "out.rs"),
    ] {
        folder.write(file, "old");
        let files = || std::fs::read_dir(folder.path("")).unwrap().count();
        let before = files();
        // With a size limit of 0, a file can be made and emptied, but not written to.
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {line} {file}");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_throng")]).current_dir(folder.path("")).output();
        let output = output.unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(file), "{output:?}");
        assert_eq!(std::fs::read(folder.path(file)).unwrap(), b"old", "{file}");
        assert_eq!(files(), before);
    }
}

#[cfg(unix)]
#[test]
fn no_command_prints_a_name_s_control_characters() {
    const NAME: &str = "a\u{1b}]0;b\u{7}\u{9b}2J\r\u{202e}c\nforged";
    let folder = Folder::new();
    std::fs::copy(folder.path("bare.gltf"), folder.path(&format!("{NAME}.gltf"))).unwrap();
    for line in [
        "inspect @.gltf",
        "inspect @.gltf --json",
        "inspect @.glb",
        "simulate @.gltf --players 1 --seconds 0.1",
        "render @.gltf --frames 1 --size 32x32 -o @.png",
        "render @.gltf -o @.txt",
        "pack @.gltf -o @.pack",
        "pack bare.gltf -o @.pack",
        "set-class @.gltf Puppet",
        "check @.gltf",
        "check @.gltf --json",
        "codegen -o @.rs",
    ] {
        let output = folder.command(&line.replace('@', NAME)).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("forged"), "`{line}` doesn't show the name: {text:?}");
        assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "`{line}`: {text:?}");
        assert!(!text.contains("\nforged"), "`{line}`: {text:?}");
    }
    assert_eq!(folder.json(&format!("inspect {NAME}.gltf"))["name"], NAME);

    // As on a terminal, where clap colours its errors.
    let output = folder.command(&format!("inspect bare.gltf {NAME}")).env("CLICOLOR_FORCE", "1").output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(text.contains("unexpected argument") && !text.contains(['\u{7}', '\u{9b}', '\u{202e}']), "{text:?}");
}
