//! The C API, through extensions of our own. Each expects what perl 5.44 gives.

/// Builds an extension, and runs its test with and without machine code.
fn check(name: &str) {
    for jit in ["off", "always"] {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = crate::keshi();
        command.current_dir(crate::root().join("crates/keshi/tests/extension")).env("KESHI_JIT", jit);
        let output =
            command.env("XDG_CACHE_HOME", scratch.path()).args(["run.pl", name]).arg(scratch.path()).output().unwrap();
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let passed = printed.lines().filter(|line| line.starts_with("ok ")).count();
        let is_whole = passed > 0 && printed.lines().any(|line| line == format!("1..{passed}"));
        assert!(output.status.success() && is_whole && errors.is_empty(), "{printed}{errors}");
    }
}

macro_rules! extensions {
    ($($name:ident)*) => {$(
        #[test]
        #[ignore = "needs xsubpp from Debian's Perl library, and a C++ compiler"]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

extensions! { calls classes formats handles heap layers magic numbers pads text threads values }
