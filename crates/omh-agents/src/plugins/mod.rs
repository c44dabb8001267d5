//! Plugins: MCP servers that a person has given to roles.

mod equip;
mod presets;
mod relay;
mod view;

pub use equip::Plugins;
pub use presets::about;
pub use relay::relay_observing;
pub use view::{PluginTools, PluginView};
