//! The gated workflow's plan.

use omh_control::typed_text;
use omh_project::{Draft, Paper};
use omh_workspace::Result;

use crate::app::App;

impl App {
    /// The text of `plan.md`, if there is one.
    pub async fn plan_page(&self) -> Result<Option<String>> {
        Ok(self.plan_draft().await?.map(|it| it.text))
    }

    /// The same with its notes.
    pub async fn plan_draft(&self) -> Result<Option<Draft>> {
        Ok(self.account().await?.checkout.project.paper(Paper::Plan)?)
    }

    /// Rewords the plan's note with this `index`, or with no text removes it.
    pub async fn change_plan_note(&self, index: usize, note: Option<&str>) -> Result<()> {
        let checkout = self.account_to_change("plan").await?.checkout;
        let note = note.map(|it| typed_text("The note", it)).transpose()?;
        checkout.project.change_note(Paper::Plan, index, note.as_deref())?;
        self.save(&checkout).await;
        Ok(())
    }

    /// Writes a note into `plan.md` after its line `after`, which counts from 1. That voids an approval.
    pub async fn annotate_plan(&self, after: usize, note: &str) -> Result<()> {
        let checkout = self.account_to_change("plan").await?.checkout;
        checkout.project.annotate(Paper::Plan, after, &typed_text("The note", note)?)?;
        self.save(&checkout).await;
        Ok(())
    }
}
