//! Plays the editor to a running `toscapkg lsp`. It counts positions by code of its own.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::User;

/// Marks the cursor in a test's text.
pub const CURSOR: char = '‸';

pub struct Editor {
    pub process: Child,
    folder: PathBuf,
    messages: Receiver<Value>,
    /// The last id or version that was given out.
    count: i64,
    pub texts: HashMap<String, String>,
    /// The last diagnostics of each URI, with their version.
    pub published: HashMap<String, Value>,
}

pub fn position(text: &str, offset: usize) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
}

/// Panics on a position that the text does not have.
#[track_caller]
pub fn offset(text: &str, position: &Value) -> usize {
    let number = position["line"].as_u64().unwrap() as usize;
    let start: usize = text.split('\n').take(number).map(|line| line.len() + 1).sum();
    let line: Vec<u16> = text.split('\n').nth(number).unwrap().encode_utf16().collect();
    let before = &line[..position["character"].as_u64().unwrap() as usize];
    start + String::from_utf16(before).unwrap().len()
}

#[track_caller]
pub fn range(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

/// `edits` do not overlap.
pub fn apply(text: &str, edits: &Value) -> String {
    let mut edits: Vec<&Value> = edits.as_array().unwrap().iter().collect();
    edits.sort_by_key(|edit| offset(text, &edit["range"]["start"]));
    edits.iter().rev().fold(text.to_owned(), |mut new, edit| {
        new.replace_range(range(text, &edit["range"]), edit["newText"].as_str().unwrap());
        new
    })
}

pub fn path_of(uri: &Value) -> PathBuf {
    url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap()
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut head = String::new();
    input.read_line(&mut head).ok().filter(|read| *read > 0)?;
    let length = head.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
    input.read_line(&mut head).ok()?;
    let mut body = Vec::new();
    input.by_ref().take(length).read_to_end(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

impl Editor {
    pub fn start(user: &User) -> Self {
        Self::start_in(user, &user.path(""), &[])
    }

    pub fn start_in(user: &User, folder: &Path, arguments: &[&str]) -> Self {
        let log = std::fs::File::create(user.path("../server.log")).unwrap();
        let mut command = user.command(&[&["lsp"], arguments].concat());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(process.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let (texts, published) = Default::default();
        let mut editor =
            Self { process, folder: folder.to_owned(), messages, count: 0, texts, published };
        editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": {}}));
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, file: &str) -> String {
        url::Url::from_file_path(self.folder.join(file)).unwrap().into()
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let head = format!("Content-Length: {}\r\n\r\n", body.len());
        self.process.stdin.as_mut().unwrap().write_all(&[head.as_bytes(), body].concat()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_bytes(
            json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().as_bytes(),
        );
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(Duration::from_secs(180));
        let message =
            message.unwrap_or_else(|error| panic!("{error}, after {:#?}", self.published));
        if message["method"] == "textDocument/publishDiagnostics" {
            let params = &message["params"];
            self.published.insert(params["uri"].as_str().unwrap().to_owned(), params.clone());
        }
        message
    }

    /// The whole reply, which may be an error.
    pub fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params});
        self.send_bytes(request.to_string().as_bytes());
        loop {
            let message = self.receive();
            if message["id"] == self.count {
                return message;
            }
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.try_request(method, params);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    /// Opens the file with `text`, or gives it that text. Gives the parameters for a request at its
    /// cursor, if it has one.
    pub fn set(&mut self, file: &str, text: &str) -> Value {
        let (cursor, text) = (text.find(CURSOR).unwrap_or(0), text.replace(CURSOR, ""));
        self.count += 1;
        let mut document = json!({"uri": self.uri(file), "version": self.count});
        if self.texts.insert(file.to_owned(), text.clone()).is_some() {
            let change = json!({"textDocument": document, "contentChanges": [{"text": text}]});
            self.notify("textDocument/didChange", change);
        } else {
            (document["languageId"], document["text"]) = (json!("yaml"), json!(text));
            self.notify("textDocument/didOpen", json!({"textDocument": document}));
        }
        self.at(file, cursor)
    }

    pub fn at(&self, file: &str, offset: usize) -> Value {
        json!({"textDocument": {"uri": self.uri(file)}, "position": position(&self.texts[file], offset)})
    }

    /// As a keystroke does. Gives the new version.
    pub fn replace(&mut self, file: &str, old: std::ops::Range<usize>, new: &str) -> i64 {
        let text = self.texts.get_mut(file).unwrap();
        let range = json!({"start": position(text, old.start), "end": position(text, old.end)});
        text.replace_range(old, new);
        self.count += 1;
        let document = json!({"uri": self.uri(file), "version": self.count});
        let change =
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": new}]});
        self.notify("textDocument/didChange", change);
        self.count
    }

    /// `event` is `didSave` or `didClose`.
    pub fn tell(&mut self, event: &str, file: &str) {
        self.notify(
            &format!("textDocument/{event}"),
            json!({"textDocument": {"uri": self.uri(file)}}),
        );
    }

    /// Waits until what was last published for the file is as wanted, and gives its diagnostics.
    #[track_caller]
    pub fn wait(&mut self, file: &str, is_wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let uri = self.uri(file);
        while !self.published.get(&uri).is_some_and(&is_wanted) {
            self.receive();
        }
        self.published[&uri]["diagnostics"].as_array().unwrap().clone()
    }

    /// The diagnostics of the file with this text.
    #[track_caller]
    pub fn check(&mut self, file: &str, text: &str) -> Vec<Value> {
        self.set(file, text);
        let version = self.count;
        self.wait(file, |published| published["version"] == version)
    }

    /// Waits until the file has just the diagnostics with these codes.
    #[track_caller]
    pub fn wait_for(&mut self, file: &str, codes: &[&str]) -> Vec<Value> {
        self.wait(file, |published| {
            published["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]).eq(codes)
        })
    }

    /// A request at the cursor in `text`.
    #[track_caller]
    pub fn ask(&mut self, method: &str, file: &str, text: &str) -> Value {
        let at = self.set(file, text);
        self.request(&format!("textDocument/{method}"), at)
    }

    /// Ends the session, in which nothing may have panicked.
    #[track_caller]
    pub fn finish(mut self, user: &User) -> HashMap<String, Value> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        assert!(self.process.wait().unwrap().success());
        let log = user.read("../server.log");
        assert!(!log.contains("panicked"), "{log}");
        std::mem::take(&mut self.published)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
