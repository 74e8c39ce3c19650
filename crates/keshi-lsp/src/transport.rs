//! Messages in and out. The reader of `lsp-server` stops at the first that is malformed, so this has its own.

use lsp_server::{ErrorCode, Message, Notification, RequestId};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Room for the largest file that is checked, with its escapes.
const LARGEST_MESSAGE: u64 = 256 << 20;

const LONGEST_HEADER: u64 = 4096;

/// A message, or what is wrong with it.
pub type Incoming = Result<Message, (ErrorCode, String)>;

pub struct Inbox {
    receiver: Receiver<Incoming>,
    waiting: VecDeque<Incoming>,
}

/// `None` at the end of the input. Whatever is not a header is passed over until one comes.
fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let mut length = None;
    let length = loop {
        let mut line = Vec::new();
        input.take(LONGEST_HEADER).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, number)), _) => length = number.trim().parse::<u64>().ok(),
            (None, Some(length)) if line.trim().is_empty() => break length,
            _ => {}
        }
    };
    if length > LARGEST_MESSAGE {
        // The body has no line that looks like a header, so it is passed over too.
        return Some(Err((
            ErrorCode::InvalidRequest,
            format!("a message may have at most {} MiB", LARGEST_MESSAGE >> 20),
        )));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(serde_json::from_slice(&body).map_err(|error| {
        (if error.is_data() { ErrorCode::InvalidRequest } else { ErrorCode::ParseError }, error.to_string())
    }))
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

pub fn notify(method: &str, params: Value) -> io::Result<()> {
    send(Notification { method: method.into(), params })
}

/// The answer to a message whose id is not known, which a [`Message`] cannot be.
pub fn reject((code, message): (ErrorCode, String)) -> io::Result<()> {
    let body =
        json!({ "jsonrpc": "2.0", "id": null, "error": { "code": code as i32, "message": message } }).to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush())
}

impl Inbox {
    pub fn open() -> io::Result<Inbox> {
        let (sender, receiver) = channel();
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            std::iter::from_fn(|| read(&mut input)).try_for_each(|incoming| sender.send(incoming)).ok()
        })?;
        Ok(Inbox { receiver, waiting: VecDeque::new() })
    }

    pub fn is_empty(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.is_empty()
    }

    pub fn take(&mut self, patience: Duration) -> Result<Incoming, RecvTimeoutError> {
        self.waiting.pop_front().map_or_else(|| self.receiver.recv_timeout(patience), Ok)
    }

    /// Whether a message that has come since a request takes it back.
    pub fn cancels(&mut self, id: &RequestId) -> bool {
        let is_cancel = |incoming: &Incoming| {
            let Ok(Message::Notification(notification)) = incoming else { return false };
            notification.method == "$/cancelRequest" && notification.params["id"] == json!(id)
        };
        !self.is_empty() && self.waiting.iter().any(is_cancel)
    }
}
