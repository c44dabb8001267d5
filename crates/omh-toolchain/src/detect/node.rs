//! Projects with a `package.json`, and plain `node:test` files.

use std::collections::BTreeSet;
use std::path::Path;

use omh_core::globs::join;
use serde_json::Value;

use super::folders::MAX_PROJECTS;
use super::node_manager::Manager;
use super::project::{keys, mentions, programs, rewrites};
use super::{Ecosystem, Project, node_workspace};
use crate::files;
use crate::host::Host;

const TEST_SCRIPTS: &[&str] = &["test", "test:ci", "test:run", "test:unit"];
const TYPE_SCRIPTS: &[&str] = &["typecheck", "type-check", "check-types", "check:types", "tsc"];
const LINT_SCRIPTS: &[&str] = &["lint", "lint:check", "lint:ci"];
const WATCH_FLAGS: &[&str] = &["--watch", "--watchAll", "--watch=true", "--watchAll=true", "--ui"];

struct Package {
    json: Value,
    manager: Manager,
    /// The manifests of the workspace's other packages.
    members: Vec<Value>,
}

/// Fills `project` in, and gives the members of its workspace that are checked one by one.
pub(super) fn detect(host: &Host, tree: &Path, project: &mut Project) -> Vec<Project> {
    let json = project.manifest("package.json");
    let manager = Manager::of(project, &json);
    let is_workspace = !json["workspaces"].is_null() || project.has(&["pnpm-workspace.yaml"]);
    let folders = is_workspace.then(|| node_workspace::members(&project.dir));
    project.members = folders.unwrap_or_default();
    let folders: Vec<_> = project.members.iter().map(|it| join(&project.folder, it)).collect();
    let manifest = |folder: &String| files::json(&tree.join(folder).join("package.json"));
    let package = Package { json, manager, members: folders.iter().map(manifest).collect() };

    let locked = project.has(manager.lock_files());
    let needs_install = locked || is_workspace || package.dependencies().next().is_some();
    if needs_install && project.has_manifest() {
        project.install = Some(manager.install(locked));
    }
    project.provided = package.programs();
    let mut members = Vec::new();
    if package.leaves_tests_to_members() {
        for (folder, json) in folders.iter().zip(&package.members) {
            let own = Package { json: json.clone(), manager, members: Vec::new() };
            let member = members.push_mut(Project::new(Ecosystem::Node, tree, folder));
            member.provided = &own.programs() | &project.provided;
            let test = script(json, "test").and_then(|_| own.test(member));
            member.checks.extend(test.map(|it| ("test".into(), it)));
        }
    }
    let test = members.is_empty().then(|| package.test(project)).flatten();
    let types = package.optional(host, project, "types", TYPE_SCRIPTS, Package::tsc);
    let lint = package.optional(host, project, "lint", LINT_SCRIPTS, Package::eslint);
    for (kind, command) in [("test", test), ("types", types), ("lint", lint)] {
        project.checks.extend(command.map(|command| (kind.into(), command)));
    }
    members
}

impl Package {
    fn dependencies(&self) -> impl Iterator<Item = &str> {
        let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
        kinds.into_iter().flat_map(|kind| keys(&self.json[kind]))
    }

    fn depends_on(&self, name: &str) -> bool {
        self.dependencies().any(|dependency| dependency == name)
    }

    /// Whether running each member's tests is all that testing the workspace does.
    fn leaves_tests_to_members(&self) -> bool {
        let tested = self.members.iter().filter(|it| script(it, "test").is_some()).count();
        let names = TEST_SCRIPTS.iter().chain(&["pretest", "posttest"]);
        let mut own = names.filter_map(|it| script(&self.json, it));
        (2..=MAX_PROJECTS).contains(&tested) && own.all(node_workspace::only_tests_members)
    }

    fn test(&self, project: &mut Project) -> Option<String> {
        let mut scripts = TEST_SCRIPTS.iter().filter_map(|&it| Some((it, script(&self.json, it)?)));
        if let Some((name, body)) = scripts.find(|(_, body)| !watches(body)) {
            let run = self.manager.run(name);
            // These watch unless they are told otherwise.
            return Some(if body.contains("react-scripts test") || body.contains("craco test") {
                format!("CI=true {run}")
            } else if body == "ng test" {
                self.manager.exec("ng test --watch=false")
            } else {
                run
            });
        }
        if let Some(body) = script(&self.json, "test") {
            let once = without_watching(body);
            if once.is_none() {
                project.note("package.json", "the test script never ends: add a `test:ci` script");
            }
            return once.map(|command| self.manager.exec(&command));
        }
        let in_members: Vec<_> = self.members.iter().filter_map(|it| script(it, "test")).collect();
        if !in_members.is_empty() {
            let command = match self.manager.run_everywhere("test") {
                _ if in_members.iter().any(|body| watches(body)) => None,
                // Yarn 1 fails at the first package that lacks the script.
                None if in_members.len() == self.members.len() => {
                    Some("yarn workspaces run test".to_owned())
                }
                command => command,
            };
            if command.is_none() {
                project.note("package.json", "add a `test` script that tests every package once");
            }
            return command;
        }
        let runners = [("vitest", "vitest run"), ("jest", "jest")];
        match runners.iter().find(|(name, _)| self.depends_on(name)) {
            Some((_, command)) => Some(self.manager.exec(command)),
            None => built_in_runner(project),
        }
    }

