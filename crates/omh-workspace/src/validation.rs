//! Validating omh's files in a checkout, with what the manifest allows.

use std::path::Path;

use omh_core::Manifest;
use omh_core::text::count;
use omh_validator::{Finding, Report, Validator};

use crate::checkout::Checkout;
use crate::error::{Error, Result};

const FINDINGS_SHOWN: usize = 20;

impl Checkout {
    /// What is wrong with the installed harness.
    pub async fn validate(&self, strict: bool) -> Result<Report> {
        let manifest = match self.project.manifest() {
            Err(error @ omh_project::Error::Newer { .. }) => return Err(error.into()),
            other => other.unwrap_or_default(),
        };
        let mut report = self.project.validate(validator(&manifest)?.strict(strict))?;
        report.findings.extend(self.edited_records().await?.into_iter().map(|path| {
            let message =
                "edited, but records are only added; delete it, and `omh end` restores it";
            Finding::new(path, 1, 1, "edited-record", message)
        }));
        Ok(Report::new(report.findings, report.files))
    }

    /// Refuses to go on while the installed harness has findings.
    pub async fn refuse_findings(&self) -> Result<()> {
        let findings = self.validate(false).await?.findings;
        if findings.is_empty() {
            return Ok(());
        }
        let shown: String =
            findings.iter().take(FINDINGS_SHOWN).map(|it| format!("\n{it}")).collect();
        let cause = format!("omh's files have {}:{shown}", count(findings.len(), "finding"));
        Err(Error::usage(cause, "Mend them; `omh validate` checks again."))
    }

    /// Takes what the manifest allows out of `report`, whose paths start at `dir`.
    pub fn drop_allowed(&self, report: &mut Report, dir: &Path) -> Result<()> {
        let allowed = validator(&self.manifest().unwrap_or_default())?;
        report.findings.retain(|finding| {
            let (mut from_top, path) = (finding.clone(), dir.join(&finding.path));
            let path = path.canonicalize().unwrap_or(path);
            from_top.path =
                path.strip_prefix(self.repo.top()).unwrap_or(&path).to_string_lossy().into();
            !allowed.allows(&from_top)
        });
        Ok(())
    }
}

fn validator(manifest: &Manifest) -> Result<Validator> {
    let mut allowances = manifest.allow.iter().flatten();
    Ok(allowances
        .try_fold(Validator::new(), |validator, it| validator.allow(&it.path, &it.rule))?)
}
