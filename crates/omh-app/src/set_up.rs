//! Setting a project up, for `omh init` or a first run: a repository, omh's files, and their commit.

use std::fs;
use std::sync::Arc;

use jiff::{Timestamp, Zoned};
use omh_core::text::count;
use omh_core::{Check, CheckSetting, Fact, Fault, Goal, Sha};
use omh_engine::{Checkpoints, new_id, stamp};
use omh_process::Launcher;
use omh_project::SetUp;
use serde::{Deserialize, Serialize};

use crate::App;
use crate::agents::Company;
use crate::disk::{remove, write_state};
use crate::error::{Error, Result, at};
use crate::settings::{Settings, over};
use crate::site::Site;
use crate::versioned;
use crate::workplace::Workplace;

const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Kept from before omh writes its files until they are committed, so that a crash loses neither.
#[derive(Default, Serialize, Deserialize)]
struct Unfinished {
    /// Files outside `.omh` whose only uncommitted change is omh's.
    files: Vec<String>,
}

impl App {
    pub(crate) async fn adopt_or_create(&self, found: Option<Site>) -> Result<Site> {
        let git = self.plain_git();
        git.version().await.map_err(Error::refusal)?;
        if let Some(site) = found {
            if !site.project.is_set_up()
                && self.dir.canonicalize().ok().as_deref() != Some(site.repo.top())
            {
                self.notice(format!(
                    "This folder is inside the repository {}, so that is the project.",
                    site.repo.top().display()
                ));
            }
            return Ok(site);
        }
        if self.dir.parent().is_none() || self.home()?.starts_with(&self.dir) {
            let cause = format!(
                "{} is not a git repository, and holds more than a project.",
                self.dir.display()
            );
            return Err(Error::usage(
                cause,
                "Go to the project's folder, or make one with `omh init DIR`.",
            ));
        }
        fs::create_dir_all(&self.dir).map_err(at(&self.dir))?;
        self.site_of(git.create(&self.dir).await?)
    }

    /// Brings the project's files up to date, validates them, and commits what that changed.
    pub(crate) async fn set_up(
        &self,
        place: &Arc<Workplace>,
        wish: SetUp,
        company: Option<&Company>,
        settings: &Settings,
    ) -> Result<Option<Sha>> {
        let (site, note) = (&place.site, place.site.state.join("set-up.json"));
        let unfinished = || versioned::read::<Unfinished>(&note);
        let mut message = "chore: set up omh\n";
        if !site.project.is_set_up() {
            self.write_files(place, wish, company, settings, unfinished()).await?;
        } else {
            let changed = site.project.update_settings(|it| *it = over(&wish.manifest, it))?;
            let upgraded = site.project.upgrade()?;
            if unfinished().is_none() {
                if !changed && upgraded.is_empty() {
                    return self.refuse_findings(site, &place.branch).await.map(|()| None);
                }
                message = "chore: update omh's files\n";
            }
        }
        if place.settings.local == Some(true) {
            write_state(
                &site.local_mark(),
                "omh keeps its files out of this repository's commits.\n",
            )?;
        }
        self.refuse_findings(site, &place.branch).await?;
        place.write_views()?;
        let commit =
            match place.commit_own(message, &unfinished().unwrap_or_default().files).await? {
                Ok(commit) => commit,
                Err(refusal) => {
                    self.notice(format!("omh's files are not committed yet. {refusal}"));
                    None
                }
            };
        remove(&note)?;
        Ok(commit)
    }

