//! Proxies and TLS, as the client meets them. Names under `.localhost` never leave this machine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use crate::support::mock::Mock;
use crate::support::profiles::{SHOP, template};
use crate::support::{Ran, User};

/// Answers every request with a refusal that holds `name`.
fn server(name: &'static str) -> Mock {
    let body = format!(r#"{{"code": "not-found", "message": "answered by the {name}"}}"#);
    Mock::start(move |_| ("404 X".to_owned(), body.clone().into_bytes()))
}

fn ask(registry: &Mock, variables: &[(&str, &str)]) -> Ran {
    let user = variables.iter().fold(User::new(), |user, (name, value)| user.with(name, value));
    let url = registry.url.replace("127.0.0.1", "registry.corp.localhost");
    user.sh(&format!("info shop --registry {url}"))
}

#[test]
fn proxy_variables_are_read_by_scheme_and_no_proxy_covers_subdomains() {
    let (registry, proxy) = (server("registry"), server("proxy"));
    let via = |name| (name, &*proxy.url);
    for (variables, answerer) in [
        (&[via("HTTP_PROXY")][..], "proxy"),
        (&[via("http_proxy")], "proxy"),
        (&[via("ALL_PROXY")], "proxy"),
        (&[via("HTTPS_PROXY")], "registry"),
        (&[via("HTTP_PROXY"), ("NO_PROXY", "other, corp.localhost")], "registry"),
        (&[via("HTTP_PROXY"), ("NO_PROXY", "orp.localhost")], "proxy"),
    ] {
        ask(&registry, variables).says(&format!("answered by the {answerer}"));
    }
    ask(&registry, &[("ALL_PROXY", "gopher://127.0.0.1")]).exits(3).says("ALL_PROXY is not");
    let user = User::new().with("HTTP_PROXY", &proxy.url);
    user.sh(&format!("info shop --registry {}", registry.url)).says("by the registry");
}

#[test]
fn a_socks_proxy_is_used() {
    let (registry, behind) = (server("registry"), server("far side"));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, far) = (format!("socks5://{}", listener.local_addr().unwrap()), behind.url.clone());
    std::thread::spawn(move || {
        // RFC 1928: a greeting with one method, and then a request for an IPv4 address.
        let (mut client, _) = listener.accept().unwrap();
        for (length, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            client.read_exact(&mut vec![0; length]).unwrap();
            client.write_all(answer).unwrap();
        }
        let far = TcpStream::connect(far.trim_start_matches("http://")).unwrap();
        std::thread::scope(|threads| {
            threads.spawn(|| std::io::copy(&mut &client, &mut &far));
            std::io::copy(&mut &far, &mut &client).ok();
        });
    });
    ask(&registry, &[("ALL_PROXY", &url)]).says("answered by the far side");
}

#[test]
fn a_proxys_refusal_is_named_as_that() {
    let user = User::new();
    // The proxy hangs up on an upload of this size without reading it.
    let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(8 << 20).collect();
    user.profile("shop", "shop:1.0", SHOP).write("shop/noise.zip", noise);
    for (status, line, exit, reason) in [
        ("413 X", "publish shop", 1, "refused the upload as too large"),
        ("429 X", "info shop", 3, "is limiting the rate of requests"),
    ] {
        let proxy = Mock::start(move |_| (status.to_owned(), b"<html>no</html>".to_vec()));
        let ran = user.sh(&format!("{line} --registry {}", proxy.url));
        ran.exits(exit).says(reason).omits("did not answer as");
    }
}

#[test]
fn a_bad_certificate_is_named_and_not_tried_again() {
    let user = User::new();
    user.write("types.yaml", template(SHOP));
    let openssl = |line: &str| {
        let mut command = Command::new("openssl");
        command.args(line.split_whitespace()).current_dir(user.path(""));
        command
    };
    Ran::of(&mut openssl(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem
         -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ))
    .ok();
    // A repeated attempt would use up the server's connections, and so fail the next step.
    let mut server =
        openssl("s_server -accept 127.0.0.1:0 -key key.pem -cert cert.pem -WWW -naccept 3")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
    user.profile("shop", "shop:1.0", &format!("imports:\n- https://{address}/types.yaml\n"));
    let refused =
        [user.sh(&format!("info shop --registry https://{address}")), user.sh("check shop")];
    let trusted = Ran::of(user.command(&["check", "shop"]).env("SSL_CERT_FILE", "cert.pem"));
    server.kill().unwrap();
    server.wait().unwrap();
    for ran in refused {
        ran.exits(3).says("certificate").says("SSL_CERT_FILE").omits("check that it runs");
    }
    trusted.ok();
}

#[test]
fn plain_http_needs_no_certificates() {
    let (registry, user) = (server("registry"), User::new());
    let roots = user.write("empty/none", "").path("empty/none").display().to_string();
    ask(&registry, &[("SSL_CERT_FILE", &roots)]).says("answered by the registry");
}
