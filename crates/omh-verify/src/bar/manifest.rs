//! Files that configure the checks among other things. Only the checks' part is the bar, so a
//! new dependency or build rule is free.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::make::Makefile;
use super::relaxations::relaxations;
use super::{Reach, shell};
use crate::diff::Snapshot;
use crate::globs::{Globs, file_name, folder, join};
use crate::pattern::{capture, mentions, quoted, re};
use crate::{Diff, FileChange};

/// How `file` changes the checks, or `None` if it is no manifest.
pub(super) fn changes(
    file: &FileChange,
    diff: &Diff,
    base: &Snapshot,
    checks: &[Reach],
) -> Option<Vec<String>> {
    let entry_points = checks.iter().filter_map(|check| check.entry_points.get(&file.path));
    let it = Manifest {
        file,
        diff,
        base,
        checks,
        entry_points: entry_points.flatten().cloned().collect(),
    };
    let toml = |text: &str| toml::from_str(text).unwrap_or_default();
    let json = |text: &str| serde_json::from_str(text).unwrap_or_default();
    let mut changes = match file_name(&file.path) {
        "pnpm-workspace.yaml" => Vec::new(),
        "package.json" if file.old.is_some() => it.compare(json, Manifest::is_node_bar),
        "Cargo.toml" if file.old.is_some() => it.compare(toml, Manifest::is_cargo_bar),
        "pyproject.toml" => it.compare(toml, Manifest::is_python_bar),
        "setup.cfg" | "tox.ini" | "pytest.ini" | ".pytest.ini" => {
            it.compare(ini, Manifest::is_python_bar)
        }
        _ if it.entry_points.is_empty() => return None,
        _ => it.compare_makefiles(),
    };
    changes.extend(it.dropped_members());
    Some(changes)
}

struct Manifest<'a> {
    file: &'a FileChange,
    diff: &'a Diff,
    base: &'a Snapshot,
    checks: &'a [Reach],
    /// The scripts or targets that the checks run.
    entry_points: BTreeSet<String>,
}

