//! A slow link on loopback, which counts the round trips that are made in sequence.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

pub struct Link {
    pub url: String,
    /// The longest chain of requests so far, each made after the one before it was answered.
    longest: Arc<AtomicUsize>,
}

impl Link {
    /// Each request takes `round_trip` longer, and so does each new connection.
    pub fn to(url: &str, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            longest: Arc::default(),
        };
        let (upstream, longest) = (url.replace("http://", ""), link.longest.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (upstream, longest) = (upstream.clone(), longest.clone());
                std::thread::spawn(move || relay(client, &upstream, round_trip, longest));
            }
        });
        link
    }

    /// Since the last call.
    pub fn round_trips(&self) -> usize {
        self.longest.swap(0, SeqCst)
    }
}

fn relay(
    mut client: TcpStream,
    upstream: &str,
    round_trip: Duration,
    longest: Arc<AtomicUsize>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(upstream)?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let (mut replies, mut receiver) = (server.try_clone()?, client.try_clone()?);
    // The place in its chain of the request that is under way, or else 0.
    let place = Arc::new(AtomicUsize::new(0));
    let (answered, record) = (place.clone(), longest.clone());
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = replies.read(&mut buffer)? {
            record.fetch_max(answered.swap(0, SeqCst), SeqCst);
            receiver.write_all(&buffer[..length])?;
        }
        receiver.shutdown(Shutdown::Both)
    });
    let (mut buffer, mut handshake) = (vec![0; 1 << 16], round_trip);
    while let length @ 1.. = client.read(&mut buffer)? {
        if place.compare_exchange(0, longest.load(SeqCst) + 1, SeqCst, SeqCst).is_ok() {
            std::thread::sleep(round_trip + std::mem::take(&mut handshake));
        }
        server.write_all(&buffer[..length])?;
    }
    server.shutdown(Shutdown::Both)
}
