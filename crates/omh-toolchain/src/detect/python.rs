//! Python projects: uv, Poetry, an environment of the slot's own, or the user's.

use std::path::Path;

use serde_json::Value;

use super::ci::Job;
use super::project::{mentions, quote, texts};
use super::python_needs::{Needs, development};
use super::python_tests::Tests;
use super::{Ecosystem, Install, Project};
use crate::files;
use crate::host::Host;

const PYTEST_FILES: &[&str] = &["pytest.ini", ".pytest.ini", "pytest.toml"];
const TOP_ON_PATH: &str = "PYTHONPATH=\"$PWD${PYTHONPATH:+:$PYTHONPATH}\" ";

struct Python<'a> {
    host: &'a Host,
    pyproject: Value,
}

pub(super) fn detect(host: &Host, tree: &Path, project: &mut Project, jobs: &[Job]) {
    let python = Python { host, pyproject: project.manifest("pyproject.toml") };
    let tests = Tests::find(&project.dir);
    let settings = python.configuration(project, "pytest", PYTEST_FILES).map(|it| project.text(it));
    let has_tests =
        !tests.is_empty() || settings.as_ref().is_some_and(|it| it.contains("python_files"));
    if !project.has_manifest() && !has_tests {
        return;
    }
    let mut needs = Needs::of(tree, project, &python.pyproject, jobs);
    let is_django = settings.is_none() && project.text("manage.py").contains("django");
    let needs_pytest =
        has_tests && !is_django && (settings.is_some() || needs.runs_pytest || tests.need_pytest());
    project.members =
        texts(&python.pyproject["tool"]["uv"]["workspace"]["members"]).map(Into::into).collect();
    if project.has(&["uv.lock"]) {
        lock(project, "uv", uv_sync(&python.pyproject));
    } else if project.has(&["poetry.lock"]) {
        lock(project, "poetry", poetry_install(project, &python.pyproject));
    } else if python.needs_own_environment(project, &needs, has_tests, needs_pytest) {
        if needs_pytest && !needs.names.contains("pytest") {
            needs.add("pytest");
        }
        project.install = Some(Install { program: "python3", command: needs.install() });
        project.provided = needs.names;
    }
    if project.install.is_some() {
        project.provided.extend(["python", "python3"].map(Into::into));
    }
    project.provided.insert("unittest".into());
    if has_tests {
        let command = python.test(project, &tests, settings.as_deref(), (is_django, needs_pytest));
        project.checks.insert("test".into(), command);
    }
    let names_files = !python.pyproject["tool"]["mypy"]["files"].is_null()
        || ["mypy.ini", ".mypy.ini"].iter().any(|it| project.text(it).contains("\nfiles"));
    let mypy = if names_files { "mypy" } else { "mypy ." };
    python.optional(project, "types", mypy, &["mypy.ini", ".mypy.ini"]);
    python.optional(project, "types", "pyright", &["pyrightconfig.json"]);
    python.optional(project, "lint", "ruff check .", &["ruff.toml", ".ruff.toml"]);
    python.optional(project, "lint", "flake8", &[".flake8"]);
}

/// Has `program` install the project from its lock file, and run its checks.
fn lock(project: &mut Project, program: &'static str, command: String) {
    project.runner = if program == "uv" { "uv run --frozen " } else { "poetry run " };
    let lock = project.text(&format!("{program}.lock"));
    let names = lock.lines().filter_map(|it| it.strip_prefix("name = \"")?.strip_suffix('"'));
    project.provided = names.map(Into::into).collect();
    project.install = Some(Install { program, command });
}

impl Python<'_> {
    fn has_environment(&self, project: &Project) -> bool {
        project.install.is_some() || self.host.venv().is_some() || self.is_in_conda()
    }

    fn is_in_conda(&self) -> bool {
        self.host.var("CONDA_PREFIX").is_some()
            && self.host.var("CONDA_DEFAULT_ENV").is_none_or(|it| it != "base")
    }

    /// An environment that the user has made for the project is used, since only they know which
    /// versions and indexes are meant. A project that needs nothing uses whatever Python there is.
    fn needs_own_environment(
        &self,
        project: &Project,
        needs: &Needs,
        has_tests: bool,
        needs_pytest: bool,
    ) -> bool {
        let lacks_pytest = needs_pytest && !self.host.has("pytest");
        // Beside another language, a list of requirements is as likely for the documentation.
        let mut others = Ecosystem::ALL.iter().filter(|it| **it != Ecosystem::Python);
        match self.host.venv() {
            _ if !has_tests && others.any(|it| it.has_manifest_in(&project.dir)) => false,
            _ if needs.is_empty() && !lacks_pytest => false,
            Some(venv) => !needs.are_met_by(&venv, lacks_pytest),
            None => !self.is_in_conda(),
        }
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
            Some(_) if project.provides(self.host, tool) => {
                project.checks.insert(kind.into(), format!("{}{command}", project.runner));
            }
            Some(file) => project.note_absent(file, kind, tool),
            None => {}
        }
    }

    fn test(
        &self,
        project: &Project,
        tests: &Tests,
        pytest_settings: Option<&str>,
        (is_django, needs_pytest): (bool, bool),
    ) -> String {
        let python = if project.provides(self.host, "python") { "python" } else { "python3" };
        let (path, runner) = (import_path(project, pytest_settings), project.runner);
        let has_pytest = project.provides(self.host, "pytest");
        // A pytest from pipx or Homebrew is on the PATH, and yet this Python cannot import it.
        let folder = |program| Some(self.host.program(program)?.parent()?.to_owned());
        let can_import = project.install.is_some() || folder("pytest") == folder(python);

        if is_django {
            format!("{runner}{python} manage.py test")
        } else if needs_pytest || has_pytest && can_import && declares_pytest(project) {
            if has_pytest && !can_import && !self.has_environment(project) {
                return format!("{}pytest", if path.is_empty() { TOP_ON_PATH } else { path });
            }
            let lacking = runner.starts_with("uv") && !has_pytest;
            let with = if lacking { "--with pytest " } else { "" };
            // `-m` puts the project's folder on the import path, as bare `pytest` does not.
            format!("{path}{runner}{with}{python} -m pytest")
        } else {
            let run = |arguments| format!("{path}{runner}{python} -m unittest{arguments}");
            tests.unittest_arguments().into_iter().map(run).collect::<Vec<_>>().join(" && ")
        }
    }
}

/// Code under `src` cannot be imported unless something installs it or names it.
fn import_path(project: &Project, pytest_settings: Option<&str>) -> &'static str {
    let is_code = |path: &std::path::PathBuf| {
        files::name(path).ends_with(".py") || path.join("__init__.py").exists()
    };
    let has_src = files::children(project.dir.join("src")).iter().any(is_code);
    let named = pytest_settings.is_some_and(|text| text.contains("pythonpath"));
    if has_src && !project.has(&["src/__init__.py"]) && project.runner.is_empty() && !named {
        "PYTHONPATH=\"$PWD/src${PYTHONPATH:+:$PYTHONPATH}\" "
    } else {
        ""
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

/// `flag NAME` for each entry of `table` that the checks may need.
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
