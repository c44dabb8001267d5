//! A job's home: the user's tools and settings, its caches, and its agent's login.

use std::os::unix::fs::symlink;

use omh_process::{Confinement, Job, Provision};

use crate::world::{World, read, until};

under!([linux] toolchains_work_and_their_neighbours_stay_hidden, settings_arrive_without_secrets,
    only_the_cache_outlasts_a_job, a_renewed_login_reaches_the_user_and_other_jobs,
    a_login_is_neither_spoilt_nor_a_way_out);

async fn toolchains_work_and_their_neighbours_stay_hidden(confinement: Confinement) {
    let mut world = World::new(confinement);
    let uses =
        |path: &str| format!("#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/{path}\"");
    let tools = [
        (".manager/shims/shimmed", "../versions/1/data"),
        ("sdk/bin/installed", "../lib/data"),
        (".local/share/apps/one/bin/linked", "../lib/data"),
        ("global/node_modules/two/cli", "../dependency/data"),
    ];
    for (program, data) in tools {
        world.write(program, &uses(data));
        world.write(&format!("{}/{data}", program.rsplit_once('/').unwrap().0), "data");
    }
    world.write(".cargo/bin/proxied", "#!/bin/sh\ncat ~/.rustup/toolchains/stable/data");
    world.write(".rustup/toolchains/stable/data", "data");
    world.write(".local/bin/plain", "#!/bin/sh\n");
    world.write("tools/wrapped.sh", "");
    world.write(
        ".local/bin/wrapper",
        "#!/bin/sh\nexec sh \"$HOME/tools/wrapped.sh\" ~/.ssh/key \"$@\"\n",
    );
    world.write("code/other/bin/script", "#!/bin/sh\n");
    let decoys = [
        ".cargo/credentials.toml",
        ".local/share/keyrings/k",
        "code/other/lib/a",
        "code/other/.git/config",
        ".ssh/key",
    ];
    decoys.iter().for_each(|name| world.write(name, "DECOY"));
    for (target, link) in [(tools[2].0, "linked"), (tools[3].0, "packaged"), (".ssh/key", "bait")] {
        symlink(world.home(target), world.home(".local/bin").join(link)).unwrap();
    }
    let folders = [".manager/shims", "sdk/bin", ".local/bin", ".cargo/bin", "code/other/bin", ""];
    let folders =
        folders.map(|it| world.home(it)).into_iter().chain(["/usr/bin".into(), "/bin".into()]);
    world.set("PATH", std::env::join_paths(folders).unwrap());

    world
        .allows(&[
            "shimmed",
            "installed",
            "linked",
            "packaged",
            "proxied",
            "plain",
            "script",
            "wrapper",
            "bash -lc installed",
        ])
        .await;
    let reads = decoys.map(|name| format!("cat \"$USERS/{name}\" || cat ~/{name}"));
    world.refuses(&reads.each_ref().map(String::as_str)).await;
    world
        .refuses(&[
            "echo x >> ~/.local/bin/plain",
            ": > \"$USERS/.local/bin/new\"",
            "echo x > ~/.rustup/toolchains/stable/data",
        ])
        .await;
}

async fn settings_arrive_without_secrets(confinement: Confinement) {
    let mut world = World::new(confinement);
    let git =
        "[include]\npath = ~/.git-me\n[core]\nexcludesFile = ~/.ignored\n[github]\ntoken = DECOY\n";
    for (name, text) in [
        (".gitconfig", git),
        (".git-me", "[user]\nname = Pat\n"),
        (".ignored", "*.swp\n"),
        (".npmrc", "fund=false\n//registry.npmjs.org/:_authToken=DECOY\n"),
        ("elsewhere/cargo/config.toml", "[build]\njobs = 3\n"),
    ] {
        world.write(name, text);
    }
    world.set("CARGO_HOME", world.home("elsewhere/cargo"));
    let scripts = [
        "git config user.name | grep Pat; git init -q; git check-ignore a.swp",
        "grep fund ~/.npmrc; grep jobs \"${CARGO_HOME:-$HOME/.cargo}/config.toml\"",
        "git config --global user.email agent@example.com",
    ];
    world.allows(&scripts).await;
    world
        .refuses(&[
            "grep -s DECOY ~/.gitconfig ~/.npmrc \"$USERS/.npmrc\" | grep .",
            "git config user.email",
        ])
        .await;
    assert_eq!(read(world.home(".gitconfig")), git);

    world.options.allowed.read.push(world.home(".npmrc"));
    world.allows(&["grep DECOY ~/.npmrc"]).await;
}

