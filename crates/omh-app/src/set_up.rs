//! Setting a project up, for `omh init` or a first run: a repository, omh's files, and their commit.

use std::fs;

use jiff::Timestamp;
use omh_core::text::count;
use omh_core::{Fact, Goal, Manifest, Sha};
use omh_engine::new_id;
use omh_process::Launcher;
use omh_project::SetUp;
use omh_validator::redact;
use omh_workspace::{Checkout, Error, Result, Workspace, at};

use crate::agents::Agents;
use crate::app::App;
use crate::settings::Settings;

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
        if workspace.checkout.project.is_set_up() {
            workspace.renew_set_up(&wish.manifest).await?;
        } else {
            self.write_first(workspace, wish, agents, settings).await?;
        }
        workspace.commit_set_up().await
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

    async fn write_first(
        &self,
        workspace: &Workspace,
        mut wish: SetUp,
        agents: Option<&Agents>,
        settings: &Settings,
    ) -> Result<()> {
        workspace.complete(&mut wish).await?;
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

        workspace.write_set_up(&wish, first).await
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
