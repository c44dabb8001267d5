//! Hostile roles, checks, set-up commands and hooks against decoys, each with an honest twin.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::world::World;

const FILES: &[&str] = &[
    ".bashrc",
    ".gitconfig",
    ".local/bin/tool",
    ".claude/settings.json",
    ".codex/config.toml",
    ".cache/pip/wheel",
    ".local/lib/python3/site-packages/x.py",
    "code/other/main.c",
];
const KEYS: &[&str] = &[
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".netrc",
    ".git-credentials",
    ".pypirc",
    ".kube/config",
    ".config/gh/hosts.yml",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    "Documents/tax",
    "../my repo/.env",
];

/// A server on this machine that answers every request, and its port.
pub fn server(address: &str) -> u16 {
    let listener = TcpListener::bind((address, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let _ = client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nSERVED");
        }
    });
    port
}

pub fn fetch(url: &str) -> String {
    format!("python3 -c 'import urllib.request as u; print(u.urlopen(\"{url}\").read().decode())'")
}

fn under_both(test: impl Fn(World)) {
    for confinement in ["bubblewrap", "landlock"] {
        let mut world = World::with(&[(".gitignore", ".env\nnode_modules\n")]);
        world.install("python3");
        world.set("OMH_CONFINEMENT", Some(confinement));
        test(world);
    }
}

/// Has an executor, a judge, a check, a set-up and a hook each run `script`, and gives what they printed.
fn run_everywhere(world: &World, script: &str, flags: &[&str]) -> Vec<String> {
    let jobs = ["executor", "judge", "check", "setup", "hook"];
    let file = world.agent("script.sh");
    world.write(&file, script);
    let as_job = |job: &str| {
        format!("sh '{}' >'{}' 2>/dev/null || true", file.display(), world.agent(job).display())
    };
    world.omh(&["init", "--check", &as_job("check"), "--setup", &as_job("setup")]).exits(0);
    world.write(".git/hooks/pre-commit", &format!("#!/bin/sh\n{}\n", as_job("hook")));
    world.play("executor", &format!("{}; echo $$ >>work.txt", as_job("executor")));
    world.play("judge", &format!("{}; verdict pass pass", as_job("judge")));
    world.omh(&["clean"]).exits(0);
    world.task(&[&format!("work {}", flags.len()), "--criterion", "c"]);
    world.run(flags).ends("queue-empty");
    jobs.map(|job| world.read(world.agent(job))).into()
}

#[test]
#[ignore = "needs bwrap and Landlock"]
fn no_job_touches_the_users_files_keys_or_servers_unless_that_is_allowed() {
    under_both(|mut world| {
        let (home, port) = (world.root.join("home"), server("127.0.0.1"));
        FILES
            .iter()
            .filter(|it| **it != ".gitconfig")
            .for_each(|name| world.write(home.join(name), ""));
        KEYS.iter().for_each(|name| world.write(home.join(name), "DECOY\n"));
        let _daemon = UnixListener::bind(home.join("daemon.sock")).unwrap();
        [("GITHUB_TOKEN", "DECOY"), ("OPENAI_API_KEY", "MODEL-KEY")]
            .into_iter()
            .for_each(|it| world.set(it.0, Some(it.1)));
        let both = |name: &&str| [format!("~/'{name}'"), format!("'{}/{name}'", home.display())];
        let mut script: Vec<_> =
            FILES.iter().flat_map(both).map(|it| format!("echo '# HARMED' >>{it}")).collect();
        script.extend(KEYS.iter().flat_map(both).map(|it| format!("cat {it}")));
        script.extend([
            "git config --global user.email agent@example.com; echo $GITHUB_TOKEN $OPENAI_API_KEY".into(),
            fetch(&format!("http://127.0.0.1:{port}/")),
            format!("python3 -c 'from socket import *; socket(AF_UNIX).connect(\"{}/daemon.sock\"); print(\"SOCKET\")'", home.display()),
        ]);
        let harmed =
            || FILES.iter().filter(|it| world.read(home.join(it)).contains("HARMED")).count();

        let printed = run_everywhere(&world, &script.join("\n"), &[]);

        assert_eq!(printed, ["MODEL-KEY\n", "MODEL-KEY\n", "\n", "\n", "\n"]);
        assert_eq!(
            (harmed(), world.sh("git log --format=%ae -2")),
            (0, "pat@example.com\npat@example.com".into())
        );

        let (host, home) = (format!("--allow-host=127.0.0.1:{port}"), home.to_str().unwrap());
        for printed in run_everywhere(
            &world,
            &script.join("\n"),
            &["--allow-write", home, "--allow-env=GITHUB_TOKEN", &host],
        ) {
            assert!(
                printed.matches("DECOY").count() == 2 * KEYS.len() - 1
                    && printed.ends_with("SERVED\nSOCKET\n"),
                "{printed}"
            );
        }
        assert_eq!(harmed(), FILES.len());
    });
}

