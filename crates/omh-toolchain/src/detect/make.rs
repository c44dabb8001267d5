//! Make targets, which stand in for the checks that omh would have guessed.

use std::path::Path;

use super::makefile::{NAMES, Rules};
use super::project::{programs, rewrites};
use super::{Ecosystem, Project};
use crate::host::Host;

const TARGETS: [(&str, &[&str]); 3] = [
    ("test", &["test", "tests", "check"]),
    ("types", &["typecheck", "type-check", "mypy"]),
    ("lint", &["lint"]),
];

pub(super) fn detect(host: &Host, tree: &Path, projects: &mut Vec<Project>) {
    let mut make = Project::new(Ecosystem::Other, tree, "");
    let Some(file) = NAMES.into_iter().find(|name| make.has(&[name])) else { return };
    let rules = Rules::read(tree);
    let has_others = projects.iter().any(|project| !project.checks.is_empty());
    let mut chosen = Vec::new();
    for (kind, names) in TARGETS {
        let Some(&target) = names.iter().find(|name| rules.has(name)) else { continue };
        let recipe = rules.recipe(target);
        let locked = make.text("uv.lock") + &make.text("poetry.lock") + &make.text("package.json");
        let absent = programs(&recipe).into_iter().find(|tool| {
            !host.has(tool) && !locked.contains(&format!("\"{tool}\"")) && tool != "tsc"
        });
        // Beside a language's own tests, `check` is as likely to mean "compile" or "lint".
        let has_tests = projects.iter().any(|project| project.checks.contains_key("test"));
        // Beside CMake, a makefile is a second and lesser way to build.
        let is_lesser = |it: &Project| it.ecosystem == Ecosystem::CMake && !covers(&recipe, it);
        if has_tests && (target == "check" || kind == "test" && projects.iter().any(is_lesser)) {
            continue;
        }
        if (kind != "test" || has_others) && !host.has("make") {
            make.note(file, &format!("`{target}` is passed over, because make is not installed"));
        } else if let Some(tool) = absent.filter(|_| kind != "test" || has_tests) {
            make.note(file, &format!("`{target}` is passed over, because {tool} is not installed"));
        } else if kind == "lint" && rewrites(&recipe) {
            make.note(file, "`lint` is passed over, because it rewrites files");
        } else {
            let force = if rules.can_be_up_to_date(tree, target) { " -B" } else { "" };
            chosen.push((kind, format!("make{force} {target}"), recipe));
        }
    }

    // With one project at the top, the Makefile is its entry point.
    if let [only] = projects.as_mut_slice()
        && only.folder.is_empty()
    {
        only.checks.extend(chosen.into_iter().map(|(kind, command, _)| (kind.into(), command)));
        only.notes.append(&mut make.notes);
        return;
    }
    for (kind, command, recipe) in chosen {
        for project in projects.iter_mut().filter(|project| covers(&recipe, project)) {
            project.checks.remove(kind);
        }
        make.checks.insert(kind.into(), command);
    }
    projects.push(make);
}

/// Whether `recipe` runs the tools of `project`.
fn covers(recipe: &str, project: &Project) -> bool {
    recipe.contains(&project.folder) && project.ecosystem.is_run_by(recipe)
}
