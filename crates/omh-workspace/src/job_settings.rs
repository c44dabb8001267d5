//! What of a run's settings holds on a worker.

use std::sync::Arc;

use omh_core::{Allowance, Period};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::workspace::Workspace;

/// All the settings that a job brings to a worker. None of them widens what it may reach there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobSettings {
    branch: String,
    package: Option<String>,
    setup: Option<String>,
    allow: Option<Vec<Allowance>>,
    check_timeout: Option<Period>,
}

impl Workspace {
    /// What its jobs bring to a worker.
    pub fn job_settings(&self) -> JobSettings {
        let tools = self.tools();
        JobSettings {
            branch: self.name().into(),
            package: tools.toolchain.package().map(Into::into),
            setup: self.pool.build().setup.clone(),
            allow: tools.settings.allow.clone(),
            check_timeout: tools.settings.timeouts.check,
        }
    }

    /// This workspace of a worker's, for a job that brings `given`.
    pub async fn for_job(&self, given: JobSettings) -> Result<Self> {
        omh_git::check_branch_name(&given.branch)?;
        let mut tools = self.tools().clone();
        tools.toolchain = Arc::new((*tools.toolchain).clone().in_package(given.package));
        (tools.settings.setup, tools.settings.allow) = (given.setup, given.allow);
        tools.settings.timeouts.check = given.check_timeout;
        Self::open(self.checkout.clone(), &given.branch, tools, self.store().into(), None).await
    }
}
