//! Bringing the documents that a checkpoint outdates up to date, in that checkpoint.

use std::path::Path;

use omh_core::Event;
use omh_core::memory::DocumentEdit;

use crate::Examined;
use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::step::digest;

impl Run<'_> {
    /// Takes the learner's `edits`. Those outside `.omh/` become part of the work, if it still
    /// passes the gate with them. `tree` holds the work's files.
    pub(super) async fn document(
        &mut self,
        active: &ActiveRound,
        mut edits: Vec<DocumentEdit>,
        tree: &Path,
    ) -> Result<(), Halt> {
        let (files, refusals) = self.engine.project.documents(tree).edited(&edits);
        refusals.into_iter().for_each(|it| self.notice(it));
        edits.retain(|edit| files.iter().any(|it| it.0 == edit.path));
        let is_own = |path: &str| path.starts_with(".omh/");
        let others: Vec<_> = files.into_iter().filter(|it| !is_own(&it.0)).collect();
        let mut gated = None;
        if !others.is_empty() {
            let work = self.parts.workshop.rewrite(active.work(), &others).await?;
            let mut with_edits = ActiveRound { documents: edits.clone(), ..active.clone() };
            with_edits.round.attempts.iter_mut().for_each(|it| it.candidate = Some(work.clone()));
            let Examined { candidate, message, report, .. } =
                self.examine_work(&with_edits).await?;
            if report.passed() {
                gated = Some(Event::Gated { candidate, message, report });
            } else {
                self.notice(format!("The documents are not edited: {}", digest(&report.findings)));
                edits.retain(|it| is_own(&it.path));
            }
        }
        if !edits.is_empty() {
            self.record(Event::Documented { edits })?;
        }
        Ok(gated.map_or(Ok(()), |event| self.record(event))?)
    }
}