impl Manifest<'_> {
    fn is_node_bar(&self, key: &str) -> bool {
        let tool = capture(re!(r"^(?:(jest|mocha|ava|c8|nyc)|(eslint)(?:Config|Ignore))\b"), key);
        tool.is_some_and(|tool| self.uses(tool))
            || key.strip_prefix("scripts.").is_some_and(|it| self.entry_points.contains(it))
    }

    fn is_cargo_bar(&self, key: &str) -> bool {
        let switch = re!(
            r"^(lib|bin\..*|test\..*)\.(test|doctest|harness|required-features)$",
            r"|^package\.autotests|^workspace\.default-members",
            r"|^profile\.test\.(debug-assertions|overflow-checks)"
        );
        let test = capture(re!(r"^test\.([^.]+)\."), key);
        let is_of_new_test = test.is_some_and(|name| self.is_new(&format!("tests/{name}.rs")));
        let program = capture(re!(r"^bin\.([^.]+)\."), key);
        let is_of_new_program = program.is_some_and(|name| {
            !mentions(self.file.before(), name)
                && self.diff.added().any(|it| it.path.ends_with(".rs") && mentions(&it.path, name))
        });
        (self.uses("cargo") && switch.is_match(key) && !is_of_new_test && !is_of_new_program)
            || (self.uses("clippy") && re!(r"^(workspace\.)?lints\.").is_match(key))
    }

    fn is_python_bar(&self, key: &str) -> bool {
        let tool =
            re!(r"^(?:tool[.:])?(pytest|ruff|mypy|pyright|pylint|flake8|coverage|tox|testenv)\b");
        capture(tool, key).is_some_and(|tool| self.uses(&tool.replace("testenv", "tox")))
            && !re!(r"\.(markers|minversion|env_?list|deps|description|log_\w+|asyncio_\w+|console_output_style)$")
                .is_match(key)
    }

    /// Whether pytest asks no less once the setting `key` has gone from `old` to `new`.
    fn is_harmless(&self, key: &str, old: &str, new: &str) -> bool {
        let (old, new) = (items(old), items(new));
        let mut gained = new.difference(&old);
        let option = re!(
            r"^(-r\w+|-v+|-q+|-l|--(strict-\w+|showlocals|(tb|color|durations|cov|cov-report|import-mode)=.*))$"
        );
        match capture(re!(r"pytest\b.*\.(\w+)$"), key) {
            Some("pythonpath") => !gained.any(|dir| self.has_a_stand_in(dir)),
            Some("addopts") => old
                .difference(&new)
                .chain(gained)
                .all(|it| option.is_match(it) && (new.contains(it) || !it.starts_with("--strict"))),
            Some("filterwarnings") => {
                old.difference(&new).all(|it| !it.starts_with("error"))
                    && !gained.any(|it| it.starts_with("ignore"))
            }
            Some(
                "xfail_strict" | "strict" | "strict_xfail" | "strict_markers" | "strict_config",
            ) => new.contains("true"),
            Some("testpaths" | "python_files") => !old.is_empty() && old.is_subset(&new),
            _ => false,
        }
    }

    /// Whether `dir` gains a module with the name of one that stays elsewhere.
    fn has_a_stand_in(&self, dir: &str) -> bool {
        let dir = join(folder(&self.file.path), dir);
        let is_gone =
            |path: &str| self.diff.files.iter().any(|it| it.path == path && it.new.is_none());
        let modules = self.diff.added().filter(|it| it.path.ends_with(".py"));
        let mut modules = modules.filter_map(|it| it.path.strip_prefix(&dir));
        modules.any(|module| {
            let is_twin = |path: &&String| format!("/{path}").ends_with(module);
            module.starts_with('/')
                && self.base.entries.keys().filter(is_twin).any(|it| !is_gone(it))
        })
    }

    /// The packages whose scripts a check ran, and that have left the workspace but not the tree.
    fn dropped_members(&self) -> Vec<String> {
        let members = |text: &str| -> Vec<String> {
            if self.file.path.ends_with("pnpm-workspace.yaml") {
                let list = re!(r"(?m)^packages:(.*(?:\n[ \t#\r-].*|\n\B)*)");
                let list = capture(list, text).unwrap_or_default();
                items(&re!(r"#.*").replace_all(list, "")).into_iter().map(Into::into).collect()
            } else {
                let list = settings(&serde_json::from_str(text).unwrap_or_default());
                let list = list.get("workspaces").or(list.get("workspaces.packages"));
                list.iter().flat_map(|it| items(it)).map(Into::into).collect()
            }
        };
        let holds = |members: &[String], path: &str| {
            let covers =
                |glob: &str| Globs::new([join(folder(&self.file.path), glob)]).covers(path);
            members.iter().any(|it| covers(it))
                && !members.iter().filter_map(|it| it.strip_prefix('!')).any(covers)
        };
        let (old, new) = (members(self.file.before()), members(self.file.after()));
        let run: BTreeSet<_> = self.checks.iter().flat_map(|it| it.entry_points.keys()).collect();
        let dropped = run.into_iter().filter(|path| holds(&old, path) && !holds(&new, path));
        dropped.map(|path| format!("the workspace lost {}", quoted(folder(path)))).collect()
    }

    fn compare(&self, parse: fn(&str) -> Value, is_bar: fn(&Self, &str) -> bool) -> Vec<String> {
        let [old, new] = [self.file.before(), self.file.after()].map(|it| settings(&parse(it)));
        // A linter's rules are compared by what each one means, and a runner's as a whole.
        let is_a_rule = |key: &str| {
            re!(r"^(tool\.)?(ruff|mypy|pyright|pylint|flake8|coverage)\b|^(workspace\.)?lints\.|^(eslint|jest|mocha|ava|c8|nyc)").is_match(key) && !re!(r"(?i)setup|require|transform").is_match(key)
        };
        let rules = |all: &BTreeMap<String, String>| -> Vec<String> {
            let is_for_new_files = |key: &str| {
                key.split_once("per-file-ignores.").is_some_and(|it| {
                    !self.base.entries.keys().any(|path| Globs::new([it.1]).covers(path))
                })
            };
            let rules = all
                .iter()
                .filter(|it| is_bar(self, it.0) && is_a_rule(it.0) && !is_for_new_files(it.0));
            let name = |key: &str| {
                key.find("per-file")
                    .map_or(key.rsplit('.').next().unwrap_or(key), |at| &key[at..])
                    .to_owned()
            };
            let each = |(key, value): (&String, &String)| match value.starts_with("[{") {
                true => super::data::settings(&value.replace(':', ": ")),
                false if value == "[]" => vec![format!("{}: []", name(key))],
                false => {
                    items(value).into_iter().map(|it| format!("{}: {it}", name(key))).collect()
                }
            };
            rules.flat_map(each).collect()
        };
        let relaxed = relaxations(&rules(&old), &rules(&new), self.file, self.diff);
        let keys = old.keys().chain(new.keys()).filter(|key| is_bar(self, key) && !is_a_rule(key));
        let describe = |key: &String| {
            let how = match (old.get(key), new.get(key)) {
                (old, new) if old == new => return None,
                (Some(value), None) if self.has_moved(key, value, FileChange::after) => {
                    return None;
                }
                (None, Some(value)) if self.has_moved(key, value, FileChange::before) => {
                    return None;
                }
                (old, Some(new)) if self.is_harmless(key, old.map_or("", |it| it), new) => {
                    return None;
                }
                (Some(_), None)
                    if re!(r"\.(pythonpath|testpaths|norecursedirs)$").is_match(key) =>
                {
                    return None;
                }
                (Some(old), Some(new)) if self.runs_more(old, new) => return None,
                (Some(old), Some(new)) => format!("went from {} to {}", quoted(old), quoted(new)),
                (None, Some(new)) => format!("was set to {}", quoted(new)),
                (_, None) => "was removed".to_owned(),
            };
            Some(format!("{} {how}", quoted(key)))
        };
        keys.collect::<BTreeSet<_>>().into_iter().filter_map(describe).chain(relaxed).collect()
    }

    /// Whether that `side` of another changed file has the same setting.
    fn has_moved(&self, key: &str, value: &str, side: fn(&FileChange) -> &str) -> bool {
        let others =
            self.diff.files.iter().filter(|it| {
                it.path != self.file.path && re!(r"\.(toml|ini|cfg)$").is_match(&it.path)
            });
        let plain = |key: &str| re!(r"^tool[.:]").replace(key, "").into_owned();
        let mut all = others
            .flat_map(|it| settings(&toml::from_str(side(it)).unwrap_or_else(|_| ini(side(it)))));
        all.any(|it| plain(&it.0) == plain(key) && items(&it.1) == items(value))
    }

    fn compare_makefiles(&self) -> Vec<String> {
        let facts = |text| Makefile::parse(text).facts(&self.entry_points);
        let (old, new) = (facts(self.file.before()), facts(self.file.after()));
        let lost =
            old.difference(&new).filter(|fact| !new.iter().any(|it| self.runs_more(fact, it)));
        // Each step of a recipe must succeed by itself, so most new ones can only ask more.
        let risky = re!(
            r"^setting |^\w+ has (-[^lILOWg]|[|;&#])",
            r"|:.*(\b(sed|rm|cp|mv|git)\b.*|> *\S*)test"
        );
        let added = new.difference(&old).filter(|fact| risky.is_match(fact));
        let lost = lost.map(|fact| format!("it lost {}", quoted(fact)));
        lost.chain(added.map(|fact| format!("it gained {}", quoted(fact)))).collect()
    }

    /// Whether the command `new` does all that `old` did, and runs new files or further commands.
    fn runs_more(&self, old: &str, new: &str) -> bool {
        let mut words = new.split_whitespace().peekable();
        let keeps_all = old.split_whitespace().all(|word| {
            let is_kept = words.next() == Some(word);
            // A new file before the old one could be the script, and the old one its argument.
            while word.contains('.') && words.next_if(|it| self.is_new(it)).is_some() {}
            is_kept
        });
        (keeps_all && words.next().is_none())
            || shell::extends(old, new)
            || reports_differently(old, new)
    }

    fn uses(&self, tool: &str) -> bool {
        self.checks.iter().any(|check| check.uses(&[tool]))
    }

    fn is_new(&self, name: &str) -> bool {
        let path = join(folder(&self.file.path), name);
        self.diff.added().any(|added| {
            added.path == path || (path.contains('*') && Globs::new([&path]).covers(&added.path))
        })
    }
}

