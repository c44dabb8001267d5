//! What a project is set up with.

use omh_core::{Charter, Manifest};

/// What a project is set up with.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SetUp {
    /// The settings to store.
    pub manifest: Manifest,
    /// The project in its owner's words.
    pub about: Option<String>,
    /// What the project is for.
    pub charter: Charter,
    /// Whether the project is new, and so gets a README, a licence and its profile's files.
    pub new_project: bool,
    /// Who holds the copyright.
    pub holder: String,
    /// The year of the copyright.
    pub year: i16,
    /// Tools, capabilities, budgets and authority, each with what was found.
    pub preflight: Vec<(String, String)>,
    /// The project's checks, for `setup.md`.
    pub checks: Vec<String>,
    /// The command that prepares a fresh clone, for `setup.md`.
    pub setup: Option<String>,
    /// Whether to put the managed block in `AGENTS.md` and `CLAUDE.md`.
    pub touch_instructions: bool,
    /// Whether git is to ignore the settings too, though the manifest does not say `local`.
    pub ignore_settings: bool,
}
