//! Validating files, and the installed harness.

use std::path::PathBuf;

use omh_validator::{Report, Validator};
use omh_workspace::Result;

use crate::app::App;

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
            return checkout.validate(strict).await;
        }
        let here = std::env::current_dir().is_ok_and(|it| it == self.dir);
        let paths: Vec<_> =
            paths.iter().map(|it| if here { it.clone() } else { self.dir.join(it) }).collect();
        let mut report = Validator::new().strict(strict).check_paths(&paths)?;

        if let Ok(Some(checkout)) = self.find_checkout().await {
            checkout.drop_allowed(&mut report, &self.dir)?;
        }
        Ok(report)
    }
}
