//! Confinement by `sandbox-exec` on macOS. It has never been run on a Mac.

use std::ffi::OsString;
use std::path::Path;

use super::rules::{Right, Rules};
use super::trial::runs_a_shell;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
pub(super) const GAPS: &[&str] = &[
    "it has never been tested",
    "jobs share the machine's loopback, and reach what listens there",
];

/// In a profile the last matching rule decides. The services that are refused would start a
/// program outside the sandbox.
const START: &str = r#"(version 1)(allow default)
(deny file-read-data file-write*)
(allow file-read-data (vnode-type DIRECTORY))
(allow file-read-data file-write-data (regex #"^/dev/(null|zero|u?random|fd/.*|ptmx|tty.*|dtracehelper)$"))
(deny signal)(allow signal (target same-sandbox))
(deny appleevent-send lsopen job-creation)
(deny network-outbound)
"#;

pub(super) fn probe() -> bool {
    let options = vec!["-p".into(), "(version 1)(allow default)".into()];
    cfg!(target_os = "macos") && runs_a_shell(SANDBOX_EXEC.as_ref(), options)
}

/// The words that go before a job's own. Paths travel as parameters, so none needs quoting.
pub(super) fn command(rules: &Rules, has_network: bool) -> Vec<OsString> {
    let (mut words, mut profile) = (vec![SANDBOX_EXEC.into()], START.to_owned());
    profile += match has_network {
        true => {
            r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))"#
        }
        false => r#"(allow network-outbound (remote ip "localhost:*"))"#,
    };
    let rights = rules.iter().map(|(path, right)| match right {
        Right::Write => ("(allow file-read-data file-write* network-outbound (subpath P))", path),
        Right::Read => ("(allow file-read-data (subpath P))(deny file-write* (subpath P))", path),
        Right::None => ("(deny file-read-data file-write* (subpath P))", path),
    });
    let above = rules.above_exceptions(Right::Write).into_iter();
    let renames = above.map(|path| ("(deny file-write-unlink (literal P))", path));
    for (index, (rule, path)) in rights.chain(renames).enumerate() {
        profile += &rule.replace('P', &format!("(param \"P{index}\")"));
        words.extend(["-D".into(), parameter(index, path)]);
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

fn parameter(index: usize, path: &Path) -> OsString {
    let mut parameter = OsString::from(format!("P{index}="));
    parameter.push(path);
    parameter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deeper_rules_come_later_and_paths_stay_out_of_the_profile() -> std::io::Result<()> {
        let temp = tempfile::tempdir()?;
        let slot = temp.path().canonicalize()?.join("a \"slot\")");
        let mut rules = Rules::default();
        rules.set(&slot, Right::Write)?;
        rules.set(&slot.join("kept"), Right::Read)?;

        let words = command(&rules, false);

        assert_eq!(
            [&words[2], &words[4]],
            [&parameter(0, &slot), &parameter(1, &slot.join("kept"))]
        );
        let expected = concat!(
            r#"(allow network-outbound (remote ip "localhost:*"))"#,
            r#"(allow file-read-data file-write* network-outbound (subpath (param "P0")))"#,
            r#"(allow file-read-data (subpath (param "P1")))(deny file-write* (subpath (param "P1")))"#,
            r#"(deny file-write-unlink (literal (param "P2")))"#,
        );
        assert_eq!(words[words.len() - 2], *format!("{START}{expected}"));
        Ok(())
    }
}
