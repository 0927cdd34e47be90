//! A progress bar on standard error, if that is a terminal.

use std::io::{self, IsTerminal};

use super::terminal::write;

const WIDTH: usize = 30;
/// Back to the start of the line, and erase it.
const CLEAR: &str = "\r\x1b[K";

/// Dropping it erases it.
pub(crate) struct ProgressBar {
    is_shown: bool,
}

impl ProgressBar {
    pub(crate) fn new() -> Self {
        Self { is_shown: io::stderr().is_terminal() }
    }

    pub(crate) fn show(&self, done: usize, all: usize) {
        let filled = (done * WIDTH).checked_div(all).unwrap_or_default().min(WIDTH);
        self.write(&format!("{CLEAR}[{}{}] {done}/{all}", "#".repeat(filled), "-".repeat(WIDTH - filled)));
    }

    fn write(&self, text: &str) {
        if self.is_shown {
            // There is nowhere left to report that standard error is broken.
            let _ = write(&mut io::stderr().lock(), text);
        }
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        self.write(CLEAR);
    }
}
