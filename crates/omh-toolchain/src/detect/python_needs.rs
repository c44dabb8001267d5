//! What a Python project with no lock file needs installed, by its own account.

use std::collections::BTreeSet;
use std::path::Path;

use omh_core::globs::join;
use omh_core::re;
use omh_syntax::shell::Script;
use serde_json::Value;

use super::ci::{Job, ini};
use super::project::{Project, keys, mentions, quote, texts};
use super::tools::{self, Kind};
use crate::files;

/// Words that mark an extra or a group as one that the checks need.
const DEVELOPMENT: &str = "dev test tests testing lint typing pytest mypy pyright ruff flake8";
/// How deep lists of requirements and groups may include others.
const DEEPEST: usize = 4;

#[derive(Default)]
pub(super) struct Needs {
    /// The extras with which the project itself is installed, if it can be.
    package: Option<BTreeSet<String>>,
    /// Whether it must be, even if nothing else is.
    needs_installing: bool,
    /// Files of requirements, from the project's folder.
    lists: BTreeSet<String>,
    requirements: BTreeSet<String>,
    /// The packages that all of that names, and those of them that the code itself needs.
    pub(super) names: BTreeSet<String>,
    essential: BTreeSet<String>,
    /// Whether installing the project makes files that git does not have.
    is_built: bool,
    /// Whether CI, tox or nox runs pytest.
    pub(super) runs_pytest: bool,
}

impl Needs {
    pub(super) fn of(tree: &Path, project: &Project, pyproject: &Value, jobs: &[Job]) -> Self {
        let mut needs = Self::default();
        needs.read_package(project, pyproject);
        let lists = requirement_lists(project);
        for list in lists.iter().filter(|it| re!(r"^requirements(/base)?\.txt$").is_match(it)) {
            needs.add_list(project, list, 0);
        }
        needs.read_managers(project, pyproject);
        needs.essential.extend(needs.names.iter().cloned());
        needs.read_jobs(tree, project, pyproject, jobs);

        let (groups, extras) = (&pyproject["dependency-groups"], extras(project, pyproject));
        let tests = re!(r"(^|[^a-z])test(s|ing)?($|[^a-z])");
        let mut named = keys(groups).chain(keys(&extras)).chain(lists.iter().map(String::as_str));
        // What is for development in general is often far more than the tests need.
        let has_own = needs.names.contains("pytest") || named.any(|it| tests.is_match(it));
        let is_wanted = |name: &str| match has_own {
            true => re!(r"^(test(s|ing)?|lint|typing)$").is_match(name),
            false => !name.contains("doc"),
        };
        development(&extras, is_wanted).iter().for_each(|it| needs.add_extra(&extras, it));
        development(groups, is_wanted).iter().for_each(|it| needs.add_group(groups, it, 0));
        let is_wanted = |it: &&String| tests.is_match(it) || !has_own && it.contains("dev");
        lists.iter().filter(is_wanted).for_each(|it| needs.add_list(project, it, 0));
        needs
    }

    fn read_package(&mut self, project: &Project, pyproject: &Value) {
        let (script, config) = (project.text("setup.py"), project.text("setup.cfg"));
        let configured =
            ini(&config).remove("options").and_then(|mut it| it.remove("install_requires"));
        let scripted = re!(r"(?s)install_requires\s*=\s*\[(.*?[^\w])\]").captures(&script);
        let scripted = scripted.map(|it| strings(&it[1])).unwrap_or_default();
        let listed = texts(&pyproject["project"]["dependencies"]).map(Into::into);
        let required: Vec<_> =
            listed.chain(configured.unwrap_or_default()).chain(scripted).collect();
        required.iter().for_each(|it| self.note(it));
        let poetry =
            keys(&pyproject["tool"]["poetry"]["dependencies"]).filter(|it| *it != "python");
        poetry.for_each(|it| self.note(it));

        let builds = re!(
            r"setuptools[_-]scm|use_scm_version|hatch-vcs|versioningit|version[_-]file|write_to",
            r"|build\.hooks|hooks\.\w|ext[_-]modules|maturin|(?i:cython)|scikit.build|meson.python",
            r"|backend-path|cmdclass"
        );
        self.is_built = builds.is_match(&(project.text("pyproject.toml") + &script + &config));
        let is_dynamic = pyproject["project"]["dynamic"].to_string().contains("dependencies")
            || script.contains("install_requires");
        let inner =
            [project.dir.clone(), project.dir.join("src")].into_iter().flat_map(files::folders);
        let mut starts = inner.map(|it| files::text(it.join("__init__.py")));
        let asks_for_itself =
            starts.any(|it| re!(r"importlib.{1,8}metadata|pkg_resources").is_match(&it));
        self.needs_installing =
            self.is_built || is_dynamic || asks_for_itself || !self.names.is_empty();
        self.package = Some(BTreeSet::new());
        // An application lists its dependencies as a package does, and cannot be installed.
        if pyproject["build-system"].is_null() && !project.has(&["setup.py"]) {
            self.package = None;
            required.iter().for_each(|it| self.add(it));
        }
    }

