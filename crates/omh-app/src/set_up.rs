//! Setting a project up, for `omh init` or a first run: a repository, omh's files, and their commit.

use std::fs;

use jiff::{Timestamp, Zoned};
use omh_core::text::count;
use omh_core::{CheckSetting, Fact, Goal, Manifest, Sha};
use omh_engine::{Checkpoints, new_id, stamp};
use omh_process::Launcher;
use omh_project::SetUp;
use omh_project::layout::LOGS;
use omh_validator::redact;
use omh_workspace::disk::remove;
use omh_workspace::{Checkout, Error, Result, Workspace, at, versioned};
use serde::{Deserialize, Serialize};

use crate::agents::Agents;
use crate::app::App;
use crate::settings::Settings;

const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Kept from before omh writes its files until they are committed, so that a crash loses neither.
#[derive(Default, Serialize, Deserialize)]
struct Unfinished {
    /// Files outside `.omh` whose only uncommitted change is omh's.
    files: Vec<String>,
}

impl App {
    pub(crate) async fn adopt_or_create(&self, found: Option<Checkout>) -> Result<Checkout> {
        let git = self.plain_git();
        git.version().await.map_err(Error::refusal)?;
        if let Some(checkout) = found {
            if !checkout.project.is_set_up()
                && self.dir.canonicalize().ok().as_deref() != Some(checkout.repo.top())
            {
                self.notice(format!(
                    "This folder is inside the repository {}, so that is the project.",
                    checkout.repo.top().display()
                ));
            }
            return self.checkout_of(checkout.repo);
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
        self.checkout_of(git.create(&self.dir).await?)
    }

    /// Writes what is missing of omh's files, validates them, and commits the settings unless they
    /// are to stay local.
    pub(crate) async fn set_up(
        &self,
        workspace: &Workspace,
        wish: SetUp,
        agents: Option<&Agents>,
        settings: &Settings,
    ) -> Result<Option<Sha>> {
        let Workspace { checkout, .. } = workspace;
        let (note, is_first) =
            (checkout.state.join("set-up.json"), !checkout.tracks_settings().await?);
        let is_local = settings.merged.local == Some(true);
        if checkout.project.is_set_up() {
            checkout.project.update_settings(|it| *it = wish.manifest.over(it))?;
            let mut pages = SetUp::default();
            (pages.touch_instructions, pages.ignore_settings) = (is_first, is_local);
            write_files(checkout, &pages).await?;
            checkout.project.upgrade()?;
        } else {
            self.write_first(workspace, wish, agents, settings).await?;
        }
        self.refuse_findings(checkout).await?;
        workspace.branch.save().await?;
        let mut commit = None;
        if !is_local {
            let others = versioned::read::<Unfinished>(&note).unwrap_or_default().files;
            let message =
                if is_first { "chore: set up omh\n" } else { "chore: update omh's files\n" };
            commit = self
                .commit(workspace, message, [checkout.settings_files().await?, others].concat())
                .await?;
        }
        remove(&note)?;
        Ok(commit)
    }

    /// The set-up of a first run, which puts nothing on the user's branch.
    pub(crate) async fn set_up_unasked(
        &self,
        workspace: &Workspace,
        agents: &Agents,
        settings: &Settings,
        flags: &Manifest,
    ) -> Result<()> {
        let mut wish = SetUp::default();
        wish.ignore_settings = true;
        // The next command would otherwise find another agent, or none.
        wish.manifest.agent.clone_from(&flags.agent);
        wish.manifest.agent_command = flags.agent_command.clone().filter(|it| redact(it) == *it);
        self.approve_flags(&workspace.checkout, &wish.manifest).await?;
        self.write_first(workspace, wish, Some(agents), settings).await
    }

    /// Restores and upgrades omh's pages before a run, and validates them.
    pub(crate) async fn bring_up_to_date(&self, workspace: &Workspace) -> Result<()> {
        let (checkout, mut pages) = (&workspace.checkout, SetUp::default());
        pages.ignore_settings = !checkout.tracks_settings().await?;
        if !checkout.project.dir().join(LOGS).exists() {
            checkout.project.set_up(&pages)?;
        }
        self.refuse_findings(checkout).await?;
        let upgraded = checkout.project.upgrade()?;
        workspace.branch.save().await?;
        let is_checked_out = checkout.repo.branch().await?.as_deref() == Some(workspace.name());
        if !upgraded.is_empty() && !pages.ignore_settings && is_checked_out {
            self.commit(workspace, "chore: update omh's files\n", checkout.settings_files().await?)
                .await?;
        }
        checkout.trim().await
    }

    async fn commit(
        &self,
        workspace: &Workspace,
        message: &str,
        files: Vec<String>,
    ) -> Result<Option<Sha>> {
        Ok(workspace.commit_files(message, &files).await?.unwrap_or_else(|why| {
            self.notice(format!(
                "omh's files are not committed yet. {why}\n`omh init` tries again."
            ));
            None
        }))
    }

    async fn write_first(
        &self,
        workspace: &Workspace,
        mut wish: SetUp,
        agents: Option<&Agents>,
        settings: &Settings,
    ) -> Result<()> {
        let (checkout, repo) = (&workspace.checkout, &workspace.checkout.repo);
        let (tip, uncommitted) = (workspace.branch.tip().await?, repo.uncommitted().await?);
        let detected = workspace.checker(0).detect(&tip).await?;
        detected.notes.iter().for_each(|note| self.notice(note));
        if wish.manifest.checks.is_none()
            && settings.merged.checks.is_none()
            && !detected.checks.is_empty()
        {
            wish.manifest.checks =
                Some(detected.to_checks().into_iter().map(CheckSetting).collect());
        }
        wish.checks = wish.manifest.checks.iter().flatten().map(|it| it.0.run.clone()).collect();
        wish.setup = settings.merged.setup.clone().or(detected.setup);
        wish.manifest.name =
            wish.manifest.name.or_else(|| Some(repo.top().file_name()?.to_string_lossy().into()));
        wish.manifest.local = settings.merged.local;
        wish.new_project = uncommitted.is_empty() && repo.tip(workspace.name()).await?.is_none();
        wish.holder = repo.author_name().await?.or(wish.manifest.name.clone()).unwrap_or_default();
        wish.year = Zoned::now().year();
        wish.touch_instructions = true;
        wish.preflight = self.preflight(workspace, agents, settings).await?;

        let mut first = Vec::new();
        if let (Some(about), Some(agents)) = (&wish.about, agents) {
            let id = new_id('G', Timestamp::now());
            let (charter, tasks) =
                self.engine(workspace, agents.roles.clone(), settings)?.charter(about, &id).await?;
            let mut goal = Goal::new(id, about);
            // By reference, so that a person's later edits to that page count.
            let evidence = "Every item of success evidence in the project's core goals holds";
            goal.criteria.extend((!charter.success_evidence.is_empty()).then(|| evidence.into()));
            wish.manifest.profile = wish.manifest.profile.or(charter.profile);
            (wish.charter, first) = (charter, vec![Fact::Goal(goal), Fact::Plan(tasks.into())]);
        }

        write_files(checkout, &wish).await?;
        let mut records = stamp(first, None, Timestamp::now());
        records.iter_mut().for_each(|it| it.branch = Some(workspace.name().into()));
        Ok(checkout.project.store(&records)?)
    }

    /// What the manifest records of the machine and the rules at the time of set-up.
    async fn preflight(
        &self,
        workspace: &Workspace,
        agents: Option<&Agents>,
        settings: &Settings,
    ) -> Result<Vec<(String, String)>> {
        let budget = settings.budget();
        let names: Vec<_> = agents.iter().flat_map(|it| &it.all).map(|it| it.name()).collect();
        let facts = [
            ("Tools", format!("git {}", self.plain_git().version().await?)),
            ("Agents", if names.is_empty() { "none found".into() } else { names.join(", ") }),
            (
                "Capabilities",
                format!(
                    "files, git and shell commands; confinement: {}",
                    workspace.tools().sandbox.confinement()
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

/// Writes the files of `wish`, and notes those outside `.omh` that are omh's to commit.
async fn write_files(checkout: &Checkout, wish: &SetUp) -> Result<()> {
    let (repo, note) = (&checkout.repo, checkout.state.join("set-up.json"));
    let (mut ours, uncommitted) =
        (versioned::read::<Unfinished>(&note).unwrap_or_default(), repo.uncommitted().await?);
    for name in
        INSTRUCTIONS.into_iter().filter(|_| wish.touch_instructions && !wish.ignore_settings)
    {
        let is_users = uncommitted.iter().any(|it| it == name) || repo.is_ignored(name).await?;
        ours.files.extend((!is_users && !repo.top().join(name).is_symlink()).then(|| name.into()));
    }
    versioned::write(&note, &ours)?;
    let written = checkout.project.set_up(wish)?.outside;
    ours.files.retain(|it| repo.top().join(it).exists());
    ours.files.extend(written.into_iter().filter(|it| !INSTRUCTIONS.contains(&it.as_str())));
    Ok(versioned::write(&note, &ours)?)
}
