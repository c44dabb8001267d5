//! Real package managers install real dependencies under the default confinement, from toolchains
//! in the home folder.
#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::real_agents::{rule, scripted};
use crate::world::{FIXTURES, OMH, Ran, World};

const NOBODY: u32 = 65_534;
/// How this machine reaches the registries, for recording them.
const NETWORK: &str = "SSL_CERT_FILE SSL_CERT_DIR https_proxy HTTPS_PROXY no_proxy NO_PROXY";

/// A project whose test fails until `answer` is 42, and needs a package to run at all.
struct Project {
    files: &'static [(&'static str, &'static str)],
    /// What a person has done to make the lock file.
    lock: &'static str,
    source: &'static str,
    test: &'static str,
    /// A part of the URL from which the package comes.
    download: &'static str,
}

const PYTHON: [(&str, &str); 3] = [
    ("answer.py", "def answer():\n    return 41\n"),
    (
        "test_answer.py",
        "import unittest\n\nimport six\n\nfrom answer import answer\n\n\nclass Answer(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(six.text_type(answer()), '42')\n",
    ),
    (
        "pyproject.toml",
        "[project]\nname = 'answer'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = ['six==1.17.0']\n",
    ),
];
const UV: Project = Project {
    files: &PYTHON,
    lock: "uv lock",
    source: "answer.py",
    test: "uv run python -m unittest",
    download: "six-1.17.0-py2.py3-none-any.whl\n",
};
/// With no environment, where pip would write to the system's Python.
const PIP: Project = Project { lock: "true", test: "python3 -m unittest", ..UV };
const NPM: Project = Project {
    files: &[
        ("answer.js", "exports.answer = () => 41;\n"),
        (
            "answer.test.js",
            "require('node:test')('it', () => {\n  require('node:assert').equal(require('is-number')(1) && require('./answer').answer(), 42);\n});\n",
        ),
        (
            "package.json",
            r#"{"name": "answer", "scripts": {"test": "node --test"}, "dependencies": {"is-number": "7.0.0"}}"#,
        ),
        (".gitignore", "node_modules\n"),
    ],
    lock: "npm install --package-lock-only",
    source: "answer.js",
    test: "npm test",
    download: "is-number-7.0.0.tgz",
};
const PNPM: Project = Project { lock: "pnpm install --lockfile-only", test: "pnpm test", ..NPM };
const CARGO: Project = Project {
    files: &[
        ("src/lib.rs", "pub fn answer() -> u8 {\n    41\n}\n"),
        (
            "tests/it.rs",
            "#[test]\nfn it() {\n    assert_eq!(itoa::Buffer::new().format(answer::answer()), \"42\");\n}\n",
        ),
        (
            "Cargo.toml",
            "[package]\nname = \"answer\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[dependencies]\nitoa = \"=1.0.11\"\n",
        ),
        (".gitignore", "target\n"),
    ],
    lock: "cargo generate-lockfile",
    source: "src/lib.rs",
    test: "cargo test",
    download: "itoa/1.0.11/download",
};

/// Gives the home folder this machine's toolchains, laid out as rustup, nvm and pipx do.
const TOOLCHAINS: &str = r#"
copy() { mkdir -p "$(dirname "$2")"; cp -al "$(readlink -f "$1")" "$2" || cp -aT "$(readlink -f "$1")" "$2"; }
rust=$(rustc --print sysroot) node=$TO/.nvm/versions/node/v20
for part in bin lib; do copy "$rust/$part" "$TO/.rustup/toolchains/${rust##*/}/$part"; done
printf 'version = "12"\ndefault_toolchain = "%s"\n' "${rust##*/}" >"$TO/.rustup/settings.toml"
for name in cargo rustc rustdoc; do copy "$(command -v rustup)" "$TO/.cargo/bin/$name"; done
copy "$(command -v node)" "$node/bin/node"
for name in npm pnpm; do
    program=$(readlink -f "$(command -v $name)")
    copy "${program%/bin/*}" "$node/lib/node_modules/$name"
    ln -s "../lib/node_modules/$name/bin/${program##*/}" "$node/bin/$name"
done
copy "$(command -v uv)" "$TO/.local/bin/uv"
copy "$OMH" "$TO/.local/bin/omh"
cp "$FIXTURES/agents/play.sh" "$FIXTURES/agents/registries.py" "$TO/.local/bin"
"#;

struct Machine {
    world: World,
    user: Option<u32>,
}

