//! `omh check`: the gate on any range or on the working tree, with nothing written.

use std::path::PathBuf;

use omh_control::checks_setting;
use omh_core::{Ask, Id, Manifest, SandboxPolicy, Task};
use omh_workspace::approvals::{Permits, claims};
use omh_workspace::check::{CheckReport, Comparison};
use omh_workspace::{Error, Result, at};

use crate::app::App;
use crate::settings::Settings;

/// What `omh check` is told.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// `BASE` or `BASE..HEAD`. The defaults are the default branch and the working tree.
    pub range: Option<String>,
    /// Whether to read only, and run nothing of the project's.
    pub no_run: bool,
    /// The project's checks, in place of the manifest's or the detected ones.
    pub checks: Vec<String>,
    /// The tests that the change may alter: globs, or `path::test`.
    pub changes_tests: Vec<String>,
    /// Settings above the environment's and the manifest's, such as what the checks may reach.
    pub settings: Manifest,
}

impl App {
    /// Gives the gate's verdict on a change, under the settings of its base.
    ///
    /// It needs no set-up, and writes only to a temporary folder. Dropping the future ends the
    /// checks and removes that folder.
    pub async fn check(&self, options: CheckOptions) -> Result<CheckReport> {
        let mut flags = options.settings;
        flags.checks = checks_setting(&options.checks)?;
        let mut task = Task::new(Id::derived('T', 0), "The change");
        task.changes_tests = options.changes_tests;

        let temp = self.var("TMPDIR").map_or("/tmp".into(), PathBuf::from);
        let change =
            Comparison::of(self.repository().await?, options.range.as_deref(), &temp).await?;
        if change.is_empty {
            return Ok(change.empty_report(options.no_run));
        }
        let (manifest, top) = (change.manifest.clone().unwrap_or_default(), change.repo.top());
        let settings = self.settings_with(&flags, manifest.clone(), Some(top))?;
        if !options.no_run && settings.merged.sandbox == Some(SandboxPolicy::Off) {
            self.notice("The checks run unconfined, so they can do all that you can.");
        }
        // What the checks leave in their temporary folder goes with the slot.
        let (mut app, temp) = (self.clone(), change.dir.join("tmp"));
        std::fs::create_dir(&temp).map_err(at(&temp))?;
        app.env.push(("TMPDIR".into(), temp.into()));
        let tools = app.tools(&change.repo, &settings, app.sandbox(&settings)?)?;
        // Downloads are kept only where omh keeps something already.
        let state = self.state_of(top).ok().filter(|it| it.exists());
        let cache = state.map(|it| it.join("caches/branches"));
        let mut report =
            change.examine(&task, options.no_run, tools, cache, self.observer.clone()).await?;
        if !report.checks.is_empty() {
            report.notes.extend(self.unapproved(&manifest, &flags, &settings)?);
        }
        Ok(report)
    }

    /// What the checks do without of the `manifest`, and how to give it to them.
    fn unapproved(
        &self,
        manifest: &Manifest,
        flags: &Manifest,
        settings: &Settings,
    ) -> Result<Vec<String>> {
        let book = settings.permits.as_ref().map(Permits::read).unwrap_or_default();
        let open = claims::open(manifest, &self.own_settings(flags)?, &book).into_iter();
        let confines = |it: &Ask| matches!(it, Ask::Setting { key, .. } if !key.starts_with("budgets") && !["notify", "plugins", "prices"].contains(&&**key));
        let note =
            |it| format!("Nobody has allowed omh to {it}. A flag or a variable can give the same.");
        Ok(open.filter(confines).map(note).collect())
    }

    pub(crate) async fn repository(&self) -> Result<omh_git::Repository> {
        if !self.dir.is_dir() {
            return Err(self.no_folder());
        }
        self.plain_git().discover(&self.dir).await.map_err(Error::refusal)?.ok_or_else(|| {
            let cause = format!("{} is not in a git repository.", self.dir.display());
            Error::usage(cause, "Go to the project, or name it with `omh -C DIR`.")
        })
    }
}
