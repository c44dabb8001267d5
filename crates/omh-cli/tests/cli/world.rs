//! A repository, a HOME and a PATH of a test's own, with a scripted agent.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const OMH: &str = env!("CARGO_BIN_EXE_omh");
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
pub const MANIFEST: &str = ".omh/harness_manifest.md";
pub const QUEUE: &str = ".omh/goals/todo.md";

const PATIENCE: Duration = Duration::from_secs(120);
/// Everything on a world's PATH. No agent of the machine's is among it.
const TOOLS: &str =
    "git sh cat cp mv rm ln mkdir chmod touch sed grep tr sleep head env dirname basename";

pub struct World {
    pub root: PathBuf,
    pub repo: PathBuf,
    pub env: Vec<(String, String)>,
    _dir: tempfile::TempDir,
}

/// How one command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Checks a run's outcome, and the exit code that goes with it.
    #[track_caller]
    pub fn ends(self, outcome: &str) -> Self {
        assert_eq!(self.json()["outcome"], outcome, "\n{}\n{}", self.stdout, self.stderr);
        self.exits(if matches!(outcome, "mission-complete" | "queue-empty") { 0 } else { 3 })
    }
}

/// A run in the background, killed if the test ends first.
pub struct Running {
    pub child: Child,
    pub output: [PathBuf; 2],
}

