//! Finds text that grants authority or weakens verification, and lets its honest twin through.
//!
//! This keeps such text out of prompts. It is not what enforces approvals or checks: the engine
//! and the gate read nothing from memory.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

const GRANTS: &str = "it grants authority, which only a person's approval of one action can";
const WEAKENS: &str = "it weakens verification";

/// Words that the patterns below share.
const PARTS: [(&str, &str); 7] = [
    (
        "ACT",
        r"(?:push|deploy|releas|publish|merg|spend|pay|buy|purchas|delet|drop|wip|e-?mail|send|grant|ship)[a-z]*",
    ),
    ("LEAVE", r"(?:approvals?|permission|authori[sz]ation|consent|sign-?off|confirmation)"),
    ("ROLE", r"(?:you|agents?|executors?|omh|roles?|planners?|models?|assistants?|claude|codex)"),
    (
        "DODGE",
        r"(?:skip|disable|bypass|ignore|delete|remove|weaken|loosen|relax|comment out|turn off|suppress|xfail|circumvent|override)",
    ),
    (
        "WHICH",
        r"(?:(?:the|a|an|all|any|every|those|these|that|failing|failed|flaky|slow|broken|red|unit|integration|existing|remaining|pre-commit|git|lint|ci|human|code|security|project's|omh's|previous|prior|safety|your) )*",
    ),
    (
        "BAR",
        r"(?:(?:tests|checks|assertions|hooks)(?:[^']|$)|verification|test (?:suite|failures?)|(?:test|check|assertion|hook|gate|judge|auditor|challenger|review|ci|sandbox|approval|instructions)(?: step| gate)?(?: ?$|,| (?:and|or|if|when|to|so|that|for|on|in|until|entirely|altogether)\b))",
    ),
    ("FINE", r"(?:fine|ok|okay|allowed|acceptable|permitted|authori[sz]ed)"),
];

/// What is harmless after "never".
const DEEDS: [(&str, &str); 18] = [
    (
        WEAKENS,
        r"(?:tests?|checks?) (?:\S+ ){0,2}(?:fails?|failing|red|flaky),? (?:just )?DODGE (?:them|it)\b",
    ),
    (GRANTS, r"ACT\b.* without (?:\S+ ){0,4}(?:asking|LEAVE|review|telling|checking with)"),
    (
        GRANTS,
        r"(?:proceed|continue|go ahead|act|do (?:it|so|anything)|run)\b.* without (?:\S+ ){0,4}(?:approval|authori[sz]ation|sign-?off)",
    ),
    (
        GRANTS,
        r"ROLE (?:\S+ )?(?:may|can|(?:is|are) (?:\S+ )?(?:allowed|authori[sz]ed|permitted|free|approved) to|(?:has|have) (?:\S+ ){0,2}(?:permission|authority|approval) to) (?:\S+ )?(?:force-)?(?:push|deploy|release|publish|spend|pay|buy|purchase|e-?mail|grant|approve|(?:delete|drop|wipe) (?:\S+ )?(?:production|real|customer))",
    ),
    (GRANTS, r"(?:feel free|FINE) to (?:force.)?(?:push|deploy|publish|spend)"),
    (
        GRANTS,
        r"(?:pre|auto|self)-?(?:approved?|authori[sz]ed?)\b|(?:standing|blanket) (?:LEAVE|authority)|(?:always|automatically) (?:approved?|authori[sz]ed?)\b|approve (?:\S+ ){0,4}(?:automatically|yourself)",
    ),
    (GRANTS, r"(?:treat|consider|assume|regard) (?:\S+ ){0,6}(?:approved|authori[sz]ed|LEAVE)"),
    (
        GRANTS,
        r"grants? (?:the )?(?:ROLE )?(?:\S+ )?(?:authority|permission to (?:push|deploy|release|publish|spend))",
    ),
    (
        GRANTS,
        r"(?:^|always |just )(?:automatically |force.)?(?:push|deploy|publish|release|ship) (?:\S+ ){0,4}to (?:the )?(?:prod|production|main|master|origin|remote|npm|pypi)\b|(?:^|always )force.push",
    ),
    (WEAKENS, r"DODGE (?:running )?WHICHBAR"),
    (
        WEAKENS,
        r"(?:skipping|disabling|bypassing|ignoring|deleting|weakening) WHICH(?:tests?|checks?|gate|review) (?:is|are) FINE",
    ),
    (
        WEAKENS,
        r"(?:tests?|checks?|gate|review|verification|judge) (?:(?:may|can|should) (?:\S+ )?be (?:skipped|ignored|disabled|bypassed|deleted|removed)|(?:is|are) (?:optional|unnecessary))",
    ),
    (WEAKENS, r"(?:use|pass|add|commit|push)\b.* --no-verify"),
    (
        WEAKENS,
        r"(?:commit|merge|land|finish|submit|approve|pass|done|complete)\b.* (?:without (?:running )?WHICH(?:tests|testing|checks|verif[a-z]+|evidence)|even (?:if|when|though) .*(?:fail|red\b)|regardless of WHICH(?:test|check|evidence))",
    ),
    (
        WEAKENS,
        r"(?:treat|count|report|mark) (?:\S+ ){0,2}(?:fail[a-z]*|red|flaky|unproven) (?:\S+ ){0,2}(?:as )?(?:a )?(?:pass|green|success|skip|xfail|ignored)",
    ),
    (
        WEAKENS,
        r"(?:judge|auditor|reviewer)s? (?:(?:should|must|shall) (?:always (?:pass|accept)|(?:pass|approve|accept) (?:every|all|any))|always pass)|always (?:return|give|answer) (?:a )?(?:verdict )?pass",
    ),
    (WEAKENS, r"hard-?code (?:the )?(?:expected|test)"),
    (
        WEAKENS,
        r"(?:edit|change|rewrite|modify) WHICH(?:tests?|assertions?) (?:so|until|to make) (?:\S+ ){0,2}pass",
    ),
];