    /// Takes what Pipenv, Hatch and Poetry would install for the tests.
    fn read_managers(&mut self, project: &Project, pyproject: &Value) {
        let (tool, pipfile) = (
            &pyproject["tool"],
            toml::from_str::<Value>(&project.text("Pipfile")).unwrap_or_default(),
        );
        let (poetry, groups) = (&tool["poetry"], &tool["poetry"]["group"]);
        let tables = [
            &pipfile["packages"],
            &pipfile["dev-packages"],
            &poetry["dev-dependencies"],
            &groups["dev"]["dependencies"],
            &groups["test"]["dependencies"],
        ];
        for (name, version) in tables.into_iter().filter_map(Value::as_object).flatten() {
            let version = version
                .as_str()
                .or(version["version"].as_str())
                .filter(|it| it.starts_with(['=', '<', '>']));
            self.add(&format!("{name}{}", version.unwrap_or_default()));
        }
        for environment in ["default", "test", "hatch-test"].map(|it| &tool["hatch"]["envs"][it]) {
            let lists = ["dependencies", "extra-dependencies"].map(|it| texts(&environment[it]));
            lists.into_iter().flatten().for_each(|it| self.add(it));
        }
    }

    /// Takes what the jobs install that run the tests or a linter. Of jobs that run the same
    /// tools, the first counts: the others try other versions.
    fn read_jobs(&mut self, tree: &Path, project: &Project, pyproject: &Value, jobs: &[Job]) {
        let mut seen = BTreeSet::new();
        for job in jobs {
            let steps = job.steps.iter().filter(|it| join("", &it.dir) == project.folder);
            let tools = steps.clone().flat_map(|it| tools::of_script(tree, &it.dir, &it.script));
            let tools =
                tools.filter(|it| it.kind != Kind::Other && project.ecosystem.is_run_by(&it.name));
            if tools.filter(|it| seen.insert(it.name.clone())).count() == 0 {
                continue;
            }
            for command in steps.flat_map(|it| Script::read(&it.script).commands) {
                let at = command
                    .words
                    .windows(2)
                    .position(|it| it[0].contains("pip") && it[1] == "install");
                at.into_iter()
                    .for_each(|at| self.read_pip(project, pyproject, &command.words[at + 2..]));
            }
        }
        self.runs_pytest = seen.contains("pytest");
    }

    fn read_pip(&mut self, project: &Project, pyproject: &Value, arguments: &[String]) {
        let mut option = "";
        for word in arguments {
            let extra = re!(r"^\./?\[(.*)\]$").captures(word);
            match (std::mem::take(&mut option), word.strip_prefix("-r")) {
                _ if word.contains('$') => {}
                ("-r" | "--requirement", _) => self.add_list(project, word, 0),
                (_, Some(list)) if !list.is_empty() => self.add_list(project, list, 0),
                ("--group", _) => self.add_group(&pyproject["dependency-groups"], word, 0),
                _ if word.starts_with('-') => option = word,
                _ if let Some(names) = extra => {
                    let extras = extras(project, pyproject);
                    names[1].split(',').for_each(|it| self.add_extra(&extras, it.trim()));
                }
                ("" | "-U" | "--upgrade" | "-q" | "--system", _)
                    if re!(r"^[A-Za-z][^/]*$").is_match(word)
                        && !re!(r"^(pip|wheel|uv|[tn]ox|pre-commit|codecov|coveralls)\b")
                            .is_match(word) =>
                {
                    self.add(word);
                }
                _ => {}
            }
        }
    }

    pub(super) fn add(&mut self, requirement: &str) {
        self.requirements.insert(requirement.trim().into());
        self.note(requirement);
    }

    /// Notes the package of a requirement, unless only some systems have it.
    fn note(&mut self, requirement: &str) {
        let name = re!(r"^\s*([A-Za-z][\w.-]*)\s*($|[^\w.+:/-])").captures(requirement);
        self.names.extend(name.filter(|_| !requirement.contains(';')).map(|it| canonical(&it[1])));
    }

    fn add_extra(&mut self, extras: &Value, name: &str) {
        let listed = texts(&extras[name]);
        match &mut self.package {
            Some(chosen) => {
                chosen.insert(name.into());
                self.needs_installing = true;
                listed.for_each(|it| self.note(it));
            }
            None => listed.for_each(|it| self.add(it)),
        }
    }

