//! No template makes the ytt compiler panic. Templates are not run, because only the operator's worker process limits
//! their time and memory.
#![cfg_attr(fuzzing, no_main)]

killick_fuzz::target!(check);

fn check(bytes: &[u8]) {
    if let Ok(template) = std::str::from_utf8(bytes) {
        let _ = killick_ytt::check(template);
    }
}
