//! The life of the server, and the order in which it does its work.

use crate::client::Client;
use crate::documents::Document;
use crate::transport::{Inbox, notify, reject, send};
use keshi_check::Options;
use keshi_check::editor::{Refusal, Workspace};
use lsp_server::{ErrorCode, Message, Request, Response};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// After this long without a message, it looks for files that have changed on disk.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Server {
    pub client: Client,
    pub workspace: Workspace,
    pub documents: HashMap<PathBuf, Document>,
}

pub struct Failure(pub ErrorCode, pub String);

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        Failure(ErrorCode::InvalidParams, error.to_string())
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Failure {
        match refusal {
            Refusal::Cancelled => Failure(ErrorCode::RequestCanceled, "the request was cancelled".into()),
            Refusal::Because(reason) => Failure(ErrorCode::RequestFailed, reason),
        }
    }
}

enum Stage {
    Starting(Options),
    Running(Box<Server>),
    ShutDown,
}

pub fn serve(mut inbox: Inbox, options: Options) -> io::Result<i32> {
    let mut stage = Stage::Starting(options);
    loop {
        if let Stage::Running(server) = &mut stage {
            while inbox.is_empty() && server.publish_next()? {}
        }
        let incoming = match inbox.take(PATIENCE) {
            Ok(incoming) => incoming,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        match (incoming, &mut stage) {
            (Err(fault), _) => reject(fault)?,
            (Ok(Message::Request(request)), _) => {
                let id = request.id.clone();
                send(match stage.answer(request, &mut inbox) {
                    Ok(result) => Response::new_ok(id, result),
                    Err(Failure(code, message)) => Response::new_err(id, code as i32, message),
                })?;
            }
            (Ok(Message::Notification(notification)), _) if notification.method == "exit" => break,
            (Ok(Message::Notification(notification)), Stage::Running(server)) => {
                if let Err(error) = server.hear(&notification.method, notification.params) {
                    let message = format!("{} was ignored: {error}", notification.method);
                    notify("window/logMessage", json!({ "type": 1, "message": message }))?;
                }
            }
            (Ok(_), _) => {}
        }
    }
    Ok(i32::from(!matches!(stage, Stage::ShutDown)))
}

impl Stage {
    fn answer(&mut self, Request { id, method, params }: Request, inbox: &mut Inbox) -> Result<Value, Failure> {
        match (&mut *self, &*method) {
            (Stage::Starting(options), "initialize") => {
                let (client, mut options) = (Client::new(&params), std::mem::take(options));
                options.paths.clone_from(&client.roots);
                options.include_directories.splice(0..0, client.include_directories.clone());
                let greeting = client.greeting();
                *self = Stage::Running(Box::new(Server {
                    client,
                    workspace: Workspace::new(options),
                    documents: HashMap::new(),
                }));
                Ok(greeting)
            }
            (Stage::Starting(_), _) => {
                Err(Failure(ErrorCode::ServerNotInitialized, "initialize must come first".into()))
            }
            (Stage::ShutDown, _) | (_, "initialize") => {
                Err(Failure(ErrorCode::InvalidRequest, format!("it is too late for {method}")))
            }
            (_, "shutdown") => {
                *self = Stage::ShutDown;
                Ok(Value::Null)
            }
            _ if inbox.cancels(&id) => Err(Refusal::Cancelled.into()),
            (Stage::Running(server), _) => {
                server.workspace.look_at_disk();
                server.answer(&method, params, &mut || inbox.cancels(&id))
            }
        }
    }
}
