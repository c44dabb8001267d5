//! Making a slot ready after a reset.

mod caches;
mod environment;
mod error;
mod inputs;
mod leaks;
mod listing;
mod python;
mod setup;
mod slot;
mod stamp;
mod venv;

use std::fs;
use std::path::Path;

use omh_process::{Env, Launcher};

use crate::detect;
use crate::host::Host;
use error::At;
pub use error::PrepareError;
use listing::Listing;
use python::Python;
use slot::Slot;
pub use slot::{Preparation, Progress};
pub use stamp::outputs;

pub(crate) async fn prepare(
    host: &Host,
    launcher: &dyn Launcher,
    request: &Preparation,
) -> Result<Env, PrepareError> {
    let create = |dir: &Path| fs::create_dir_all(dir).and_then(|()| dir.canonicalize()).at(dir);
    let slot = Slot {
        host,
        launcher,
        request,
        tree: request.tree.canonicalize().at(&request.tree)?,
        state: create(&request.state)?,
        scratch: create(&request.scratch)?,
    };
    venv::remove_alias(&slot)?;
    let listing = Listing::of(&slot.tree);
    caches::discard_stale(&slot, &listing).await?;

    let survey = detect::survey(host, &slot.tree);
    let python = Python::prepare(&slot, &survey, &listing)?;
    let env = || environment::build(&slot, &survey, &python);
    setup::run_if_stale(&slot, &survey, listing, &python, env).await?;

    python.finish(&slot)?;
    leaks::check_node_links(&slot, &survey)?;
    Ok(env())
}
