//! No template makes the ytt compiler panic. Running one is left out: that has no bound outside the worker's process.
#![cfg_attr(fuzzing, no_main)]

killick_fuzz::target!(check);

fn check(bytes: &[u8]) {
    if let Ok(template) = std::str::from_utf8(bytes) {
        let _ = killick_ytt::check(template);
    }
}
