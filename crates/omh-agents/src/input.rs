//! JSON-RPC to a job that is already running, through a named pipe on its standard input.

use std::convert::Infallible;
use std::fs::OpenOptions;

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::Host;
use crate::files::{Files, unwritable};
use crate::launch::wrap;

/// Queues messages for the job. `None` ends its input.
#[derive(Clone)]
pub(crate) struct Input(UnboundedSender<Option<Value>>);

impl Input {
    /// Gives `job` the pipe. Messages flow while the returned future is polled.
    pub(crate) async fn attach(
        host: &Host,
        job: &mut Job,
        files: &Files,
    ) -> Result<(Self, impl Future<Output = Infallible> + use<>), Fault> {
        // If this fails, so does opening the pipe.
        let _ =
            host.launcher.run(Job::shell("command -p mkfifo input", files.folder()), &mut ()).await;
        let path = files.path("input");
        // Opened for reading too, so as not to wait for the job.
        let file = OpenOptions::new().read(true).write(true).open(&path);
        let pipe = file.and_then(pipe::Sender::from_file);
        let mut pipe = pipe.map_err(|error| unwritable(files.folder(), &error))?;
        wrap(job, r#"exec "$@" <"$0""#, &path);
        job.stdin.clear();

        let (queue, mut queued) = unbounded_channel();
        let feed = async move {
            while let Some(Some(message)) = queued.recv().await
                && pipe.write_all(format!("{message}\n").as_bytes()).await.is_ok()
            {}
            drop(pipe);
            std::future::pending().await
        };
        Ok((Self(queue), feed))
    }

    pub(crate) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // A job that has ended takes no more messages, and its ending says why.
        let _ = self.0.send(Some(message));
    }

    pub(crate) fn request(&self, id: u64, method: &str, params: Value) {
        self.send(json!({"id": id, "method": method, "params": params}));
    }

    pub(crate) fn close(&self) {
        let _ = self.0.send(None);
    }
}

/// How omh names itself to the other side.
pub(crate) fn client_info() -> Value {
    json!({"name": "omh", "version": env!("CARGO_PKG_VERSION")})
}
