//! Finding checks and set-up commands by reading a tree.

mod cargo;
mod ci;
mod clues;
mod cmake;
mod folders;
mod go;
mod jvm;
mod make;
mod makefile;
mod node;
mod node_manager;
mod node_workspace;
mod project;
mod python;
mod python_needs;
mod python_tests;
mod task_runners;
mod tools;

use std::collections::BTreeMap;
use std::path::Path;

use omh_core::globs::PACKAGE_MANIFESTS;
use omh_core::{Check, When};

use crate::host::Host;
pub use ci::CiCheck;
pub use clues::clues;
pub(crate) use cmake::BUILD_DIR as CMAKE_BUILD_DIR;
pub(crate) use folders::is_aside;
use folders::{MAX_PROJECTS, below, may_hold_source};
pub(crate) use makefile::NAMES as MAKEFILES;
use project::is_suite;
pub(crate) use project::{Ecosystem, Install, Project};

/// What a tree says about how it is checked and installed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detected {
    /// Shell commands by name: `test`, `types`, `lint` and `format`. Where several projects share the tree,
    /// a name starts with its ecosystem or folder, as in `cargo-test` or `web-lint`.
    pub checks: BTreeMap<String, String>,
    /// The shell command that installs the dependencies, if any is needed.
    pub setup: Option<String>,
    /// What was passed over, and why.
    pub notes: Vec<String>,
    /// For each check that belongs to one package among several, that package's folder.
    packages: BTreeMap<String, String>,
}

impl Detected {
    /// The checks as the manifest has them. That of a package runs when a change can affect it.
    pub fn to_checks(&self) -> Vec<Check> {
        let check = |(name, command)| {
            let mut check = Check::new(command);
            if let Some(folder) = self.packages.get(name) {
                (check.paths, check.when) = (vec![folder.clone()], When::Affected);
            }
            check
        };
        self.checks.iter().map(check).collect()
    }

    /// The commands of those that run tests.
    pub fn tests(&self) -> Vec<String> {
        self.checks.iter().filter(|it| is_suite(it.0)).map(|it| it.1.clone()).collect()
    }
}

/// Every project in a tree.
pub(crate) struct Survey {
    pub(crate) projects: Vec<Project>,
    declared: Vec<ci::Declared>,
    notes: Vec<String>,
}

/// The projects at the top of `tree` or, if it has none, in the folders below, and the package in
/// which the user works.
pub(crate) fn survey(host: &Host, tree: &Path) -> Survey {
    let has_manifest =
        |it: &str| Ecosystem::ALL.iter().any(|kind| kind.has_manifest_in(&tree.join(it)));
    let (mut folders, mut notes) = (vec![String::new()], Vec::new());
    if !has_manifest("") {
        folders.extend(below(tree, may_hold_source, has_manifest));
    }
    if folders.len() > 1 + MAX_PROJECTS {
        notes.push(format!(
            "more than {MAX_PROJECTS} folders hold projects, so none of them was chosen: start omh \
             in one, or name the checks in the manifest"
        ));
        folders.truncate(1);
    }
    let package = host.package.clone().filter(|it| !folders.contains(it));
    let jobs = ci::jobs(tree, &Vec::from_iter(folders.iter().chain(&package).cloned()));

    let mut projects = projects_in(host, tree, "", &jobs);
    for folder in folders.iter().skip(1).chain(&package) {
        let mut inner = projects_in(host, tree, folder, &jobs);
        inner.retain(|it| it.has_manifest() && !projects.iter().any(|outer| outer.takes_in(it)));
        // Tests that were found from the top belong to the project that holds them.
        projects.retain(|top| {
            top.has_manifest() || inner.iter().all(|it| it.ecosystem != top.ecosystem)
        });
        projects.extend(inner);
    }
    make::detect(host, tree, &mut projects);
    task_runners::detect(host, tree, &mut projects);
    let mut declared = ci::declared(tree, &jobs);
    ci::adopt(host, tree, &mut declared, &mut projects);
    Survey { projects, declared, notes }
}