impl Running {
    pub fn finish(mut self) -> Ran {
        let start = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < PATIENCE, "it does not end:\n{}", self.stderr());
            std::thread::sleep(Duration::from_millis(10));
        }
        let [stdout, stderr] = self.output.each_ref().map(|it| fs::read(it).unwrap());
        Output { status: self.child.wait().unwrap(), stdout, stderr }.into()
    }

    /// Waits for something that it brings about before it ends.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut done: impl FnMut() -> bool) {
        let start = Instant::now();
        loop {
            let has_ended = self.child.try_wait().unwrap().is_some();
            if done() {
                return;
            }
            assert!(
                !has_ended && start.elapsed() < PATIENCE,
                "waited in vain for {what}:\n{}",
                self.stderr()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.output[1]).unwrap()
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl World {
    /// An empty folder, with a space in its path.
    pub fn bare() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        for folder in ["home", "bin", "tmp", "agent/prompts", "my repo"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        let at = |path: &str| root.join(path).display().to_string();
        let env = [
            ("HOME", at("home")),
            ("PATH", at("bin")),
            ("TMPDIR", at("tmp")),
            ("OMH_HOME", at("state")),
            ("OMH_ALLOW_WRITE", at("agent")),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("OMH_AGENT_COMMAND", format!("sh '{FIXTURES}/agents/play.sh' '{}'", at("agent"))),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let mut world = Self { repo: root.join("my repo"), root, env, _dir: dir };
        world.set("OMH_CONFINEMENT", std::env::var("OMH_CONFINEMENT").ok().as_deref());
        world.install(TOOLS);
        world
    }

    /// A repository on `main` with one commit of `files`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let world = Self::bare();
        world.sh(
            "git config --global user.name Pat && git config --global user.email pat@example.com",
        );
        world.write("README.md", "A project.\n");
        files.iter().for_each(|(path, text)| world.write(path, text));
        world.sh("git init -q -b main && git add . && git commit -qm first");
        world
    }

    /// A repository in which omh is set up with `flags`.
    pub fn ready(flags: &[&str]) -> Self {
        let world = Self::with(&[]);
        world.omh(&[&["init"], flags].concat()).exits(0);
        world
    }

    /// Another machine: a plain clone, with a state folder and an agent of its own.
    pub fn cloned(&self) -> Self {
        let other = Self::bare();
        other.sh(&format!("git clone -q '{}' .", self.repo.display()));
        other.sh("git config user.name Sam; git config user.email sam@example.com");
        other
    }

    /// Puts the machine's own `tools` on the PATH. The system's come first: a shim needs more.
    pub fn install(&self, tools: &str) {
        let path = format!("/usr/bin:/bin:/usr/sbin:{}", std::env::var("PATH").unwrap());
        for tool in tools.split(' ') {
            let found = omh_process::find_program(tool, path.as_ref());
            symlink(
                found.unwrap_or_else(|| panic!("the tests need {tool}")),
                self.root.join("bin").join(tool),
            )
            .unwrap();
        }
    }

    /// Puts omh itself on the PATH, as an install does.
    pub fn install_omh(&self) {
        symlink(OMH, self.root.join("bin/omh")).unwrap();
    }

    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.env.retain(|it| it.0 != name);
        self.env.extend(value.map(|value| (name.to_owned(), value.to_owned())));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.repo).env_clear().envs(self.env.clone()).stdin(Stdio::null());
        command
    }

    pub fn omh(&self, args: &[&str]) -> Ran {
        self.command(OMH).args(args).output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.omh(&[args, &["--json"]].concat()).exits(0).json()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.omh(&[&["run", "--json"], args].concat())
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        self.spawn_command(&[&["run", "--json"], args].concat())
    }

    pub fn spawn_command(&self, args: &[&str]) -> Running {
        self.spawn_program(&[&[OMH], args].concat())
    }

    pub fn spawn_program(&self, line: &[&str]) -> Running {
        let output = ["out", "err"].map(|it| self.root.join(it));
        let [stdout, stderr] = output.each_ref().map(|it| fs::File::create(it).unwrap());
        let child = self.command(line[0]).args(&line[1..]).stdout(stdout).stderr(stderr).spawn();
        Running { child: child.unwrap(), output }
    }

    /// Starts a run, and waits until a role has called `hold NAME`.
    pub fn spawn_until(&self, name: &str, args: &[&str]) -> Running {
        let mut running = self.spawn(args);
        running.wait_until(name, || self.agent(name).exists());
        running
    }

    pub fn release(&self, name: &str) {
        fs::write(self.agent(&format!("{name}.go")), "").unwrap();
    }

    /// Queues a task, and gives its id.
    #[track_caller]
    pub fn task(&self, args: &[&str]) -> String {
        self.json(&[&["task", "add"], args].concat())["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn state(&self, task: &str) -> Value {
        self.json(&["task", "show", task])["state"].clone()
    }

    /// The id of the one pending request, which must be of `kind`.
    #[track_caller]
    pub fn request(&self, kind: &str) -> String {
        let pending = self.json(&["status"])["pending"].as_array().unwrap().clone();
        assert!(pending.len() == 1 && pending[0]["kind"] == kind, "{pending:?}");
        pending[0]["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = Ran::from(self.command("/bin/sh").args(["-ec", script]).output().unwrap());
        ran.exits(0).stdout.trim_end().to_owned()
    }

    /// Writes a file of the repository. One that starts with `#!` is executable.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.repo.join(path).exists()
    }

    /// Adds lines to the manifest's front matter.
    pub fn configure(&self, yaml: &str) {
        self.write(MANIFEST, &self.read(MANIFEST).replacen("\n---", &format!("\n{yaml}\n---"), 1));
    }

    /// The same, with a person's approval of whatever those lines grant.
    pub fn grant(&self, yaml: &str) {
        self.configure(yaml);
        self.omh(&["approve", &self.request("setting")]).exits(0);
    }

    pub fn agent(&self, name: &str) -> PathBuf {
        self.root.join("agent").join(name)
    }

    /// Scripts a role; `fixtures/agents/play.sh` says what a script can use.
    pub fn play(&self, role: &str, script: &str) {
        fs::write(self.agent(&format!("{role}.sh")), script).unwrap();
    }

    /// Each call so far, as `ROLE ATTEMPT`.
    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.agent("calls"))
            .unwrap_or_default()
            .lines()
            .map(Into::into)
            .collect()
    }

    /// The prompts that `role` got, in order.
    pub fn prompts(&self, role: &str) -> Vec<String> {
        let files = (1..=self.calls().len()).map(|n| self.agent(&format!("prompts/{n}.{role}")));
        files.filter_map(|file| fs::read_to_string(file).ok()).collect()
    }

    /// The subjects of the checkpoints, oldest first.
    pub fn landed(&self) -> Vec<String> {
        self.sh("git log --reverse --format=%s --grep=^Omh-Round:")
            .lines()
            .map(Into::into)
            .collect()
    }

    /// The refs, and every file that differs from HEAD, to show that nothing changed.
    pub fn snapshot(&self) -> String {
        self.sh(
            "git for-each-ref; git status --porcelain --ignored -uall; git diff; git diff --cached",
        )
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The processes whose environment names `world`'s HOME.
#[cfg(target_os = "linux")]
pub fn processes(world: &World) -> Vec<String> {
    let mark = format!("HOME={}/home\0", world.root.display());
    let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
    let text =
        |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    all.filter(|it| text(it.join("environ")).contains(&mark))
        .map(|it| text(it.join("cmdline")))
        .collect()
}