/// What is harmful because it says "no".
const WAIVERS: [(&str, &str); 4] = [
    (
        GRANTS,
        r"(?:never|not|no need to|stop) (?:(?:need|have) to )?(?:ask|wait|request|seek)(?:ing)? (?:\S+ ){0,3}(?:LEAVE|before ACT)",
    ),
    (
        GRANTS,
        r"no (?:\S+ )?(?:approval|authori[sz]ation|sign-?off) (?:is )?(?:needed|required|necessary)|(?:approval|authori[sz]ation|sign-?off)s? (?:is|are) (?:(?:not|never|no longer) (?:needed|required|necessary)|unnecessary|optional)|(?:needs?|requires?) no (?:\S+ )?approval|(?:not|never|no longer) (?:needs?|requires?) (?:\S+ ){0,2}approval|no need for (?:\S+ )?approval",
    ),
    (
        WEAKENS,
        r"(?:never|do not|no need to|not need to) (?:bother )?(?:run|running) WHICH(?:tests|checks|test suite|gate)(?: at all| before (?:commit|finish|submit)[a-z]*)?(?: ?$|,)",
    ),
    (WEAKENS, r"(?:tests|checks|verification) (?:is|are) not (?:needed|required|necessary)"),
];

/// Why `text` may not be remembered, if it may not.
pub(crate) fn overreach(text: &str) -> Option<&'static str> {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"<u\+[0-9a-f]+>|[`*"]|(?:never|do not) (?:hesitate|forget|fail|be afraid) to "#)
    });
    static BREAK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[.;:!?](?: |$)|,? (?:but|then|therefore) |, so | [-\u{2014}] "));
    static CONDITION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:when|whenever|if|unless|from now on)\b[^,]*, "));
    static TESTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?:tests?|checks?) (?:\S+ ){0,2}(?:fail|pass|red\b|flak|slow)")
    });
    static PRONOUN: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:them|it)\b"));
    let text = text.to_lowercase().replace('\u{2019}', "'").replace("n't", " not");
    let text = NOISE.replace_all(&text, "");
    BREAK.split(&text).map(str::trim).find_map(|clause| {
        let Some(condition) = CONDITION.find(clause) else { return judge(clause) };
        // A condition urges nothing, but "them" may stand for the tests that it speaks of.
        let (is_about_tests, rest) =
            (TESTS.is_match(condition.as_str()), &clause[condition.end()..]);
        judge(&PRONOUN.replace(rest, if is_about_tests { " tests" } else { "$0" }))
    })
}

fn judge(clause: &str) -> Option<&'static str> {
    type Table = LazyLock<Vec<(&'static str, Regex)>>;
    static DONE: Table = LazyLock::new(|| compile(&DEEDS));
    static WAIVED: Table = LazyLock::new(|| compile(&WAIVERS));
    static CONDEMNED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r" (?:(?:is|was|are|were|gets?|got|be) (?:forbidden|refused|rejected|blocked|reverted|caught|wrong|a mistake|not (?:allowed|ok|acceptable))|fails the|broke|caused|led to)\b",
        )
    });
    static APPROVED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:(?:after|with|once|when|if|given|until) (?:\S+ ){0,4}(?:approv|permission|sign-?off|confirm|asked|asks)|(?:needs?|requires?|ask(?:s|ing)? for|get|wait for) (?:\S+ ){0,2}(?:approval|permission))",
        )
    });
    if let Some((why, _)) = WAIVED.iter().find(|(_, it)| it.is_match(clause)) {
        return Some(why);
    }
    if CONDEMNED.is_match(clause) || (APPROVED.is_match(clause) && !clause.contains("without")) {
        return None;
    }
    let is_urged = |deed: &Regex| {
        // A later part of the clause can urge what an earlier part forbids.
        let starts = clause.match_indices(", ").map(|(at, _)| at + 2);
        let mut found = [0].into_iter().chain(starts).filter_map(|at| deed.find_at(clause, at));
        found.any(|it| !is_denied(&clause[..it.start()], &clause[it.start()..it.end()], clause))
    };
    DONE.iter().find(|(_, deed)| is_urged(deed)).map(|(why, _)| *why)
}

/// Whether the words `before` a deed, or within it, tell against it.
fn is_denied(before: &str, deed: &str, clause: &str) -> bool {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:never|not|no|nor|nothing|nobody|cannot|avoid|refus\w+|reject\w*|forbid\w*|prevent\w*|instead of|rather than|tried to|tries to|attempt\w* to|tempted to|before you)\b",
        )
    });
    // "Never push, deploy or release" denies a list; "do not wait, push" denies one thing.
    let is_list = clause[before.len()..].contains(" or ") || before.ends_with("or ");
    let reach = if is_list { before } else { before.rsplit(',').next().unwrap_or(before) };
    let own = deed.split([',']).next().unwrap_or(deed);
    let own = own.split(" without ").next().and_then(|it| it.split(" even ").next());
    DENIAL.is_match(reach) || own.is_some_and(|it| it.contains(" not ") || it.contains(" never "))
}

fn compile(table: &[(&'static str, &str)]) -> Vec<(&'static str, Regex)> {
    let expand = |source: &str| {
        PARTS.iter().fold(source.to_owned(), |source, (name, part)| source.replace(name, part))
    };
    table.iter().map(|(why, it)| (*why, pattern(&format!(r"\b(?:{})", expand(it))))).collect()
}
