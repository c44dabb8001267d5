//! The user's git configuration.

use std::sync::Arc;

use crate::Git;

pub(crate) const NAME: &str = "omh";
pub(crate) const EMAIL: &str = "omh@localhost";

/// Every setting in force, weakest first.
#[derive(Clone)]
pub(crate) struct Config(pub(crate) Arc<[Setting]>);

pub(crate) struct Setting {
    /// Whether it belongs to the repository, and not to the user or the system.
    pub(crate) local: bool,
    /// With the section and the name in lower case.
    pub(crate) key: String,
    pub(crate) value: String,
}

impl Config {
    pub(crate) fn settings(&self) -> &[Setting] {
        &self.0
    }

    /// The value of `key`, unless it is empty.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let setting = self.0.iter().rfind(|setting| setting.key == key)?;
        Some(setting.value.as_str()).filter(|value| !value.trim().is_empty())
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        let off = |value: &str| ["false", "no", "off", "0"].contains(&&*value.to_lowercase());
        self.get(key).is_some_and(|value| !off(value))
    }

    /// The name and address to commit under, with omh's own for what is missing.
    pub(crate) fn identity(&self, git: &Git) -> [(&'static str, String); 2] {
        let from_env = || git.var("EMAIL")?.to_str();
        let email = self.get("user.email").or_else(from_env).unwrap_or(EMAIL);
        let name = self.get("user.name").unwrap_or(NAME);
        [("user.name", name.into()), ("user.email", email.into())]
    }
}
