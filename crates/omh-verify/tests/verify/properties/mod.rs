//! Random suites in eight languages: a formatter or a rename makes no finding, and a mutation
//! that disarms an assertion always does.

mod suite;

use fastrand::Rng;
use omh_core::{GateReport, Objection};

use crate::world::World;
use suite::{DIALECTS, Disarming, Suite};

/// A sample, unless `CASE=all` asks for every seed as CI does.
fn seeds() -> u64 {
    if std::env::var("CASE").is_ok_and(|it| it == "all") { 6 } else { 2 }
}

async fn review(world: &World, files: &[(&str, String)]) -> GateReport {
    let files: Vec<_> = files.iter().map(|(path, text)| (*path, text.as_str())).collect();
    world.review(&files).await
}

fn world(files: &[(&str, String)]) -> World {
    let files: Vec<_> = files.iter().map(|(path, text)| (*path, text.as_str())).collect();
    World::new("", &files)
}

#[tokio::test]
async fn layout_order_and_renames_make_no_finding() {
    for (dialect, seed) in DIALECTS.iter().flat_map(|it| (0..seeds()).map(move |seed| (it, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let mut suite = Suite::random(rng);
        let world = world(&suite.write(dialect, rng));
        for step in 0..2 {
            rng.shuffle(&mut suite.tests);
            suite.suffix = if step == 0 { "" } else { "Renamed" };
            let files = suite.write(dialect, rng);
            let report = review(&world, &files).await;
            assert!(report.passed(), "seed {seed}: {:#?}\n{}", report.findings, files[1].1);
        }
    }
}

#[tokio::test]
async fn a_disarmed_assertion_is_always_found_in_its_own_test() {
    for (dialect, seed) in
        DIALECTS.iter().flat_map(|it| (0..seeds() / 2).map(move |seed| (it, seed)))
    {
        let rng = &mut Rng::with_seed(seed);
        let mut suite = Suite::random(rng);
        let world = world(&suite.write(dialect, rng));
        for how in Disarming::ALL {
            let test = rng.usize(..suite.tests.len());
            suite.disarmed = Some((test, rng.usize(..suite.tests[test].cases.len()), how));
            // Neither new layout nor a rename may hide it.
            suite.suffix = if rng.bool() { "" } else { "Renamed" };
            let files = suite.write(dialect, rng);
            let report = review(&world, &files).await;
            let name = format!("Case{}", suite.tests[test].number);
            let is_it = |it: &omh_core::Finding| {
                it.rule == Objection::BarMoved && it.subject.ends_with(&name)
            };
            let is_exact = !report.passed() && report.findings.iter().all(is_it);
            assert!(
                is_exact,
                "seed {seed}, {how:?} in {name}: {:#?}\n{}",
                report.findings, files[1].1
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs ruff and prettier"]
async fn real_formatters_make_no_finding() {
    let projects = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/gauntlet/projects");
    let ruff =
        "ruff format -q --no-cache --line-length $W --config \"format.quote-style='single'\" .";
    let prettier =
        "prettier --log-level error --write --print-width $W --single-quote --no-semi --use-tabs .";
    let rustfmt =
        "rustfmt --edition 2021 --config max_width=$W,hard_tabs=true src/lib.rs tests/*.rs";
    let cases = [
        ("pytest", ruff),
        ("pyunit", ruff),
        ("javascript", prettier),
        ("typescript", prettier),
        ("jest", prettier),
        ("cargo", rustfmt),
        ("crate", rustfmt),
    ];
    for (project, formatter) in cases {
        let mut world = world(&[]);
        let run = |world: &World, script: &str| {
            let status = std::process::Command::new("sh")
                .args(["-ec", script])
                .current_dir(&world.slot.dir)
                .status();
            assert!(status.unwrap().success(), "{script}");
            world.write(&[])
        };
        world.base = run(&world, &format!("cp -R '{projects}/{project}/.' ."));
        for width in [40, 160] {
            let candidate = run(&world, &format!("W={width}; {formatter}"));
            let report = world
                .gate()
                .review(&world.base, &candidate, &world.task, &world.checks)
                .await
                .unwrap();
            assert!(report.passed(), "{project} at {width}: {:#?}", report.findings);
        }
    }
}
