//! HTTP by hand: clients that stall, and a proxy that fails.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::Registry;
use super::registry::{ADMIN_TOKEN, request};

pub struct Connection(pub BufReader<TcpStream>);

impl Connection {
    pub fn to(registry: &Registry) -> Self {
        let stream = TcpStream::connect(registry.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(300))).unwrap();
        Self(BufReader::new(stream))
    }

    /// Sends the head of an admin's upload. `framing` is a `content-length` or `transfer-encoding` header.
    pub fn upload(registry: &Registry, path: &str, framing: &str) -> Self {
        let mut connection = Self::to(registry);
        let head = format!(
            "PUT {path} HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {ADMIN_TOKEN}\r\nexpect: 100-continue\r\n{framing}\r\n\r\n"
        );
        assert!(connection.send(head.as_bytes()));
        connection
    }

    /// An upload of `length` bytes whose body the server is waiting for.
    pub fn admitted(registry: &Registry, path: &str, length: usize) -> Self {
        let mut connection = Self::upload(registry, path, &format!("content-length: {length}"));
        connection.expect(100, "");
        connection
    }

    pub fn send(&mut self, bytes: &[u8]) -> bool {
        self.0.get_mut().write_all(bytes).is_ok()
    }

    /// Whether anything has come, without waiting for it.
    pub fn has_reply(&self) -> bool {
        let socket = self.0.get_ref();
        socket.set_nonblocking(true).unwrap();
        let is_silent = socket
            .peek(&mut [0])
            .is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock);
        socket.set_nonblocking(false).unwrap();
        !is_silent
    }

    /// A request's or a reply's head and body. Both are empty once the other side has hung up.
    pub fn receive(&mut self) -> (String, Vec<u8>) {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && self.0.read_line(&mut head).unwrap() > 0 {}
        let mut body =
            vec![0; header(&head, "content-length").map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body).unwrap();
        (head, body)
    }

    #[track_caller]
    pub fn expect(&mut self, status: u16, text: &str) {
        let (head, body) = self.receive();
        let reply = head + &String::from_utf8_lossy(&body);
        assert!(
            reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(text),
            "{reply}"
        );
    }
}

fn header<'h>(head: &'h str, name: &str) -> Option<&'h str> {
    head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

#[derive(Clone, Copy)]
pub enum Mishap {
    /// The request is not passed on.
    Refuse(u16),
    /// The registry does the work, and its reply is lost.
    LoseReply,
}

/// Stands before a registry, and keeps the head of each request.
pub struct Proxy {
    pub url: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    /// The first requests that are not reads meet `mishaps`, one each.
    pub fn before(registry: &Registry, mishaps: &[Mishap]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            heads: Arc::default(),
        };
        let (upstream, heads, mut mishaps) =
            (registry.url.clone(), proxy.heads.clone(), Vec::from(mishaps).into_iter());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut client = Connection(BufReader::new(stream.unwrap()));
                let (head, body) = client.receive();
                let [method, path, ..] = head.split(' ').collect::<Vec<_>>()[..] else { continue };
                heads.lock().unwrap().push(head.clone());
                let pass_on = || {
                    let headers = ["authorization", "content-type"]
                        .map(|name| Some((name, header(&head, name)?)));
                    let headers: Vec<_> = headers.into_iter().flatten().collect();
                    let answer =
                        request(method, &format!("{upstream}{path}"), &headers, &body).unwrap();
                    (answer.status, answer.body)
                };
                let (status, body) = match (method != "GET").then(|| mishaps.next()).flatten() {
                    None => pass_on(),
                    Some(Mishap::Refuse(status)) => (status, Vec::new()),
                    Some(Mishap::LoseReply) => {
                        pass_on();
                        continue;
                    }
                };
                let head = format!(
                    "HTTP/1.1 {status} -\r\nconnection: close\r\nretry-after: 0\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                client.send(&[head.into_bytes(), body].concat());
            }
        });
        proxy
    }

    /// How many requests had `text` in their head.
    pub fn saw(&self, text: &str) -> usize {
        self.heads.lock().unwrap().iter().filter(|head| head.contains(text)).count()
    }
}
