//! A checkout, a slot cloned from it, and a home and `PATH` of their own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use omh_core::Fault;
use omh_process::{Access, Env, LocalLauncher, Options, find_program};
use omh_toolchain::{BUILD_OUTPUT, Preparation, PrepareError, Toolchain, outputs};

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

const BASICS: &str = "sh env git cat cp mv rm ln mkdir touch sed grep sleep dirname basename uname \
                      readlink chmod true false";

pub(crate) struct World {
    _temp: tempfile::TempDir,
    pub(crate) root: PathBuf,
    pub(crate) checkout: PathBuf,
    pub(crate) slot: Preparation,
    vars: BTreeMap<OsString, OsString>,
}

pub(crate) fn write(dir: &Path, files: Files) {
    for (name, text) in files {
        let file = dir.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
}

pub(crate) fn toolchain(checkout: &Path, env: Vec<(OsString, OsString)>) -> Toolchain {
    Toolchain::new(checkout.into(), env.clone(), Arc::new(LocalLauncher::new(Options::new(env))))
}

/// Where this machine has `tool`, behind any version manager's shim.
pub(crate) fn locate(tool: &str) -> PathBuf {
    let ask = |program: &str, args: [&str; 2]| {
        let output = Command::new(program).args(args).output().unwrap();
        PathBuf::from(String::from_utf8(output.stdout).unwrap().trim())
    };
    match tool {
        "python3" => ask(tool, ["-c", "import os, sys; print(os.path.realpath(sys.executable))"]),
        "cargo" | "rustc" => ask("rustc", ["--print", "sysroot"]).join("bin").join(tool),
        _ => find_program(tool, &std::env::var_os("PATH").unwrap())
            .unwrap_or_else(|| panic!("this test needs {tool} on PATH")),
    }
}

impl World {
    /// Only `tools` and a few basics are on its `PATH`. Its paths have spaces.
    pub(crate) fn new(tools: &[&str], files: Files) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        let (checkout, slot) = (root.join("my project"), root.join("a slot"));
        for dir in [&checkout, &slot, &root.join("bin")] {
            fs::create_dir(dir).unwrap();
        }
        write(&root, &[("home/.gitconfig", "[user]\nname = A\nemail = a@example.com\n")]);
        write(&checkout, files);
        let mut slot =
            Preparation::new(slot.join("tree"), slot.join("state"), slot.join("scratch"));
        let writable = vec![slot.tree.clone(), slot.scratch.clone()];
        slot.access = Some(Access::new(vec![checkout.clone(), slot.state.clone()], writable));
        let mut world = Self { _temp: temp, root, checkout, slot, vars: BTreeMap::new() };
        world.set("HOME", world.root.join("home"));
        world.set("PATH", world.root.join("bin"));
        world.set("GIT_CONFIG_NOSYSTEM", "1");
        for tool in BASICS.split_whitespace().chain(tools.iter().copied()) {
            world.link(tool, &locate(tool));
        }
        world.user("git init -q");
        write(&world.checkout, &[(".git/info/exclude", &BUILD_OUTPUT.join("\n"))]);
        world
    }

    pub(crate) fn link(&self, name: &str, program: &Path) {
        symlink(program, self.root.join("bin").join(name)).unwrap();
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.vars.insert(name.into(), value.into());
    }

    pub(crate) fn put_first_on_path(&mut self, dir: &Path) {
        let path = self.vars[&OsString::from("PATH")].display();
        self.set("PATH", format!("{}:{path}", dir.display()));
    }

    pub(crate) fn activate(&mut self, venv: &Path) {
        self.set("VIRTUAL_ENV", venv);
        self.put_first_on_path(&venv.join("bin"));
    }

    pub(crate) fn toolchain(&self) -> Toolchain {
        toolchain(&self.checkout, self.vars.clone().into_iter().collect())
    }

    /// Whether `script` succeeded, and what it printed.
    fn attempt(&self, dir: &Path, env: &Env, script: &str) -> (bool, String) {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("exec 2>&1\n{script}")]).current_dir(dir);
        command.env_clear().envs(&self.vars);
        for (name, value) in env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Runs `script` in the checkout, where it must succeed.
    #[track_caller]
    pub(crate) fn user(&self, script: &str) -> String {
        let (passed, output) = self.attempt(&self.checkout, &Env::new(), script);
        assert!(passed, "{script}: {output}");
        output
    }

    /// Runs `script` in the slot, where it must succeed.
    #[track_caller]
    pub(crate) fn run(&self, env: &Env, script: &str) -> String {
        let (passed, output) = self.attempt(&self.slot.tree, env, script);
        assert!(passed, "{script}: {output}");
        output
    }

    /// Runs `script` in the slot, where it must fail.
    #[track_caller]
    pub(crate) fn fail(&self, env: &Env, script: &str) -> String {
        let (passed, output) = self.attempt(&self.slot.tree, env, script);
        assert!(!passed, "{script} passed: {output}");
        output
    }

    /// Commits the checkout and clones it into the slot.
    pub(crate) fn clone_slot(&self) {
        self.user("git add -A && git commit -qm base && git clone -q . '../a slot/tree'");
        self.exclude();
    }

    /// Commits `files` in the slot alone, as a candidate is.
    pub(crate) fn candidate(&self, files: Files) {
        write(&self.slot.tree, files);
        self.run(&Env::new(), "git add -A && git commit -qm candidate");
    }

    fn exclude(&self) {
        let patterns = [BUILD_OUTPUT.join("\n"), outputs(&self.slot.state).join("\n")].join("\n");
        write(&self.slot.tree, &[(".git/info/exclude", &patterns)]);
    }

    /// Resets the slot and prepares it, as a round does.
    pub(crate) async fn try_round(&self) -> Result<Env, PrepareError> {
        self.run(&Env::new(), "git reset -q --hard && git clean -ffdq");
        let (toolchain, mut slot) = (self.toolchain(), self.slot.clone());
        slot.access.iter_mut().for_each(|it| it.readable.extend(toolchain.borrowed()));
        let result = tokio::spawn(async move { toolchain.prepare(&slot).await }).await.unwrap();
        self.exclude();
        result
    }

    /// A round that must leave nothing for a commit to pick up.
    pub(crate) async fn round(&self) -> Env {
        let env = self.try_round().await.unwrap();
        assert_eq!(self.run(&env, "git status --porcelain"), "");
        env
    }

    pub(crate) async fn fault(&self) -> Fault {
        match self.try_round().await {
            Err(PrepareError::Fault(fault)) => fault,
            other => panic!("expected a fault, not {other:?}"),
        }
    }

    /// The command that is detected for the slot's tests.
    pub(crate) fn test_command(&self) -> String {
        self.toolchain().detect(&self.slot.tree).checks["test"].clone()
    }
}
