//! Naming what the user's checkout has and a slot is kept from, when tests fail for want of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use omh_core::text::{code_span, head_and_tail};
use omh_core::{CheckResult, CheckStatus, Fault, re};
use omh_process::{Confinement, Launcher};

use crate::pool::{Kind, Pool};

impl Pool {
    /// What the tests in `result` lacked in the slot of `job`. A base that is red for that reason
    /// would let through whatever breaks them.
    pub(crate) fn difference(&self, result: &CheckResult, job: usize) -> Option<Fault> {
        let are_tests = result.tests.is_some() || result.no_evidence.is_some();
        let is_confined = self.tools.sandbox.confinement() != Confinement::None;
        if result.status != CheckStatus::Failed || !are_tests || !is_confined {
            return None;
        }
        let output = &result.output;
        let variable = || {
            let names: BTreeSet<_> = re!(r"\w+").find_iter(output).map(|it| it.as_str()).collect();
            let withheld = self.tools.sandbox.withheld(&self.tools.access);
            let name = withheld.into_iter().find(|it| names.contains(it.as_str()))?;
            Some((
                format!("the variable {name}, which looks like a secret"),
                format!("--allow-env {name}"),
            ))
        };
        let file = || {
            let path = self.hidden_file(output, job)?.display().to_string();
            Some((
                format!("{path}, which lies outside the project"),
                format!("--allow-read {path}"),
            ))
        };
        let server = || {
            let port = refused_port(output)?;
            Some((
                format!("the server on this machine's port {port}"),
                format!("--allow-host 127.0.0.1:{port}"),
            ))
        };
        let (what, flag) = variable().or_else(file).or_else(server)?;
        Some(Fault::new(
            format!(
                "The check {} fails in a slot, which does not have {what}.\n{}",
                code_span(&result.command),
                head_and_tail(output.trim_end(), 3000)
            ),
            format!(
                "`omh init {flag}` gives it. To do without, name `checks` that leave those tests out."
            ),
        ))
    }

    /// A file that `output` says is missing, and that the user has.
    fn hidden_file(&self, output: &str, job: usize) -> Option<PathBuf> {
        let missing = re!(r"(?i)no such file|ENOENT|EACCES|permission denied|does not exist");
        let lines = output.lines().filter(|it| missing.is_match(it));
        let paths = lines.flat_map(|it| re!(r#"(?:^|[\s'"`(])(/[^\s'"`:,)]+)"#).captures_iter(it));
        let (slot, slots_home) =
            (self.store.join("slots"), self.dir(Kind::Check, job).join("home"));
        let at_the_users = |path: &Path| match (path.strip_prefix(&slots_home), &self.tools.home) {
            (Ok(inside), Some(home)) => (!path.exists()).then(|| home.join(inside)),
            // Programs and libraries name themselves in their errors.
            _ => (!path.starts_with(&slot)
                && !re!(r"^/(usr|lib\w*|s?bin|proc|dev|sys)/|/bin/|-packages/")
                    .is_match(&path.to_string_lossy()))
            .then(|| path.into()),
        };
        paths.filter_map(|it| at_the_users(Path::new(&it[1]))).find(|it| it.is_file())
    }
}

/// A port that `output` could not connect to, and on which something of the user's listens.
fn refused_port(output: &str) -> Option<u16> {
    const LISTENING: &str = "0A";
    re!(r"(?i)connection refused|ECONNREFUSED").find(output)?;
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    let listening = tables.iter().flatten().flat_map(|it| it.lines()).filter_map(|row| {
        let columns: Vec<_> = row.split_whitespace().collect();
        let port =
            columns.get(1)?.rsplit(':').next().filter(|_| columns.get(3) == Some(&LISTENING))?;
        u16::from_str_radix(port, 16).ok()
    });
    let listening: BTreeSet<_> = listening.collect();
    let named =
        re!(r"(?:localhost|127\.0\.0\.1|::1|\bport)\D{1,9}(\d{2,5})\b").captures_iter(output);
    named.filter_map(|it| it[1].parse().ok()).find(|it| listening.contains(it))
}
