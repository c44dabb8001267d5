//! A machine of the test's own making.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use omh_agents::{Agent, Answer, Call, Failure, Host, Progress};
use omh_core::{ExecutorReply, Id, Judgment, Request, Role, schema};
use omh_process::{Confinement, LocalLauncher, Options, find_program};
use tempfile::TempDir;

const TOOLS: &str = "cat chmod cp head sh sleep tr wc";

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) prefer: Option<Confinement>,
    _guard: Option<TempDir>,
}

impl World {
    /// Fresh folders, and a `PATH` with a few tools and no agent.
    pub(crate) fn new() -> Self {
        let guard = tempfile::Builder::new().prefix("omh it's ").tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        for folder in ["home", "bin", "work/tree", "work/scratch"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        let env = [("PATH", "bin"), ("HOME", "home")].map(|(k, v)| (k.into(), root.join(v).into()));
        let world = Self { root, env: env.into(), prefer: None, _guard: Some(guard) };
        TOOLS.split(' ').for_each(|tool| world.link(tool));
        world
    }

    /// The world that a parent process made and whose `HOME` this process has.
    #[cfg(target_os = "linux")]
    pub(crate) fn inherited() -> Self {
        let root = Path::new(&std::env::var_os("HOME").unwrap()).parent().unwrap().into();
        Self { root, env: std::env::vars_os().collect(), prefer: None, _guard: None }
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub(crate) fn link(&self, tool: &str) {
        let found = find_program(tool, &std::env::var_os("PATH").unwrap()).expect(tool);
        std::os::unix::fs::symlink(found, self.root.join("bin").join(tool)).unwrap();
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.retain(|(key, _)| key != name);
        self.env.push((name.into(), value.into()));
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }

    /// Puts a shell script on the `PATH`.
    pub(crate) fn program(&self, name: &str, script: &str) {
        // A child writes it: a file that this process holds open while another test forks is busy.
        let path = self.root.join("bin").join(name);
        let mut write = std::process::Command::new("/bin/sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(&path).arg(script);
        assert!(write.status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn host(&self) -> Host {
        let mut options = Options::new(self.env.clone());
        options.prefer = self.prefer;
        Host::new(Arc::new(LocalLauncher::new(options)), self.env.clone())
    }

    pub(crate) fn agent(&self, name: &str) -> Arc<dyn Agent> {
        omh_agents::named(name, &self.host()).unwrap()
    }

    pub(crate) fn call(&self, role: Role, prompt: &str) -> Call {
        let schema = match role {
            Role::Executor => schema::of::<ExecutorReply>(),
            _ => schema::of::<Judgment>(),
        };
        let request = Request::new(role, Id::derived('r', 1), schema);
        let (tree, scratch) = (self.root.join("work/tree"), self.root.join("work/scratch"));
        let mut call = Call::new(request, prompt.into(), tree, scratch);
        call.limits.total = Some(Duration::from_secs(120));
        call
    }
}

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/agents")
}

pub(crate) async fn ask(agent: &dyn Agent, call: &Call) -> Answer {
    watch(agent, call).await.0
}

pub(crate) async fn watch(agent: &dyn Agent, call: &Call) -> (Answer, Vec<Progress>) {
    let seen = Mutex::new(Vec::new());
    let answer = agent.call(call, &|progress| seen.lock().unwrap().push(progress)).await;
    (answer, seen.into_inner().unwrap())
}

/// An answer as one line that starts with its kind.
pub(crate) fn told(answer: &Answer) -> String {
    match &answer.result {
        Ok(reply) => match reply.json.clone() {
            Some(mut json) => {
                json.sort_all_objects();
                format!("json {json}")
            }
            None => format!("text {}", reply.text),
        },
        Err(failure @ Failure::Transient { .. }) => format!("transient {failure}"),
        Err(failure @ Failure::Fatal(_)) => format!("fatal {failure}"),
        Err(failure @ Failure::Crashed { .. }) => format!("crashed {failure}"),
        Err(other) => format!("{other:?}"),
    }
}

/// Asserts that `answer` is of the kind that `wanted` starts with, and says the rest of it.
#[track_caller]
pub(crate) fn assert_told(answer: &Answer, wanted: &str) {
    let (kind, words) = wanted.split_once(' ').unwrap_or((wanted, ""));
    let told = told(answer);
    assert!(told.starts_with(kind) && told.contains(words), "wanted {wanted}, got {told}");
}

pub(crate) fn retry_after(answer: &Answer) -> Option<Duration> {
    match &answer.result {
        Err(Failure::Transient { retry_after, .. }) => *retry_after,
        other => panic!("not transient: {other:?}"),
    }
}
