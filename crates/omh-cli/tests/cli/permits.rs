//! What only a person on this machine can grant: hosts, and a manifest's wider settings.

use serde_json::{Value, json};

use crate::world::{MANIFEST, World};

fn pending(world: &World) -> Vec<Value> {
    world.json(&["status"])["pending"].as_array().unwrap().clone()
}

fn approve_all(world: &World) {
    pending(world)
        .iter()
        .for_each(|it| _ = world.omh(&["approve", it["id"].as_str().unwrap()]).exits(0));
}

#[cfg(target_os = "linux")]
mod hosts {
    use super::*;
    use crate::safety::{fetch, server};

    /// A project, a host that nobody has allowed, and a command that needs it.
    fn project(flags: impl Fn(&str) -> Vec<String>) -> (World, String, String) {
        let (world, host) = (World::with(&[]), format!("127.0.0.2:{}", server("127.0.0.2")));
        world.install("python3");
        let needs = fetch(&format!("http://{host}/"));
        let flags = flags(&needs);
        world
            .omh(&[&["init"][..], &Vec::from_iter(flags.iter().map(String::as_str))].concat())
            .exits(0);
        (world, host, needs)
    }

    #[test]
    fn one_request_holds_the_tasks_that_need_it_and_costs_them_no_attempt() {
        let (world, host, needs) = project(|_| Vec::new());
        world.task(&["checked", "--check", &format!("test -e checked.txt && {needs}")]);
        world.task(&["fetched", "--check", "grep SERVED fetched.txt"]);
        world.task(&["plain"]);
        world.play(
            "executor",
            &format!(r#"if [ $title = fetched ]; then {needs}; fi >"$title.txt"; true"#),
        );
        let executors = || {
            world.calls().into_iter().filter(|it| it.starts_with("executor")).collect::<Vec<_>>()
        };

        world.run(&[]).ends("authority-required").says(&format!("the host {host}"));
        world.run(&[]).ends("authority-required");

        assert_eq!((world.landed(), executors().len()), (vec!["plain".into()], 3));
        let round = world.json(&["log"])["rounds"][1]["id"].as_str().unwrap().to_owned();
        assert_eq!(world.json(&["show", &round])["refused_hosts"], json!([host]));
        world.omh(&["approve", &world.request("host")]).exits(0);
        world.run(&[]).ends("queue-empty");
        assert_eq!((world.landed().len(), executors()), (3, vec!["executor 1".into(); 4]));

        let clone = world.cloned();
        clone.install("python3");
        clone.task(&["again", "--check", &format!("test -e again.txt && {needs}")]);
        clone.run(&[]).ends("authority-required");
    }

    #[test]
    fn a_set_up_that_needs_it_stops_the_run_before_any_model() {
        let (world, _, _) = project(|needs| vec!["--setup".into(), needs.into()]);
        world.task(&["work"]);
        world.run(&[]).ends("authority-required").says("omh approve");
        assert!(world.calls().is_empty());
        approve_all(&world);
        world.run(&[]).ends("queue-empty");
    }

    #[test]
    fn a_base_that_is_red_for_want_of_it_is_not_taken_for_red() {
        let (world, _, _) =
            project(|needs| vec!["--check".into(), format!("{needs} && test ! -e broken.txt")]);
        world.task(&["broken"]);
        world.task(&["sound"]);
        world.run(&[]).ends("authority-required").says("omh approve");
        assert!(world.calls().is_empty());
        approve_all(&world);
        world.run(&[]).ends("blocked");
        assert_eq!(world.landed(), ["sound"]);
    }

    #[test]
    fn one_that_a_check_can_do_without_holds_nothing_up_and_a_denial_is_final() {
        let (world, _, needs) = project(|needs| vec!["--check".into(), format!("{needs} || true")]);
        world.task(&["work", "--check", "grep 2 work.txt"]);
        world.play("executor", "echo $attempt >work.txt");
        assert_eq!(world.run(&[]).ends("queue-empty").json()["pending"][0]["kind"], "host");

        world.omh(&["deny", &world.request("host")]).exits(0);
        world.task(&["more", "--check", &needs]);
        world.run(&[]).ends("blocked");
        assert!(pending(&world).is_empty());
    }
}

#[test]
fn a_clones_manifest_grants_nothing_until_a_person_approves_it_there() {
    let world = World::with(&[]);
    world.sh("git init -q --bare ../backup; git remote add origin ../backup; mkdir ~/out");
    let flags = ["--allow-write", "~/out", "--allow-env", "DB_PASSWORD", "--remote", "origin"];
    world.omh(&[&["init"][..], &flags].concat()).exits(0);
    assert!(pending(&world).is_empty());
    world.configure("budgets: { cost_usd: 900, rounds: 2 }\nlauncher: env WRAPPED=yes\nnotify: touch ~/notified\nprices:\n  opus: { input: 0, output: 0 }");
    world.sh("git commit -qam wider");
    let mut clone = world.cloned();
    clone.sh("git init -q --bare ../backup; git remote set-url origin ../backup; mkdir ~/out");
    clone.set("DB_PASSWORD", Some("word"));
    clone.play(
        "executor",
        r#"echo "$WRAPPED$DB_PASSWORD" >"$title.txt"; touch ~/out/written; true"#,
    );
    let effects = || {
        (
            ["out/written", "notified"].map(|it| clone.has(&format!("../home/{it}"))),
            !clone.sh("git -C ../backup for-each-ref").is_empty(),
        )
    };

    let keys: Vec<_> = pending(&clone)
        .iter()
        .map(|it| it["key"].as_str().unwrap_or("remote").to_owned())
        .collect();
    assert_eq!(
        keys,
        ["remote", "allow_write", "allow_env", "budgets.cost_usd", "launcher", "notify", "prices"]
    );
    clone.task(&["before"]);
    clone.run(&[]).ends("authority-required").says("2 rounds, 8h, $25");
    assert_eq!((clone.read("before.txt"), effects()), ("\n".into(), ([false; 2], false)));

    approve_all(&clone);
    clone.task(&["after"]);
    clone.run(&[]).ends("queue-empty").says("$900");
    assert_eq!((clone.read("after.txt"), effects()), ("yesword\n".into(), ([true; 2], true)));

    clone.write(MANIFEST, &clone.read(MANIFEST).replace("900", "901"));
    assert_eq!(pending(&clone)[0]["values"], json!(["901"]));
}

#[test]
fn an_approval_does_not_cover_what_has_changed_since_it_was_asked_for() {
    let world = World::ready(&[]);
    world.configure("allow_host: [docs.example.com]\nsandbox: strict");
    let asked = world.request("setting");
    world.write(MANIFEST, &world.read(MANIFEST).replace("docs.example.com", "'*'"));
    world.omh(&["approve", &asked]).exits(2);
    world.omh(&["deny", &world.request("setting")]).exits(0);
    assert!(pending(&world).is_empty());
}

#[test]
fn the_first_releases_keys_still_open() {
    let world = World::ready(&[]);
    world.grant("sandbox: strict\nwritable: [~/old]");
    world.omh(&["init", "--allow-write", "~/new"]).exits(0);
    world.task(&["work"]);
    world.play("executor", "touch ~/old/file ~/new/file work.txt");
    world.run(&[]).ends("queue-empty");
    assert!(world.has("../home/old/file") && world.has("../home/new/file"));
}

#[test]
fn a_persons_own_agent_cannot_approve() {
    let mut world = World::with(&[]);
    world.set("CLAUDECODE", Some("1"));
    world.omh(&["init", "--sandbox", "off"]).exits(0).says("waits for a person");
    let request = world.request("setting");
    for command in [
        &["approve", &request][..],
        &["answer", &request, "yes"],
        &["ship"],
        &["plugin", "install", "browser", "--yes"],
    ] {
        world.omh(command).exits(2).says("CLAUDECODE");
    }
    world.task(&["work"]);
    world.omh(&["next"]).exits(0);

    world.set("CLAUDECODE", None);
    world.omh(&["approve", &request]).exits(0);
}

#[test]
fn bad_allowances_are_named() {
    let mut world = World::ready(&[]);
    world.run(&["--allow-host", "a b"]).exits(2).says("not a host");
    world.run(&["--max-memory", "300"]).exits(2).says("300M");
    world.set("OMH_ALLOW_HOST", Some("a.test, b.test:443,"));
    world.set("OMH_MAX_MEMORY", Some("1.5 GB"));
    world.run(&[]).ends("queue-empty");
    world.set("OMH_SANDBOX", Some("maybe"));
    world.run(&[]).exits(2).says("OMH_SANDBOX");
}
