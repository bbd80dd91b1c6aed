//! The round trips of `link`, counted by a proxy that holds each request back.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use crate::inputs;
use crate::support::{self, User};
use crate::table::Figure::RoundTrips;
use crate::table::limit;

const DEPTH: usize = 30;

/// Long enough for all requests that wait for nothing to be made before the first is answered.
const DELAY: Duration = Duration::from_millis(500);

/// The longest chain of requests so far, each made after the one before it was let through.
static LONGEST_CHAIN: AtomicUsize = AtomicUsize::new(0);

fn relay(mut client: TcpStream, upstream: &str) -> std::io::Result<()> {
    let mut server = TcpStream::connect(upstream)?;
    let (mut replies, mut receiver) = (server.try_clone()?, client.try_clone()?);
    std::thread::spawn(move || std::io::copy(&mut replies, &mut receiver));
    let mut buffer = vec![0; 1 << 16];
    // `link` sends no bodies, so each read is one request.
    while let length @ 1.. = client.read(&mut buffer)? {
        let place = LONGEST_CHAIN.load(SeqCst) + 1;
        std::thread::sleep(DELAY);
        LONGEST_CHAIN.fetch_max(place, SeqCst);
        server.write_all(&buffer[..length])?;
    }
    server.shutdown(Shutdown::Both)
}

pub fn run() {
    let mut registry = support::serve(&support::database(), &[]);
    let admin = registry.admin();
    let import =
        |level| format!("imports:\n- {{profile: 'chain.p{level}:1.0', namespace: below}}\n");
    for level in 1..=DEPTH {
        let imports = if level > 1 { import(level - 1) } else { String::new() };
        let text =
            inputs::profile(&format!("chain.p{level}:1.0"), &(imports + &inputs::types(0..5)));
        admin.write(&format!("chain/{level}/profile.yaml"), text);
    }
    admin.sh("publish chain").ok();

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("http://{}", listener.local_addr().unwrap());
    registry.restart(&["--public-url", &proxy]);
    let upstream = registry.url.replace("http://", "");
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let upstream = upstream.clone();
            std::thread::spawn(move || relay(client, &upstream));
        }
    });

    let user = User::new().with("TOSCAPKG_REGISTRY", &proxy);
    let nodes = "service_template:\n  node_templates:\n    one: {type: 'below:Service0'}\n";
    user.write("service.yaml", format!("{}{}{nodes}", inputs::VERSION_2, import(DEPTH)));
    let cold = format!("Round trips of a cold `link`, {DEPTH} profiles deep");
    for (work, flag, most) in [(&*cold, "", 2), ("The same, locked and cached", "--locked", 0)] {
        user.sh(&format!("link service.yaml --processor portable --out linked {flag}")).ok();
        assert!(user.path("linked/profiles/chain.p1").exists());
        limit(work, RoundTrips(LONGEST_CHAIN.swap(0, SeqCst)), RoundTrips(most));
    }
}
