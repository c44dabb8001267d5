//! `omh mcp register`.

use omh_workspace::{Error, Result};
use serde::Serialize;

use crate::app::App;

/// What `omh mcp register` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Registered {
    /// The files that now name omh, from the top of the project.
    pub files: Vec<String>,
}

impl App {
    /// Adds the MCP server to the project's settings for `agent`, and with `hook` a hook that orients
    /// it as it starts. Whatever else those files hold is kept.
    pub async fn register(&self, agent: &str, hook: bool) -> Result<Registered> {
        self.only_for_people("mcp register")?;
        let top = self.account().await?.checkout.repo.top().to_owned();
        Ok(Registered { files: omh_agents::register(&top, agent, hook).map_err(Error::refusal)? })
    }
}
