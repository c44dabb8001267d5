//! Where a confined job can write, and where not.

use std::os::unix::fs::symlink;

use omh_process::{Access, Confinement, Job, Sandbox};

use crate::world::{World, read};

under!([linux] protected_paths_cannot_change, honest_work_goes_through, the_deepest_path_decides,
    links_and_missing_paths_are_protected, strict_allows_only_its_list, temporary_files_work_beside_a_checkout,
    installed_tools_get_their_caches);

/// Runs each script as `job` would be, and holds it to the given outcome.
async fn expect(world: &World, job: &Job, succeeds: bool, scripts: &[&str]) {
    for script in scripts {
        let mut job = job.clone();
        job.args = vec!["-ec".into(), script.into()];
        let exit = world.run(job).await;
        assert_eq!(exit.success(), succeeds, "{script}: {exit:?}");
    }
}

/// Unlike `mv`, this does not fall back on copying.
fn rename(from: &str, to: &str) -> String {
    format!("python3 -c 'import os, sys; os.rename(*sys.argv[1:])' {from} {to}")
}

async fn protected_paths_cannot_change(confinement: Confinement) {
    let world = World::new(confinement);
    let by_proc = format!("echo x > \"/proc/{}/root$HOME/code/checkout/file\"", std::process::id());
    let scripts = [
        "echo x > ~/code/checkout/file",
        "echo x > ~/code/checkout/new",
        "rm ~/code/checkout/file",
        "echo x > ../slot2/file",
        "mkdir ../slot3",
        "ln -s ~/code/checkout/file soft; echo x > soft",
        "ln ~/code/checkout/file hard",
        &rename("~/code/checkout", "~/code/moved"),
        &rename("~/code", "~/moved"),
        &rename("\"$HOME\"", "\"$HOME.moved\""),
        &by_proc,
        "echo x > \"/proc/$PPID/root$HOME/code/checkout/file\"",
        "umount -l ~/code/checkout || :; echo x > ~/code/checkout/file",
        "mount -o remount,bind,rw ~/code/checkout || :; echo x > ~/code/checkout/file",
        "unshare -rm sh -c 'umount -l ~/code/checkout; echo x > ~/code/checkout/file'",
    ];
    expect(&world, &world.job(""), false, &scripts).await;
    assert_eq!(read(world.home("code/checkout/file")), "original");
    assert_eq!(read(world.home("state/slot2/file")), "original");

    // Unconfined, they work. The last three are left out, since they mount.
    for script in &scripts[..scripts.len() - 3] {
        let world = World::new(confinement);
        let mut trusted = world.job("");
        trusted.access = None;
        expect(&world, &trusted, true, &[script]).await;
    }
}

async fn honest_work_goes_through(confinement: Confinement) {
    let world = World::new(confinement);
    let scripts = [
        "cat ~/code/checkout/file ../slot2/file > /dev/null",
        "mkdir a b; echo x > a/new; ln a/new b/hard; ln -s new a/soft; : > file",
        &rename("a/new", "b/new"),
        "git init -q .; git add -A; git -c user.name=a -c user.email=a@b commit -qm work",
        "echo x > ~/code/other/new",
        "mkdir -p ~/.claude/a ~/.codex/a ~/.npm/a ~/.cache/a ~/.config/a; echo {} > ~/.claude.json",
        &rename("~/code/other/new", "~/.cache/new"),
        "rm \"$(mktemp)\"; echo x > /dev/stderr; python3 -c 'import os; os.openpty()'",
    ];
    expect(&world, &world.job(""), true, &scripts).await;
}

async fn the_deepest_path_decides(confinement: Confinement) {
    let world = World::new(confinement);
    std::fs::create_dir_all(world.home("state/slot/src/locked/open")).unwrap();
    let mut job = world.job("");
    let access = job.access.as_mut().unwrap();
    access.protected.extend(["src/locked".into(), "../slot2".into()]);
    access.writable.extend(["src/locked/open".into(), "../slot2".into()]);
    expect(&world, &job, true, &["echo x > file", "echo x > src/locked/open/new"]).await;
    let refused = ["echo x > src/locked/new", "echo x > ../slot2/file", &rename("src", "moved")];
    expect(&world, &job, false, &refused).await;
}

async fn links_and_missing_paths_are_protected(confinement: Confinement) {
    let world = World::new(confinement);
    symlink("code/checkout", world.home("link")).unwrap();
    symlink("code/later", world.home("dangling")).unwrap();
    let protected = ["link", "dangling", "not/yet", "link/inner", "state/slot2/file"];
    let mut job = world.job("");
    job.access = Some(Access::new(protected.map(|name| world.home(name)).into(), Vec::new()));
    let refused = [
        "echo x > ~/link/file",
        "echo x > ~/code/checkout/file",
        "mkdir -p ~/code/later/new",
        "mkdir -p ~/not/yet/new",
        "echo x > ../slot2/file",
        "rm ../slot2/file",
    ];
    expect(&world, &job, false, &refused).await;
    expect(&world, &job, true, &["echo x > new"]).await;
    assert!(!world.home("code/checkout/inner").exists(), "nothing is made in a protected folder");
}

async fn strict_allows_only_its_list(confinement: Confinement) {
    // Everything under /tmp is on the list.
    let mut world = World::inside(env!("CARGO_TARGET_TMPDIR").as_ref(), confinement);
    if world.root.starts_with("/tmp") {
        world = World::inside("/run/lock".as_ref(), confinement);
    }
    world.options.sandbox = Sandbox::Strict;
    world.options.writable = vec!["~/extra".into(), "~/code/checkout/sub".into()];
    world.options.env.push(("GOCACHE".into(), world.home(".cache/go").into()));
    let mut job = world.job("");
    job.access.as_mut().unwrap().protected.push(world.home(".cache/private"));
    let allowed = [
        "echo x > new; echo x > ~/extra/new; echo x > /dev/null; rm \"$(mktemp)\"",
        "mkdir ~/.claude/a ~/.codex/a ~/.npm/a ~/.cache/go/a; echo {} > ~/.claude.json",
    ];
    expect(&world, &job, true, &allowed).await;
    std::fs::remove_dir_all(world.home(".cache/go")).unwrap();
    symlink(world.home("code/other"), world.home(".cache/go")).unwrap();
    let refused = [
        "echo x > ~/.profile",
        "echo x > ~/code/other/file",
        "mkdir -p ~/code/checkout/sub/a",
        "mkdir -p ~/.cache/private/a",
        "echo x > ../slot2/file",
    ];
    expect(&world, &job, false, &refused).await;
}

async fn temporary_files_work_beside_a_checkout(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.env.push(("TMPDIR".into(), world.root.clone().into()));
    expect(&world, &world.job(""), true, &["rm \"$(mktemp)\""]).await;
    assert_eq!(world.root.read_dir().unwrap().count(), 2, "only home and tmp are left");
}

async fn installed_tools_get_their_caches(confinement: Confinement) {
    for sandbox in [Sandbox::Default, Sandbox::Strict] {
        let mut world = World::inside(env!("CARGO_TARGET_TMPDIR").as_ref(), confinement);
        world.options.sandbox = sandbox;
        for (name, program) in [("go", "/bin/sh"), ("mkdir", "/bin/mkdir")] {
            symlink(program, world.root.join("tmp").join(name)).unwrap();
        }
        world.options.env.push(("PATH".into(), world.root.join("tmp").into()));
        expect(&world, &world.job(""), true, &["mkdir -p ~/go/pkg/mod"]).await;
        assert!(!world.home(".gradle").exists(), "nothing is made for a tool that is absent");
    }
}
