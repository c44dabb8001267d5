//! The merge with which the gated workflow ends, here or by way of a pull request.

use omh_control::evaluated;
use omh_core::{Fact, Fault, Goal, Manifest, MergePolicy, Sha};
use omh_forge::Proposal;
use omh_workspace::{Checkout, Error, GATED_BRANCHES, Result, Shipment};
use serde::Serialize;

use crate::app::App;
use crate::options::RunOptions;
use crate::settings::Settings;
use crate::wiring::{checkpoints, publisher};

/// What `omh ship` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Shipped {
    /// The goal.
    pub goal: Goal,
    /// The branch that received the work.
    pub branch: String,
    /// The merge commit.
    pub checkpoint: Sha,
}

impl App {
    /// Merges the gated work that has passed its evaluation into the branch that is checked out.
    pub async fn ship(&self) -> Result<Shipped> {
        self.only_in_person("ship")?;
        let checkout = self.account_to_change("ship").await?.checkout;
        let _lock = checkout.lock().await?;
        let (repo, target) =
            (&checkout.repo, checkout.current_branch().await.map_err(Error::refusal)?);
        let Some(branch) = repo.branches(GATED_BRANCHES).await?.pop().filter(|it| *it != target)
        else {
            let cure = "Run it on the branch that should receive the work, after `omh evaluate`.";
            return Err(Error::usage("There is no gated work to ship to this branch.", cure));
        };
        let shipment = evaluated(&checkout, branch).await?;
        let settings = self.settings(&Manifest::default(), Some(&checkout))?;
        let workspace =
            self.workspace(&checkout, &target, &settings, self.sandbox(&settings)?, None).await?;
        let merged = match publisher(&workspace).uses_pull_requests() {
            true => self.ship_by_pull_request(&checkout, &settings, &shipment, &target).await,
            false => workspace.ship(&shipment).await,
        };
        checkout.keep_refusal(&shipment, merged.as_ref().err()).await;
        let checkpoint = merged?;

        checkout.project.retire_papers(&shipment.goal.id)?;
        repo.delete_branch(&shipment.branch, &shipment.tip).await?;
        checkout.record(Fact::Inherit(shipment.branch), Some(&target))?;
        if let Err(fault) = checkpoints(&workspace).save().await {
            self.notice(fault.to_string());
        }
        Ok(Shipped { goal: shipment.goal, branch: target, checkpoint })
    }

    /// Has `shipment` merged into `base` on the forge, takes that in here, and gives the new tip.
    async fn ship_by_pull_request(
        &self,
        checkout: &Checkout,
        settings: &Settings,
        shipment: &Shipment,
        base: &str,
    ) -> Result<Sha, Fault> {
        let (mut app, mut checkout) = (self.clone(), checkout.clone());
        let connection =
            app.connect(&mut checkout, settings, None, &mut RunOptions::default()).await?;
        let workspace = app
            .workspace(&checkout, &shipment.branch, settings, app.sandbox(settings)?, None)
            .await?;
        // The command is the person's word for the merge.
        let merge = settings
            .merged
            .merge
            .filter(|it| *it != MergePolicy::Never)
            .unwrap_or(MergePolicy::Auto);
        let proposal = Proposal {
            publisher: publisher(&workspace),
            connection,
            base: base.into(),
            issue: None,
            label: None,
            merge,
        };
        Ok(proposal.ship().await?.unwrap_or(shipment.tip.clone()))
    }
}
