//! The rules of a makefile, as far as reading tells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::files;

pub(crate) const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

#[derive(Default)]
struct Rule {
    needs: Vec<String>,
    recipe: String,
}

pub(super) struct Rules(BTreeMap<String, Rule>);

impl Rules {
    pub(super) fn read(dir: &Path) -> Self {
        let file = NAMES.iter().map(|it| dir.join(it)).find(|it| it.exists());
        Self(rules(&file.map(files::text).unwrap_or_default()))
    }

    pub(super) fn has(&self, target: &str) -> bool {
        self.0.contains_key(target)
    }

    /// Make does nothing, and succeeds, for a target that is an existing file and is not phony.
    pub(super) fn can_be_up_to_date(&self, tree: &Path, target: &str) -> bool {
        let phony = self.0.get(".PHONY").is_some_and(|rule| rule.needs.iter().any(|n| n == target));
        let own = self.0.get(target).map_or("", |rule| &rule.recipe);
        let builds_itself = own.contains("$@") || own.contains(&format!("-o {target}"));
        !phony && (builds_itself || tree.join(target).exists())
    }

    /// Everything that `target` runs, with what it depends on.
    pub(super) fn recipe(&self, target: &str) -> String {
        let (mut text, mut seen, mut queue) = (String::new(), BTreeSet::new(), vec![target]);
        while let Some(name) = queue.pop() {
            if let Some(rule) = self.0.get(name).filter(|_| seen.insert(name)) {
                text.push_str(&rule.recipe);
                queue.extend(rule.needs.iter().map(String::as_str));
            }
        }
        text
    }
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
