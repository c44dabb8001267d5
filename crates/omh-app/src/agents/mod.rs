//! The agents that play the roles: finding them, equipping them and checking them.

mod checkup;
mod choice;
mod doctor;
mod plugins;

pub(crate) use choice::{Agents, describe};
pub use doctor::{Diagnosis, Health};
pub use plugins::PluginList;