    async fn write_files(
        &self,
        place: &Arc<Workplace>,
        mut wish: SetUp,
        company: Option<&Company>,
        settings: &Settings,
        earlier: Option<Unfinished>,
    ) -> Result<()> {
        let (site, repo) = (&place.site, &place.site.repo);
        let (tip, uncommitted) = (place.tip().await?, repo.uncommitted().await?);
        let detected = place.detect(&tip).await?;
        detected.notes.iter().for_each(|note| self.notice(note));
        if wish.manifest.checks.is_none()
            && settings.merged.checks.is_none()
            && !detected.checks.is_empty()
        {
            wish.manifest.checks = Some(
                detected.checks.into_values().map(|it| CheckSetting(Check::new(it))).collect(),
            );
        }
        wish.checks = wish.manifest.checks.iter().flatten().map(|it| it.0.run.clone()).collect();
        wish.setup = settings.merged.setup.clone().or(detected.setup);
        wish.manifest.name =
            wish.manifest.name.or_else(|| Some(repo.top().file_name()?.to_string_lossy().into()));
        wish.manifest.local = settings.merged.local;
        wish.new_project = uncommitted.is_empty()
            && !site.has_private_desk()
            && repo.tip(&place.branch).await?.is_none();
        wish.holder = repo.author_name().await?.or(wish.manifest.name.clone()).unwrap_or_default();
        wish.year = Zoned::now().year();
        wish.touch_instructions = true;
        wish.preflight = self.preflight(place, company, settings).await?;

        let mut first = Vec::new();
        if let (Some(about), Some(company)) = (&wish.about, company) {
            let id = new_id('G', Timestamp::now());
            let (charter, tasks) =
                self.engine(place, company.cast.clone(), settings)?.charter(about, &id).await?;
            let mut goal = Goal::new(id, about);
            // By reference, so that a person's later edits to that page count.
            let evidence = "Every item of success evidence in the project's core goals holds";
            goal.criteria.extend((!charter.success_evidence.is_empty()).then(|| evidence.into()));
            wish.manifest.profile = wish.manifest.profile.or(charter.profile);
            (wish.charter, first) = (charter, vec![Fact::Goal(goal), Fact::Plan(tasks.into())]);
        }

        let mut ours = earlier.unwrap_or_default();
        for name in INSTRUCTIONS {
            if site.has_private_desk() {
                copy_committed(site, &tip, name).await?;
            } else if uncommitted.iter().any(|it| it == name) || repo.is_ignored(name).await? {
                continue;
            }
            ours.files
                .extend((!site.project.dir().join(name).is_symlink()).then(|| name.to_owned()));
        }
        let note = |ours: &Unfinished| versioned::write(&site.state.join("set-up.json"), ours);
        note(&ours)?;
        let written = site.project.set_up(&wish)?.outside;
        ours.files.retain(|it| site.project.dir().join(it).exists());
        ours.files.extend(written.into_iter().filter(|it| !INSTRUCTIONS.contains(&it.as_str())));
        note(&ours)?;
        Ok(site.project.store(&stamp(first, None, Timestamp::now()))?)
    }

    /// What the manifest records of the machine and the rules at the time of set-up.
    async fn preflight(
        &self,
        place: &Workplace,
        company: Option<&Company>,
        settings: &Settings,
    ) -> Result<Vec<(String, String)>> {
        let budget = settings.budget();
        let agents: Vec<_> = company.iter().flat_map(|it| &it.agents).map(|it| it.name()).collect();
        let facts = [
            ("Tools", format!("git {}", self.plain_git().version().await?)),
            ("Agents", if agents.is_empty() { "none found".into() } else { agents.join(", ") }),
            (
                "Capabilities",
                format!(
                    "files, git and shell commands; confinement: {}",
                    place.launcher.confinement()
                ),
            ),
            (
                "Budgets",
                format!(
                    "{}, {} and ${} a run",
                    count(budget.rounds.unwrap_or_default() as usize, "round"),
                    budget.time,
                    budget.cost_usd.unwrap_or_default()
                ),
            ),
            (
                "Authority",
                "local commits only; pushing, release, deployment, spending, access, destruction, communication and scope need approval".into(),
            ),
        ];
        Ok(facts.map(|(name, fact)| (name.to_owned(), fact)).into())
    }
}

/// Gives a private desk the committed file `name`, so that omh's block is added to the user's text.
async fn copy_committed(site: &Site, tip: &Sha, name: &str) -> Result<(), Fault> {
    let files = site.repo.list(tip).await?;
    let Some((_, entry)) = files.into_iter().find(|it| it.0 == name) else { return Ok(()) };
    let (path, bytes) =
        (site.project.dir().join(name), site.repo.read(&[entry.object]).await?.concat());
    remove(&path)?;
    fs::create_dir_all(site.project.dir())
        .and_then(|()| match entry.mode {
            omh_core::Entry::SYMLINK => {
                std::os::unix::fs::symlink(&*String::from_utf8_lossy(&bytes), &path)
            }
            _ => fs::write(&path, bytes),
        })
        .map_err(at(&path))
}
