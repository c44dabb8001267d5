//! What every run of a check draws on.

use std::sync::Arc;

use omh_process::Launcher;

use super::Cache;
use crate::{Bench, Options, Trees};

pub(crate) struct Context {
    pub(crate) trees: Arc<dyn Trees>,
    pub(crate) bench: Arc<dyn Bench>,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) options: Options,
    pub(crate) cache: Cache,
    pub(crate) turn: tokio::sync::Mutex<()>,
}
