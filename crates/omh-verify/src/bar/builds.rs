//! Descriptions of a build, which among much else say which tests there are and whether they count.

use std::collections::HashSet;

use crate::code::{Grammar, words};
use crate::globs::{file_name, folder, module_name};
use crate::pattern::{mentions, quoted, re};
use crate::{Diff, FileChange};

/// How many lines above a setting can say that it is about tests.
const CONTEXT: usize = 8;

/// The programs that the file at `path` describes a build for.
pub(super) fn builds_for(path: &str) -> Option<&'static [&'static str]> {
    let table: [(&regex::Regex, &[&str]); 7] = [
        (re!(r"(^|/)(pom\.xml|\.mvn/\w+\.config|junit-platform\.properties)$"), &["mvn", "mvnw"]),
        (
            re!(r"\.gradle(\.kts)?$|(^|/)(gradle|junit-platform)\.properties$"),
            &["gradle", "gradlew"],
        ),
        (re!(r"(^|/)CMakeLists\.txt$|\.cmake$"), &["cmake", "ctest"]),
        (re!(r"\.(csproj|props|runsettings)$"), &["dotnet"]),
        (re!(r"(^|/)(Rakefile|\.rspec)$|\.rake$"), &["rake", "rspec"]),
        (re!(r"(?i)(^|/)\w*makefile$|\.mk$"), &["make", "gmake"]),
        (re!(r"(^|/)meson\.build$"), &["meson"]),
    ];
    table.into_iter().find(|it| it.0.is_match(path)).map(|it| it.1)
}

/// Each way in which the build `file` leaves out tests or their verdict. `tests` are the base's.
pub(super) fn losses<'t>(
    file: &FileChange,
    diff: &Diff,
    tests: impl Iterator<Item = &'t String>,
) -> Vec<String> {
    let is_gone = |path: &str| diff.files.iter().any(|it| it.path == path && it.new.is_none());
    let is_listed_anew = |name: &str| {
        diff.files.iter().any(|it| {
            builds_for(&it.path).is_some()
                && (mentions(it.after(), name)
                    || it.after().contains("GLOB")
                    || it.after().contains("wildcard"))
        })
    };
    let dropped = tests.filter(|it| {
        it.starts_with(folder(&file.path))
            && !is_gone(it)
            && is_listed(file.before(), it)
            && !is_listed_anew(module_name(it))
    });
    let mut found: Vec<_> =
        dropped.map(|it| format!("it no longer builds {}", quoted(it))).collect();

    let known: HashSet<_> = file.before().lines().map(str::trim).collect();
    let lines: Vec<_> = file.after().lines().map(str::trim).collect();
    let turns_off = |text: &str| {
        let is_negative = |it: &String| {
            re!(r"^(skip\w*|exclude[sd]?|ignore\w*|filter|remove|disabled?|clear|ndebug|dndebug)$")
                .is_match(it)
        };
        words(text).iter().filter(|it| is_negative(it)).count() + re!(r"WILL_FAIL|\|\| *true|^(--example|--tag|--pattern|--dry-run|-[etP]|-Dtest)\b|<include>|enabled *= *false").find_iter(text).count()
    };
    let had: usize = known.iter().filter(|it| !lines.contains(it)).map(|it| turns_off(it)).sum();
    let is_about_tests = |at: usize| {
        let near = [file_name(&file.path)]
            .into_iter()
            .chain(lines[at.saturating_sub(CONTEXT)..=at].iter().copied());
        let is_tidying = re!(
            r"(?i)\bclean\b|\brm\b|filter-out|<exclusion|\bexclude +group|<None |javadoc|coverage"
        )
        .is_match(lines[at]);
        !is_tidying
            && (lines[at].contains("NDEBUG") && re!(r"^\w*FLAGS|^add_").is_match(lines[at])
                || !file_name(&file.path).to_lowercase().ends_with("makefile")
                    && near
                        .into_iter()
                        .any(|it| re!(r"(?i)test|surefire|failsafe|spec").is_match(it)))
    };
    let gained = (0..lines.len()).filter(|at| {
        !known.contains(lines[*at])
            && !re!(r"^(#|//|<!--)").is_match(lines[*at])
            && turns_off(lines[*at]) > 0
            && is_about_tests(*at)
    });
    found.extend(gained.skip(had).map(|at| format!("it gained {}", quoted(lines[at]))));
    found
}

/// Whether the build's `text` names the test file at `path`, as only those of C and C++ need.
pub(super) fn is_listed(text: &str, path: &str) -> bool {
    let is_compiled = matches!(Grammar::of(path), Some(Grammar::C | Grammar::Cpp))
        && !re!(r"\.h\w*$").is_match(path);
    is_compiled && module_name(path) != "main" && mentions(text, module_name(path))
}
