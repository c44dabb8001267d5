//! Looking at a project, and at a run in any process. Nothing here changes the project.

mod feed;
mod follow;
mod live;
mod markdown;
mod narration;
mod report;
mod rounds;
mod status;
mod trends;

pub(crate) use feed::Feed;
pub use follow::{Follower, Update};
pub use live::{Lane, Live, Stage, Wait};
pub use narration::{Line, Tone};
pub use report::Report;
use report::ReportedRound;
pub use rounds::{RoundDetail, RoundSummary};
pub use status::{RunState, Status};
pub use trends::Trends;
