//! Confinement by `sandbox-exec` on macOS. It has never been run on a Mac.

use std::ffi::OsString;
use std::path::Path;

use super::rules::Rules;
use super::{Plan, Request, runs_a_shell};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) fn probe() -> bool {
    cfg!(target_os = "macos")
        && runs_a_shell(SANDBOX_EXEC.as_ref(), options(&Rules::everywhere(true)))
}

pub(super) fn plan(request: &Request<'_>, rules: &Rules) -> Plan {
    request.wrapped(SANDBOX_EXEC.as_ref(), options(rules))
}

/// In a profile the last matching rule decides. Paths travel as parameters, so none needs quoting.
fn options(rules: &Rules) -> Vec<OsString> {
    let writes = rules.iter().map(|(path, writable)| {
        (if writable { "allow file-write* (subpath" } else { "deny file-write* (subpath" }, path)
    });
    let renames =
        rules.above_protected().into_iter().map(|path| ("deny file-write-unlink (literal", path));
    let mut profile = String::from("(version 1)(allow default)");
    let mut options = Vec::new();
    for (index, (rule, path)) in writes.chain(renames).enumerate() {
        profile += &format!("({rule} (param \"P{index}\")))");
        options.extend(["-D".into(), parameter(index, path)]);
    }
    options.extend(["-p".into(), profile.into()]);
    options
}

fn parameter(index: usize, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("P{index}="));
    parameter.push(path);
    parameter
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Access;

    #[test]
    fn deeper_rules_come_later_and_paths_stay_out_of_the_profile() -> std::io::Result<()> {
        let temp = tempfile::tempdir()?;
        let state = temp.path().canonicalize()?.join("a \"state\")");
        let access = Access::new(vec![state.clone()], vec![state.join("slot")]);
        let options = options(&Rules::new(&access, temp.path(), true)?);
        assert_eq!(
            [&options[3], &options[5]],
            [&parameter(1, &state), &parameter(2, &state.join("slot"))]
        );
        let profile = options[options.len() - 1].to_string_lossy();
        let expected = concat!(
            "(version 1)(allow default)(allow file-write* (subpath (param \"P0\")))",
            "(deny file-write* (subpath (param \"P1\")))(allow file-write* (subpath (param \"P2\")))",
            "(deny file-write-unlink (literal (param \"P3\")))",
        );
        assert!(profile.starts_with(expected), "{profile}");
        Ok(())
    }
}