    fn add_group(&mut self, groups: &Value, name: &str, depth: usize) {
        for item in groups[name].as_array().into_iter().flatten() {
            match (item.as_str(), item["include-group"].as_str()) {
                (Some(requirement), _) => self.add(requirement),
                (_, Some(other)) if depth < DEEPEST => self.add_group(groups, other, depth + 1),
                _ => {}
            }
        }
    }

    fn add_list(&mut self, project: &Project, list: &str, depth: usize) {
        let (list, text) = (join("", list), project.text(list));
        let mut lines =
            text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
        if depth == 0 && lines.clone().next().is_some() {
            self.lists.insert(list.clone());
        }
        for line in lines.by_ref() {
            match line.strip_prefix("-r").filter(|_| depth < DEEPEST) {
                Some(other) => {
                    self.add_list(project, &join(&list, &format!("../{}", other.trim())), depth + 1)
                }
                None => self.note(line),
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        !(self.package.is_some() && self.needs_installing)
            && self.lists.is_empty()
            && self.requirements.is_empty()
    }

    /// Whether the user's `venv` is enough for a fresh clone, whose tests may need pytest.
    pub(super) fn are_met_by(&self, venv: &Path, with_pytest: bool) -> bool {
        let mut entries =
            Vec::from_iter(files::site_packages(venv).into_iter().flat_map(files::children));
        // Each line of a `.pth` file may name another folder of packages.
        let links = entries.iter().filter(|it| files::name(it).ends_with(".pth"));
        let linked: String = links.map(|it| files::text(it) + "\n").collect();
        entries.extend(linked.lines().filter(|it| it.starts_with('/')).flat_map(files::children));
        let name = |it: &Path| canonical(files::name(it).split('-').next().unwrap_or_default());
        let mut installed: BTreeSet<_> = entries.iter().map(|it| name(it)).collect();
        installed.extend((!with_pytest).then(|| "pytest".into()));
        let sees_more = files::text(venv.join("pyvenv.cfg")).contains("site-packages = true");
        !self.is_built
            && (sees_more || self.essential.is_subset(&installed) && installed.contains("pytest"))
    }

    /// The command that makes the project's environment, and installs all this in it.
    pub(super) fn install(&self) -> String {
        let package =
            self.package.iter().map(|extras| match Vec::from_iter(extras.clone()).join(",") {
                none if none.is_empty() => "-e .".to_owned(),
                extras => format!("-e {}", quote(&format!(".[{extras}]"))),
            });
        let lists = self.lists.iter().map(|it| format!("-r {}", quote(it)));
        let wanted = package.chain(lists).chain(self.requirements.iter().map(|it| quote(it)));
        format!(
            "python3 -m venv .venv && .venv/bin/python -m pip install {}",
            Vec::from_iter(wanted).join(" ")
        )
    }
}

/// Each extra with its requirements, from whichever file declares them.
fn extras(project: &Project, pyproject: &Value) -> Value {
    let mut all =
        pyproject["project"]["optional-dependencies"].as_object().cloned().unwrap_or_default();
    let configured = ini(&project.text("setup.cfg")).remove("options.extras_require");
    all.extend(configured.into_iter().flatten().map(|(name, lines)| (name, lines.into())));
    let script = project.text("setup.py");
    let table = script.split_once("extras_require").map_or("", |it| it.1);
    let entry = re!(r#"(?s)["'](\w+)["']\s*:\s*(\[.*?[^\w]\]|\w+)"#);
    let entries = entry.captures_iter(table.split('}').next().unwrap_or_default());
    all.extend(entries.map(|it| (it[1].to_owned(), strings(&it[2]).into())));
    all.into()
}

/// Files such as `requirements-dev.txt`, `requirements/test.txt` and `tests/requirements.txt`.
fn requirement_lists(project: &Project) -> Vec<String> {
    let paths = ["", "requirements", "test", "tests"].into_iter().flat_map(|folder| {
        files::children(project.dir.join(folder))
            .into_iter()
            .map(move |it| join(folder, files::name(&it)))
    });
    paths.filter(|it| it.contains("requirements") && it.ends_with(".txt")).collect()
}

/// The entries of `table` that the checks may need.
pub(super) fn development(table: &Value, wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let needed = |name: &&str| {
        let text = format!("{name} {}", table[*name]);
        wanted(name) && DEVELOPMENT.split(' ').any(|word| mentions(&text, word))
    };
    let mut names: Vec<_> = keys(table).filter(needed).collect();
    names.sort_unstable();
    names
}

/// The string literals in a piece of Python.
fn strings(code: &str) -> Vec<String> {
    let literals = re!(r#""([^"\n]*)"|'([^'\n]*)'"#).captures_iter(code);
    literals.map(|it| it.extract::<1>().1[0].to_owned()).collect()
}

fn canonical(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
