//! `omh init`: what it is told, and what it reports.

use std::path::{Component, Path};

use omh_control::typed_text;
use omh_core::Manifest;
use omh_forge::{ask_for, create_remote, find_remote};
use omh_project::SetUp;
use omh_status::{InitMode, InitReport};
use omh_workspace::approvals::claims;
use omh_workspace::{Checkout, Error, Result};

use crate::app::App;
use crate::wiring::publisher;

/// What `omh init` is told.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InitOptions {
    /// What the project is for. With it, the planner derives goals and first tasks.
    pub about: Option<String>,
    /// Settings to store in the manifest.
    pub settings: Manifest,
    /// A private repository for `gh` to make, as `NAME` or `OWNER/NAME`. It becomes the remote that
    /// the settings name, or else `origin`.
    pub create_remote: Option<String>,
}

impl App {
    /// Creates a repository or adopts one, writes omh's files and commits them.
    pub async fn init(&self, options: InitOptions) -> Result<InitReport> {
        self.only_for_people("init")?;
        if options.create_remote.is_some() {
            self.only_in_person("init --create-remote")?;
        }
        let mut wish = options.wish()?;
        let Manifest { allow_read, allow_write, .. } = &mut wish.manifest;
        [allow_read, allow_write]
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|it| *it = self.portable(it));
        let existing = self.dir.ancestors().find(|it| it.is_dir()).unwrap_or(&self.dir);
        let found = Self { dir: existing.to_owned(), ..self.clone() }.find_to_read().await?;
        let settings = self.settings(&wish.manifest, found.as_ref())?;
        let launcher = self.sandbox(&settings)?;
        let agents = self.agents(&settings, &launcher);
        let is_set_up = found.as_ref().is_some_and(|it| it.project.is_set_up());
        let consult = wish.about.is_some() && !is_set_up;
        match &agents {
            Ok(agents) if consult => drop(agents.preflight().await.map_err(Error::refusal)?),
            Err(fault) if consult || settings.merged.agent.is_some() => {
                return Err(Error::refusal(fault.clone()));
            }
            Err(fault) => self.notice(fault.to_string()),
            Ok(_) => {}
        }
        let checkout = self.adopt_or_create(found).await?;
        let _lock = checkout.lock().await?;
        let branch = checkout.current_branch().await.map_err(Error::refusal)?;
        checkout.repo.preflight().await.map_err(Error::refusal)?;
        if settings.merged.local != Some(true) {
            checkout.repo.require_folder().await.map_err(Error::refusal)?;
        }
        let is_approval = wish.manifest.remote.is_some();
        if let Some(remote) = &wish.manifest.remote {
            if let Some(repository) = &options.create_remote {
                create_remote(&checkout, launcher.clone(), repository, remote).await?;
            }
            find_remote(&checkout, remote).await.map_err(Error::refusal)?;
        }
        checkout.save().await?;
        self.approve_flags(&checkout, &wish.manifest).await?;
        let workspace = self.workspace(&checkout, &branch, &settings, launcher, None).await?;
        if is_set_up && wish.about.is_some() {
            self.notice("The project is set up already, so --about is not used. Its goals are in .omh/goals/core_goals.md.");
        }
        let commit = self.set_up(&workspace, wish, agents.as_ref().ok(), &settings).await?;
        if is_approval {
            publisher(&workspace).try_back_up().await;
        }
        let mode = if is_set_up { InitMode::Continue } else { InitMode::Setup };
        let agent = agents.ok().map(|it| it.roles.default.agent.name().to_owned());
        InitReport::of(&workspace, mode, commit.is_some(), agent).await
    }

    /// Takes the settings that a person has given for their approval. An agent's wait for that.
    pub(crate) async fn approve_flags(&self, checkout: &Checkout, flags: &Manifest) -> Result<()> {
        let mut asks = claims::all(flags);
        if let Some(name) = &flags.remote {
            asks.push(ask_for(&find_remote(checkout, name).await?));
        }
        if !asks.is_empty() && self.only_in_person("init").is_err() {
            self.notice(
                "An agent runs this, so what it grants waits for a person: see `omh status`.",
            );
            return Ok(());
        }
        omh_control::grant(checkout, &asks)
    }

    /// `path` as it holds from anywhere, and on another machine too if it is in the home folder.
    fn portable(&self, path: &str) -> String {
        let whole = self.expand(path, &self.dir);
        let climbs = whole.components().any(|it| it == Component::ParentDir);
        let whole = whole.canonicalize().ok().filter(|_| climbs).unwrap_or(whole);
        let in_home = self.var("HOME").and_then(|home| whole.strip_prefix(home).ok());
        let whole = in_home.map_or(whole.clone(), |it| Path::new("~").join(it));
        whole.components().as_path().to_string_lossy().into()
    }
}

impl InitOptions {
    /// What is to be set up, once it is known to be valid.
    fn wish(&self) -> Result<SetUp> {
        let mut wish = SetUp::default();
        wish.manifest = self.settings.clone();
        wish.about =
            self.about.as_deref().map(|it| typed_text("The description", it)).transpose()?;
        if self.create_remote.is_some() {
            wish.manifest.remote.get_or_insert_with(|| "origin".into());
        }
        omh_project::check_set_up(&wish)?;
        Ok(wish)
    }
}
