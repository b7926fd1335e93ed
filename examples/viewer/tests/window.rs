//! The command, in a real window.

use std::{
    process::{Child, Command},
    thread::sleep,
    time::Duration,
};

/// Ends the viewer even if the test fails.
struct Viewer(Child);

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn xdotool(args: &[&str]) -> Option<String> {
    let output = Command::new("xdotool").args(args).output().expect("xdotool is needed");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn wait_for<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let found = (0..1_200).find_map(|_| {
        sleep(Duration::from_millis(100));
        poll()
    });
    found.unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

#[test]
#[ignore = "needs xdotool and an X server of its own: run it under xvfb-run"]
fn the_window_shows_timings_survives_input_and_closes_on_escape() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng-viewer"));
    let mut viewer = Viewer(command.args(["--players", "30", "--near", "10", "--poses", "gpu"]).spawn().unwrap());
    let window = &wait_for("timings in the title", || xdotool(&["search", "--name", "10 live, 20 baked . frame"]));

    xdotool(&["windowsize", window, "500", "300", "windowfocus", window]).unwrap();
    xdotool(&["mousemove", "--window", window, "50", "50", "mousedown", "1", "mousemove_relative", "80", "20"])
        .unwrap();
    xdotool(&["mouseup", "1", "click", "4", "set_window", "--name", "waiting", window]).unwrap();
    wait_for("more frames", || xdotool(&["getwindowname", window]).filter(|title| title.contains("frame")));

    xdotool(&["key", "Escape"]).unwrap();
    assert!(wait_for("the viewer to exit", || viewer.0.try_wait().unwrap()).success());
}
