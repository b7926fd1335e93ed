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
