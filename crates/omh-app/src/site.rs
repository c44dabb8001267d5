//! A repository, with omh's folder in it and omh's state outside it.

use std::path::{Path, PathBuf};

use omh_core::{Fault, Manifest};
use omh_git::Repository;
use omh_project::Project;

use crate::App;
use crate::disk::digest;
use crate::error::{Error, Result};
use crate::permits::Permits;

pub(crate) const MANIFEST: &str = ".omh/harness_manifest.md";
/// Folders whose files are only added, never edited.
pub(crate) const WRITTEN_ONCE: [&str; 2] = [".omh/logs", ".omh/memory/notes"];

#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) repo: Repository,
    pub(crate) state: PathBuf,
    /// The `.omh` in use: the checkout's, or a private copy of another branch's.
    pub(crate) project: Project,
}

impl App {
    pub(crate) async fn find_site(&self) -> Result<Option<Site>> {
        if !self.dir.is_dir() {
            return Err(self.no_folder());
        }
        let found = self.plain_git().discover(&self.dir).await.map_err(Error::refusal)?;
        found.map(|repo| self.site_of(repo)).transpose()
    }

    pub(crate) fn no_folder(&self) -> Error {
        Error::usage(format!("{} is not a folder.", self.dir.display()), "Check the path.")
    }

    pub(crate) fn site_of(&self, repo: Repository) -> Result<Site> {
        let state = self.state_of(repo.top())?;
        let project = Project::at(repo.top().to_owned()).with_cache(state.join("cache"));
        Ok(Site { repo, state, project })
    }

    /// The folder in which omh keeps its state for the project at `top`.
    pub(crate) fn state_of(&self, top: &Path) -> Result<PathBuf> {
        let home = self.home()?;
        if home.starts_with(top) {
            let cause = format!("omh's state folder, {}, is inside the project.", home.display());
            return Err(Error::usage(cause, "Set OMH_HOME to a folder outside it."));
        }
        let name = top.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        Ok(home
            .join("projects")
            .join(format!("{name}-{}", digest(top.as_os_str().as_encoded_bytes()))))
    }

    /// The project as the last run left it, which with `--branch` is not the checkout's.
    pub(crate) async fn site(&self) -> Result<Site> {
        let site = match self.find_site().await? {
            Some(site) => site.of_last_run().await?,
            None => return Err(not_set_up(&self.dir)),
        };
        if !site.project.is_set_up() && !site.project.dir().join(".omh/logs").exists() {
            return Err(not_set_up(site.repo.top()));
        }
        let memory = self.memory_of(&site)?;
        // A running loop does this itself, and in mid-merge the files are git's to write.
        if !site.is_locked()
            && self.var("OMH_ROLE").is_none()
            && let Ok(branch) = site.working_branch().await
        {
            site.reconcile(&branch, &memory).await?;
        }
        Ok(site)
    }
}

impl Site {
    pub(crate) fn manifest(&self) -> Result<Manifest> {
        let mut fresh = Manifest::default();
        fresh.local = self.local_mark().exists().then_some(true);
        match self.project.manifest() {
            // A set-up that was killed half way counts as none.
            Err(omh_project::Error::NotSetUp(_)) => Ok(fresh),
            found => Ok(found?),
        }
    }

    pub(crate) fn permits(&self) -> Permits {
        Permits::in_state(&self.state)
    }

    /// Remembers `init --local` where `git clean` and a new worktree do not lose it.
    pub(crate) fn local_mark(&self) -> PathBuf {
        self.repo.git_dirs().pop().unwrap_or_default().join("omh-local")
    }

    /// The branch whose `.omh` is in use, if it is in a state to take commits.
    pub(crate) async fn working_branch(&self) -> Result<String> {
        if self.has_private_desk()
            && let Some(branch) = self.branch().await?
        {
            return Ok(branch);
        }
        self.current_branch().await.map_err(Error::refusal)
    }

    /// The branch that is checked out, if it is in a state to take commits.
    pub(crate) async fn current_branch(&self) -> Result<String, Fault> {
        let (operation, branch) = tokio::try_join!(self.repo.operation(), self.repo.branch())?;
        if let Some(operation) = operation {
            let cause = format!("The repository is in the middle of a {operation}.");
            return Err(Fault::new(
                cause,
                "Finish or abort it (`git status` says how), then run omh again.",
            ));
        }
        branch.ok_or_else(|| {
            let cure = "Switch to a branch, or name one with `omh run --branch NAME`.";
            Fault::new("HEAD is detached, so there is no branch to commit to.", cure)
        })
    }
}

fn not_set_up(dir: &Path) -> Error {
    Error::usage(
        format!("omh is not set up in {}.", dir.display()),
        "Run `omh init`, or `omh run \"a goal\"`.",
    )
}
