//! Trying a model's way to build and test a project, where omh has found none that works.

use std::path::PathBuf;

use async_trait::async_trait;
use omh_core::text::{code_span, head_and_tail};
use omh_core::{Check, CheckResult, CheckSetting, Edit, Entry, Fault, Recipe, Sha, re};
use omh_project::layout::MANIFEST;
use omh_verify::is_test_path;

use crate::checker::is_detected;
use crate::disk::write_state;
use crate::pool::Build;
use crate::ports::{Checkpoints, Recipes, Unsettled, Verifier};
use crate::workspace::Workspace;

/// How many files of each kind a model is told of.
const SHOWN: usize = 30;
/// How many files of tests are spoilt, to see whether a check notices.
const MOST_SPOILT: usize = 2000;
const GARBAGE: &[u8] = b"exit 1 )]} \"omh: this is no code\n";

#[async_trait]
impl Recipes for Workspace {
    async fn unsettled(&self, commit: &Sha) -> Result<Option<Unsettled>, Fault> {
        let (tests, build) = (self.test_files(commit).await?, self.pool.build().clone());
        if tests.is_empty() || self.refusal().exists() {
            return Ok(None);
        }
        let (checker, ignored) = (self.checker(0), self.checkout.repo.ignored().await?);
        let detected = checker.detect(commit).await?;
        if build.checks.is_some_and(|it| !is_detected(&it, &detected.to_checks())) {
            return Ok(None);
        }
        let ci = checker
            .ci(commit)
            .await?
            .into_iter()
            .map(|it| format!("{} ({})", it.command, it.source));
        let parts: [(&str, Vec<String>); 6] = [
            ("Set-up command", build.setup.or(detected.setup.clone()).into_iter().collect()),
            ("Checks", detected.checks.values().cloned().collect()),
            ("Passed over", detected.notes.clone()),
            ("Checks of its CI", ci.collect()),
            ("Some files of tests", tests),
            (
                "Git-ignored in the person's checkout",
                ignored.iter().map(|it| it.display().to_string()).collect(),
            ),
        ];
        let part = |(label, items): &(&str, Vec<String>)| {
            let listed = items.iter().take(SHOWN).map(|it| format!("\n- {it}"));
            format!(
                "{label}:{}\n",
                if items.is_empty() { " none".into() } else { listed.collect::<String>() }
            )
        };
        Ok(Some(Unsettled { tests: detected.tests(), findings: parts.iter().map(part).collect() }))
    }

    async fn adopt(&self, commit: &Sha, recipe: &Recipe) -> Result<String, Fault> {
        let old = self.pool.build().clone();
        // What a person has set stays.
        let new = Build {
            setup: old.setup.clone().or(recipe.setup.clone()),
            checks: Some(recipe.checks.iter().map(Check::new).collect()),
            copy: old
                .copy
                .iter()
                .chain(recipe.copy.iter().filter(|it| !old.copy.contains(it)))
                .cloned()
                .collect(),
        };
        let trial = Trial::begin(self, new.clone(), old);
        let shown = describe(&new);
        let kept = match self.prove(commit).await {
            Ok(proof) => self.keep(&new).await.map(|()| proof),
            refused => refused,
        };
        Ok(match kept {
            Ok(proof) => {
                trial.keep();
                format!(
                    "A model has proposed how to test this project, and it works: {proof}. It is now in {MANIFEST}.\n{shown}"
                )
            }
            Err(Fault { cause, .. }) => {
                let cause = head_and_tail(&cause, 2000);
                write_state(&self.refusal(), &format!("{shown}\n{cause}\n"))?;
                format!(
                    "A model was asked how to test this project, and its answer is not kept. {}\n\
                     It is not asked again. `omh init --check CMD --setup CMD` says how.",
                    format!("{cause}\n{shown}").trim_end()
                )
            }
        })
    }
}

/// Has the slots use a recipe, and go back to the old settings when it is dropped.
struct Trial<'a>(&'a Workspace, Option<Build>);

