//! The agents that play the roles: finding them, equipping them and checking them.

mod casting;
mod checkup;
mod doctor;
mod plugins;

pub(crate) use casting::{Company, describe};
pub use doctor::{Diagnosis, Health};
pub use plugins::{PluginList, PluginTools, PluginView, relay_observing};