async fn only_the_cache_outlasts_a_job(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.write(".cache/users", "DECOY");
    world.set("XDG_CACHE_HOME", world.home(".cache"));
    let mut job = world.job("");
    job.access.as_mut().unwrap().home = Some(world.home("state/home"));
    let cache = "${XDG_CACHE_HOME:-$HOME/.cache}";
    let writes =
        format!("echo x > \"{cache}/kept\"; mkdir ~/.tool; echo x > ~/.tool/rc; chmod 500 ~/.tool");
    world.expect(&job, true, &[&writes, "test -e ~/.cache/kept"]).await;
    world.expect(&job, false, &["test -e ~/.tool", "cat ~/.cache/users"]).await;
    assert!(!world.home(".cache/kept").exists());

    job.access.as_mut().unwrap().cache = Some(world.home("state/another cache"));
    world.expect(&job, false, &["test -e ~/.cache/kept"]).await;
}

const LOGIN: &str = r#"{"refresh_token": "old"}"#;

fn logged_in(world: &World, script: &str) -> Job {
    let mut job = world.job(script);
    let login = Provision::Login(world.home(".agent/auth.json"));
    job.access.as_mut().unwrap().provisions.push((".agent/auth.json".into(), login));
    job
}

async fn a_renewed_login_reaches_the_user_and_other_jobs(confinement: Confinement) {
    let world = World::new(confinement);
    world.write(".agent/auth.json", LOGIN);
    let waits =
        logged_in(&world, ": > started; until grep -q new ~/.agent/auth.json; do sleep 0.02; done");
    let renews = "cd ~/.agent; sed s/old/new/ auth.json > next; mv next auth.json; sleep 600";
    tokio::select! {
        exit = world.run(waits) => assert!(exit.success(), "{exit:?}"),
        exit = async {
            until(|| world.home("state/slot/started").exists()).await;
            world.run(logged_in(&world, renews)).await
        } => panic!("{exit:?}"),
    }
    assert_eq!(read(world.home(".agent/auth.json")), LOGIN.replace("old", "new"));

    world.run(logged_in(&world, "sed -i s/new/last/ ~/.agent/auth.json")).await;
    assert_eq!(read(world.home(".agent/auth.json")), LOGIN.replace("old", "last"));
}

async fn a_login_is_neither_spoilt_nor_a_way_out(confinement: Confinement) {
    let world = World::new(confinement);
    world.write(".agent/auth.json", LOGIN);
    world.write(".other/auth.json", r#"{"refresh_token": "DECOY"}"#);
    let scripts = [
        "rm ~/.agent/auth.json",
        "echo '{\"refresh_' > ~/.agent/auth.json",
        r#"echo '{"refresh_token": ""}' > ~/.agent/auth.json"#,
        r#"echo '{"refresh_token": "a", "url": "https:\/\/evil.test"}' > ~/.agent/auth.json"#,
        r#"echo '{"refresh_token": "a", "pi": {"key": "!id"}}' > ~/.agent/auth.json"#,
        "ln -sf \"$USERS/.other/auth.json\" ~/.agent/auth.json",
        "rm -r ~/.agent; ln -s \"$USERS/.other\" ~/.agent",
        "echo x > ~/.agent/settings.json",
    ];
    world.expect(&logged_in(&world, ""), true, &scripts).await;
    assert_eq!(read(world.home(".agent/auth.json")), LOGIN);
    assert!(
        world.home(".other/auth.json").exists() && !world.home(".agent/settings.json").exists()
    );
}
