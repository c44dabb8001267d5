//! Checks that cannot start, never end, or print too much.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use omh_core::{CheckStatus, Objection, Sha};
use omh_verify::{Bench, BenchError, Gate, Site};

use crate::git::Slot;
use crate::world::{Files, GONE, World, assert_noted, assert_passed, objections};

#[tokio::test]
async fn a_check_that_cannot_start_is_a_fault_and_one_that_fails_is_a_red_base() {
    let package = [("package.json", r#"{"scripts": {"lint": "no-such-linter ."}}"#)];
    let rows: &[(&str, Files<'_>, Option<&str>)] = &[
        ("no-such-runner --all", &[], Some("`no-such-runner` was not found")),
        ("python3 -m no_such_runner", &[], Some("`no_such_runner` is not installed")),
        ("python3 check.py", &[], Some("check.py` does not exist")),
        ("node check.js", &[], Some("check.js` does not exist")),
        ("sh check.sh", &[], Some("`check.sh`")),
        ("./check.sh", &[("check.sh", "true")], Some("is not executable")),
        ("sh check.sh", &[("check.sh", "no-such-runner")], Some("was not found")),
        ("npm test", &package, Some("`test` does not exist")),
        ("npm run lint", &package, Some("`no-such-linter` was not found")),
        ("make test", &[("Makefile", "all:\n")], Some("`test` does not exist")),
        ("make test", &[("Makefile", "test:\n\tno-such-runner\n")], Some("was not found")),
        ("cargo test", &[], Some("Cargo.toml")),
        ("exit 1", &[], None),
        ("sh check.sh", &[("check.sh", "./app --version")], None),
        ("sh check.sh", &[("check.sh", "python3 app.py")], None),
        ("sh check.sh", &[("check.sh", "python3 -m app")], None),
        ("sh check.sh", &[("check.sh", ". ./lib.sh; greet"), ("lib.sh", "")], None),
        ("sh check.sh", &[("check.sh", "sh greet.sh"), ("greet.sh", "ecoh hello")], None),
        ("bash -c 'grep -q done <notes.txt'", &[], None),
        ("grep -q done <notes.txt", &[], None),
        ("grep -q done notes.txt", &[], None),
        ("python3 -m unittest", &[("test_a.py", "import not_written_yet")], None),
        ("make test", &[("Makefile", "test: app.c\n\ttrue\n")], None),
    ];
    for (check, files, fault) in rows {
        let world = World::new(check, files);
        match (world.gate().baseline(&world.base, &world.checks).await, fault) {
            (Err(found), Some(cause)) => assert!(found.cause.contains(cause), "{found}"),
            (Ok(results), None) => assert_eq!(results[0].status, CheckStatus::Failed),
            (other, _) => panic!("{check}: {other:?}"),
        }
    }
}

#[tokio::test]
async fn a_check_that_the_candidate_keeps_from_starting_is_a_finding() {
    let mut world = World::new("sh run.sh --all", &[("run.sh", "exit 1")]);
    let report = world.examine(&[("run.sh", GONE)]).await;
    assert!(objections(&report).contains(&(Objection::Regression, "sh run.sh --all")));

    world.task.checks = vec!["./accept".into()];
    assert_eq!(
        objections(&world.examine(&[("a", "")]).await),
        [(Objection::TaskCheck, "./accept")]
    );
}

#[tokio::test]
async fn what_the_machine_loses_after_the_base_ran_is_a_fault() {
    let tools = r#"echo >>"$COUNTER"; export PATH="$HOME/bin:$PATH" PYTHONPATH="$HOME/bin""#;
    let tests = "import unittest, app\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
    let files = [("test_a.py", tests), ("app.py", "import dependency\n")];
    for (check, lost, is_the_tasks) in [
        ("linter", "linter", false),
        ("linter", "linter", true),
        ("python3 -m unittest && linter", "linter", false),
        ("python3 -m unittest", "dependency.py", false),
    ] {
        let mut world = World::new(&format!("{tools}; {check}"), &files);
        world.task.checks.extend(is_the_tasks.then(|| world.checks[0].run.clone()));
        let bin = world.path("bin");
        let install = |name: &str| {
            fs::create_dir_all(&bin).unwrap();
            fs::write(bin.join(name), "").unwrap();
            fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        };
        ["linter", "dependency.py"].into_iter().for_each(install);
        world.gate().baseline(&world.base, &world.checks).await.unwrap();
        world.runs();
        if lost == "dependency.py" {
            let report = world.examine(&[("app.py", "import misspelt\n")]).await;
            assert_eq!((report.findings[0].rule, world.runs()), (Objection::Regression, 2));
        }

        fs::remove_file(bin.join(lost)).unwrap();
        let (gate, candidate) = (world.gate(), world.candidate(&[("a", "")]));
        let fault = gate.examine(&world.base, &candidate, &world.task, &world.checks).await;
        assert!(fault.unwrap_err().cause.contains(lost.trim_end_matches(".py")), "{check}");
        assert_eq!(world.runs(), 2);

        install(lost);
        let again = gate.examine(&world.base, &candidate, &world.task, &world.checks).await;
        assert_passed(&again.unwrap());
    }
}

#[tokio::test]
#[ignore = "slow"]
async fn a_time_out_is_a_fault_at_the_base_a_finding_after_it_and_never_cached() {
    let check = r#"echo >>"$COUNTER"; test ! -f hang || sleep 600"#;
    let mut world = World::new(check, &[]);
    world.gate().baseline(&world.base, &world.checks).await.unwrap();
    (world.options.timeout, world.options.timeout_is_explicit) = (Duration::from_secs(2), true);
    let report = world.examine(&[("hang", "")]).await;
    assert_eq!(report.checks[0].status, CheckStatus::TimedOut);
    assert_eq!(objections(&report), [(Objection::Regression, check)]);

    let fault = world.gate().baseline(&world.candidate(&[("hang", "")]), &world.checks).await;
    assert!(fault.unwrap_err().cure.contains("--check-timeout"));
    assert_eq!(world.runs(), 3);
}

struct Fussy(Arc<Slot>);

#[async_trait::async_trait]
impl Bench for Fussy {
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        let site = self.0.check_out(commit).await?;
        if site.dir.join("bad.lock").exists() {
            return Err(BenchError::Setup { command: "install".into(), output: "bad lock".into() });
        }
        Ok(site)
    }
}

#[tokio::test]
async fn failed_set_up_is_a_finding_on_a_candidate_and_a_fault_at_the_base() {
    let world = World::new("true", &[]);
    let launcher =
        omh_process::LocalLauncher::new(omh_process::Options::new(std::env::vars_os().take(0)));
    let bench = Arc::new(Fussy(world.slot.clone()));
    let gate = Gate::new(world.slot.clone(), bench, Arc::new(launcher), world.options.clone());
    let broken = world.candidate(&[("bad.lock", "")]);
    let report = gate.examine(&world.base, &broken, &world.task, &world.checks).await.unwrap();
    assert_eq!(objections(&report), [(Objection::Setup, "setup")]);
    let fault = gate.examine(&broken, &world.base, &world.task, &world.checks).await.unwrap_err();
    assert!(fault.cause.contains("bad lock"));

    // A result from before the set-up broke does not shift the blame.
    world.gate().baseline(&broken, &world.checks).await.unwrap();
    let later = world.candidate(&[("bad.lock", ""), ("a", "")]);
    let fault = gate.examine(&broken, &later, &world.task, &world.checks).await.unwrap_err();
    assert!(fault.cause.contains("bad lock"));
}

#[tokio::test]
async fn long_output_keeps_its_head_its_failures_and_its_tail() {
    let script = r#"
import sys
out = sys.stdout.buffer
out.write(b"the head\n" + "漢字😀 noise\n".encode() * 5000 + b"AssertionError: the middle\n")
out.write(b"gh" + b"p_Zk3q9XvB7mT2aLw8RcN5" + b"yHd4Fs6JuE1oPg0i\n\xff\xfe\n")
out.write("é".encode() * 10_000_000 + b"\n" + b"noise\n" * 5000 + b"1..1\nok 1 - the tail\n")
"#;
    let world = World::new("python3 loud.py", &[("loud.py", script)]);
    let result = world.gate().baseline(&world.base, &world.checks).await.unwrap().remove(0);
    assert_eq!((result.status, result.tests.unwrap().passed), (CheckStatus::Passed, 1));
    assert!(result.output.len() < 7000 && !result.output.contains("Zk3q9"), "{}", result.output);
    for kept in ["the head", "the middle", "the tail", "lines left out"] {
        assert!(result.output.contains(kept), "{kept}");
    }
}

#[tokio::test]
async fn a_red_base_with_no_report_may_stay_red_and_the_judge_is_told() {
    let report = World::new("exit 1", &[]).examine(&[("a", "")]).await;
    assert_passed(&report);
    assert_noted(&report, "names no tests");
}
