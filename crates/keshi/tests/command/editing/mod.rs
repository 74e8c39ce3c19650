//! `keshi --lsp`.

mod client;
mod protocol;
mod questions;
mod renaming;

/// Neovim is set up as the manual says, and makes every request.
#[test]
#[ignore = "needs Neovim 0.11 or later, as NVIM_PROGRAM or on the PATH"]
fn a_real_editor_gets_every_answer() {
    let page = std::fs::read_to_string(crate::root().join("docs/editors.md")).unwrap();
    let settings = crate::manual::blocks(&page, "lua").next().unwrap();
    let (home, project) = (crate::checking::directory_of(&[("init.lua", settings)]), tempfile::tempdir().unwrap());
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_keshi")).parent().unwrap();

    let mut editor = crate::command(&std::env::var("NVIM_PROGRAM").unwrap_or("nvim".into()));
    editor.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    editor.env("HOME", home.path()).env("KESHI_PERL_LIB", "").current_dir(&project);
    editor.args(["--headless", "-n", "-u"]).arg(home.path().join("init.lua"));
    let output = editor.arg("-l").arg(crate::root().join("tests/editor/neovim.lua")).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && printed.contains("every request was answered"), "{printed}");
}
