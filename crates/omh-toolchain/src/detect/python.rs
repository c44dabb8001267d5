//! Python projects: uv, Poetry, or whatever environment the user has.

use std::path::Path;

use serde_json::Value;

use super::project::{keys, mentions, quote};
use super::python_tests::Tests;
use super::{Install, Project};
use crate::files;
use crate::host::Host;

/// Words that mark an extra or a group as one that the checks need.
const DEVELOPMENT: &str = "dev test tests testing lint typing pytest mypy pyright ruff flake8";
const REQUIREMENTS: &[&str] =
    &["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];
const TOP_ON_PATH: &str = "PYTHONPATH=\"$PWD${PYTHONPATH:+:$PYTHONPATH}\" ";

struct Python<'a> {
    host: &'a Host,
    pyproject: Value,
    /// What runs a command in the project's managed environment, with that environment's lock file.
    managed: Option<(&'static str, String)>,
}

pub(super) fn detect(host: &Host, project: &mut Project) {
    let pyproject = project.manifest("pyproject.toml");
    let mut python = Python { host, pyproject, managed: None };
    if project.has(&["uv.lock"]) {
        project.install = Some(Install { program: "uv", command: uv_sync(&python.pyproject) });
        python.managed = Some(("uv run --frozen ", project.text("uv.lock")));
    } else if project.has(&["poetry.lock"]) {
        let command = poetry_install(project, &python.pyproject);
        project.install = Some(Install { program: "poetry", command });
        python.managed = Some(("poetry run ", project.text("poetry.lock")));
    }
    if let Some(command) = python.test(project) {
        project.checks.insert("test", command);
    }
    if !project.has_manifest() && project.checks.is_empty() {
        return;
    }
    python.note_unprovided(project);
    let names_files = !python.pyproject["tool"]["mypy"]["files"].is_null()
        || ["mypy.ini", ".mypy.ini"].iter().any(|it| project.text(it).contains("\nfiles"));
    let mypy = if names_files { "mypy" } else { "mypy ." };
    python.optional(project, "types", mypy, &["mypy.ini", ".mypy.ini"]);
    python.optional(project, "types", "pyright", &["pyrightconfig.json"]);
    python.optional(project, "lint", "ruff check .", &["ruff.toml", ".ruff.toml"]);
    python.optional(project, "lint", "flake8", &[".flake8"]);
}

impl Python<'_> {
    fn runner(&self) -> &str {
        self.managed.as_ref().map_or("", |(runner, _)| runner)
    }

    fn installed(&self, tool: &str) -> bool {
        match &self.managed {
            Some((_, lock)) => lock.lines().any(|line| line == format!("name = \"{tool}\"")),
            None => self.host.has(tool),
        }
    }

    fn has_environment(&self) -> bool {
        self.managed.is_some()
            || self.host.venv().is_some()
            || self.host.var("CONDA_PREFIX").is_some()
    }

    /// With no lock file the checks use the user's own Python, since only the user knows which
    /// versions and indexes are meant. Where that is no environment of theirs, they are told.
    fn note_unprovided(&self, project: &mut Project) {
        if self.has_environment() || project.checks.is_empty() {
            return;
        }
        if let Some((file, wanted)) = self.dependencies(project) {
            let install = format!("python3 -m venv .venv && .venv/bin/pip install {wanted}");
            let note = format!(
                "with no lock file and no virtual environment, checks use the system's Python. \
                 If it lacks these dependencies, run `{install}`"
            );
            project.note(file, &note);
        }
    }

    /// The file that declares dependencies, and the arguments with which pip installs them.
    fn dependencies(&self, project: &Project) -> Option<(&'static str, String)> {
        let in_project =
            |name: &str| quote(&Path::new(&project.folder).join(name).to_string_lossy());
        let lists = REQUIREMENTS.iter().filter(|name| project.has(&[name]));
        let mut wanted: Vec<_> = lists.clone().map(|it| format!("-r {}", in_project(it))).collect();
        let table = &self.pyproject["project"];
        let extras = development(&table["optional-dependencies"], |_| true).join(",");
        let is_package = !table["dependencies"][0].is_null() || !extras.is_empty();
        if is_package {
            let extras = if extras.is_empty() { extras } else { format!("[{extras}]") };
            let here = if project.folder.is_empty() { "." } else { "./" };
            wanted.push(format!("-e {}", quote(&format!("{here}{}{extras}", project.folder))));
        }
        let file = lists.copied().next().or(is_package.then_some("pyproject.toml"))?;
        Some((file, wanted.join(" ")))
    }

    /// The file that configures `tool`: one of its own, or a shared one with a section for it.
    fn configuration<'f>(&self, project: &Project, tool: &str, own: &[&'f str]) -> Option<&'f str> {
        let sections = [format!("[{tool}]"), format!("[tool:{tool}]")];
        let has_section = |file: &&str| sections.iter().any(|it| project.text(file).contains(it));
        (own.iter().copied().find(|file| project.has(&[file])))
            .or_else(|| self.pyproject["tool"][tool].is_object().then_some("pyproject.toml"))
            .or_else(|| ["setup.cfg", "tox.ini"].into_iter().find(has_section))
    }

    /// Adds `command` if its tool is configured and installed, and `kind` is still free.
    fn optional(&self, project: &mut Project, kind: &'static str, command: &str, own: &[&str]) {
        let tool = command.split(' ').next().unwrap_or(command);
        match self.configuration(project, tool, own) {
            Some(_) if project.checks.contains_key(kind) => {}
            Some(_) if self.installed(tool) => {
                project.checks.insert(kind, format!("{}{command}", self.runner()));
            }
            Some(file) => project.note_absent(file, kind, tool),
            None => {}
        }
    }

    fn test(&self, project: &mut Project) -> Option<String> {
        let tests = Tests::find(&project.dir);
        let settings = ["pytest.ini", ".pytest.ini", "pytest.toml"];
        let settings = self.configuration(project, "pytest", &settings).map(|it| project.text(it));
        let names_own_files = settings.as_ref().is_some_and(|text| text.contains("python_files"));
        if tests.is_empty() && !names_own_files {
            return None;
        }
        let has_python = self.managed.is_some() || self.host.has("python");
        let python = if has_python { "python" } else { "python3" };
        let (path, runner) = (self.import_path(project, settings.as_deref()), self.runner());
        // A pytest from pipx or Homebrew is on the PATH, and yet this Python cannot import it.
        let folder = |program| Some(self.host.program(program)?.parent()?.to_owned());
        let can_import = self.managed.is_some() || folder("pytest") == folder(python);
        let prefers_pytest = self.installed("pytest") && can_import && declares_pytest(project);

        if settings.is_none() && project.text("manage.py").contains("django") {
            Some(format!("{runner}{python} manage.py test"))
        } else if settings.is_some() || prefers_pytest || tests.need_pytest() {
            if self.installed("pytest") && !can_import && !self.has_environment() {
                return Some(format!("{}pytest", if path.is_empty() { TOP_ON_PATH } else { path }));
            }
            let lacking = runner.starts_with("uv") && !self.installed("pytest");
            let with = if lacking { "--with pytest " } else { "" };
            // `-m` puts the project's folder on the import path, as bare `pytest` does not.
            Some(format!("{path}{runner}{with}{python} -m pytest"))
        } else {
            let run = |arguments| format!("{path}{runner}{python} -m unittest{arguments}");
            Some(tests.unittest_arguments().into_iter().map(run).collect::<Vec<_>>().join(" && "))
        }
    }

    /// Code under `src` cannot be imported unless something installs it or names it.
    fn import_path(&self, project: &Project, pytest_settings: Option<&str>) -> &'static str {
        let is_code = |path: &std::path::PathBuf| {
            files::name(path).ends_with(".py") || path.join("__init__.py").exists()
        };
        let has_src = files::children(project.dir.join("src")).iter().any(is_code);
        let named = pytest_settings.is_some_and(|text| text.contains("pythonpath"));
        if has_src && !project.has(&["src/__init__.py"]) && self.managed.is_none() && !named {
            "PYTHONPATH=\"$PWD/src${PYTHONPATH:+:$PYTHONPATH}\" "
        } else {
            ""
        }
    }
}

