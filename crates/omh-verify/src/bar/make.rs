//! The part of a makefile that a target's verdict rests on.

use std::collections::{BTreeMap, BTreeSet};

use super::paths::{may_be_a_check, sounds_like_a_check};
use crate::pattern::{quoted, re};

/// In the order in which make looks for them.
pub(super) const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

#[derive(Default)]
pub(super) struct Makefile {
    first: String,
    rules: BTreeMap<String, Rule>,
    variables: BTreeMap<String, String>,
    /// Lines that change how every recipe runs.
    directives: Vec<String>,
}

#[derive(Default)]
struct Rule {
    needs: Vec<String>,
    recipe: Vec<String>,
}

impl Makefile {
    pub(super) fn parse(text: &str) -> Self {
        let (mut file, mut targets, mut replace) = (Self::default(), Vec::<String>::new(), false);
        for line in re!(r"\\\r?\n\s*").replace_all(text, " ").lines() {
            let mut step = line.strip_prefix('\t');
            let line = line.split('#').next().unwrap_or(line);
            if step.is_some() {
            } else if is_directive(line) {
                file.directives.push(line.trim().to_owned());
            } else if let Some(it) = re!(r"^(?:export +)?(\w+) *([:?+]*)= *(.*)").captures(line) {
                let value = file.variables.entry(it[1].to_owned()).or_default();
                *value =
                    if &it[2] == "+" { format!("{value} {}", &it[3]) } else { it[3].to_owned() };
            } else if let Some(it) = re!(r"^([^:=]+)::?([^;]*)(?:;(.*))?").captures(line) {
                (targets, replace) = (it[1].split_whitespace().map(str::to_owned).collect(), true);
                for target in &targets {
                    let rule = file.rules.entry(target.clone()).or_default();
                    rule.needs.extend(it[2].split_whitespace().map(str::to_owned));
                    if file.first.is_empty() && !target.starts_with('.') {
                        file.first.clone_from(target);
                    }
                }
                step = it.get(3).map(|step| step.as_str());
            }
            let Some(step) = step.map(|it| it.trim().trim_start_matches('@')) else { continue };
            for target in &targets {
                // Of two recipes for one target, make runs the later.
                let recipe = &mut file.rules.entry(target.clone()).or_default().recipe;
                recipe.retain(|_| !replace);
                recipe.push(step.to_owned());
            }
            replace = false;
        }
        file
    }

    /// What makes up `goals`: those targets and the checks that they need, but not what they build.
    fn reached(&self, goals: &BTreeSet<String>) -> BTreeMap<&str, &Rule> {
        let mut ahead: Vec<_> =
            goals.iter().map(|it| if it.is_empty() { &self.first } else { it }).collect();
        let mut reached = BTreeMap::new();
        while let Some(target) = ahead.pop() {
            let Some((name, rule)) = self.rules.get_key_value(target) else { continue };
            let builds = re!(r"^(all|build|compile|install)$|\.").is_match(name);
            let is_first_visit = !reached.contains_key(name.as_str());
            if is_first_visit && (!builds || sounds_like_a_check(name) || rule.recipe.is_empty()) {
                reached.insert(name.as_str(), rule);
                ahead.extend(rule.needs.iter().filter(|need| is_check(need)));
            }
        }
        reached
    }

    /// The commands of `goals`, as a shell script.
    pub(super) fn script(&self, goals: &BTreeSet<String>) -> String {
        let steps = self.reached(goals).into_values().flat_map(|rule| &rule.recipe);
        let expand = |it: &regex::Captures<'_>| match self.variables.get(&it[1]) {
            Some(value) => value.clone(),
            None => if &it[1] == "MAKE" { "make" } else { "" }.to_owned(),
        };
        let steps = steps.map(|step| re!(r"\$[({](\w+)[)}]").replace_all(step, expand));
        steps
            .map(|step| format!("{}\n", step.trim_start_matches(['-', '@']).replace("$$", "$")))
            .collect()
    }

    /// Everything that `goals` rest on, one fact to a line.
    pub(super) fn facts(&self, goals: &BTreeSet<String>) -> BTreeSet<String> {
        let mut facts: BTreeSet<_> =
            self.directives.iter().map(|it| format!("setting {it}")).collect();
        for (target, rule) in self.reached(goals) {
            let checks = rule.needs.iter().filter(|need| is_check(need));
            facts.extend(checks.map(|need| format!("{target} needs {need}")));
            for step in rule.recipe.iter().filter(|step| !step.starts_with('#')) {
                facts.insert(format!("{target}: {step}"));
                for name in re!(r"\$[({](\w+)[)}]").captures_iter(step) {
                    let words =
                        self.variables.get(&name[1]).map_or("", String::as_str).split_whitespace();
                    let words = words.filter(|it| !re!(r"^-(O\w*|g\d?|std=.*)$").is_match(it));
                    facts.extend(words.map(|word| format!("{} has {word}", &name[1])));
                }
            }
        }
        facts
    }
}

fn is_directive(line: &str) -> bool {
    re!(
        r"^\s*((export|override) +|[\w-]+: *)*",
        r"(\.IGNORE|\.ONESHELL|\.SHELLFLAGS|SHELL|MAKEFLAGS|PATH)\b"
    )
    .is_match(line)
}

/// How a file that a makefile may include newly changes the way in which every recipe runs.
pub(super) fn gained_settings(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|text| Makefile::parse(text).directives);
    let gained = new.iter().filter(|line| !old.contains(line));
    gained.map(|line| format!("it gained {}", quoted(line))).collect()
}

fn is_check(target: &str) -> bool {
    sounds_like_a_check(target)
        || may_be_a_check(target)
        || re!(r"^(unit|integration|typecheck|types|vet|fmt)$").is_match(target)
}
