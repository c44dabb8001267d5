//! The agents that play the roles: finding them, equipping them and checking them.

mod casting;
mod doctor;

pub(crate) use casting::{Company, describe};
pub use doctor::{Diagnosis, Health};
