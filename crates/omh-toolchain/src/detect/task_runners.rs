//! The recipes of just and the tasks of Task, where nothing else says how a project is checked.

use std::path::Path;

use omh_core::re;

use super::ci::yaml;
use super::project::{Ecosystem, Project};
use crate::files;
use crate::host::Host;

pub(super) const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const TASKFILES: [&str; 2] = ["Taskfile.yml", "Taskfile.yaml"];

pub(super) fn detect(host: &Host, tree: &Path, projects: &mut Vec<Project>) {
    let justfile: String = JUSTFILES.iter().map(|it| files::text(tree.join(it))).collect();
    // A recipe with a parameter that has no default cannot run as it is.
    let recipe = re!(r"(?m)^@?test( +(\*\S+|\S+=\S+))* *:([^=]|$)");
    let has_task = TASKFILES.iter().any(|it| !yaml(&tree.join(it))["tasks"]["test"].is_null());
    let runners = [("just", recipe.is_match(&justfile)), ("task", has_task)];
    let Some((runner, _)) = runners.into_iter().find(|it| it.1 && host.has(it.0)) else { return };
    // With one project at the top, the runner is its entry point.
    if !matches!(projects.as_slice(), [only] if only.folder.is_empty()) {
        if projects.iter().any(|it| it.checks.contains_key("test")) {
            return;
        }
        projects.push(Project::new(Ecosystem::Other, tree, ""));
    }
    if let Some(project) = projects.last_mut() {
        project.checks.insert("test".into(), format!("{runner} test"));
    }
}
