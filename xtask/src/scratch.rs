//! A throwaway project in which omh drives `fixtures/agents/play.sh`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Result, repository};

pub(crate) struct Scratch {
    root: tempfile::TempDir,
    omh: PathBuf,
}

impl Scratch {
    /// A repository of so many small source files, in which `omh` is set up.
    pub(crate) fn with_files(files: usize, omh: &Path) -> Result<Self> {
        let place = Self::bare(files, omh)?;
        place.omh(&["init", "--agent-command", &place.agent(), "--check", "true"])?;
        Ok(place)
    }

    /// The command of the scripted agent.
    pub(crate) fn agent(&self) -> String {
        let play = repository().join("fixtures/agents/play.sh");
        format!("sh '{}' '{}'", play.display(), self.at("agent").display())
    }

    /// The same before the set-up.
    pub(crate) fn bare(files: usize, omh: &Path) -> Result<Self> {
        let place = Self { root: tempfile::tempdir()?, omh: omh.to_owned() };
        for folder in ["repo", "bin", "agent/prompts"] {
            fs::create_dir_all(place.at(folder))?;
        }
        for number in 0..files {
            let folder = place.at(&format!("repo/src/part{}", number % 100));
            let text = format!("def item_{number}(size):\n    return size * {number}\n").repeat(20);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(format!("item{number}.py")), text)?;
        }
        // A PATH of its own, so that omh finds no real agent.
        let link = r#"for it in git sh cat grep rm sed sleep tr bwrap; do
            ln -s "$(command -pv $it || command -v $it)" . || [ $it = bwrap ]; done"#;
        output(Command::new("sh").args(["-ec", link]).current_dir(place.at("bin")))?;
        place.sh(
            "git config --global user.name Pat; git config --global user.email pat@example.com
            git config --global gc.auto 0
            git init -q -b main; git add .; git commit -q --allow-empty -m first",
        )?;
        Ok(place)
    }

    pub(crate) fn play(&self, role: &str, script: &str) -> Result<()> {
        Ok(fs::write(self.at(&format!("agent/{role}.sh")), script)?)
    }

    pub(crate) fn at(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    /// omh, with no arguments yet.
    pub(crate) fn command(&self) -> Command {
        self.inside(&self.omh)
    }

    pub(crate) fn omh(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&output(self.command().args(args).arg("--json"))?)?)
    }

    pub(crate) fn sh(&self, script: &str) -> Result<String> {
        output(self.inside(Path::new("/bin/sh")).args(["-ec", script]))
    }

    pub(crate) fn inside(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.at("repo")).env_clear().env("PATH", self.at("bin"));
        command.env("HOME", self.root.path()).env("OMH_HOME", self.at("state"));
        // The scripted agent keeps its scripts and its log there.
        let scripts = repository().join("fixtures/agents");
        command.env("OMH_ALLOW_WRITE", self.at("agent")).env("OMH_ALLOW_READ", scripts);
        command
    }
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        let (program, said) = (command.get_program(), String::from_utf8_lossy(&output.stderr));
        return Err(format!("{} failed: {said}", program.display()).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
