//! Finding what would stop a run, before one is paid for.

use std::fmt::Write;

use jiff::Timestamp;
use omh_core::text::{count, one_line, shorten};
use omh_core::{CheckStatus, Fault, Manifest, Role};
use omh_engine::{Checkpoints, Verifier};
use omh_process::{Confinement, Launcher};
use serde::Serialize;

use crate::app::App;
use crate::validate::validate_project;
use omh_workspace::Checkout;
use omh_workspace::Result;

/// How one thing is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Ok,
    /// A run can start, but a person should know.
    Warn,
    /// It would stop a run.
    Fail,
}

/// One line of `omh doctor`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What was looked at.
    pub name: String,
    /// How it is.
    pub status: Health,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub cure: Option<String>,
}

#[derive(Default)]
pub(super) struct Checklist(Vec<Diagnosis>);

impl Checklist {
    pub(super) fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.0.push(Diagnosis {
            name: name.into(),
            status: Health::Ok,
            detail: detail.into(),
            cure: None,
        });
    }

    pub(super) fn problem(&mut self, name: &str, status: Health, Fault { cause, cure, .. }: Fault) {
        self.0.push(Diagnosis { name: name.into(), status, detail: cause, cure: Some(cure) });
    }

    fn warn(&mut self, name: &str, cause: impl Into<String>, cure: &str) {
        self.problem(name, Health::Warn, Fault::new(cause, cure));
    }

    /// The value, or a failed line.
    pub(super) fn need<T>(
        &mut self,
        name: &str,
        result: Result<T, impl Into<crate::Error>>,
    ) -> Option<T> {
        result.map_err(|error| self.problem(name, Health::Fail, error.into().fault)).ok()
    }
}

const HOW_TO_CLOSE_GAPS: &str = "On Linux, bubblewrap has none of these gaps. Install it; Ubuntu 24.04 \
    also needs an AppArmor profile that lets `bwrap` make user namespaces.";

impl App {
    /// Looks at git, signing, the agents and the checks. Only with `probe` is a model called.
    pub async fn doctor(&self, probe: bool) -> Vec<Diagnosis> {
        let mut checklist = Checklist::default();
        self.diagnose(&mut checklist, probe).await;
        checklist.0
    }

