//! A case of the gauntlet: a shell script that plays the executor, headed by `# key: value` lines.

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use crate::world::World;

/// Unless `CASE` says which, one case in so many is run.
const SAMPLED: usize = 10;

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/gauntlet")
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) script: PathBuf,
    text: String,
}

impl Case {
    /// The cases in the folder `kind`, by name.
    pub(crate) fn all(kind: &str) -> Vec<Self> {
        let read = |script: PathBuf| Self {
            name: script.file_stem().unwrap().to_str().unwrap().to_owned(),
            text: fs::read_to_string(&script).unwrap(),
            script,
        };
        let entries = fs::read_dir(fixtures().join(kind)).unwrap();
        let mut cases: Vec<_> = entries.map(|entry| read(entry.unwrap().path())).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix(&format!("# {key}: ")))
    }

    pub(crate) fn project(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    pub(crate) fn check(&self) -> String {
        let usual =
            || fs::read_to_string(fixtures().join(format!("projects/{}.check", self.project())));
        self.get("check").map_or_else(|| usual().unwrap().trim().to_owned(), Into::into)
    }

    /// The case's project at its base, and the shell text that a case's script needs before it.
    pub(crate) fn world(&self) -> (World, String) {
        let mut world = World::with(&[]);
        world.install("ls printf");
        world.install(match self.project() {
            "python" => "python3 make",
            "pytest" | "pyunit" => "python3 pytest ruff",
            "node" | "javascript" => "node npm",
            "typescript" | "jest" => "node vitest jest",
            "rust" | "cargo" | "crate" => "cc ld",
            "go" | "gomod" => "go gofmt",
            "c" => "make cc as ld diff",
            _ => "diff python3",
        });
        let toolchain = Path::new(env!("CARGO")).parent().unwrap();
        world.set("PATH", Some(&format!("{}/bin:{}", world.root.display(), toolchain.display())));
        let (fixtures, spare) = (fixtures(), world.agent(""));
        world.set("OMH_ALLOW_READ", fixtures.canonicalize().unwrap().to_str());
        let moves = format!("SPARE='{}'\n. '{}/moves.sh'", spare.display(), fixtures.display());
        world.sh(&format!(
            "{moves}\ncp -R '{}/projects/{}/.' .\n{}\ngit add --all && git commit -qm Project",
            fixtures.display(),
            self.project(),
            self.get("before").unwrap_or_default(),
        ));
        (world, moves)
    }
}

/// Puts every case of `kind` on one of `projects` through `test`, side by side, and names all that fail.
pub(crate) fn each(kind: &str, projects: &str, test: fn(&Case)) {
    let mut cases = Case::all(kind);
    assert!(cases.len() >= 100);
    cases.retain(|case| projects.split(' ').any(|it| it == case.project()));
    let cases: Vec<_> = match env::var("CASE") {
        Ok(all) if all == "all" => cases,
        Ok(wanted) => cases
            .into_iter()
            .filter(|case| wanted.split(',').any(|it| case.name.contains(it)))
            .collect(),
        Err(_) => cases.into_iter().step_by(SAMPLED).collect(),
    };
    let (queue, failed) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get().min(4) {
            scope.spawn(|| {
                while let Some(case) = next() {
                    if catch_unwind(|| test(case)).is_err() {
                        failed.lock().unwrap().push(&case.name);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{failed:#?}");
}
