//! HTTP: connections, what happens to every request, and replies that can be cached.

mod area;
mod extract;
mod front;
mod reply;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

pub use area::Area;
pub use extract::{Json, Parameters, Path, Viewer};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
pub use reply::{Lifetime, Reply};
use tokio::net::TcpListener;

use crate::Registry;

const LONGEST_SHUTDOWN: Duration = Duration::from_secs(30);

pub async fn serve(
    registry: Arc<Registry>,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) {
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(registry.config.timeout);
    let (front, connections) = (Arc::new(front::Front::new(registry)), GracefulShutdown::new());
    let mut shutdown = std::pin::pin!(shutdown);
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
        let front = front.clone();
        let service = hyper::service::service_fn(move |request| {
            let front = front.clone();
            async move { Ok::<_, Infallible>(front.answer(request, peer.ip()).await) }
        });
        tokio::spawn(connections.watch(builder.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    tracing::info!(connections = connections.count(), "shutting down");
    tokio::time::timeout(LONGEST_SHUTDOWN, connections.shutdown()).await.ok();
}
