//! The connection to a Temporal server.

use std::collections::HashMap;
use std::error::Error;
use std::ffi::OsString;
use std::time::Duration;

use futures_util::future::BoxFuture;
use omh_core::Fault;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request, Response, Status};
use temporalio_client::{Connection, ConnectionOptions};
use temporalio_common::envconfig::load_client_config_profile;
use tokio::time::timeout;

/// How long the server may take over a call that waits for nothing.
pub(crate) const QUICK: Duration = Duration::from_secs(10);
/// The same for one that waits for something to happen.
pub(crate) const LONG: Duration = Duration::from_secs(70);
const SETTINGS: &str = "Check the address, and the TEMPORAL_ variables or temporal.toml, which omh \
                        reads as the `temporal` command does.";

type Method<T, U> =
    fn(&mut dyn WorkflowService, Request<T>) -> BoxFuture<'_, Result<Response<U>, Status>>;

/// A Temporal server, and a namespace on it.
#[derive(Clone)]
pub struct Server {
    pub(crate) address: String,
    pub(crate) namespace: String,
    connection: Connection,
}

impl Server {
    /// Connects to `address`. The namespace, TLS and an API key come from the `TEMPORAL_` variables
    /// in `env` and from `temporal.toml`.
    pub async fn connect(
        address: &str,
        env: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<Self, Fault> {
        let failed = |error: &dyn Error| {
            let cause =
                format!("The Temporal server at {address} cannot be used: {}.", explain(error));
            Fault::new(cause, SETTINGS)
        };
        let env = env
            .into_iter()
            .filter_map(|(name, it)| name.into_string().ok().zip(it.into_string().ok()));
        let env: HashMap<_, _> = env.collect();
        let mut profile =
            load_client_config_profile(Default::default(), Some(&env)).map_err(|it| failed(&it))?;
        profile.address = Some(address.trim().into());
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".into());
        let mut options = ConnectionOptions::try_from(profile).map_err(|it| failed(&it))?;
        options.identity = "omh".into();
        let connected =
            timeout(2 * QUICK, Connection::connect(options)).await.map_err(|it| failed(&it))?;
        let server = Self {
            address: address.into(),
            namespace,
            connection: connected.map_err(|it| failed(&it))?,
        };
        // Asking for a job that there is not tries the key, the namespace and the server's version.
        match server.describe("omh", Default::default()).await {
            Err(status) if !is_gone(&status) => Err(server.fault(&status)),
            _ => Ok(server),
        }
    }

    /// Makes one call, which is not tried again.
    pub(crate) fn call<T: Send + 'static, U: 'static>(
        &self,
        limit: Duration,
        message: T,
        send: Method<T, U>,
    ) -> BoxFuture<'static, Result<U, Status>> {
        let mut request = Request::new(message);
        request.set_timeout(limit);
        if let Ok(namespace) = self.namespace.parse() {
            // Temporal Cloud routes by it.
            request.metadata_mut().insert("temporal-namespace", namespace);
        }
        let mut service = self.connection.workflow_service();
        Box::pin(async move {
            let answer = timeout(limit, send(&mut *service, request)).await;
            Ok(answer.map_err(|_| Status::deadline_exceeded("it gave no answer"))??.into_inner())
        })
    }

    pub(crate) fn fault(&self, status: &Status) -> Fault {
        let cure = match status.code() {
            Code::Unimplemented => "omh needs a server with standalone activities switched on.",
            _ => SETTINGS,
        };
        let said = status.message().trim_end_matches('.');
        Fault::new(format!("The Temporal server at {} cannot be used: {said}.", self.address), cure)
    }
}

/// Whether the server has no such activity, or has none open.
pub(crate) fn is_gone(status: &Status) -> bool {
    status.code() == Code::NotFound && !status.message().to_lowercase().contains("namespace")
}

/// Whether a job is no longer this worker's. A server that has lost its data knows neither the job
/// nor the id of its namespace.
pub(crate) fn is_void(status: &Status) -> bool {
    status.code() == Code::NotFound
}

/// Whether no wait would mend it.
pub(crate) fn is_final(status: &Status) -> bool {
    let codes =
        [Code::InvalidArgument, Code::PermissionDenied, Code::Unauthenticated, Code::Unimplemented];
    codes.contains(&status.code())
}

/// The innermost cause, since the outer ones only say that a transport failed.
fn explain(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), explain)
}
