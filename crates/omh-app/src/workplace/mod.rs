//! The engine's ports, on git, the toolchain and the gate.

mod branch;
mod slots;
mod trees;
mod verifier;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use omh_core::{Check, Event, Manifest, Sha};
use omh_engine::{Cast, Engine, Observer};
use omh_git::Git;
use omh_process::Launcher;
use omh_toolchain::Toolchain;

use crate::App;
use crate::control::Line;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::site::Site;

const CHECK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Everything with which work on one branch is done, checked and committed.
pub(crate) struct Workplace {
    pub(crate) site: Site,
    pub(crate) branch: String,
    pub(crate) settings: Manifest,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) toolchain: Toolchain,
    /// Where slots and cached results are.
    pub(crate) store: PathBuf,
    /// Whether the branch must stay checked out, since the checkout's `.omh` is its desk.
    pub(crate) in_checkout: bool,
    /// What no role or check may write.
    protected: Vec<PathBuf>,
    /// Stands for the branch while it has no commit.
    unborn: Sha,
    /// What the checks' results depend on, beside the tree.
    salt: String,
    detected: Mutex<Option<(Sha, Vec<Check>)>>,
    observer: Observer,
}

impl App {
    pub(crate) async fn workplace(
        &self,
        mut site: Site,
        branch: String,
        settings: Manifest,
        launcher: Arc<dyn Launcher>,
    ) -> Result<Workplace> {
        let top = site.repo.top().to_owned();
        // The same repository, with a launcher that can confine its hooks.
        let found = Git::new(self.env.clone(), launcher.clone()).discover(&top).await?;
        site.repo = found
            .ok_or_else(|| Error::failure("The repository has vanished.", "Run omh again."))?;
        let mut protected = site.repo.git_dirs();
        protected.extend([top.clone(), self.home()?]);
        protected.extend(self.user_config()?.parent().map(PathBuf::from));
        Ok(Workplace {
            toolchain: Toolchain::new(top, self.env.clone(), launcher.clone()),
            store: site.state.clone(),
            in_checkout: site.repo.branch().await?.as_ref() == Some(&branch),
            unborn: site.repo.empty_commit().await?,
            salt: verifier::salt(self, &site, &settings),
            detected: Mutex::default(),
            observer: self.observer.clone(),
            site,
            branch,
            settings,
            launcher,
            protected,
        })
    }

    pub(crate) fn engine(&self, place: &Arc<Workplace>, cast: Cast, settings: &Settings) -> Engine {
        let site = place.site.clone();
        let verifier = Arc::new(place.verifier());
        let mut engine = Engine::new(
            site.project.clone(),
            cast,
            place.clone(),
            verifier,
            place.clone(),
            site.state.clone(),
        );
        engine.policy = settings.policy();
        engine.budget = settings.budget(false);
        let program = self.program.as_ref().and_then(|it| shlex::try_quote(it.to_str()?).ok());
        engine.policy.guard = program.map(|program| format!("{program} screen"));
        engine.observer = self.observer.clone();
        engine.controls = Arc::new(Line { site, interrupt: self.interrupt.clone() });
        engine
    }
}

impl Workplace {
    fn check_timeout(&self) -> Duration {
        self.settings.timeouts.check.map_or(CHECK_TIMEOUT, Into::into)
    }

    fn announce(&self, text: impl Into<String>) {
        (self.observer)(&Event::Activity { text: text.into() });
    }
}
