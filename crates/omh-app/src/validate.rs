//! Validating files, and the installed harness.

use std::path::PathBuf;

use omh_core::Manifest;
use omh_core::text::count;
use omh_validator::{Finding, Report, Validator};

use crate::App;
use crate::error::{Error, Result};
use crate::site::{Site, WRITTEN_ONCE};

const FINDINGS_SHOWN: usize = 20;

impl App {
    /// Checks `paths`, or with none the installed harness. It runs nothing and writes nothing.
    pub async fn validate(&self, paths: &[PathBuf], strict: bool) -> Result<Report> {
        if paths.is_empty() {
            let site = match self.find_site().await? {
                Some(site) if site.repo.top().join(".omh").exists() => site,
                _ => self.site().await?,
            };
            return site.validate(site.repo.branch().await?.as_deref(), strict).await;
        }
        let here = std::env::current_dir().is_ok_and(|it| it == self.dir);
        let paths: Vec<_> =
            paths.iter().map(|it| if here { it.clone() } else { self.dir.join(it) }).collect();
        let mut report = Validator::new().strict(strict).check_paths(&paths)?;
        // The manifest's allowances name paths from the top of the project.
        if let Ok(Some(site)) = self.find_site().await {
            let allowed = validator(&site.manifest().unwrap_or_default())?;
            report.findings.retain(|finding| {
                let (mut from_top, path) = (finding.clone(), self.dir.join(&finding.path));
                let path = path.canonicalize().unwrap_or(path);
                from_top.path =
                    path.strip_prefix(site.repo.top()).unwrap_or(&path).to_string_lossy().into();
                !allowed.allows(&from_top)
            });
        }
        Ok(report)
    }

    /// Refuses to go on while the installed harness has findings.
    pub(crate) async fn refuse_findings(&self, site: &Site, branch: &str) -> Result<()> {
        let findings = site.validate(Some(branch), false).await?.findings;
        if findings.is_empty() {
            return Ok(());
        }
        let shown: String =
            findings.iter().take(FINDINGS_SHOWN).map(|it| format!("\n{it}")).collect();
        let cause = format!("omh's files have {}:{shown}", count(findings.len(), "finding"));
        Err(Error::usage(cause, "Mend them; `omh validate` checks again."))
    }
}

impl Site {
    pub(crate) async fn validate(&self, branch: Option<&str>, strict: bool) -> Result<Report> {
        let manifest = match self.project.manifest() {
            Err(error @ omh_project::Error::Newer { .. }) => return Err(error.into()),
            other => other.unwrap_or_default(),
        };
        let mut report = self.project.validate(validator(&manifest)?.strict(strict))?;
        if let Some(branch) = branch {
            let edited = self.repo.rewritten(branch, &WRITTEN_ONCE, self.project.dir()).await?;
            report.findings.extend(edited.into_iter().map(|path| {
                let message = "edited after its commit, but records are only added; restore it from git's history";
                Finding::new(path, 1, 1, "edited-record", message)
            }));
        }
        Ok(Report::new(report.findings, report.files))
    }
}

fn validator(manifest: &Manifest) -> Result<Validator> {
    let mut allowances = manifest.allow.iter().flatten();
    Ok(allowances
        .try_fold(Validator::new(), |validator, it| validator.allow(&it.path, &it.rule))?)
}
