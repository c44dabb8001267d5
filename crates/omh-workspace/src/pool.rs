//! The slots of a workspace, each of which is leased to one user at a time.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use omh_core::text::head_and_tail;
use omh_core::{Check, Fault, Manifest, Sha};
use omh_git::{Slot, SlotOptions};
use omh_process::{Access, Confinement, Launcher};
use omh_toolchain::{BUILD_OUTPUT, Preparation, PrepareError, Toolchain};

use crate::checkout::Checkout;
use crate::error::at;
use crate::ports::{Refusal, WorkDir};
use crate::sandbox::Sandbox;

const CHECK_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// What jobs are run with.
#[derive(Clone)]
pub struct Tools {
    /// The settings in force.
    pub settings: Manifest,
    /// What starts the jobs.
    pub sandbox: Arc<Sandbox>,
    /// What prepares a slot.
    pub toolchain: Arc<Toolchain>,
    /// What every job has, and is kept from, before it is given a slot.
    pub access: Access,
    /// Where checks look for programs.
    pub path: OsString,
    /// The user's home folder.
    pub home: Option<PathBuf>,
}

impl Tools {
    pub(crate) fn check_timeout(&self) -> Duration {
        self.settings.timeouts.check.map_or(CHECK_TIMEOUT, Into::into)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Work,
    Check,
    Read,
    /// Apart from `Read`, since it has another history and other instructions for agents.
    Review,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] = [Self::Work, Self::Check, Self::Read, Self::Review];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Check => "check",
            Self::Read => "read",
            Self::Review => "review",
        }
    }

    fn is_written(self) -> bool {
        matches!(self, Self::Work | Self::Check)
    }
}

/// The settings that say how the project is built and tested, which a run may have to find out.
#[derive(Clone)]
pub(crate) struct Build {
    pub(crate) setup: Option<String>,
    pub(crate) checks: Option<Vec<Check>>,
    pub(crate) copy: Vec<String>,
}

impl Build {
    pub(crate) fn of(settings: &Manifest) -> Self {
        Self {
            setup: settings.setup.clone(),
            checks: settings.checks.clone().map(|all| all.into_iter().map(|it| it.0).collect()),
            copy: settings.copy.clone().unwrap_or_default(),
        }
    }
}

pub(crate) struct Pool {
    pub(crate) checkout: Checkout,
    pub(crate) tools: Tools,
    /// The branch that git shows in a slot.
    pub(crate) branch: String,
    /// The folder of the slots, and of the checks' logs.
    pub(crate) store: PathBuf,
    /// Stands for the branch while it has no commit.
    pub(crate) unborn: Sha,
    pub(crate) build: Mutex<Build>,
}

/// The sole right to change one slot. The system ends it when its holder dies.
pub(crate) struct Lease {
    pool: Arc<Pool>,
    kind: Kind,
    dir: PathBuf,
    /// Whether the tree is as its last reset left it, which only confinement can assure.
    is_untouched: Arc<AtomicBool>,
    _lock: File,
}

impl Pool {
    pub(crate) fn build(&self) -> MutexGuard<'_, Build> {
        self.build.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn dir(&self, kind: Kind, job: usize) -> PathBuf {
        self.store.join("slots").join(match job {
            0 => kind.name().to_owned(),
            job => format!("{}-{job}", kind.name()),
        })
    }

    /// Waits until nobody else has that slot.
    pub(crate) async fn lease(self: &Arc<Self>, kind: Kind, job: usize) -> Result<Lease, Fault> {
        let dir = self.dir(kind, job);
        let path = dir.with_extension("lease");
        let made = fs::create_dir_all(self.store.join("slots"));
        let lock = made.and_then(|()| File::create(&path)).map_err(at(&path))?;
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    return Ok(Lease {
                        pool: self.clone(),
                        kind,
                        dir,
                        is_untouched: Arc::default(),
                        _lock: lock,
                    });
                }
                Err(TryLockError::Error(error)) => return Err(at(&path)(error)),
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(10)).await
                }
            }
        }
    }

    /// A slot, for looking at it. Changing it takes a lease.
    pub(crate) fn peek(&self, kind: Kind, job: usize) -> Slot {
        self.slot_in(kind, self.dir(kind, job), false)
    }

    fn slot_in(&self, kind: Kind, dir: PathBuf, is_untouched: bool) -> Slot {
        let mut options = SlotOptions::new(&self.branch);
        options.is_untouched = is_untouched;
        options.excludes.extend(BUILD_OUTPUT.iter().map(|it| it.to_string()));
        options.excludes.extend(omh_toolchain::outputs(&dir));
        options.shows_history = kind != Kind::Check;
        options.copy.clone_from(&self.build().copy);
        self.checkout.repo.slot(dir, options)
    }

    /// Takes what was refused to jobs in those slots of `job`, or in the checkout.
    pub(crate) fn refusals(&self, kinds: &[Kind], job: usize) -> Vec<Refusal> {
        let trees = kinds.iter().map(|it| self.dir(*it, job).join("tree"));
        let trees = trees.chain([self.checkout.repo.top().to_owned()]);
        self.tools
            .sandbox
            .refusals(trees.flat_map(|it| [it.canonicalize().unwrap_or_default(), it]))
    }
}

