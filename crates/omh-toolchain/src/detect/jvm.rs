//! Maven and Gradle builds.

use omh_core::re;

use super::Project;
use crate::host::Host;

pub(super) fn maven(host: &Host, project: &mut Project) {
    if project.has_manifest() {
        // Any Maven builds nearly any project, and the wrapper has to download one.
        let program = if project.has(&["mvnw"]) && !host.has("mvn") { "./mvnw" } else { "mvn" };
        let pom = project.text("pom.xml");
        let modules = re!("<module>([^<]+)").captures_iter(&pom);
        project.members = modules.map(|it| it[1].to_owned()).collect();
        project.checks.insert("test".into(), format!("{program} --batch-mode --fail-at-end test"));
    }
}

pub(super) fn gradle(project: &mut Project) {
    // A project that has both builds is tested once.
    if project.has_manifest() && !project.has(&["pom.xml"]) {
        let program = if project.has(&["gradlew"]) { "./gradlew" } else { "gradle" };
        project
            .members
            .extend(project.has(&["settings.gradle", "settings.gradle.kts"]).then(|| "**".into()));
        project.checks.insert("test".into(), format!("{program} test --continue --no-daemon"));
    }
}