fn declares_pytest(project: &Project) -> bool {
    let mut manifests = files::children(&project.dir);
    manifests.retain(|file| {
        let name = files::name(file);
        name.contains("requirements") || ["pyproject.toml", "setup.py", "setup.cfg"].contains(&name)
    });
    manifests.iter().any(|file| mentions(&files::text(file), "pytest"))
}

/// The entries of `table` that the checks may need.
fn development(table: &Value, wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let needed = |name: &&str| {
        let text = format!("{name} {}", table[*name]);
        wanted(name) && DEVELOPMENT.split(' ').any(|word| mentions(&text, word))
    };
    let mut names: Vec<_> = keys(table).filter(needed).collect();
    names.sort_unstable();
    names
}

/// `flag NAME` for each of those.
fn development_flags(flag: &str, table: &Value, wanted: impl Fn(&str) -> bool) -> String {
    development(table, wanted).iter().map(|name| format!(" {flag} {}", quote(name))).collect()
}

fn uv_sync(pyproject: &Value) -> String {
    let workspace = pyproject["tool"]["uv"]["workspace"].is_object();
    let extras = &pyproject["project"]["optional-dependencies"];
    format!(
        "uv sync --frozen{}{}{}",
        if workspace { " --all-packages" } else { "" },
        development_flags("--extra", extras, |_| true),
        development_flags("--group", &pyproject["dependency-groups"], |name| name != "dev"),
    )
}

fn poetry_install(project: &Project, pyproject: &Value) -> String {
    let poetry = &pyproject["tool"]["poetry"];
    let name = poetry["name"].as_str().or(pyproject["project"]["name"].as_str());
    let module = name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_");
    let places = [module.clone(), format!("{module}.py"), format!("src/{module}")];
    // Poetry fails on an application that it is asked to install as a package.
    let is_package = poetry["packages"].is_array() || places.iter().any(|it| project.has(&[it]));
    let groups = &poetry["group"];
    format!(
        "poetry install --no-interaction{}{}{}{}",
        if is_package { "" } else { " --no-root" },
        development_flags("--extras", &pyproject["project"]["optional-dependencies"], |_| true),
        development_flags("--extras", &poetry["extras"], |_| true),
        development_flags("--with", groups, |name| groups[name]["optional"] == true),
    )
}
