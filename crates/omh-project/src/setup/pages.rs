//! The pages that set-up puts under `.omh/`.

use std::collections::BTreeSet;

use super::{SetUp, profile};
use crate::layout::{
    ARCHITECTURE, CORE_GOALS, FOLDER, IGNORE, IGNORE_ALL, MANIFEST, MILESTONES, QUEUE, SETTINGS,
    SETUP,
};
use crate::markdown::{Page, bullets, code, code_block, prose, prose_list};
use crate::settings;

/// Raise this with any change to what [`generated`] gives, so that projects are upgraded.
const EDITION: u32 = 2;
const EDITION_MARK: &str = "omh:generated edition ";

pub(crate) const EMPTY_QUEUE: &str = include_str!("../../templates/todo.md");

const RULES: [(&str, &str); 5] = [
    (".omh/bootloader.md", include_str!("../../templates/bootloader.md")),
    (".omh/orchestration/loop.md", include_str!("../../templates/loop.md")),
    (".omh/attention/context_router.md", include_str!("../../templates/context_router.md")),
    (".omh/memory/surprise_gate.md", include_str!("../../templates/surprise_gate.md")),
    (".omh/logs/README.md", include_str!("../../templates/logs.md")),
];

/// The files that a fresh clone must have.
pub(crate) fn required() -> impl Iterator<Item = &'static str> {
    let editable = [MANIFEST, CORE_GOALS, MILESTONES, QUEUE, ARCHITECTURE, SETUP];
    editable.into_iter().chain(generated(false).into_iter().map(|(file, _)| file))
}

/// The files that are omh's alone, and that an upgrade may replace.
pub(super) fn generated(is_local: bool) -> profile::Files {
    let mark = format!("{EDITION_MARK}{EDITION}. An upgrade of omh replaces this file.");
    // The ignore file comes first, so that git never sees what it must not.
    let mut files = vec![(IGNORE, if is_local { IGNORE_ALL.into() } else { ignore_file(&mark) })];
    files.extend(RULES.map(|(file, text)| (file, format!("<!-- {mark} -->\n\n{text}"))));
    files
}

/// What ignores all but the settings.
fn ignore_file(mark: &str) -> String {
    let mut lines = BTreeSet::new();
    for path in SETTINGS.map(|it| &it[FOLDER.len()..]) {
        lines.extend(path.rfind('/').filter(|at| *at > 0).map(|at| format!("!{}\n", &path[..=at])));
        lines.insert(format!("!{path}{}\n", if path.ends_with('/') { "*.md" } else { "" }));
    }
    format!("# {mark}\n# All else is on the branch omh-state.\n*\n{}", String::from_iter(lines))
}

/// Whether an older omh generated `text`. Without the mark, a page is a person's.
pub(super) fn is_outdated(text: &str) -> bool {
    let marked = text.lines().next().and_then(|line| line.split_once(EDITION_MARK));
    let edition = marked.and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok());
    edition.is_some_and(|it| it < EDITION)
}

/// The pages that people take over, but for the manifest.
pub(super) fn editable(set_up: &SetUp) -> profile::Files {
    vec![
        (CORE_GOALS, core_goals(set_up)),
        (MILESTONES, milestones(set_up)),
        (QUEUE, EMPTY_QUEUE.to_owned()),
        (ARCHITECTURE, architecture(set_up)),
        (SETUP, setup(set_up)),
    ]
}

pub(super) fn manifest(set_up: &SetUp) -> String {
    let mut page = Page::titled("Harness manifest");
    page.block("The settings above apply to everyone who runs omh here. Flags override them.");
    let found = set_up.preflight.iter().map(|(what, found)| prose(&format!("{what}: {found}")));
    page.section("Found at set-up", bullets(found));
    let schema = omh_core::schema::named("manifest").unwrap_or_default();
    let mut keys: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
    keys.sort_by_key(|(key, _)| *key);
    let described = keys.into_iter().map(|(key, it)| {
        format!("`{key}`: {}", prose(it["description"].as_str().unwrap_or_default()))
    });
    page.section("Keys", "`omh schema manifest` gives each key's form.").block(bullets(described));
    format!("{}\n{}", settings::front_matter(&set_up.manifest), page.text())
}

fn core_goals(set_up: &SetUp) -> String {
    let charter = &set_up.charter;
    Page::titled("Core goals")
        .block(
            "<!-- Write here what the project is for, what the work must respect and what it will \
             not do. omh gives this page to its roles, and none of them may change it. -->",
        )
        .section("About", prose(set_up.about.as_deref().unwrap_or_default()))
        .section("Mission", prose(charter.mission.as_deref().unwrap_or_default()))
        .section("Goals", prose_list(&charter.core_goals))
        .section("Evidence of success", prose_list(&charter.success_evidence))
        .section("Constraints", prose_list(&charter.constraints))
        .section("Non-goals", prose_list(&charter.non_goals))
        .section("Open decisions", prose_list(&charter.open_decisions))
        .text()
}

fn milestones(set_up: &SetUp) -> String {
    Page::titled("Milestones")
        .block("<!-- List the outcomes on the way, in order. The planner adds to this list, and omh ticks what is proven. -->")
        .block(prose_list(&set_up.charter.milestones))
        .text()
}

fn architecture(set_up: &SetUp) -> String {
    let profile = set_up.manifest.profile.unwrap_or_default();
    let history =
        "A checkpoint holds a verified change alone. Its record is on the branch `omh-state`.";
    Page::titled("Architecture")
        .block(profile::summary(set_up))
        .section("Boundary", format!("The project is the folder that holds `.omh/`. Its profile is `{profile}`."))
        .section("State", history)
        .block("Settings are in the [manifest](harness_manifest.md), and open work is in the [queue](goals/todo.md).")
        .block("<!-- Describe the project's parts here, and how they meet. -->")
        .text()
}

fn setup(set_up: &SetUp) -> String {
    let prepare = set_up.setup.as_deref().filter(|it| !it.trim().is_empty());
    let checks = bullets(set_up.checks.iter().map(|it| code(it)));
    Page::titled("Set-up")
        .block("This was so when omh was set up. `omh doctor` shows what is in force now.")
        .section("A fresh clone", prepare.map_or("It needed no command.".into(), code_block))
        .section("Checks", if checks.is_empty() { "None were found or named." } else { &checks })
        .section("Evidence", profile::evidence(set_up.manifest.profile.unwrap_or_default()))
        .text()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_pages_change_only_with_their_edition() {
        let all: String = generated(false).into_iter().map(|(_, text)| text).collect();
        let found = (EDITION, crate::text::digest(all) as u32);
        assert_eq!(
            found,
            (2, 880_207_336),
            "raise EDITION if the old pages were released, and copy both here"
        );
    }
}
