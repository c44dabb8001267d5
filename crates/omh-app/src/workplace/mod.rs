//! The engine's ports, on git, the toolchain and the gate.

mod branch;
mod checkout;
mod flawed;
mod herald;
mod live;
mod push_hook;
mod rules;
mod seals;
mod shown;
mod slots;
mod surroundings;
mod trees;
mod verifier;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use omh_core::{Check, Event, Fault, Manifest, Sha};
use omh_engine::{Cast, Engine, Lane, Observer, Station, Verifier};
use omh_git::Git;
use omh_memory::Memory;
use omh_process::Access;
use omh_toolchain::Toolchain;
use tempfile::TempDir;

pub(crate) use checkout::Hand;
pub(crate) use surroundings::lacking;

use crate::App;
use crate::control::Line;
use crate::error::{Error, Result, at};
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::site::Site;

const CHECK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// The checks that were detected at a commit.
type Detection = (Sha, Vec<Check>);

/// Two commits, and the patch between them.
type Diff = ([Sha; 2], String);

/// Everything with which work on one branch is done, checked and committed.
#[derive(Clone)]
pub(crate) struct Workplace {
    pub(crate) site: Site,
    pub(crate) branch: String,
    pub(crate) settings: Manifest,
    pub(crate) launcher: Arc<Sandbox>,
    pub(crate) toolchain: Arc<Toolchain>,
    pub(crate) memory: Arc<Memory>,
    /// Where the journal and the slots are.
    pub(crate) store: PathBuf,
    /// Whether the branch must stay checked out, since the checkout's `.omh` is its desk.
    pub(crate) in_checkout: bool,
    /// Who works in the checkout itself, where that is done in place of a slot.
    pub(crate) hand: Option<Hand>,
    /// The job whose slots these are.
    job: usize,
    /// What every role and check has, and is kept from.
    access: Access,
    /// Stands for the branch while it has no commit.
    unborn: Sha,
    /// Where checks look for programs.
    path: OsString,
    detected: Arc<Mutex<Option<Detection>>>,
    shown: shown::AllShown,
    last_diff: Arc<tokio::sync::Mutex<Option<Diff>>>,
    /// How often the branch has been looked at between rounds.
    looks: Arc<AtomicUsize>,
    observer: Observer,
}

impl App {
    pub(crate) async fn workplace(
        &self,
        mut site: Site,
        branch: String,
        settings: Manifest,
        launcher: Arc<Sandbox>,
    ) -> Result<Workplace> {
        let top = site.repo.top().to_owned();
        // The same repository, with a launcher that can confine its hooks.
        let found = Git::new(self.env.clone(), launcher.clone()).discover(&top).await?;
        site.repo = found
            .ok_or_else(|| Error::failure("The repository has vanished.", "Run omh again."))?;
        let toolchain = Arc::new(Toolchain::new(top, self.env.clone(), launcher.clone()));
        Ok(Workplace {
            access: self.access(&site.repo, &toolchain)?,
            toolchain,
            memory: Arc::new(
                Memory::at(site.project.dir(), settings.memory.clone())?
                    .with_cache(site.state.join("cache")),
            ),
            store: site.state.clone(),
            in_checkout: site.repo.branch().await?.as_ref() == Some(&branch),
            unborn: site.repo.empty_commit().await?,
            path: self.var("PATH").cloned().unwrap_or_default(),
            detected: Arc::default(),
            shown: Arc::default(),
            last_diff: Arc::default(),
            looks: Arc::default(),
            hand: None,
            job: 0,
            observer: self.observer.clone(),
            site,
            branch,
            settings,
            launcher,
        })
    }

    pub(crate) fn engine(
        &self,
        place: &Arc<Workplace>,
        cast: Cast,
        settings: &Settings,
    ) -> Result<Engine> {
        let site = place.site.clone();
        let verifier: Arc<dyn Verifier> = match place.hand {
            Some(Hand::Executor) => Arc::new(live::Live::new(place)),
            _ => Arc::new(place.verifier()),
        };
        let mut engine = Engine::new(
            site.project.clone(),
            cast,
            place.clone(),
            verifier.clone(),
            self.checkpoints(place),
            place.store.clone(),
        );
        #[cfg(feature = "search")]
        {
            engine.retriever = Some(Arc::new(self.index(site.repo.top(), &place.settings)?));
        }
        engine.memory = place.memory.clone();
        engine.prices = settings.merged.prices.clone().into();
        engine.policy = settings.policy();
        engine.budget = settings.budget();
        let program = self.program.as_ref().and_then(|it| shlex::try_quote(it.to_str()?).ok());
        engine.policy.guard_command = program.as_ref().map(|program| format!("{program} screen"));
        engine.policy.ask_command = program.map(|program| format!("{program} ask"));
        engine.herald = place.clone();
        if place.hand.is_none() {
            let place = place.clone();
            engine.stations = Some(Arc::new(move |lane| place.station(lane, &verifier)));
        }
        engine.observer = self.observer.clone();
        if place.store == site.state {
            engine.controls = Arc::new(Line { site, interrupt: self.interrupt.clone() });
        }
        Ok(engine)
    }
}

impl Workplace {
    /// The same with a store of its own, which is empty, disturbs no run and lasts as long as the guard.
    pub(crate) fn apart(self) -> Result<(Self, TempDir)> {
        let state = &self.site.state;
        let store = std::fs::create_dir_all(state)
            .and_then(|()| tempfile::tempdir_in(state))
            .map_err(at(state))?;
        Ok((Self { store: store.path().to_owned(), shown: Arc::default(), ..self }, store))
    }

    /// The slots of another job. Unless checks may run side by side, it has the `shared` verifier.
    fn station(&self, lane: Lane, shared: &Arc<dyn Verifier>) -> Station {
        let job = if let Lane::Job(number) = lane { number } else { 0 };
        let place = Arc::new(Self { job, ..self.clone() });
        match self.settings.parallel_checks {
            Some(true) => Station::new(place.clone(), Arc::new(place.verifier())),
            _ => Station::new(place, shared.clone()),
        }
    }

    pub(crate) fn write_views(&self) -> Result<(), Fault> {
        self.site.project.write_views(&*self.site.project.shared_ledger()?)?;
        Ok(self.memory.write_views()?)
    }

    fn check_timeout(&self) -> Duration {
        self.settings.timeouts.check.map_or(CHECK_TIMEOUT, Into::into)
    }

    fn announce(&self, text: impl Into<String>) {
        (self.observer)(&Event::Activity { text: text.into() }, None);
    }
}
