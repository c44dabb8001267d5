//! What a person is shown before a run spends anything.

use std::collections::BTreeMap;

use omh_core::{Goal, Pending, Role};
use omh_engine::Budget;
use omh_workspace::CiCheck;

/// What a run is about to do, for a person to see first.
#[derive(Clone, Debug, Default)]
pub struct Banner {
    /// The goal, if there is one.
    pub goal: Option<Goal>,
    /// The branch that it commits to.
    pub branch: String,
    /// Its limits.
    pub budget: Budget,
    /// The agent and model of each role.
    pub models: BTreeMap<Role, String>,
    /// Each agent, and who pays for it.
    pub agents: Vec<String>,
    /// Whether costs are estimates, since a subscription pays.
    pub estimated: bool,
    /// The project's checks.
    pub checks: Vec<String>,
    /// Each check of the project's CI, and whether one of those runs it.
    pub ci: Vec<CiCheck>,
    /// The folder of the package that it works on.
    pub package: Option<String>,
    /// What confines roles and checks, if anything does.
    pub confinement: Option<String>,
    /// What that cannot keep from them on this machine.
    pub gaps: Vec<String>,
    /// The variables that checks do not get, nor roles, apart from their agent's own key.
    pub withheld: Vec<String>,
    /// What the run does without until a person approves it on this machine.
    pub unapproved: Vec<Pending>,
    /// Uncommitted changes, which agents will not see.
    pub uncommitted: Vec<String>,
    /// How many tasks it works on at once.
    pub jobs: usize,
    /// The server through which it reaches workers, if it does.
    pub workers: Option<String>,
    /// Whether the executor works in the checkout itself.
    pub in_place: bool,
}