    async fn diagnose(&self, checklist: &mut Checklist, probe: bool) -> Option<()> {
        let version = checklist.need("git", self.plain_git().version().await)?;
        checklist.ok("git", version);
        let checkout = checklist.need("repository", self.find_to_read().await)?;
        let manifest =
            checklist.need("manifest", checkout.as_ref().map(Checkout::manifest).transpose());
        let settings = checklist.need(
            "settings",
            self.settings(&Manifest::default(), checkout.as_ref().filter(|_| manifest.is_some())),
        )?;
        let launcher = checklist.need("confinement", self.sandbox(&settings))?;
        checklist.need("confinement", launcher.require())?;
        match (launcher.confinement(), launcher.gaps().join("; ")) {
            (Confinement::None, _) => checklist.warn(
                "confinement",
                "off: roles and checks have all your rights",
                "Take `sandbox: off` out of your settings, and allow what they need.",
            ),
            (confinement, gaps) if gaps.is_empty() => {
                checklist.ok("confinement", confinement.to_string())
            }
            (confinement, gaps) => checklist.warn(
                "confinement",
                format!("{confinement}, but {gaps}"),
                HOW_TO_CLOSE_GAPS,
            ),
        }
        let agents = self.diagnose_agents(checklist, &settings, &launcher).await;
        let Some(checkout) = checkout else {
            checklist.warn(
                "repository",
                "this folder is not in a git repository",
                "`omh init` makes one.",
            );
            return None;
        };
        let branch = self.diagnose_repository(checklist, &checkout).await?;

        // Slots and results of their own, so that nothing left by an earlier run can hide a fault.
        let apart = self.workspace_apart(&checkout, &branch, &settings, launcher).await;
        let (workspace, _store) = checklist.need("state", apart)?;
        let tip = checklist.need("repository", workspace.branch.tip().await)?;
        let verifier = workspace.checker(0);
        let results = checklist.need("checks", verifier.baseline(&tip).await);
        checklist
            .need("checks", verifier.refuse_differences(results.as_deref().unwrap_or_default()));
        match results.as_deref() {
            Some([]) => checklist.warn("checks", "none is set or detected, so only a model verifies the work", "Name one with `omh init --check CMD`."),
            results => results.into_iter().flatten().for_each(|it| match it.status {
                CheckStatus::Passed if it.is_pass() => checklist.ok("check", format!("`{}` passes in a fresh slot ({})", it.command, it.summary())),
                CheckStatus::Passed => checklist.ok("check", format!("`{}` runs in a fresh slot, and is no evidence: {}", it.command, it.summary())),
                _ => checklist.warn(
                    "check",
                    format!("`{}` runs, and fails in a fresh slot: {}", it.command, shorten(&one_line(it.output.lines().last().unwrap_or_default()), 200)),
                    "A red base may only get greener. If it passes in your checkout, set `setup` or `copy` in the manifest.",
                ),
            }),
        }
        for it in checklist.need("ci", verifier.ci(&tip).await).into_iter().flatten() {
            let how = it.runs_as.map(|it| format!("runs as `{it}`"));
            let how = how.unwrap_or(format!("is left out: {}", it.left_out.unwrap_or_default()));
            checklist.ok("ci", format!("`{}` ({}) {how}", it.command, it.source));
        }
        for host in verifier.refusals().into_iter().map(|it| it.host) {
            let cure = format!("If that is needed, `omh init --allow-host {host}` lets it out.");
            checklist.warn("network", format!("the set-up or a check was refused {host}"), &cure);
        }
        if probe {
            checklist.need("probe", self.only_for_people("doctor --probe"))?;
            let engine =
                checklist.need("probe", self.engine(&workspace, agents?.roles, &settings))?;
            let mut page = format!(
                "# Models\n\n`omh doctor --probe` tried each role's model at {:.0}.\n\n",
                Timestamp::now()
            );
            for role in Role::called() {
                let (model, result) = engine.probe(role).await;
                let _ = writeln!(
                    page,
                    "- {role}: {}, {}",
                    omh_core::text::code_span(&model),
                    if result.is_ok() { "qualified" } else { "not qualified" }
                );
                if checklist.need(&format!("probe {role}"), result).is_some() {
                    checklist.ok(&format!("probe {role}"), format!("{model} gave a valid reply"));
                }
            }
            if checkout.project.is_set_up() {
                checklist.need("probe", checkout.project.write_page("plans/models.md", &page))?;
                checklist.ok("probe", "recorded in .omh/plans/models.md");
            }
        }
        Some(())
    }

    async fn diagnose_repository(
        &self,
        checklist: &mut Checklist,
        checkout: &Checkout,
    ) -> Option<String> {
        let notes = checklist.need("repository", checkout.repo.preflight().await);
        notes.into_iter().flatten().for_each(|note| checklist.ok("repository", note));
        if let Some(signer) = checklist.need("signing", checkout.repo.check_signing().await) {
            checklist.ok(
                "signing",
                signer.map_or("off".into(), |it| format!("works without a prompt ({it})")),
            );
        }
        let branch = checklist.need("repository", checkout.current_branch().await)?;
        checklist.ok("repository", format!("checkpoints go to the branch {branch}"));
        if !checkout.project.is_set_up() {
            checklist.warn(
                "project",
                "omh is not set up here",
                "`omh init` or `omh run` does that.",
            );
        } else if let Some(report) =
            checklist.need("project", validate_project(checkout, false).await)
        {
            match report.findings.first() {
                None => checklist.ok("project", "omh's files are valid"),
                Some(first) => {
                    let cause =
                        format!("{}, first {first}", count(report.findings.len(), "finding"));
                    checklist.problem(
                        "project",
                        Health::Fail,
                        Fault::new(cause, "`omh validate` lists them."),
                    );
                }
            }
        }
        for leak in checklist.need("packaging", checkout.packaging_leaks().await)? {
            checklist.problem("packaging", Health::Warn, leak);
        }
        Some(branch)
    }
}
