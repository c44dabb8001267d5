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
pub(super) struct Chart(Vec<Diagnosis>);

impl Chart {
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
        let mut chart = Chart::default();
        self.diagnose(&mut chart, probe).await;
        chart.0
    }

    async fn diagnose(&self, chart: &mut Chart, probe: bool) -> Option<()> {
        let version = chart.need("git", self.plain_git().version().await)?;
        chart.ok("git", version);
        let checkout = chart.need("repository", self.find_to_read().await)?;
        let manifest =
            chart.need("manifest", checkout.as_ref().map(Checkout::manifest).transpose());
        let settings = chart.need(
            "settings",
            self.settings(&Manifest::default(), checkout.as_ref().filter(|_| manifest.is_some())),
        )?;
        let launcher = chart.need("confinement", self.sandbox(&settings))?;
        chart.need("confinement", launcher.require())?;
        match (launcher.confinement(), launcher.gaps().join("; ")) {
            (Confinement::None, _) => chart.warn(
                "confinement",
                "off: roles and checks have all your rights",
                "Take `sandbox: off` out of your settings, and allow what they need.",
            ),
            (confinement, gaps) if gaps.is_empty() => {
                chart.ok("confinement", confinement.to_string())
            }
            (confinement, gaps) => {
                chart.warn("confinement", format!("{confinement}, but {gaps}"), HOW_TO_CLOSE_GAPS)
            }
        }
        let company = self.diagnose_agents(chart, &settings, &launcher).await;
        let Some(checkout) = checkout else {
            chart.warn(
                "repository",
                "this folder is not in a git repository",
                "`omh init` makes one.",
            );
            return None;
        };
        let branch = self.diagnose_repository(chart, &checkout).await?;

        // Slots and results of their own, so that nothing left by an earlier run can hide a fault.
        let apart = self.workspace_apart(&checkout, &branch, &settings, launcher).await;
        let (workspace, _store) = chart.need("state", apart)?;
        let tip = chart.need("repository", workspace.branch.tip().await)?;
        let verifier = workspace.checker(0);
        match chart.need("checks", verifier.baseline(&tip).await).as_deref() {
            Some([]) => chart.warn("checks", "none is set or detected, so only a model verifies the work", "Name one with `omh init --check CMD`."),
            results => results.into_iter().flatten().for_each(|it| match it.status {
                CheckStatus::Passed if it.is_pass() => chart.ok("check", format!("`{}` passes in a fresh slot ({})", it.command, it.summary())),
                CheckStatus::Passed => chart.ok("check", format!("`{}` runs in a fresh slot, and is no evidence: {}", it.command, it.summary())),
                _ => chart.warn(
                    "check",
                    format!("`{}` runs, and fails in a fresh slot: {}", it.command, shorten(&one_line(it.output.lines().last().unwrap_or_default()), 200)),
                    "A red base may only get greener. If it passes in your checkout, set `setup` or `copy` in the manifest.",
                ),
            }),
        }
        for host in verifier.refusals().into_iter().map(|it| it.host) {
            let cure = format!("If that is needed, `omh init --allow-host {host}` lets it out.");
            chart.warn("network", format!("the set-up or a check was refused {host}"), &cure);
        }
        if probe {
            chart.need("probe", self.only_for_people("doctor --probe"))?;
            let engine = chart.need("probe", self.engine(&workspace, company?.cast, &settings))?;
            let mut page = format!(
                "# Models\n\n`omh doctor --probe` tried each role's model at {:.0}.\n\n",
                Timestamp::now()
            );
            for &role in Role::ALL {
                let (model, result) = engine.probe(role).await;
                let _ = writeln!(
                    page,
                    "- {role}: {}, {}",
                    omh_core::text::code_span(&model),
                    if result.is_ok() { "qualified" } else { "not qualified" }
                );
                if chart.need(&format!("probe {role}"), result).is_some() {
                    chart.ok(&format!("probe {role}"), format!("{model} gave a valid reply"));
                }
            }
            if checkout.project.is_set_up() {
                chart.need("probe", checkout.project.write_page("plans/models.md", &page))?;
                chart.ok("probe", "recorded in .omh/plans/models.md");
            }
        }
        Some(())
    }

    async fn diagnose_repository(&self, chart: &mut Chart, checkout: &Checkout) -> Option<String> {
        let notes = chart.need("repository", checkout.repo.preflight().await);
        notes.into_iter().flatten().for_each(|note| chart.ok("repository", note));
        if let Some(signer) = chart.need("signing", checkout.repo.check_signing().await) {
            chart.ok(
                "signing",
                signer.map_or("off".into(), |it| format!("works without a prompt ({it})")),
            );
        }
        let branch = chart.need("repository", checkout.current_branch().await)?;
        chart.ok("repository", format!("checkpoints go to the branch {branch}"));
        if !checkout.project.is_set_up() {
            chart.warn("project", "omh is not set up here", "`omh init` or `omh run` does that.");
        } else if let Some(report) = chart.need("project", validate_project(checkout, false).await)
        {
            match report.findings.first() {
                None => chart.ok("project", "omh's files are valid"),
                Some(first) => {
                    let cause =
                        format!("{}, first {first}", count(report.findings.len(), "finding"));
                    chart.problem(
                        "project",
                        Health::Fail,
                        Fault::new(cause, "`omh validate` lists them."),
                    );
                }
            }
        }
        Some(branch)
    }
}
