//! What all requests of one dashboard share.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use omh_app::App;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::auth::Auth;

/// How long a client may take over a request's head, and again over its body.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Shared {
    pub(crate) app: App,
    pub(crate) auth: Auth,
    /// Each open stream of events holds a clone.
    pub(crate) viewers: Arc<()>,
    /// Each stream holds a clone until it has told its page that no run is in progress.
    pub(crate) awaiting_end: Arc<()>,
    /// The latest actions' keys and answers. It is held while one is taken.
    pub(crate) answers: Mutex<VecDeque<(String, Value)>>,
    /// Whether a page has asked a run to stop.
    pub(crate) has_stopped: AtomicBool,
}
