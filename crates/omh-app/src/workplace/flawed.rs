//! Keeping a person's invalid edits of `.omh` out of omh's commits, without holding those up.

use omh_core::{Event, Fault};
use omh_validator::Validator;

use super::Workplace;

impl Workplace {
    /// The pages that have findings, each of which is told to the person.
    pub(super) fn flawed_pages(&self) -> Result<Vec<String>, Fault> {
        let mut findings = match self.site.project.validate_pages(Validator::new()) {
            Err(omh_project::Error::NotSetUp(_)) => Vec::new(),
            report => report?.findings,
        };
        // A private desk lacks the code that its pages link to.
        let sees_links = !self.site.has_private_desk();
        findings
            .retain(|it| it.path.starts_with(".omh/") && (sees_links || it.rule != "broken-link"));
        findings.dedup_by(|a, b| a.path == b.path);
        for finding in &findings {
            let text = format!("No change to this file is committed until it is mended: {finding}");
            (self.observer)(&Event::Notice { text }, None);
        }
        Ok(findings.into_iter().map(|it| it.path).collect())
    }
}