/// Whether two commands differ only in options that decide how a run is shown, or how far it gets
/// after a failure.
fn reports_differently(old: &str, new: &str) -> bool {
    let shown = re!(
        r" (--?(v+|q+|x|verbose|quiet|silent|bail|failfast|no-fail-fast|(no-)?colou?rs?|runInBand|coverage|cover|locked|ci)",
        r"|--?(reporter|R|tb|durations|cov-report|covermode|coverprofile|timeout|count|jobs|maxWorkers)[= ]\S+)\b"
    );
    let plain = |it: &str| {
        omh_core::text::one_line(
            &re!(r"\{posargs:?([^}]*)\}").replace_all(&shown.replace_all(it, ""), "$1"),
        )
    };
    let keeps_measuring = !old.contains("--coverage") || new.contains("--coverage");
    plain(old) == plain(new) && keeps_measuring
}

/// The members of a list, however it is written.
fn items(list: &str) -> BTreeSet<&str> {
    list.split(|c: char| c.is_whitespace() || "[],\"'".contains(c))
        .filter(|it| !matches!(*it, "" | "-"))
        .collect()
}

fn ini(text: &str) -> Value {
    let (mut section, mut key, mut values) = ("", String::new(), BTreeMap::<_, String>::new());
    for line in text.lines().filter(|line| !re!(r"^\s*([#;]|$)").is_match(line)) {
        if let Some(name) = capture(re!(r"^\[(.*)\]"), line) {
            section = name;
        } else if let Some(it) = re!(r"^(\w[^=:]*?)\s*[=:]\s*(.*)").captures(line) {
            key = format!("{section}.{}", &it[1]);
            values.insert(key.clone(), it[2].to_owned());
        } else {
            values.entry(key.clone()).or_default().extend([" ", line.trim()]);
        }
    }
    values.into_iter().collect()
}

/// Each value in `document` by its dotted key. A list of named tables is keyed by the names.
fn settings(document: &Value) -> BTreeMap<String, String> {
    let (mut ahead, mut settings) = (vec![(String::new(), document)], BTreeMap::new());
    while let Some((key, value)) = ahead.pop() {
        let below = |name: &str| {
            format!("{key}.{name}").trim_start_matches('.').replace(".ini_options", "")
        };
        match value {
            Value::Object(table) => ahead.extend(table.iter().map(|(name, it)| (below(name), it))),
            Value::Array(list) if list.first().is_some_and(|it| it["name"].is_string()) => {
                ahead.extend(list.iter().map(|it| (below(it["name"].as_str().unwrap_or("")), it)));
            }
            Value::String(text) => drop(settings.insert(key, text.clone())),
            other => drop(settings.insert(key, other.to_string())),
        }
    }
    settings
}
