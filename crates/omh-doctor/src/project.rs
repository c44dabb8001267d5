//! The confinement, the repository and the checks.

use omh_core::text::{count, one_line, shorten};
use omh_core::{CheckStatus, Fault};
use omh_process::{Confinement, Launcher};
use omh_workspace::{Checkout, Checkpoints, Sandbox, Verifier, Workspace};

use crate::checklist::{Checklist, Health};

const HOW_TO_CLOSE_GAPS: &str = "On Linux, bubblewrap has none of these gaps. Install it; Ubuntu 24.04 \
    also needs an AppArmor profile that lets `bwrap` make user namespaces.";

impl Checklist {
    /// Looks at what confines roles and checks.
    pub fn confinement(&mut self, launcher: &Sandbox) -> Option<()> {
        self.need("confinement", launcher.require())?;
        match (launcher.confinement(), launcher.gaps().join("; ")) {
            (Confinement::None, _) => self.warn(
                "confinement",
                "off: roles and checks have all your rights",
                "Take `sandbox: off` out of your settings, and allow what they need.",
            ),
            (confinement, gaps) if gaps.is_empty() => {
                self.ok("confinement", confinement.to_string())
            }
            (confinement, gaps) => {
                self.warn("confinement", format!("{confinement}, but {gaps}"), HOW_TO_CLOSE_GAPS)
            }
        }
        Some(())
    }

    /// Looks at the repository and omh's files in it, and gives the branch for checkpoints.
    pub async fn repository(&mut self, checkout: &Checkout) -> Option<String> {
        let notes = self.need("repository", checkout.repo.preflight().await);
        notes.into_iter().flatten().for_each(|note| self.ok("repository", note));
        if let Some(signer) = self.need("signing", checkout.repo.check_signing().await) {
            self.ok(
                "signing",
                signer.map_or("off".into(), |it| format!("works without a prompt ({it})")),
            );
        }
        let branch = self.need("repository", checkout.current_branch().await)?;
        self.ok("repository", format!("checkpoints go to the branch {branch}"));
        if !checkout.project.is_set_up() {
            self.warn("project", "omh is not set up here", "`omh init` or `omh run` does that.");
        } else if let Some(report) = self.need("project", checkout.validate(false).await) {
            match report.findings.first() {
                None => self.ok("project", "omh's files are valid"),
                Some(first) => {
                    let cause =
                        format!("{}, first {first}", count(report.findings.len(), "finding"));
                    self.problem(
                        "project",
                        Health::Fail,
                        Fault::new(cause, "`omh validate` lists them."),
                    );
                }
            }
        }
        for leak in self.need("packaging", checkout.packaging_leaks().await)? {
            self.problem("packaging", Health::Warn, leak);
        }
        Some(branch)
    }

    /// Runs the project's checks in a slot of `workspace`.
    pub async fn checks(&mut self, workspace: &Workspace) -> Option<()> {
        let tip = self.need("repository", workspace.branch.tip().await)?;
        let verifier = workspace.checker(0);
        let results = self.need("checks", verifier.baseline(&tip).await);
        self.need("checks", verifier.refuse_differences(results.as_deref().unwrap_or_default()));
        match results.as_deref() {
            Some([]) => self.warn("checks", "none is set or detected, so only a model verifies the work", "Name one with `omh init --check CMD`."),
            results => results.into_iter().flatten().for_each(|it| match it.status {
                CheckStatus::Passed if it.is_pass() => self.ok("check", format!("`{}` passes in a fresh slot ({})", it.command, it.summary())),
                CheckStatus::Passed => self.ok("check", format!("`{}` runs in a fresh slot, and is no evidence: {}", it.command, it.summary())),
                _ => self.warn(
                    "check",
                    format!("`{}` runs, and fails in a fresh slot: {}", it.command, shorten(&one_line(it.output.lines().last().unwrap_or_default()), 200)),
                    "A red base may only get greener. If it passes in your checkout, set `setup` or `copy` in the manifest.",
                ),
            }),
        }
        for it in self.need("ci", verifier.ci(&tip).await).into_iter().flatten() {
            let how = it.runs_as.map(|it| format!("runs as `{it}`"));
            let how = how.unwrap_or(format!("is left out: {}", it.left_out.unwrap_or_default()));
            self.ok("ci", format!("`{}` ({}) {how}", it.command, it.source));
        }
        for host in verifier.refusals().into_iter().map(|it| it.host) {
            let cure = format!("If that is needed, `omh init --allow-host {host}` lets it out.");
            self.warn("network", format!("the set-up or a check was refused {host}"), &cure);
        }
        Some(())
    }
}