fn projects_in(host: &Host, tree: &Path, folder: &str, jobs: &[ci::Job]) -> Vec<Project> {
    let mut found = Vec::new();
    for ecosystem in Ecosystem::ALL {
        let (mut project, mut members) = (Project::new(ecosystem, tree, folder), Vec::new());
        match ecosystem {
            Ecosystem::Cargo => cargo::detect(host, &mut project),
            Ecosystem::Node => members = node::detect(host, tree, &mut project),
            Ecosystem::Python => python::detect(host, tree, &mut project, jobs),
            Ecosystem::Go => go::detect(host, &mut project),
            Ecosystem::CMake => cmake::detect(&mut project, jobs),
            Ecosystem::Maven => jvm::maven(host, &mut project),
            Ecosystem::Gradle => jvm::gradle(&mut project),
            Ecosystem::Other => {}
        }
        let is_build = [Ecosystem::CMake, Ecosystem::Gradle].contains(&ecosystem);
        found.extend(
            (project.has_manifest() && !is_build || !project.checks.is_empty()).then_some(project),
        );
        found.extend(members);
    }
    found
}

/// The folder of the package that holds `dir`, if that is not the `top` of the repository itself.
pub fn package_at(top: &Path, dir: &Path) -> Option<String> {
    let inner = dir.strip_prefix(top).ok()?.ancestors().filter(|it| *it != Path::new(""));
    let mut packages =
        inner.filter(|it| PACKAGE_MANIFESTS.iter().any(|name| top.join(it).join(name).is_file()));
    Some(packages.next()?.to_str()?.to_owned())
}

impl Survey {
    pub(crate) fn installs(&self) -> impl Iterator<Item = &Install> {
        self.projects.iter().filter_map(|project| project.install.as_ref())
    }

    pub(crate) fn of(&self, ecosystem: Ecosystem) -> impl Iterator<Item = &Project> {
        self.projects.iter().filter(move |project| project.ecosystem == ecosystem)
    }

    /// How each check of the project's CI stands with these `checks`.
    pub(crate) fn ci(&self, tree: &Path, checks: &[String]) -> Vec<CiCheck> {
        ci::account(tree, &self.declared, checks)
    }

    /// One command that installs every project's dependencies.
    pub(crate) fn setup(&self) -> Option<String> {
        let step = |project: &Project| {
            let command = project.at_the_top(&project.install.as_ref()?.command);
            Some(if project.folder.is_empty() { command } else { format!("({command})") })
        };
        self.projects.iter().filter_map(step).reduce(|all, next| format!("{all} && {next}"))
    }

    /// What sets a project's checks apart from those of the others.
    fn prefix(&self, project: &Project) -> String {
        let checked = || self.projects.iter().filter(|other| !other.checks.is_empty());
        let neighbours = checked().filter(|other| other.folder == project.folder).count();
        let (folder, ecosystem) = (&project.folder, project.ecosystem.name());
        match (checked().count(), folder.is_empty(), neighbours) {
            (1, ..) => String::new(),
            (_, true, _) => format!("{ecosystem}-"),
            (_, false, 1) => format!("{folder}-"),
            _ => format!("{folder}-{ecosystem}-"),
        }
    }
}

impl From<Survey> for Detected {
    fn from(survey: Survey) -> Self {
        let mut found = Self { setup: survey.setup(), ..Self::default() };
        found.notes.clone_from(&survey.notes);
        for project in &survey.projects {
            for (kind, command) in &project.checks {
                let mut name = format!("{}{kind}", survey.prefix(project));
                // A folder may be named like an ecosystem.
                while found.checks.contains_key(&name) {
                    name.insert_str(0, "sub-");
                }
                if !project.folder.is_empty() && !survey.prefix(project).is_empty() {
                    found.packages.insert(name.clone(), project.folder.clone());
                }
                found.checks.insert(name, project.at_the_top(command));
            }
            found.notes.extend_from_slice(&project.notes);
        }
        found
    }
}
