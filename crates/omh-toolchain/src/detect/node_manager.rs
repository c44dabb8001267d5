//! Node's package managers, and how each is spoken to.

use serde_json::Value;

use super::{Install, Project};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    YarnBerry,
    Bun,
}

impl Manager {
    /// The manager that the project names, or else the one whose lock file or settings it has.
    pub(super) fn of(project: &Project, package: &Value) -> Self {
        let named = package["packageManager"].as_str().unwrap_or_default();
        let all = [Self::Pnpm, Self::YarnClassic, Self::Bun, Self::Npm];
        let found = (all.into_iter().find(|it| named.split('@').next() == Some(it.program())))
            .or_else(|| all.into_iter().find(|it| project.has(it.lock_files())))
            .or_else(|| all.into_iter().find(|it| project.has(it.settings())));
        let berry = || match named.strip_prefix("yarn@") {
            Some(version) => !version.starts_with("1."),
            None => {
                project.has(&[".yarnrc.yml"]) || project.text("yarn.lock").contains("__metadata:")
            }
        };
        match found {
            Some(Self::YarnClassic) if berry() => Self::YarnBerry,
            found => found.unwrap_or(Self::Npm),
        }
    }

    pub(super) fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::YarnClassic | Self::YarnBerry => "yarn",
            Self::Bun => "bun",
        }
    }

    pub(super) fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package-lock.json", "npm-shrinkwrap.json"],
            Self::Pnpm => &["pnpm-lock.yaml"],
            Self::YarnClassic | Self::YarnBerry => &["yarn.lock"],
            Self::Bun => &["bun.lock", "bun.lockb"],
        }
    }

    fn settings(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &[],
            Self::Pnpm => &["pnpm-workspace.yaml"],
            Self::YarnClassic | Self::YarnBerry => &[".yarnrc", ".yarnrc.yml"],
            Self::Bun => &["bunfig.toml"],
        }
    }

    pub(super) fn install(self, locked: bool) -> Install {
        let arguments = match (self, locked) {
            (Self::Npm, true) => "ci",
            (Self::YarnBerry, true) => "install --immutable",
            (_, true) => "install --frozen-lockfile",
            (Self::Npm, false) => "install --no-package-lock",
            (Self::Pnpm | Self::YarnClassic, false) => "install --no-lockfile",
            // It cannot run a script without a lock file, which becomes an output of the set-up.
            (Self::YarnBerry, false) => "install --no-immutable",
            (Self::Bun, false) => "install --no-save",
        };
        Install { program: self.program(), command: format!("{} {arguments}", self.program()) }
    }

    pub(super) fn run(self, script: &str) -> String {
        // `bun test` is Bun's own runner, not the script.
        let verb = if script == "test" && self != Self::Bun { "" } else { "run " };
        format!("{} {verb}{script}", self.program())
    }

    /// A command that starts a dependency's program. A slot has `node_modules/.bin` on its `PATH`,
    /// but Yarn may keep no such folder.
    pub(super) fn exec(self, command: &str) -> String {
        format!("{}{command}", if self == Self::YarnBerry { "yarn run " } else { "" })
    }

    /// A command that runs `script` in each workspace package that has it.
    pub(super) fn run_everywhere(self, script: &str) -> Option<String> {
        match self {
            Self::Npm => Some(format!("npm run {script} --workspaces --if-present")),
            Self::Pnpm => Some(format!("pnpm --recursive --if-present run {script}")),
            Self::YarnBerry => Some(format!("yarn workspaces foreach --all run {script}")),
            Self::Bun => Some(format!("bun run --filter '*' {script}")),
            Self::YarnClassic => None,
        }
    }
}
