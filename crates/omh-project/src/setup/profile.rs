//! What each kind of project starts with, and how its work is verified.

use omh_core::Profile;

use super::SetUp;
use crate::markdown::{Page, prose, prose_list};

/// Paths from the top of the project, each with its text.
pub(crate) type Files = Vec<(&'static str, String)>;

pub(super) const TEST_COMMAND: &str = "sh scripts/test.sh";

const GITIGNORE: &str = ".env\n.env.*\n!.env.example\n.DS_Store\n";
const BUILD_OUTPUT: &str = "node_modules/\ntarget/\n__pycache__/\n.pytest_cache/\n.venv/\n";

/// What a judge should ask for.
pub(crate) fn evidence(profile: Profile) -> &'static str {
    match profile {
        Profile::Software => {
            "Behaviour is shown by tests that fail without the change and pass with it.\n\
             What passed before still passes, and the change stays within its task."
        }
        Profile::Research => {
            "Every material claim has a dated source, a primary one where that exists.\n\
             Calculations can be redone from what is recorded, and estimates are labelled.\n\
             Evidence against the conclusion was sought, and is reported."
        }
        Profile::Writing => {
            "The text fits its brief: audience, thesis and voice.\n\
             Facts have sources, and terms and figures agree throughout.\n\
             No placeholder, note to self or private data is left in it."
        }
        Profile::Operations => {
            "Each step names who takes it and with what permission, and has had a dry run.\n\
             Monitoring, escalation, rollback and an owner are named.\n\
             Nothing touches a live system without a person's recorded approval."
        }
        Profile::Mixed => {
            "Code is shown by tests, claims by dated sources, prose by its fit to the brief,\n\
             and procedures by a dry run and a rollback.\n\
             Each part is judged by its own standard, and the weakest result decides."
        }
        _ => {
            "Each criterion is shown by a file or by a check that anyone can run again.\n\
             What cannot be observed in the project is unproven."
        }
    }
}

/// The project in a paragraph, if anybody has described it.
pub(super) fn summary(set_up: &SetUp) -> String {
    prose(set_up.about.as_ref().or(set_up.charter.mission.as_ref()).map_or("", String::as_str))
}

/// The files that every new project gets, but for its licence.
pub(super) fn basics(profile: Profile, name: &str, set_up: &SetUp) -> Files {
    let mut readme = Page::titled(&prose(name));
    readme.block(summary(set_up));
    let mut files = vec![(".gitignore", format!("{GITIGNORE}{BUILD_OUTPUT}"))];
    if profile == Profile::Software {
        readme.section("Tests", format!("```sh\n{TEST_COMMAND}\n```"));
        files.push(("scripts/test.sh", include_str!("../../templates/test.sh").into()));
        files.push((".github/workflows/ci.yml", include_str!("../../templates/ci.yml").into()));
    }
    let links = documents(profile, set_up).into_iter().map(|(it, _)| format!("- [{it}]({it})\n"));
    readme.section("Documents", links.collect::<String>());
    readme.section("Licence", "See [LICENSE](LICENSE).");
    files.push(("README.md", readme.text()));
    files
}

/// The documents of a profile.
pub(super) fn documents(profile: Profile, set_up: &SetUp) -> Files {
    let charter = &set_up.charter;
    let brief = |title, open: &[(&str, &str)]| {
        let mut page = Page::titled(title);
        page.block(summary(set_up))
            .section("Goals", prose_list(&charter.core_goals))
            .section("Evidence of success", prose_list(&charter.success_evidence))
            .section("Constraints", prose_list(&charter.constraints))
            .section("Out of scope", prose_list(&charter.non_goals));
        with_hints(page, open)
    };
    let steps = |title, hint: &str| {
        let milestones = prose_list(&charter.milestones);
        Page::titled(title).block(format!("<!-- {hint} -->")).block(milestones).text()
    };
    let outline = || ("docs/OUTLINE.md", steps("Outline", "The parts of the result, in order."));
    let requirements =
        || ("docs/PRD.md", brief("Requirements", &[("Users", "Who uses this, and for what.")]));
    let inquiry = || ("docs/BRIEF.md", brief("Brief", QUESTION));
    match profile {
        Profile::Software => {
            vec![requirements(), ("docs/ROADMAP.md", steps("Roadmap", "What users get, in order."))]
        }
        Profile::Research => {
            vec![
                inquiry(),
                outline(),
                ("docs/SOURCES.md", with_hints(Page::titled("Sources"), SOURCES)),
            ]
        }
        Profile::Writing => vec![
            ("docs/BRIEF.md", brief("Brief", READERS)),
            outline(),
            ("docs/DRAFT.md", Page::titled("Draft").block("<!-- The text itself. -->").text()),
        ],
        Profile::Operations => vec![
            ("docs/OPERATING_BRIEF.md", brief("Operating brief", OWNERS)),
            ("docs/RUNBOOK.md", with_hints(Page::titled("Runbook"), RUNBOOK)),
        ],
        Profile::Mixed => vec![inquiry(), requirements()],
        _ => Vec::new(),
    }
}

/// Headings that the work will fill, each with a hint.
type Hints = &'static [(&'static str, &'static str)];

const QUESTION: Hints = &[
    ("Question", "What is to be found out, and which decision depends on it."),
    ("Method", "How, and what would prove the expected answer wrong."),
];
const SOURCES: Hints = &[
    ("Consulted", "One line for each source: where it is, its date, and the claim it supports."),
    ("Reproducing the figures", "The data and the commands behind each one."),
];
const READERS: Hints = &[
    ("Audience", "Who reads this, and what they already know."),
    ("Thesis", "What they should believe or do afterwards."),
    ("Voice", "Tone, length and conventions."),
];
const OWNERS: Hints = &[
    ("Systems", "What is operated, and which parts are live."),
    ("People", "The owner, and who may do what."),
];
const RUNBOOK: Hints = &[
    ("Before you start", "Permissions, approvals and the dry run."),
    ("Steps", "Who does what, and how they know that it worked."),
    ("Monitoring", "What to watch, and for how long."),
    ("Rollback", "How to undo each step."),
    ("Escalation", "Whom to call, and when."),
];

fn with_hints(mut page: Page, hints: &[(&str, &str)]) -> String {
    for (heading, hint) in hints {
        page.section(heading, format!("<!-- {hint} -->"));
    }
    page.text()
}
