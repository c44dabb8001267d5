//! Reading the latest records whole.

use jiff::Timestamp;
use omh_core::Record;

use super::file;
use crate::layout::LOGS;
use crate::{Error, Project};

impl Project {
    /// Gives `visit` each record made at `since` or later, oldest first. Earlier days are not read.
    #[doc(hidden)]
    pub fn records_since(
        &self,
        since: Timestamp,
        mut visit: impl FnMut(Record),
    ) -> Result<(), Error> {
        self.manifest_text()?;
        let first = since.strftime("%Y-%m-%d").to_string();
        for (day, _) in self.root.folders(LOGS)?.into_iter().filter(|(day, _)| *day >= first) {
            let mut records = Vec::new();
            for (name, _) in self.root.list(&format!("{LOGS}/{day}"))? {
                let path = format!("{LOGS}/{day}/{name}");
                if omh_store::id_of(&name).is_some()
                    && let Some(text) = self.root.text(&path)?
                {
                    records.push(file::parse(&path, &text)?);
                }
            }
            records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
            records.into_iter().filter(|it| it.at >= since).for_each(&mut visit);
        }
        Ok(())
    }
}
