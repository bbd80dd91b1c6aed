//! HTTP: connections, what happens to every request, and replies that can be cached.
//!
//! A request passes through `front`, the router and its route's `guard`, unless the cache answers it.

mod arrival;
mod cache;
mod conditions;
mod extract;
mod files;
mod front;
mod guard;
mod gzip;
mod reply;
mod routes;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

pub use cache::ReplyCache;
pub use conditions::Conditions;
pub use extract::{Json, Parameters, Path, Viewer};
pub use files::{archive_reply, file_reply};
pub use front::Entrance;
pub use guard::{Audience, Caching, Policy, TimeLimit};
pub use gzip::Compressor;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
pub use reply::{Lifetime, Reply};
pub use routes::{Routed, Routes};
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;

use crate::Registry;

const LONGEST_SHUTDOWN: Duration = Duration::from_secs(30);
/// Room for the longest URL that hyper takes, with its headers.
const CONNECTION_BUFFER: usize = 96 << 10;

pub async fn serve(
    registry: Arc<Registry>,
    routed: Routed,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) {
    let timeout = registry.config.timeout;
    let mut builder = hyper::server::conn::http1::Builder::new();
    // This also closes idle connections. A proxy must be the one to do that, usually after a minute.
    builder.timer(TokioTimer::new()).header_read_timeout(4 * timeout);
    builder.max_buf_size(CONNECTION_BUFFER);
    let front = Arc::new(front::Front::new(registry, routed));
    let (connections, mut shutdown) = (GracefulShutdown::new(), std::pin::pin!(shutdown));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut shutdown => break,
        };
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                // Out of file descriptors, most likely, which passes as connections close.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        stream.set_nodelay(true).ok();
        // A reply that is never read must give its memory back.
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(timeout));
        let front = front.clone();
        let service =
            hyper::service::service_fn(move |request: hyper::Request<hyper::body::Incoming>| {
                let front = front.clone();
                async move {
                    Ok::<_, Infallible>(
                        front.answer(request.map(axum::body::Body::new), peer.ip()).await,
                    )
                }
            });
        let connection = builder.serve_connection(TokioIo::new(Box::pin(stream)), service);
        tokio::spawn(connections.watch(connection));
    }
    drop(listener);
    tracing::info!(connections = connections.count(), "shutting down");
    tokio::time::timeout(LONGEST_SHUTDOWN, connections.shutdown()).await.ok();
}
