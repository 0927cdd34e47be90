//! What every fuzz target shares. `CONTRIBUTING.md` says how to run them.

/// Makes `check` the fuzz target under cargo-fuzz. In any other build, the program runs it on the files that it is
/// given.
#[macro_export]
macro_rules! target {
    ($check:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $check(bytes));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            std::env::args_os().skip(1).try_for_each(|path| std::fs::read(path).map(|bytes| $check(&bytes)))
        }
    };
}
