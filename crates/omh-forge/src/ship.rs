//! Merging evaluated work through a pull request, while a person waits.

use std::time::Instant;

use omh_core::{Fault, Sha};
use omh_workspace::not_shipped;

use crate::follow::catch_up;
use crate::proposal::{Progress, Proposal, pause};

impl Proposal {
    /// Has the branch merged on the forge, takes that in here, and gives the new tip of the base.
    pub async fn ship(&self) -> Result<Option<Sha>, Fault> {
        let (checkout, base) = (&self.workspace().checkout, &self.base);
        let (start, mend) = (
            Instant::now(),
            format!("Mend it on {}, then `omh evaluate` and `omh ship`.", self.workspace().name()),
        );
        loop {
            let (progress, url) = self.advance().await?;
            let url = url.unwrap_or_default();
            match progress {
                Progress::Merged | Progress::Empty => break,
                Progress::Waiting(_) if start.elapsed() < self.patience() => {
                    tokio::time::sleep(pause(start)).await
                }
                Progress::Waiting(why) | Progress::Held(why) => {
                    return Err(not_shipped(
                        &format!("{url} waits, since {why}"),
                        "See to that, then `omh ship`.",
                    ));
                }
                Progress::Failed(failures) => {
                    let failures: Vec<_> = failures
                        .iter()
                        .map(|it| format!("{} fails:\n{}", it.subject, it.output))
                        .collect();
                    return Err(not_shipped(&failures.join("\n"), mend));
                }
                Progress::Open | Progress::Closed | Progress::Withdrawn => {
                    return Err(not_shipped(
                        &format!("someone has closed {url}"),
                        "Open it again, then `omh ship`.",
                    ));
                }
            }
        }
        catch_up(
            &checkout.repo,
            &self.connection.target(&self.publisher.require_remote().await?).await?,
            base,
        )
        .await?;
        self.tidy().await?;
        Ok(checkout.repo.tip(base).await?)
    }
}