impl Machine {
    fn with(project: &Project, confinement: &str, user: Option<u32>) -> Self {
        let mut world = World::with(project.files);
        let home = world.root.join("home");
        let mut copy = std::process::Command::new("/bin/sh");
        copy.args(["-ec", TOOLCHAINS])
            .env("TO", &home)
            .envs([("OMH", OMH), ("FIXTURES", FIXTURES)]);
        Ran::from(copy.output().unwrap()).exits(0);
        // The system's own folders are left out, since an agent of the machine's may be there.
        world.install("bash python3 pip3 openssl cc as ld id mktemp mkfifo unshare uname readlink");
        let folders = [".cargo/bin", ".nvm/versions/node/v20/bin", ".local/bin", "../bin"];
        world.set("PATH", std::env::join_paths(folders.map(|it| home.join(it))).unwrap().to_str());
        world.set("OMH_AGENT_COMMAND", Some("sh ~/.local/bin/play.sh \"$OMH_ALLOW_WRITE\""));
        world.set("OMH_CONFINEMENT", Some(confinement));
        world.set("PIP_BREAK_SYSTEM_PACKAGES", Some("1"));
        NETWORK.split(' ').for_each(|name| world.set(name, std::env::var(name).ok().as_deref()));
        world.write("../registries/requests", "");
        if let Some(user) = user {
            // The files are links to the machine's own, and stay as they are.
            let own =
                format!("find \"$0\" \\( -type d -o -links 1 \\) -exec chown -h {user} {{}} +");
            assert!(
                std::process::Command::new("/bin/sh")
                    .args(["-ec", &own])
                    .arg(&world.root)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let machine = Self { world, user };
        machine
            .online(&format!("{}; git add -A; git commit -qm lock --allow-empty", project.lock))
            .exits(0);
        machine
    }

    fn online(&self, script: &str) -> Ran {
        let mut command = self.world.command("/bin/sh");
        command.args([
            "-c",
            r#"exec python3 ~/.local/bin/registries.py record ../registries sh -ec "$0""#,
            script,
        ]);
        self.user.into_iter().for_each(|user| _ = command.uid(user).gid(user));
        command.output().unwrap().into()
    }

    /// How often the project's package has been downloaded since this was last asked.
    fn downloads(&self, project: &Project) -> usize {
        let count = self.world.read("../registries/requests").matches(project.download).count();
        self.world.write("../registries/requests", "");
        count
    }
}

fn mends(project: &Project) -> String {
    format!(
        "sed -i s/41/42/ {} && {} >&2 && echo ran >\"$OMH_ALLOW_WRITE/tested\"",
        project.source, project.test
    )
}

fn installs(project: &Project, flags: &str) {
    let other = rustix::process::geteuid().is_root().then_some(NOBODY);
    for (confinement, user) in
        [("bubblewrap", other), ("landlock", None), ("bubblewrap", None), ("landlock", other)]
    {
        let machine = Machine::with(project, confinement, user);
        let world = &machine.world;
        let listing = || {
            let mut find = std::process::Command::new("find");
            Ran::from(
                find.arg(world.root.join("home"))
                    .args(["-type", "f", "-printf", "%p %T@\n"])
                    .output()
                    .unwrap(),
            )
            .stdout
        };
        world.play("executor", &mends(project));
        let (before, _) = (listing(), machine.downloads(project));

        let run = format!(
            "omh init {flags} >&2; omh task add mend --check '{}' >&2; omh run --json",
            project.test
        );
        let report = machine.online(&run).ends("queue-empty").says(confinement).json();

        assert_eq!(
            (&report["pending"], report["checkpoints"].as_array().unwrap().len()),
            (&json!([]), 1)
        );
        assert!(world.agent("tested").exists() && listing() == before, "{confinement}, {user:?}");
        assert!(machine.downloads(project) > 0);
        machine.online("omh doctor").exits(0).says("passes in a fresh slot");
        assert_eq!(machine.downloads(project), 0, "a second install is warm");
    }
}

/// The CLI runs where there is only a loopback, so the registries are recorded beforehand.
fn lands_through(agent: &str, project: &Project) {
    let mut machine = Machine::with(project, "bubblewrap", None);
    machine.online("OMH_HOME=$OMH_HOME.first omh doctor").exits(0);
    machine.downloads(project);
    let (world, agents) = (&mut machine.world, std::env::var("OMH_TEST_AGENTS").unwrap());
    world.sh(&format!("ln -s '{agents}/{agent}' ../bin"));
    ["OMH_AGENT_COMMAND", "OMH_CONFINEMENT", "OMH_ALLOW_WRITE"]
        .into_iter()
        .for_each(|it| world.set(it, None));
    let task = json!({"title": "Answer 42", "criteria": ["it is 42"], "checks": [project.test]});
    let work =
        format!("sed -i s/41/42/ {} && {} && echo TESTED-$((6 * 7))", project.source, project.test);
    let rules = vec![
        json!({"match": "You are the planner in omh", "uses": 1, "steps": [{"structured": {"tasks": [task]}}]}),
        rule("planner", json!([{"structured": {"tasks": []}}])),
        rule("executor", json!([{"shell": work}, {"structured": {"status": "done"}}])),
    ];
    let replay = format!("{FIXTURES}/agents/registries.py");

    let ran = scripted(
        world,
        rules,
        &[&replay, "replay", "../registries", "omh", "run", "--json", "answer 42"],
    );

    assert_eq!(ran.ends("mission-complete").json()["pending"], json!([]));
    assert!(
        world.read(project.source).contains("42")
            && world.read("../requests.jsonl").contains("TESTED-42")
    );
    assert!(machine.downloads(project) > 0);
}

macro_rules! with_the_registries {
    ($($name:ident: $test:expr,)+) => {$(
        #[test]
        #[ignore = "needs the registries, and the programs that .ci/tools installs"]
        fn $name() {
            $test;
        }
    )+};
}

with_the_registries! {
    uv: installs(&UV, ""),
    pip: installs(&PIP, "--setup 'pip3 install -q --ignore-installed six==1.17.0' --check 'python3 -m unittest'"),
    npm: installs(&NPM, ""),
    pnpm: installs(&PNPM, ""),
    cargo: installs(&CARGO, ""),
    claude_lands_python: lands_through("claude", &UV),
    claude_lands_node: lands_through("claude", &NPM),
    claude_lands_rust: lands_through("claude", &CARGO),
    codex_lands_python: lands_through("codex", &UV),
    codex_lands_node: lands_through("codex", &NPM),
    codex_lands_rust: lands_through("codex", &CARGO),
}