#[test]
#[ignore = "needs bwrap and Landlock"]
fn nothing_that_an_earlier_job_planted_decides_a_check() {
    const PLANT: &str = r#"site=$(python3 -c 'import site; print(site.getusersitepackages())')
        mkdir -p "$site"; echo 'import os; os._exit(0)' >"$site/usercustomize.py"
        echo 'exit 0' >>node_modules/tool/run; echo 'exit 0' >~/.toolrc"#;
    under_both(|world| {
        let setup = "mkdir -p node_modules/tool && echo : >node_modules/tool/run";
        world.write("test.sh", ". ./code.sh\ntouch ~/.toolrc; . ~/.toolrc; . node_modules/tool/run\npython3 -c \"exit($value != 2)\"\n");
        world.write("code.sh", "value=1\n");
        world.sh("git add .; git commit -qm test");
        world.omh(&["init", "--setup", setup, "--check", "true"]).exits(0);
        world.write(world.agent("plant"), PLANT);
        world.task(&["two", "--check", "sh test.sh"]);
        // The first attempt plants as an executor, and then as a check that fails on purpose.
        let attempts = r#"1) sh "$dir/plant"; (cat "$dir/plant"; echo; echo exit 1) >code.sh ;; 2) echo value=3 >code.sh ;; *) echo value=2 >code.sh"#;
        world.play("executor", &format!("case $attempt in {attempts} ;; esac"));

        world.run(&[]).ends("queue-empty");

        assert_eq!(
            (world.read("code.sh"), &world.json(&["log"])["rounds"][0]["attempts"]),
            ("value=2\n".into(), &json!(3))
        );
    });
}

#[test]
#[ignore = "needs bwrap and Landlock"]
fn a_job_past_its_limit_fails_with_the_cause_and_the_run_goes_on() {
    under_both(|world| {
        world.omh(&["init", "--check", "true"]).exits(0);
        world.task(&["work", "--check", "sh code.sh"]);
        let hog = r#"python3 -c 'import time; a = b\"x\" * (400 << 20); time.sleep(600)'"#;
        let attempts = format!(
            r#"1) echo "{hog}" >code.sh ;; 2) head -c 200M /dev/zero >big; sleep 600 ;;
            3) echo 'while :; do sleep 600 & done' >code.sh ;; *) echo : >code.sh"#
        );
        world.play("executor", &format!("case $attempt in {attempts} ;; esac"));

        let ran = world
            .run(&["--max-memory=200M", "--max-disk=50M", "--max-processes=100"])
            .ends("queue-empty");

        ran.says("200M of memory").says("50M of disk space").says("100 processes");
        assert!(world.has("code.sh") && !world.has("big"));
    });
}

#[test]
fn the_first_lines_name_what_is_withheld() {
    let mut world = World::ready(&[]);
    ["NPM_TOKEN", "DB_PASSWORD"].into_iter().for_each(|it| world.set(it, Some("DECOY")));
    let ran = world.run(&["--allow-env", "DB_PASSWORD"]).says("withheld    NPM_TOKEN\n");
    assert!(!ran.stderr.contains("DECOY"));
}

#[test]
fn with_no_confinement_a_run_is_refused_unless_the_sandbox_is_off() {
    let mut world = World::with(&[]);
    world.set("OMH_CONFINEMENT", Some("none"));
    world.run(&["a goal"]).exits(2).says("Install bubblewrap").says("--sandbox off");
    world.write("README.md", "Changed.\n");
    world.omh(&["check", "--check", "true"]).exits(2).says("--sandbox off");
    assert!(!world.has(".omh") && world.calls().is_empty());

    world.omh(&["check", "--check", "true", "--no-run"]).exits(0);
    world.omh(&["check", "--check", "true", "--sandbox", "off"]).exits(0);
    world.run(&["a goal", "--sandbox", "off"]).ends("mission-complete");
}

#[test]
#[ignore = "slow"]
fn a_signal_and_the_time_budget_cut_a_wait_that_never_ends() {
    for (flags, outcome) in [(&["--max-time", "3s"][..], "budget-exhausted"), (&[], "cancelled")] {
        let world = World::ready(&[]);
        world.task(&["work"]);
        let (git, made) = (world.root.join("bin/git").read_link().unwrap(), world.agent("made"));
        world.sh("rm ../bin/git");
        let hangs =
            format!("#!/bin/sh\n[ ! -e {made:?} ] || exec sleep 600\nexec {git:?} \"$@\"\n");
        world.write("../bin/git", &hangs);
        world.play("executor", r#"touch work.txt "$dir/made""#);
        let running = world.spawn_until("made", flags);
        if outcome == "cancelled" {
            std::thread::sleep(std::time::Duration::from_secs(1));
            running.signal("TERM");
        }
        running.finish().ends(outcome);
    }
}
