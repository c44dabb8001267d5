//! The gate's settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use omh_core::Allowance;

/// Is told each command just before it runs, with what it runs on.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// How a [`Gate`](crate::Gate) works.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// A folder that keeps results from one process to the next. Whoever sets it answers for
    /// `salt` covering all that can change in between.
    pub cache: Option<PathBuf>,
    /// A folder for each check's whole output.
    pub logs: Option<PathBuf>,
    /// The longest that a check may run. The default is 30 minutes.
    pub timeout: Duration,
    /// Whether a person chose `timeout`. If not, a check may also take three times as long as it
    /// did at the base.
    pub timeout_is_explicit: bool,
    /// Findings that a person has allowed.
    pub allow: Vec<Allowance>,
    /// Kinds of finding that the guards do not make at all.
    pub waived: Vec<omh_core::Objection>,
    /// Whatever else a result depends on, such as the set-up command.
    pub salt: String,
    /// Other working trees of the project, such as the person's checkout. A check that names one
    /// would not look at the work, and is a fault.
    pub other_trees: Vec<PathBuf>,
    /// Who to tell what is running.
    pub progress: Option<Progress>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cache: None,
            logs: None,
            timeout: Duration::from_secs(30 * 60),
            timeout_is_explicit: false,
            allow: Vec::new(),
            waived: Vec::new(),
            salt: String::new(),
            other_trees: Vec::new(),
            progress: None,
        }
    }
}