impl Lease {
    pub(crate) fn slot(&self) -> Slot {
        self.pool.slot_in(self.kind, self.dir.clone(), self.is_untouched.load(Relaxed))
    }

    /// Notes that the slot is ready for a role that only reads it.
    pub(crate) fn note_reset(&self) {
        self.is_untouched
            .store(self.pool.tools.sandbox.confinement() == Confinement::Bubblewrap, Relaxed);
    }

    /// The slot as it stands, and what a job there may reach.
    pub(crate) fn place(&self) -> Result<WorkDir, Fault> {
        let (mut place, mut access) = (WorkDir::default(), self.pool.tools.access.clone());
        (place.dir, place.scratch) = (self.dir.join("tree"), self.dir.join("scratch"));
        fs::create_dir_all(&place.scratch).map_err(at(&place.scratch))?;
        // What an executor has put in a cache must reach neither a check nor a judge.
        let cache = if self.kind.is_written() { self.kind.name() } else { "read" };
        access.readable.push(self.dir.clone());
        access.home = Some(self.dir.join("home"));
        access.cache = Some(self.pool.checkout.state.join("caches").join(cache));
        access.writable.push(place.scratch.clone());
        access.writable.extend(self.kind.is_written().then(|| place.dir.clone()));
        access.disposable.clone_from(&access.writable);
        place.access = Some(access);
        Ok(place)
    }

    /// The same with the checkout for its tree, but not the git directory or omh's folder.
    pub(crate) fn place_in_checkout(&self) -> Result<WorkDir, Fault> {
        let (mut place, repo) = (self.place()?, &self.pool.checkout.repo);
        place.dir = repo.top().to_owned();
        if let Some(access) = &mut place.access {
            access.writable = vec![place.scratch.clone()];
            access.hidden.retain(|it| it != repo.top());
            access.protected = [repo.git_dirs(), vec![repo.top().join(".omh")]].concat();
            (if self.kind.is_written() { &mut access.writable } else { &mut access.protected })
                .push(repo.top().to_owned());
        }
        Ok(place)
    }

    /// The slot as a place to run things, after the set-up command unless `skip_setup`.
    pub(crate) async fn prepare(&self, skip_setup: bool) -> Result<WorkDir, PrepareError> {
        let (mut place, tools) = (self.place().map_err(PrepareError::Fault)?, &self.pool.tools);
        let mut preparation = Preparation::new(place.dir.clone(), &self.dir, place.scratch.clone());
        preparation.setup =
            if skip_setup { Some(String::new()) } else { self.pool.build().setup.clone() };
        let (observer, is_untouched) =
            (self.pool.checkout.observer.clone(), self.is_untouched.clone());
        preparation.progress = Some(Arc::new(move |event| {
            // The set-up command is running, and it can write the tree.
            is_untouched.store(false, Relaxed);
            observer(event, None);
        }));
        preparation.access.clone_from(&place.access);
        preparation.is_read_only = !self.kind.is_written();
        preparation.timeout = tools.check_timeout().max(CHECK_TIMEOUT);
        place.env = tools.toolchain.prepare(&preparation).await?;
        Ok(place)
    }
}

pub(crate) fn to_fault(error: PrepareError) -> Fault {
    match error {
        PrepareError::Setup { command, output } => {
            let output = head_and_tail(output.trim_end(), 3000);
            Fault::new(
                format!("The set-up command `{command}` fails in a fresh clone:\n{output}"),
                "Mend it, or set `setup` or `copy` in .omh/harness_manifest.md, then run omh again.",
            )
        }
        PrepareError::Fault(fault) => fault,
        other => Fault::new(other.to_string(), "Run `omh doctor`."),
    }
}
