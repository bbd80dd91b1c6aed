//! A web server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub struct Mock {
    pub url: String,
    /// The head of each request so far.
    pub requests: Arc<Mutex<Vec<String>>>,
    is_stopped: Arc<AtomicBool>,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl Mock {
    /// `answer` gets a GET's path and query. It gives the status, which further header lines may follow, and the body.
    pub fn start(answer: impl Fn(&str) -> (String, Vec<u8>) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (requests, is_stopped) =
            (Arc::<Mutex<Vec<String>>>::default(), Arc::<AtomicBool>::default());
        let (seen, should_stop) = (requests.clone(), is_stopped.clone());
        let thread = std::thread::spawn(move || {
            for mut stream in
                listener.incoming().flatten().take_while(|_| !should_stop.load(Ordering::SeqCst))
            {
                let lines: Vec<String> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let (status, body) = answer(
                    lines.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default(),
                );
                seen.lock().unwrap().push(lines.join("\n"));
                let head = format!(
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                stream.write_all(&[head.as_bytes(), &body].concat()).ok();
            }
        });
        Self { url, requests, is_stopped, thread: Some(thread) }
    }

    pub fn files(files: Vec<(&'static str, String)>) -> Self {
        Self::start(move |path| match files.iter().find(|(own, _)| *own == path) {
            Some((_, text)) => ("200 OK".to_owned(), text.clone().into_bytes()),
            None => ("404 Not Found".to_owned(), Vec::new()),
        })
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        TcpStream::connect(self.url.trim_start_matches("http://")).ok();
        self.thread.take().map(std::thread::JoinHandle::join);
    }
}
