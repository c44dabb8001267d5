//! Which rounds were reverted, and what that takes back.

use omh_core::text::gist;
use omh_core::{Goal, Id, Sha, Task};
use omh_project::Milestone;
use omh_workspace::Result;

use crate::account::{Account, Reverted};

impl Account {
    /// The account, in which those of the `noted` rounds count as reverted that are not back.
    pub async fn with_reverts(mut self, noted: Vec<Id>) -> Result<Self> {
        if noted.is_empty() {
            return Ok(self);
        }
        let (repo, project) = (&self.checkout.repo, &self.checkout.project);
        let since = project.shared_ledger()?.first_round.unwrap_or_default().as_second();
        let found = match &self.branch {
            Some(branch) if repo.tip(branch).await?.is_some() => {
                repo.reverts(branch, since).await?
            }
            _ => Vec::new(),
        };
        for round in noted {
            let revert = found.iter().rfind(|it| it.round == round.as_str());
            let record =
                project.record(&round).ok().filter(|_| revert.is_none_or(|it| !it.is_undone));
            let Some(task) = record.as_ref().and_then(|it| Some(it.round()?.task.clone())) else {
                continue;
            };
            self.reverted
                .insert(round, Reverted { task, commit: revert.map(|it| it.commit.clone()) });
        }
        Ok(self)
    }

    /// The tasks of `goal` whose work was reverted after the goal was proven at `proof`.
    pub(crate) async fn taken_back(&self, goal: &Goal, proof: &Sha) -> Vec<&Task> {
        let mut tasks = Vec::new();
        for it in self.reverted.values().filter(|it| it.task.goal.as_ref() == Some(&goal.id)) {
            let is_earlier = match &it.commit {
                Some(revert) => {
                    self.checkout.repo.is_ancestor(revert, proof).await.unwrap_or(false)
                }
                None => false,
            };
            tasks.extend((!is_earlier).then_some(&it.task));
        }
        tasks
    }

    /// The `milestones` that bear on `goal`, less the work that was reverted. Those that
    /// `taken_back` served are no longer done.
    pub(crate) fn milestones_of(
        &self,
        mut milestones: Vec<Milestone>,
        goal: Option<&Goal>,
        taken_back: &[&Task],
    ) -> Vec<Milestone> {
        milestones.retain(|it| {
            goal.is_none_or(|goal| it.goal.as_ref().map_or(!it.done, |id| *id == goal.id))
        });
        for milestone in &mut milestones {
            let serves =
                |task: &&Task| task.milestone.as_deref().map(gist) == Some(gist(&milestone.title));
            let reverted = self.reverted.values().map(|it| &it.task).filter(serves).count();
            let is_undone =
                taken_back.iter().any(serves) || reverted > 0 && reverted >= milestone.tasks_done;
            milestone.done &= !is_undone && milestone.tasks == milestone.tasks_done;
            milestone.tasks_done = milestone.tasks_done.saturating_sub(reverted);
        }
        milestones
    }
}
