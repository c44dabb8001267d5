//! Running checks on any commit of a plain repository, with nothing written to it.

use std::path::Path;
use std::sync::Arc;

use omh_core::{Check, CheckResult, Fault, Sha};
use omh_git::Repository;
use omh_verify::Gate;

use super::bench::Bench;
use super::gate_options;
use crate::trees::Commits;
use crate::{Observer, Result, Tools};

/// A temporary slot for checks. It is removed when this is dropped.
pub struct Tester {
    /// The repository, whose new objects go to a temporary folder.
    pub repo: Repository,
    bench: Arc<Bench>,
    gate: Gate,
}

impl Tester {
    /// A slot in the folder `temp`.
    pub fn new(repo: &Repository, temp: &Path, tools: Tools, observer: Observer) -> Result<Self> {
        let (repo, dir) = repo.aside(temp)?;
        let options = gate_options(&tools.settings, repo.top(), observer.clone());
        let bench = Arc::new(Bench::new((&repo, None), &dir, tools, None, observer));
        let gate = Gate::new(
            Arc::new(Commits(repo.clone())),
            bench.clone(),
            bench.tools.sandbox.clone(),
            options,
        );
        Ok(Self { repo, bench, gate })
    }

    /// The commands that the settings name, or else those that `commit` calls for.
    pub async fn checks(&self, commit: &Sha) -> Result<Vec<String>, Fault> {
        Ok(match &self.bench.tools.settings.checks {
            Some(checks) => checks.iter().map(|it| it.0.run.clone()).collect(),
            None => {
                self.bench.detect(commit).await?.to_checks().into_iter().map(|it| it.run).collect()
            }
        })
    }

    /// What `commands` give on `commit`.
    pub async fn run(&self, commit: &Sha, commands: &[String]) -> Result<Vec<CheckResult>, Fault> {
        self.gate.audit(commit, &[], &commands.iter().map(Check::new).collect::<Vec<_>>()).await
    }
}
