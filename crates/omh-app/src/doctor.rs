//! `omh doctor`.

use omh_agents::Host;
use omh_core::Manifest;
use omh_doctor::{Checklist, Diagnosis};
use omh_workspace::Checkout;

use crate::app::App;

impl App {
    /// Looks at git, signing, the agents and the checks. Only with `probe` is a model called.
    pub async fn doctor(&self, probe: bool) -> Vec<Diagnosis> {
        let mut checklist = Checklist::default();
        self.diagnose(&mut checklist, probe).await;
        checklist.0
    }

    async fn diagnose(&self, checklist: &mut Checklist, probe: bool) -> Option<()> {
        let version = checklist.need("git", self.plain_git().version().await)?;
        checklist.ok("git", version);
        let checkout = checklist.need("repository", self.find_to_read().await)?;
        let manifest =
            checklist.need("manifest", checkout.as_ref().map(Checkout::manifest).transpose());
        let settings = checklist.need(
            "settings",
            self.settings(&Manifest::default(), checkout.as_ref().filter(|_| manifest.is_some())),
        )?;
        let launcher = checklist.need("confinement", self.sandbox(&settings))?;
        checklist.confinement(&launcher)?;
        let agents = checklist.need("agent", self.agents(&settings, &launcher));
        let host = Host::new(launcher.clone(), self.env.clone());
        checklist.agents(agents.as_ref().map_or(&[], |it| &it.all), &host).await;
        if let Some(plugins) = agents.as_ref().and_then(|it| it.plugins.as_ref()) {
            checklist.plugins(plugins).await;
        }
        let Some(checkout) = checkout else {
            checklist.warn(
                "repository",
                "this folder is not in a git repository",
                "`omh init` makes one.",
            );
            return None;
        };
        let branch = checklist.repository(&checkout).await?;

        // Slots and results of their own, so that nothing left by an earlier run can hide a fault.
        let apart = self.workspace_apart(&checkout, &branch, &settings, launcher).await;
        let (workspace, _store) = checklist.need("state", apart)?;
        checklist.checks(&workspace).await?;
        if probe {
            checklist.need("probe", self.only_for_people("doctor --probe"))?;
            let engine =
                checklist.need("probe", self.engine(&workspace, agents?.roles, &settings))?;
            checklist.probe(&engine, &checkout).await?;
        }
        Some(())
    }
}
