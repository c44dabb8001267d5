//! The slot that is being prepared.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use omh_core::text::{one_line, shorten};
use omh_core::{Event, Fault};
use omh_process::{Access, Exit, Flow, Job, Launcher, Stream, Watcher};
use tokio::sync::watch;
use tokio::time::timeout;

use super::error::At;
use crate::files;
use crate::host::Host;

/// How often a set-up says what it is doing.
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// Is told when a set-up command starts, and what it is doing.
pub type Progress = Arc<dyn Fn(&Event) + Send + Sync>;

/// A slot to prepare.
#[derive(Clone)]
#[non_exhaustive]
pub struct Preparation {
    /// The slot's working tree.
    pub tree: PathBuf,
    /// A folder for this slot's stamps, which its children can read but not write.
    pub state: PathBuf,
    /// A folder outside the tree that is kept between rounds, and that children can write.
    pub scratch: PathBuf,
    /// The set-up command. An empty one is none, and `None` detects it from the tree.
    pub setup: Option<String>,
    /// What the set-up command may reach, beside the tree and the scratch folder.
    pub access: Option<Access>,
    /// Whether those who work in the tree afterwards cannot write it.
    pub is_read_only: bool,
    /// How long the set-up command may run.
    pub timeout: Duration,
    /// A file to which its output is appended.
    pub log: Option<PathBuf>,
    /// Who to tell how it is going.
    pub progress: Option<Progress>,
}

impl Preparation {
    /// A slot whose set-up is detected, is not confined, and may take 30 minutes.
    pub fn new(
        tree: impl Into<PathBuf>,
        state: impl Into<PathBuf>,
        scratch: impl Into<PathBuf>,
    ) -> Self {
        Self {
            tree: tree.into(),
            state: state.into(),
            scratch: scratch.into(),
            setup: None,
            access: None,
            is_read_only: false,
            timeout: Duration::from_secs(30 * 60),
            log: None,
            progress: None,
        }
    }
}

/// A [`Preparation`] whose paths have their links resolved, with what works on it.
pub(super) struct Slot<'a> {
    pub(super) host: &'a Host,
    pub(super) launcher: &'a dyn Launcher,
    pub(super) request: &'a Preparation,
    pub(super) tree: PathBuf,
    pub(super) state: PathBuf,
    pub(super) scratch: PathBuf,
}

impl Slot<'_> {
    /// Whether the work is done in the user's own checkout, where nothing may be removed.
    pub(super) fn is_checkout(&self) -> bool {
        self.tree == self.host.checkout
    }

    /// Where programs and packages go that a command installs for the whole user.
    pub(super) fn prefix(&self) -> PathBuf {
        self.scratch.join("prefix")
    }

    /// Runs the set-up `command` as `job`, and says how long it has taken and what it last printed.
    pub(super) async fn run_in_sight(&self, job: Job, command: &str) -> Result<Exit, Fault> {
        let tell = |event| self.request.progress.iter().for_each(|it| it(&event));
        let shown = |text: &str| shorten(&one_line(&omh_validator::redact(text)), 200);
        tell(Event::Notice { text: format!("Setting up a slot: {}", shown(command)) });
        let (printed, last) = watch::channel(String::new());
        let mut watcher = |_: Stream, line: &str| {
            if !line.trim().is_empty() {
                printed.send_replace(line.into());
            }
            Flow::Continue
        };
        let (start, mut running) = (Instant::now(), pin!(self.run(job, &mut watcher)));
        loop {
            if let Ok(exit) = timeout(PROGRESS_EVERY.max(start.elapsed() / 2), &mut running).await {
                return exit;
            }
            let (seconds, line) = (start.elapsed().as_secs(), shown(&last.borrow()));
            tell(Event::Activity { text: format!("setting up, {seconds}s so far {line}") });
        }
    }

    async fn run(&self, mut job: Job, watcher: &mut dyn Watcher) -> Result<Exit, Fault> {
        job.access.clone_from(&self.request.access);
        job.access
            .iter_mut()
            .for_each(|it| it.writable.extend([&self.tree, &self.scratch].map(PathBuf::clone)));
        job.limits.total = Some(self.request.timeout);
        self.launcher.run(job, watcher).await.map_err(|error| {
            let cause = format!("cannot run a command in {}: {error}", self.tree.display());
            Fault::new(cause, "Put that right, then run omh again.")
        })
    }

    /// Removes `paths`, which are relative to the tree, except for what is committed: some
    /// repositories hold caches, and removing those would be a change.
    pub(super) async fn remove_untracked(&self, paths: &[PathBuf]) -> Result<(), Fault> {
        if self.is_checkout() {
            return Ok(());
        }
        // A link on the way could lead out of the tree.
        let is_direct = |path: &PathBuf| path.parent().is_some_and(|dir| files::real(dir) == dir);
        let whole: Vec<_> = paths.iter().map(|it| self.tree.join(it)).filter(is_direct).collect();
        match self.host.program("git").filter(|_| self.tree.join(".git").exists()) {
            Some(git) => self.git_clean(&git, &whole).await?,
            None => whole.iter().try_for_each(|path| files::remove(path).at(path))?,
        }
        // Python would import the empty folder of a package that was removed.
        for path in &whole {
            let mut above = path.ancestors().skip(1).take_while(|dir| *dir != self.tree);
            while above.next().is_some_and(|dir| fs::remove_dir(dir).is_ok()) {}
        }
        Ok(())
    }

    async fn git_clean(&self, git: &Path, paths: &[PathBuf]) -> Result<(), Fault> {
        for batch in paths.chunks(200) {
            let mut job = Job::new(git, &self.tree);
            // Named outright, so that no variable or setting leads git to another repository.
            let options = ["--git-dir=.git", "--work-tree=.", "--literal-pathspecs"];
            job.args =
                options.into_iter().chain(["clean", "-ffdxq", "--"]).map(Into::into).collect();
            job.args.extend(batch.iter().map(Into::into));
            job.env.push(("GIT_INDEX_FILE".into(), None));
            let exit = self.run(job, &mut ()).await?;
            if !exit.success() {
                return Err(io::Error::other(exit.output.trim())).at(&self.tree);
            }
        }
        Ok(())
    }
}
