//! `keshi --lsp`: the Language Server Protocol, on standard input and output.
//!
//! Invariant: every request gets one answer, and only `exit` or the end of the input ends the server.
//!
//! One thread reads messages. Another answers them in order, and works out findings whenever none is waiting, so a
//! burst of edits is checked once.

mod client;
mod documents;
mod positions;
mod requests;
mod server;
mod transport;

use keshi_check::Options;

/// Serves one editor, and returns the exit status.
pub fn run(options: Options) -> std::io::Result<i32> {
    let inbox = transport::Inbox::open()?;
    let serve = move || server::serve(inbox, options);
    let server = std::thread::Builder::new().stack_size(keshi_check::STACK_SIZE).spawn(serve)?;
    server.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
