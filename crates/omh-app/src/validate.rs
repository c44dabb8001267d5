//! Validating files, and the installed harness.

use std::path::PathBuf;

use omh_core::Manifest;
use omh_core::text::count;
use omh_validator::{Finding, Report, Validator};
use omh_workspace::Checkout;

use crate::app::App;
use omh_workspace::{Error, Result};

const FINDINGS_SHOWN: usize = 20;

impl App {
    /// Checks `paths`, or with none the installed harness. It runs nothing and changes no file.
    pub async fn validate(&self, paths: &[PathBuf], strict: bool) -> Result<Report> {
        if paths.is_empty() {
            let checkout = match self.find_checkout().await? {
                Some(checkout) if checkout.repo.top().join(".omh/logs").exists() => checkout,
                Some(checkout) if checkout.repo.top().join(".omh").exists() => {
                    self.find_to_read().await?.unwrap_or(checkout)
                }
                _ => self.account().await?.checkout,
            };
            return validate_project(&checkout, strict).await;
        }
        let here = std::env::current_dir().is_ok_and(|it| it == self.dir);
        let paths: Vec<_> =
            paths.iter().map(|it| if here { it.clone() } else { self.dir.join(it) }).collect();
        let mut report = Validator::new().strict(strict).check_paths(&paths)?;
        // The manifest's allowances name paths from the top of the project.
        if let Ok(Some(checkout)) = self.find_checkout().await {
            let allowed = validator(&checkout.manifest().unwrap_or_default())?;
            report.findings.retain(|finding| {
                let (mut from_top, path) = (finding.clone(), self.dir.join(&finding.path));
                let path = path.canonicalize().unwrap_or(path);
                from_top.path = path
                    .strip_prefix(checkout.repo.top())
                    .unwrap_or(&path)
                    .to_string_lossy()
                    .into();
                !allowed.allows(&from_top)
            });
        }
        Ok(report)
    }

    /// Refuses to go on while the installed harness has findings.
    pub(crate) async fn refuse_findings(&self, checkout: &Checkout) -> Result<()> {
        let findings = validate_project(checkout, false).await?.findings;
        if findings.is_empty() {
            return Ok(());
        }
        let shown: String =
            findings.iter().take(FINDINGS_SHOWN).map(|it| format!("\n{it}")).collect();
        let cause = format!("omh's files have {}:{shown}", count(findings.len(), "finding"));
        Err(Error::usage(cause, "Mend them; `omh validate` checks again."))
    }
}

pub(crate) async fn validate_project(checkout: &Checkout, strict: bool) -> Result<Report> {
    let manifest = match checkout.project.manifest() {
        Err(error @ omh_project::Error::Newer { .. }) => return Err(error.into()),
        other => other.unwrap_or_default(),
    };
    let mut report = checkout.project.validate(validator(&manifest)?.strict(strict))?;
    report.findings.extend(checkout.edited_records().await?.into_iter().map(|path| {
        let message = "edited, but records are only added; delete it, and `omh end` restores it";
        Finding::new(path, 1, 1, "edited-record", message)
    }));
    Ok(Report::new(report.findings, report.files))
}

fn validator(manifest: &Manifest) -> Result<Validator> {
    let mut allowances = manifest.allow.iter().flatten();
    Ok(allowances
        .try_fold(Validator::new(), |validator, it| validator.allow(&it.path, &it.rule))?)
}
