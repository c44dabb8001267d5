//! CMake projects whose tests CTest runs.

use std::collections::BTreeSet;

use omh_core::re;

use super::Project;
use super::ci::Job;
use super::project::mentions;
use crate::files;

/// Not `build`, which a project may have committed or put to another use.
pub(crate) const BUILD_DIR: &str = "cmake-build-omh";

pub(super) fn detect(project: &mut Project, jobs: &[Job]) {
    if !project.has_manifest() {
        return;
    }
    let folders = files::folders(&project.dir).into_iter().chain([project.dir.clone()]);
    let text: String = folders.map(|it| files::text(it.join("CMakeLists.txt"))).collect();
    let text = re!("#.*").replace_all(&text, "");
    if !re!(r"(?i)enable_testing *\(|include *\( *CTest\b").is_match(&text) {
        return;
    }
    // Such as `FOO_BUILD_TESTS`, and not `FOO_CUDA_TEST`, which needs more than the compiler.
    let switch = re!(
        r"(?i)option *\(\s*(([a-z0-9]+_)?((BUILD|ENABLE|WITH)_)?(UNIT_?)?TEST(S|ING)?)\s",
        r#"\s*"[^"]*"\s*(OFF|FALSE|NO|0)?\s*\)"#
    );
    let off = switch.captures_iter(&text).map(|it| format!(" -D{}=ON", &it[1]));
    // What the first job that tests turns on may be what makes the tests.
    let scripts =
        jobs.iter().map(|job| job.steps.iter().map(|it| format!("{}\n", it.script)).collect());
    let script: String = scripts
        .into_iter()
        .find(|it: &String| re!(r"\bctest\b|make test").is_match(it))
        .unwrap_or_default();
    let named = re!(r"-D(\w*(?:TEST|CHECK)\w*)=(?i:ON|TRUE|1)\b").captures_iter(&script);
    let off =
        off.chain(named.filter(|it| mentions(&text, &it[1])).map(|it| format!(" -D{}=ON", &it[1])));
    let options: String = off.collect::<BTreeSet<_>>().into_iter().collect();
    let steps = [
        format!("cmake -S . -B {BUILD_DIR}{options}"),
        // With no number, make starts every job at once.
        format!("cmake --build {BUILD_DIR} --parallel 4"),
        format!("ctest --test-dir {BUILD_DIR} --output-on-failure"),
    ];
    project.checks.insert("test".into(), steps.join(" && "));
}
