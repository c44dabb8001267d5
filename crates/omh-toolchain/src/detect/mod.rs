//! Finding checks and set-up commands by reading a tree.

mod cargo;
mod clues;
mod folders;
mod go;
mod make;
mod node;
mod node_manager;
mod project;
mod python;
mod python_tests;

use std::collections::BTreeMap;
use std::path::Path;

use crate::files;
use crate::host::Host;
pub use clues::clues;
use folders::{MAX_PROJECTS, may_hold_source};
pub(crate) use project::{Ecosystem, Install, Project};

/// What a tree says about how it is checked and installed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detected {
    /// Shell commands by name: `test`, `types` and `lint`. Where several projects share the tree,
    /// a name starts with its ecosystem or folder, as in `cargo-test` or `web-lint`.
    pub checks: BTreeMap<String, String>,
    /// The shell command that installs the dependencies, if any is needed.
    pub setup: Option<String>,
    /// What was passed over, and why.
    pub notes: Vec<String>,
}

/// Every project in a tree.
pub(crate) struct Survey {
    pub(crate) projects: Vec<Project>,
    notes: Vec<String>,
}

/// The projects at the top of `tree` or, if it has none, in the folders just below.
pub(crate) fn survey(host: &Host, tree: &Path) -> Survey {
    let mut notes = Vec::new();
    let mut projects = projects_in(host, tree, "");
    if !projects.iter().any(Project::has_manifest) {
        let mut dirs = files::folders(tree);
        dirs.retain(|dir| may_hold_source(dir));
        dirs.retain(|dir| Ecosystem::ALL.iter().any(|kind| kind.has_manifest_in(dir)));
        if dirs.len() > MAX_PROJECTS {
            notes.push(format!(
                "more than {MAX_PROJECTS} folders hold projects, so none of them was chosen: \
                 name the checks in the manifest"
            ));
            dirs.clear();
        }
        let below = dirs.iter().flat_map(|dir| projects_in(host, tree, files::name(dir)));
        let below: Vec<_> = below.filter(Project::has_manifest).collect();
        // Tests that were found from the top belong to the project that holds them.
        projects.retain(|top| below.iter().all(|project| project.ecosystem != top.ecosystem));
        projects.extend(below);
    }
    make::detect(host, tree, &mut projects);
    Survey { projects, notes }
}

fn projects_in(host: &Host, tree: &Path, folder: &str) -> Vec<Project> {
    let detect = |ecosystem| {
        let mut project = Project::new(ecosystem, tree, folder);
        match ecosystem {
            Ecosystem::Cargo => cargo::detect(host, &mut project),
            Ecosystem::Node => node::detect(host, &mut project),
            Ecosystem::Python => python::detect(host, &mut project),
            Ecosystem::Go => go::detect(host, &mut project),
            Ecosystem::Make => {}
        }
        (project.has_manifest() || !project.checks.is_empty()).then_some(project)
    };
    Ecosystem::ALL.into_iter().filter_map(detect).collect()
}

impl Survey {
    pub(crate) fn installs(&self) -> impl Iterator<Item = &Install> {
        self.projects.iter().filter_map(|project| project.install.as_ref())
    }

    pub(crate) fn of(&self, ecosystem: Ecosystem) -> impl Iterator<Item = &Project> {
        self.projects.iter().filter(move |project| project.ecosystem == ecosystem)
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
                found.checks.insert(name, project.at_the_top(command));
            }
            found.notes.extend_from_slice(&project.notes);
        }
        found
    }
}
