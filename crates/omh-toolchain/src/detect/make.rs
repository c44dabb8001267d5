//! Make targets, which stand in for the checks that omh would have guessed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::project::{mentions, programs, rewrites};
use super::{Ecosystem, Project};
use crate::host::Host;

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

const TARGETS: [(&str, &[&str]); 3] = [
    ("test", &["test", "tests", "check"]),
    ("types", &["typecheck", "type-check", "mypy"]),
    ("lint", &["lint"]),
];

#[derive(Default)]
struct Rule {
    needs: Vec<String>,
    recipe: String,
}

pub(super) fn detect(host: &Host, tree: &Path, projects: &mut Vec<Project>) {
    let mut make = Project::new(Ecosystem::Make, tree, "");
    let Some(file) = MAKEFILES.into_iter().find(|name| make.has(&[name])) else { return };
    let rules = rules(&make.text(file));
    let has_others = projects.iter().any(|project| !project.checks.is_empty());
    let mut chosen = Vec::new();
    for (kind, names) in TARGETS {
        let Some(&target) = names.iter().find(|name| rules.contains_key(**name)) else { continue };
        let recipe = recipe(&rules, target);
        let locked = make.text("uv.lock") + &make.text("poetry.lock") + &make.text("package.json");
        let absent = programs(&recipe).into_iter().find(|tool| {
            !host.has(tool) && !locked.contains(&format!("\"{tool}\"")) && tool != "tsc"
        });
        // Beside a language's own tests, `check` is as likely to mean "compile" or "lint".
        let has_tests = projects.iter().any(|project| project.checks.contains_key("test"));
        if target == "check" && has_tests {
            continue;
        }
        if (kind != "test" || has_others) && !host.has("make") {
            make.note(file, &format!("`{target}` is passed over, because make is not installed"));
        } else if let Some(tool) = absent.filter(|_| kind != "test" || has_tests) {
            make.note(file, &format!("`{target}` is passed over, because {tool} is not installed"));
        } else if kind == "lint" && rewrites(&recipe) {
            make.note(file, "`lint` is passed over, because it rewrites files");
        } else {
            let force = if can_be_up_to_date(&rules, tree, target) { " -B" } else { "" };
            chosen.push((kind, format!("make{force} {target}"), recipe));
        }
    }

    // With one project at the top, the Makefile is its entry point.
    if let [only] = projects.as_mut_slice()
        && only.folder.is_empty()
    {
        only.checks.extend(chosen.into_iter().map(|(kind, command, _)| (kind, command)));
        only.notes.append(&mut make.notes);
        return;
    }
    for (kind, command, recipe) in chosen {
        for project in projects.iter_mut().filter(|project| covers(&recipe, project)) {
            project.checks.remove(kind);
        }
        make.checks.insert(kind, command);
    }
    projects.push(make);
}

/// Whether `recipe` runs the tools of `project`.
fn covers(recipe: &str, project: &Project) -> bool {
    let tools = match project.ecosystem {
        Ecosystem::Cargo => "cargo",
        Ecosystem::Node => "npm pnpm yarn bun npx node jest vitest eslint tsc",
        Ecosystem::Python => "pytest unittest tox nox ruff mypy pyright flake8",
        Ecosystem::Go => "go golangci",
        Ecosystem::Make => "",
    };
    recipe.contains(&project.folder) && tools.split_whitespace().any(|tool| mentions(recipe, tool))
}

/// Make does nothing, and succeeds, for a target that is an existing file and is not phony.
fn can_be_up_to_date(rules: &BTreeMap<String, Rule>, tree: &Path, target: &str) -> bool {
    let phony = rules.get(".PHONY").is_some_and(|rule| rule.needs.iter().any(|n| n == target));
    let own = rules.get(target).map_or("", |rule| &rule.recipe);
    let builds_itself = own.contains("$@") || own.contains(&format!("-o {target}"));
    !phony && (builds_itself || tree.join(target).exists())
}

/// Everything that `target` runs, with what it depends on.
fn recipe(rules: &BTreeMap<String, Rule>, target: &str) -> String {
    let (mut text, mut seen, mut queue) = (String::new(), BTreeSet::new(), vec![target]);
    while let Some(name) = queue.pop() {
        if let Some(rule) = rules.get(name).filter(|_| seen.insert(name)) {
            text.push_str(&rule.recipe);
            queue.extend(rule.needs.iter().map(String::as_str));
        }
    }
    text
}

fn rules(text: &str) -> BTreeMap<String, Rule> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut rules = BTreeMap::<String, Rule>::new();
    let mut targets = Vec::new();
    for line in text.lines() {
        let (needs, command) = match line.strip_prefix('\t') {
            Some(command) => ("", command),
            None => {
                let rule = line.split('#').next().and_then(|line| line.split_once(':'));
                let Some((names, rest)) = rule else { continue };
                let (needs, command) = rest.split_once(';').unwrap_or((rest, ""));
                if names.contains('=') || needs.contains('=') {
                    continue;
                }
                targets = names.split_whitespace().collect();
                (needs.trim_start_matches(':'), command)
            }
        };
        for target in &targets {
            let rule = rules.entry((*target).to_owned()).or_default();
            rule.needs.extend(needs.split_whitespace().map(str::to_owned));
            rule.recipe.extend([command.trim_start_matches(['@', '-', '+', ' ']), "\n"]);
        }
    }
    rules
}
