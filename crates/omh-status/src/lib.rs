//! One read-only account of a project's records and its run, for the terminal, the report and the page.
//!
//! An [`Account`] reads a checkout. A run writes to a [`Feed`], from which a [`Follower`] in any
//! process reads its lines.
//!
//! ```no_run
//! # async fn example(checkout: omh_workspace::Checkout) -> Result<(), omh_workspace::Error> {
//! let account = omh_status::Account::of(checkout).await?;
//! println!("{}", account.status(Vec::new()).await?.next);
//! # Ok(())
//! # }
//! ```

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod account;
mod banner;
mod feed;
mod follow;
mod init;
mod live;
mod markdown;
mod narration;
mod next;
mod orientation;
mod plan;
mod report;
mod reverts;
mod review;
mod rounds;
mod status;
mod tasks;
mod trends;

pub use account::{Account, only};
pub use banner::Banner;
pub use feed::Feed;
pub use follow::{Follower, Update};
pub use init::{InitMode, InitReport};
pub use live::{JobStatus, Live, Stage, Wait};
pub use narration::{Line, Tone};
pub use plan::{PlanState, PlanStatus};
pub use report::Report;
pub use review::{FileDiff, Review};
pub use rounds::{RoundDetail, RoundState, RoundSummary};
pub use status::{RunState, Status};
pub use tasks::TaskView;
pub use trends::Trends;
