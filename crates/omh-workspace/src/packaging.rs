//! Whether a package that is built from the checkout would hold omh's files.

use omh_core::Fault;
use toml::Value;

use crate::checkout::Checkout;
use crate::error::Result;

impl Checkout {
    /// Each packager that would take files of `.omh`, with how to keep them out.
    pub async fn packaging_leaks(&self) -> Result<Vec<Fault>> {
        let read =
            |name: &str| std::fs::read_to_string(self.repo.top().join(name)).unwrap_or_default();
        Ok(leaks(read, self.tracks_settings().await?))
    }
}

/// `read` gives a file at the top. Most packagers take what git tracks, or does not ignore.
fn leaks(read: impl Fn(&str) -> String, is_tracked: bool) -> Vec<Fault> {
    let minds = |files: &[&str]| files.iter().any(|it| read(it).contains(".omh"));
    let setting = |file: &str, path: &str| {
        let top = Value::Table(read(file).parse().ok()?);
        path.split('.').try_fold(&top, |table, key| table.get(key)).cloned()
    };
    let cargo = |key| setting("Cargo.toml", key);
    let python = |key: &str| setting("pyproject.toml", key);
    let npm: serde_json::Value = serde_json::from_str(&read("package.json")).unwrap_or_default();
    let backend = python("build-system").map(|it| it.to_string()).unwrap_or_default();
    let hatch_lists =
        ["include", "only-include", "targets.sdist.include", "targets.sdist.only-include"]
            .iter()
            .any(|it| python(&format!("tool.hatch.build.{it}")).is_some());
    let rules = [
        (
            is_tracked
                && cargo("package").is_some()
                && cargo("package.include").is_none()
                && cargo("package.publish") != Some(false.into())
                && !minds(&["Cargo.toml"]),
            "`cargo package`",
            "Add \"/.omh\" to `exclude` under `[package]` in Cargo.toml.",
        ),
        (
            is_tracked
                && npm.is_object()
                && npm["files"].is_null()
                && npm["private"] != true
                && !minds(&[".npmignore"]),
            "`npm pack`",
            "List what the package holds under `files` in package.json, or add .omh to .npmignore.",
        ),
        (
            // Hatch reads no ignore file but the one at the top.
            backend.contains("hatchling")
                && !hatch_lists
                && !minds(&["pyproject.toml", ".gitignore"]),
            "an sdist",
            "Add \"/.omh\" to `exclude` under `[tool.hatch.build.targets.sdist]` in pyproject.toml.",
        ),
        (
            is_tracked && backend.contains("flit") && !minds(&["pyproject.toml"]),
            "`flit build`",
            "Add \".omh/\" to `exclude` under `[tool.flit.sdist]` in pyproject.toml.",
        ),
        (
            is_tracked
                && (!read("MANIFEST.in").is_empty()
                    || backend.contains("setuptools") && backend.contains("scm"))
                && !minds(&["MANIFEST.in"]),
            "an sdist or `check-manifest`",
            "Add the line `prune .omh` to MANIFEST.in.",
        ),
    ];
    let leak = |(_, who, cure)| Fault::new(format!("{who} would take files of .omh"), cure);
    rules.into_iter().filter(|it| it.0).map(leak).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packager_is_named_until_it_is_told_what_to_leave_out() {
        let hatch = "[build-system]\nrequires = ['hatchling']\n";
        for (file, text, mended, leaks_untracked) in [
            ("Cargo.toml", "[package]\n", "[package]\nexclude = ['/.omh']", false),
            ("Cargo.toml", "[package]\n", "[package]\ninclude = ['src']", false),
            ("package.json", "{}", r#"{"files": ["lib"]}"#, false),
            ("pyproject.toml", hatch, &format!("{hatch}[tool.hatch.build]\ninclude = ['a']"), true),
            ("MANIFEST.in", "graft docs\n", "prune .omh\n", false),
        ] {
            let count = |text: &str, is_tracked| {
                leaks(|it| if it == file { text.into() } else { String::new() }, is_tracked).len()
            };
            let found = [count(text, true), count(mended, true), count(text, false)];
            assert_eq!(found, [1, 0, leaks_untracked.into()], "{file}");
        }
    }
}