impl<'a> Trial<'a> {
    fn begin(workspace: &'a Workspace, new: Build, old: Build) -> Self {
        *workspace.pool.build() = new;
        Self(workspace, Some(old))
    }

    fn keep(mut self) {
        self.1 = None;
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        self.1.take().into_iter().for_each(|old| *self.0.pool.build() = old);
    }
}

impl Workspace {
    /// The file that holds a recipe which did not work on this machine.
    fn refusal(&self) -> PathBuf {
        self.checkout.state.join("refused-recipe.txt")
    }

    async fn test_files(&self, commit: &Sha) -> Result<Vec<String>, Fault> {
        let is_data =
            re!(r"(?i)\.(md|rst|txt|json|ya?ml|xml|csv|png|snap|golden|lock|toml)$|(^|/)\.");
        let files = self.checkout.repo.list(commit).await?.into_iter();
        let plain = files.filter(|it| ![Entry::SYMLINK, Entry::GITLINK].contains(&it.1.mode));
        Ok(plain.map(|it| it.0).filter(|it| is_test_path(it) && !is_data.is_match(it)).collect())
    }

    /// The check that runs tests which pass at `commit`, and that fails once those are spoilt.
    async fn prove(&self, commit: &Sha) -> Result<String, Fault> {
        let (checker, refused) = (self.checker(0), |why: String| Fault::new(why, ""));
        let passes = |it: &CheckResult| it.tests.map_or(u64::from(it.is_pass()), |it| it.passed);
        if checker.checks(commit).await?.is_empty() {
            return Err(refused("It names no check.".into()));
        }
        let results = checker.baseline(commit).await?;
        if results.iter().all(|it| passes(it) == 0) {
            let said =
                results.iter().map(|it| format!(" {}.\n{}", it.line(), it.output.trim_end()));
            return Err(refused(format!("No test passes with it.{}", said.collect::<String>())));
        }
        let tests = self.test_files(commit).await?.into_iter().take(MOST_SPOILT);
        let edits: Vec<_> = tests.map(|it| (it, Edit::Write(GARBAGE.into()))).collect();
        let spoilt = self.checkout.repo.overlay(commit, &edits).await?;
        // A check that can no longer start has noticed.
        let after = checker.baseline(&spoilt).await.unwrap_or_default();
        let has_noticed = |it: &&CheckResult| {
            after.iter().find(|own| own.command == it.command).map_or(0, passes) < passes(it)
        };
        let proofs = results.iter().filter(has_noticed).max_by_key(|it| passes(it));
        let why = "Its checks pass even when every test is spoilt, so they do not run them.";
        proofs.map(CheckResult::line).ok_or_else(|| refused(why.into()))
    }

    async fn keep(&self, build: &Build) -> Result<(), Fault> {
        self.checkout.project.update_settings(|it| {
            it.checks = build.checks.clone().map(|all| all.into_iter().map(CheckSetting).collect());
            it.setup.clone_from(&build.setup);
            it.copy = Some(build.copy.clone()).filter(|it| !it.is_empty());
        })?;
        self.branch.save().await?;
        let is_checked_out = self.checkout.repo.branch().await?.as_deref() == Some(self.name());
        if is_checked_out && self.checkout.tracks_settings().await.map_err(|it| it.fault)? {
            let message = "chore: say how omh tests the project\n";
            let committed =
                self.commit_files(message, &[MANIFEST.into()]).await.map_err(|it| it.fault)?;
            committed.err().into_iter().for_each(|why| self.checkout.notice(why));
        }
        Ok(())
    }
}

fn describe(build: &Build) -> String {
    let setup = build.setup.iter().map(|it| ("setup", it));
    let checks = build.checks.iter().flatten().map(|it| ("check", &it.run));
    let lines = setup.chain(checks).chain(build.copy.iter().map(|it| ("copy", it)));
    Vec::from_iter(lines.map(|(key, it)| format!("{key}: {}", code_span(it)))).join("\n")
}
