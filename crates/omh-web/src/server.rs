//! The listening socket, and its bounds.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use omh_app::{App, Error};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::{AbortHandle, JoinSet};

use crate::auth::Auth;
use crate::routes;
use crate::shared::{PATIENCE, Shared};

/// The process may be running the loop too, which must not run out of file descriptors.
const CONNECTIONS: usize = 64;
const LONGEST_HEAD: usize = 64 * 1024;
/// Long enough for what was sent to reach its socket.
const MOMENT: Duration = Duration::from_millis(200);

/// A dashboard that is served until it is dropped.
pub struct Dashboard {
    address: SocketAddr,
    shared: Arc<Shared>,
    accepting: AbortHandle,
}

impl Dashboard {
    /// Serves `app` at `port` of 127.0.0.1, or with 0 at a free port, on the current Tokio runtime.
    pub async fn serve(app: App, port: u16) -> Result<Self, Error> {
        app.only_for_people("web")?;
        let refused = |error| {
            let cause = format!("The dashboard cannot use port {port} of 127.0.0.1: {error}.");
            Error::usage(cause, "Name another with --port, or leave that out for a free one.")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let (viewers, awaiting_end, answers, has_stopped) = Default::default();
        let shared = Arc::new(Shared {
            app,
            auth: Auth::new()?,
            viewers,
            awaiting_end,
            answers,
            has_stopped,
        });
        let accepting =
            tokio::spawn(accept(listener, routes::router(shared.clone()))).abort_handle();
        Ok(Self { address, shared, accepting })
    }

    /// The page's address, token included. Whoever has it can act as the person.
    pub fn url(&self) -> String {
        format!("http://{}/?token={}", self.address, self.shared.auth.token())
    }

    /// An address to pass to a browser in its arguments, which other processes can read.
    ///
    /// It works once, within half a minute. Using it again also shuts out whoever used it first.
    /// It replaces any earlier one.
    pub fn single_use_url(&self) -> Result<String, Error> {
        Ok(format!("http://{}/?ticket={}", self.address, self.shared.auth.issue_ticket()?))
    }

    /// Whether a page is open. One that was closed is noticed within some twenty seconds.
    pub fn is_watched(&self) -> bool {
        Arc::strong_count(&self.shared.viewers) > 1
    }

    /// Whether a page has asked a run to stop.
    pub fn has_stopped_the_run(&self) -> bool {
        self.shared.has_stopped.load(Ordering::Relaxed)
    }

    /// After a run, waits until each open page has been told how it ended, or for ten seconds.
    pub async fn tell_of_end(&self) {
        let told = async {
            while Arc::strong_count(&self.shared.awaiting_end) > 1 {
                tokio::time::sleep(MOMENT).await;
            }
        };
        let _ = tokio::time::timeout(PATIENCE, told).await;
        if self.is_watched() {
            tokio::time::sleep(MOMENT).await;
        }
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

/// `axum::serve` has no bounds on connections or on slow clients.
async fn accept(listener: TcpListener, router: axum::Router) {
    let (permits, mut open) = (Arc::new(Semaphore::new(CONNECTIONS)), JoinSet::new());
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        while open.try_join_next().is_some() {}
        let Ok(permit) = permits.clone().try_acquire_owned() else { continue };
        let _ = socket.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .max_buf_size(LONGEST_HEAD)
            .serve_connection(TokioIo::new(socket), service);
        open.spawn(async move {
            let _ = connection.await;
            drop(permit);
        });
    }
}