    /// A check that the project's scripts declare, or else that `configured` finds.
    fn optional(
        &self,
        host: &Host,
        project: &mut Project,
        kind: &str,
        names: &[&str],
        configured: fn(&Self, &Project) -> Option<&'static str>,
    ) -> Option<String> {
        for (name, body) in names.iter().filter_map(|&it| Some((it, script(&self.json, it)?))) {
            if let Some(tool) = programs(body).iter().find(|tool| !project.provides(host, tool)) {
                project.note_absent("package.json", kind, tool);
                return None;
            } else if watches(body) || rewrites(body) {
                let why = if watches(body) { "never ends" } else { "rewrites files" };
                project.note("package.json", &format!("`{name}` is passed over, since it {why}"));
            } else {
                return Some(self.manager.run(name));
            }
        }
        configured(self, project).map(|command| self.manager.exec(command))
    }

    /// The programs that its dependencies likely bring, going by their names.
    fn programs(&self) -> BTreeSet<String> {
        let programs = self.dependencies().flat_map(|name| match name {
            "typescript" => vec!["tsc"],
            "@angular/cli" => vec!["ng"],
            "npm-run-all" | "npm-run-all2" => vec!["run-s", "run-p", "npm-run-all"],
            "@vue/cli-service" => vec!["vue-cli-service"],
            _ => {
                let unscoped = name.rsplit('/').next().unwrap_or(name);
                vec![unscoped, unscoped.trim_end_matches('2').trim_end_matches("-cli")]
            }
        });
        programs.chain([self.manager.program()]).map(Into::into).collect()
    }

    fn tsc(&self, project: &Project) -> Option<&'static str> {
        // With references, plain `tsc` checks none of them and passes.
        let composite = project.text("tsconfig.json").contains("\"references\"");
        let configured = project.has(&["tsconfig.json"]) && self.depends_on("typescript");
        (configured && !composite).then_some("tsc --noEmit")
    }

    fn eslint(&self, project: &Project) -> Option<&'static str> {
        if !self.depends_on("eslint") {
            return None;
        }
        let configured = files::children(&project.dir).iter().any(|file| {
            [".eslintrc", "eslint.config."].iter().any(|start| files::name(file).starts_with(start))
        });
        (configured || self.json["eslintConfig"].is_object()).then_some("eslint .")
    }
}

/// A script that does something, unlike the one that `npm init` writes.
fn script<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    let body = package["scripts"][name].as_str()?.trim();
    let idle = |step: &str| {
        step.split_whitespace().next().is_none_or(|it| ["echo", "exit", "true", ":"].contains(&it))
    };
    (!body.split(['&', ';', '|']).all(idle)).then_some(body)
}

fn watches(script: &str) -> bool {
    let words: Vec<_> = script.split_whitespace().collect();
    let short_flag = ["vitest", "mocha", "ava", "tsc"].contains(words.first().unwrap_or(&""));
    words.iter().any(|word| WATCH_FLAGS.contains(word) || (short_flag && *word == "-w"))
        || words.windows(2).any(|pair| matches!(pair, ["vitest", "watch" | "dev"]))
        || mentions(script, "nodemon")
}

/// A simple watching command, made to run once.
fn without_watching(script: &str) -> Option<String> {
    if script.contains(['&', '|', ';', '\'', '"']) || mentions(script, "nodemon") {
        return None;
    }
    let mut words: Vec<_> = script.split_whitespace().collect();
    words.retain(|word| !WATCH_FLAGS.contains(word) && *word != "-w");
    if words.first() == Some(&"vitest") {
        let verb = words.get(1).is_some_and(|word| ["watch", "dev", "run"].contains(word));
        words.splice(1..1 + usize::from(verb), ["run"]);
    }
    (!words.is_empty()).then(|| words.join(" "))
}

/// The runner built into Node or Bun, if test files import it.
fn built_in_runner(project: &Project) -> Option<String> {
    let dirs = ["", "test", "tests", "src"].map(|dir| project.dir.join(dir));
    dirs.iter().flat_map(files::children).find_map(|file| {
        let (stem, extension) = files::name(&file).rsplit_once('.')?;
        let is_test = stem == "test"
            || stem.starts_with("test-")
            || [".test", "-test", "_test"].iter().any(|end| stem.ends_with(end))
            || file.parent().is_some_and(|dir| dir == project.dir.join("test"));
        let is_script = ["js", "mjs", "cjs", "ts"].contains(&extension);
        let text = (is_test && is_script).then(|| files::text(&file))?;
        let runners = [("node:test", "node --test"), ("bun:test", "bun test")];
        runners.iter().find(|(module, _)| text.contains(module)).map(|(_, it)| (*it).to_owned())
    })
}
