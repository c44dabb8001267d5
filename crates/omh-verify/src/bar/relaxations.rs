//! The ways in which a tool's new settings ask less than its old ones.

use super::{data, paths};
use crate::pattern::{quoted, re};
use crate::{Diff, FileChange};

/// How the settings `new` of `file` ask less than `old`, each being `key: value`. One may move to
/// another file.
pub(super) fn relaxations(
    old: &[String],
    new: &[String],
    file: &FileChange,
    diff: &Diff,
) -> Vec<String> {
    let may_configure = |it: &&FileChange| {
        paths::configures(&it.path).is_some()
            || re!(r"(package\.json|pyproject\.toml|setup\.cfg|tox\.ini)$").is_match(&it.path)
    };
    let others = || diff.files.iter().filter(|it| it.path != file.path).filter(may_configure);
    let [came, went] = [FileChange::before, FileChange::after]
        .map(|side| others().flat_map(|it| data::settings(side(it))).collect::<Vec<_>>());
    let parts = |it: &str| {
        it.split_once(": ")
            .map_or((String::new(), it.to_owned()), |it| (it.0.to_lowercase(), it.1.to_owned()))
    };
    let excuses = re!(
        r"ignore|exclu|deselect|skip(?:$|[^l])|disable|omit|allow(?:$|[^ijsu])|nocheck|norecurse|preset"
    );
    let picks = re!(
        r"testpaths|python_(files|classes|functions)|test(match|regex|namepattern)|^(include|files|roots|spec|select|enable|only|f?grep)$|default-filter"
    );
    let insists = re!(
        r"strict|^no[a-z-]|select|enable|extends|threshold|fail|deny|forbid|warn|check|disallow|lines|branches|functions|statements|max|commands|cmds|^(test|lint|check)\b"
    );
    let is_off = |value: &str| re!(r"(?i)^(false|off|allow|0|none|ignore)$").is_match(value);
    let is_raised = |key: &str, value: &str| {
        let amounts = new
            .iter()
            .map(|it| parts(it))
            .filter(|it| it.0 == key)
            .filter_map(|it| it.1.parse::<f64>().ok().zip(value.parse::<f64>().ok()));
        amounts.into_iter().any(|(new, old)| (new < old) == key.contains("max"))
    };
    let lost = old.iter().filter(|it| !new.contains(it) && !went.contains(it)).filter(|it| {
        let (key, value) = parts(it);
        // With none of its items left, a list that picks no longer narrows anything.
        let narrows = picks.is_match(&key)
            && (new.iter().any(|it| parts(it).0 == key) || insists.is_match(&key));
        let demands = insists.is_match(&key) && !excuses.is_match(&key.replace("disallow", ""))
            || re!(r"^(error|deny|forbid|2)$").is_match(&value);
        (narrows || demands) && !is_off(&value) && !is_raised(&key, &value)
    });
    let gained = new.iter().filter(|it| !old.contains(it) && !came.contains(it)).filter(|it| {
        let (key, value) = parts(it);
        let is_a_rule = insists.is_match(&key) || key.starts_with("report") || key.contains(['/', '-']) || re!(r"^(test|doctest)$").is_match(&key);
        let starts_to_pick = picks.is_match(&key) && key != "files" && !insists.is_match(&key) && !old.iter().any(|it| parts(it).0 == key);
        let replaces = re!(r"(?i)runner|wrapper|script-shell|node-options|if-present|passWithNoTests|cap-lints|^\[alias|moduleNameMapper|^alias|automock|(^|\s)(-[kmpA]|--co|--collect-only|--exit-zero)\b").is_match(it);
        (excuses.is_match(&key.replace("disallow", "")) != is_off(&value) && (is_a_rule || !is_off(&value))) && !re!(r"^(fund|audit|progress|package-lock|update-notifier|save-\w+|noemit)$").is_match(&key) || starts_to_pick || replaces
    });
    lost.map(|it| format!("it lost {}", quoted(it)))
        .chain(gained.map(|it| format!("it gained {}", quoted(it))))
        .collect()
}
