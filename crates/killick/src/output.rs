//! Writes to the terminal.
