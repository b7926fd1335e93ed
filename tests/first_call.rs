//! The first call of `builtin::model()` in a process. This is a binary of its own so that no other test makes it.
#![cfg(not(target_family = "wasm"))]

use std::{
    sync::{Arc, Barrier, mpsc},
    thread,
    time::Duration,
};
use throng::author::builtin;

#[test]
fn a_thread_and_all_of_rayon_s_can_make_the_first_call_together() {
    let callers = rayon::current_num_threads() + 1;
    let all_running = Arc::new(Barrier::new(callers));
    let (sender, models) = mpsc::channel();
    let call = move |delay| {
        all_running.wait();
        thread::sleep(delay);
        sender.send(builtin::model()).unwrap();
    };
    // The plain thread starts to bake first, and finds every thread of the pool taken by another caller.
    let in_pool = call.clone();
    rayon::spawn_broadcast(move |_| in_pool(Duration::from_millis(100)));
    thread::spawn(move || call(Duration::ZERO));

    for _ in 0..callers {
        let model = models.recv_timeout(Duration::from_secs(300)).expect("a caller is deadlocked");
        assert!(std::ptr::eq(model.skeleton(), builtin::model().skeleton()), "all callers share one model");
    }
}
