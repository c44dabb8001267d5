//! CMake projects whose tests CTest runs.

use std::collections::BTreeSet;

use omh_core::re;

use super::Project;
use crate::files;

/// Not `build`, which a project may have committed or put to another use.
pub(crate) const BUILD_DIR: &str = "cmake-build-omh";

pub(super) fn detect(project: &mut Project) {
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
    let options: String = off.collect::<BTreeSet<_>>().into_iter().collect();
    let steps = [
        format!("cmake -S . -B {BUILD_DIR}{options}"),
        // With no number, make starts every job at once.
        format!("cmake --build {BUILD_DIR} --parallel 4"),
        format!("ctest --test-dir {BUILD_DIR} --output-on-failure"),
    ];
    project.checks.insert("test".into(), steps.join(" && "));
}
