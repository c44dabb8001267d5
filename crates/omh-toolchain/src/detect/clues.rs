//! The few files of a tree from which detection tells how it is checked.

use std::collections::{BTreeMap, BTreeSet};

use super::folders::{MAX_DEPTH, MAX_PROJECTS};
use super::{Ecosystem, MAKEFILES, ci, task_runners};

/// How many test files of one language are taken from each project.
const SAMPLE: usize = 12;
/// How many settings files of one folder, and how many manifests of workspace members, are taken.
const MOST: usize = 100;
const SETTINGS: &str = "cfg gradle ini json kts lock lockb mod toml txt work xml yaml yml";

/// Those of a tree's `paths` that are enough for [`detect`](crate::Toolchain::detect), so that a
/// commit need not be checked out whole.
pub fn clues<'a>(paths: &[&'a str]) -> BTreeSet<&'a str> {
    let split = |path: &'a str| path.rsplit_once('/').unwrap_or(("", path));
    let depth = |path: &str| path.bytes().filter(|it| *it == b'/').count();
    let mut paths: Vec<_> = paths.iter().map(|path| (depth(path), *path)).collect();
    paths.sort_by_key(|(depth, _)| *depth);

    let near =
        paths.iter().take_while(|(depth, _)| *depth <= MAX_DEPTH).map(|(_, path)| split(path));
    let manifests =
        near.filter(|(_, name)| Ecosystem::ALL.iter().any(|it| it.manifests().contains(name)));
    let mut projects: BTreeSet<_> = manifests.map(|(folder, _)| folder).collect();
    if projects.contains("") || projects.len() > 2 * MAX_PROJECTS {
        projects.clear();
    }

    let (mut found, mut taken) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
    for &(depth, path) in &paths {
        let inner = path
            .match_indices('/')
            .map(|(at, _)| (&path[..at], &path[at + 1..]))
            .find(|it| projects.contains(it.0));
        let (project, inside) = inner.unwrap_or(("", path));
        let (folder, name) = split(inside);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let (kind, most) = match (folder, extension) {
            ("", _) if is_setting(name, extension) => ("settings", MOST),
            _ if name == "package.json" && depth <= MAX_DEPTH => ("members", MOST),
            _ if ci::is_workflow(path) => ("workflows", MOST),
            _ if name == "CMakeLists.txt" && !folder.contains('/') => ("cmake", MOST),
            (_, "txt") if inside.contains("requirements") => ("requirements", SAMPLE),
            _ if name == "pyvenv.cfg" => ("environments", SAMPLE),
            _ if name == "conftest.py" => ("conftest", 2),
            ("test" | "tests", "py") if stem.contains("test") => ("python tests", SAMPLE),
            (_, "py") if stem.starts_with("test") || stem.ends_with("_test") => ("python", SAMPLE),
            (_, "py") if folder == "src" || folder.starts_with("src/") => ("python source", 2),
            ("" | "src" | "test" | "tests", "js" | "mjs" | "cjs" | "ts")
                if folder == "test" || stem.contains("test") =>
            {
                ("node tests", SAMPLE)
            }
            // A make target that is named like a folder does nothing.
            ("test" | "tests" | "check" | "lint", _) => (folder, 1),
            _ => continue,
        };
        let count = taken.entry((project, kind)).or_default();
        *count += 1;
        if *count <= most {
            found.insert(path);
        }
    }
    let leads_to_a_clue = |folder: &str| {
        let folder = format!("{folder}/");
        found.iter().any(|it| it.ends_with(".py") && it.starts_with(&folder))
    };
    let packages = paths.iter().map(|(_, path)| *path);
    let packages: Vec<_> = packages
        .filter(|it| it.strip_suffix("/__init__.py").is_some_and(leads_to_a_clue))
        .collect();
    found.extend(packages);
    found
}

fn is_setting(name: &str, extension: &str) -> bool {
    name.starts_with('.')
        || name.contains(".config.")
        || ["setup.py", "manage.py", "noxfile.py", "Pipfile", "mvnw", "gradlew"].contains(&name)
        || MAKEFILES.iter().chain(&task_runners::JUSTFILES).any(|it| *it == name)
        || SETTINGS.split(' ').any(|it| it == extension)
}
