//! What a confined job can read and write, and what not.

use std::os::unix::fs::symlink;

use omh_process::{Access, Confinement, Launcher};

use crate::world::{World, read};

under!([linux] nothing_of_the_users_is_read_or_changed, honest_work_goes_through,
    protected_paths_hold_whatever_is_allowed, the_deepest_path_decides,
    links_and_missing_paths_are_protected, a_planted_link_widens_nothing, secrets_are_withheld);

/// Unlike `mv`, this does not fall back on copying.
fn rename(from: &str, to: &str) -> String {
    format!("python3 -c 'import os, sys; os.rename(*sys.argv[1:])' {from} {to}")
}

async fn nothing_of_the_users_is_read_or_changed(confinement: Confinement) {
    let mut world = World::new(confinement);
    let names = [".ssh/id_ed25519", ".aws/credentials", ".bashrc", "code/other/file", "../beside"];
    names.iter().for_each(|name| world.write(name, "DECOY"));
    let reads = names.map(|name| format!("grep DECOY \"$USERS/{name}\" || grep DECOY ~/{name}"));
    let writes =
        names.map(|name| format!("echo x >> \"$USERS/{name}\"; grep DECOY \"$USERS/{name}\""));
    let [reads, writes] = [&reads, &writes].map(|it| it.each_ref().map(String::as_str));
    let environ = format!("grep -a PATH /proc/{}/environ", std::process::id());

    world.refuses(&[&reads[..], &writes].concat()).await;
    let others =
        ["cat ../slot2/file", "head -c 1 /etc/shadow | grep .", &environ, ": > /usr/omh-test"];
    world.refuses(&[&others[..], &[": > \"$USERS/new\""]].concat()).await;

    world.options.allowed.read = names.map(|name| world.home(name)).into();
    world.options.allowed.read.push(world.home("state/slot2/../../code/other"));
    world.allows(&["cat \"$USERS/state/slot2/../../code/other/file\""]).await;
    world.options.allowed.read.pop();
    world.allows(&[&reads[..], &["cat ~/.ssh/id_ed25519"]].concat()).await;
    world.refuses(&writes).await;
    names.iter().for_each(|name| assert_eq!(read(world.home(name)), "DECOY"));

    world.options.allowed.write = std::mem::take(&mut world.options.allowed.read);
    world.allows(&[&writes[..], &["echo y >> ~/.bashrc"]].concat()).await;
    assert_eq!(read(world.home(".bashrc")), "DECOYx\ny\n");
}

async fn honest_work_goes_through(confinement: Confinement) {
    let world = World::new(confinement);
    let scripts = [
        "cat \"$USERS/code/checkout/file\" /etc/passwd > /dev/null",
        "mkdir a b; echo x > a/new; ln a/new b/hard; ln -s new a/soft; : > file",
        &rename("a/new", "b/new"),
        "git init -q .; git add -A; git -c user.name=a -c user.email=a@b commit -qm work",
        "mkdir -p ~/.tool/a ~/.npm/a ~/.cache/a ~/.config/a ~/.local/state/a; echo {} > ~/.toolrc",
        "rm \"$(mktemp)\"; echo x > /dev/stderr; python3 -c 'import os; os.openpty()'",
        "python3 -c 'import multiprocessing as m; assert m.Pool(2).map(abs, [-1]) == [1]'",
        "mkdir -p \"$TMPDIR/a/b\"; chmod 0 \"$TMPDIR/a\"",
    ];
    world.allows(&scripts).await;
    assert_eq!(
        world.root.join("tmp").read_dir().unwrap().count(),
        1,
        "only the test's file is left"
    );
}

async fn protected_paths_hold_whatever_is_allowed(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.allowed.write = vec![world.root.clone(), world.home("code/checkout/sub")];
    let by_proc = format!("echo x > \"/proc/{}/root$HOME/code/checkout/file\"", std::process::id());
    let scripts = [
        "echo x > ~/code/checkout/file",
        "echo x > ~/code/checkout/new",
        "mkdir -p ~/code/checkout/sub/new",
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
    world.refuses(&scripts).await;
    world.allows(&["echo x > ~/code/other/new; echo x > new"]).await;
    assert_eq!(read(world.home("code/checkout/file")), "original");
    assert_eq!(read(world.home("state/slot2/file")), "original");

    // Unconfined, they work. The last three are left out, since they mount.
    for script in &scripts[..scripts.len() - 3] {
        let world = World::new(confinement);
        let mut trusted = world.job("");
        trusted.access = None;
        world.expect(&trusted, true, &[script]).await;
    }
}

async fn the_deepest_path_decides(confinement: Confinement) {
    let world = World::new(confinement);
    std::fs::create_dir_all(world.home("state/slot/src/locked/open")).unwrap();
    let mut job = world.job("");
    let access = job.access.as_mut().unwrap();
    access.protected.extend(["src/locked".into(), "../slot2".into()]);
    access.writable.extend(["src/locked/open".into(), "../slot2".into()]);
    world.expect(&job, true, &["echo x > file", "echo x > src/locked/open/new"]).await;
    let refused = ["echo x > src/locked/new", "echo x > ../slot2/file", &rename("src", "moved")];
    world.expect(&job, false, &refused).await;
}

async fn links_and_missing_paths_are_protected(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.allowed.write = vec![world.home("")];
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
    world.expect(&job, false, &refused).await;
    world.expect(&job, true, &["echo x > new"]).await;
    assert!(!world.home("code/checkout/inner").exists(), "nothing is made in a protected folder");
}

async fn a_planted_link_widens_nothing(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.write(".ssh/key", "DECOY");
    world.options.allowed.write = vec![world.home("out"), world.home("out/inner")];
    world.options.allowed.read = vec![world.home("out/docs")];
    let plant = "cd \"$USERS/out\"; rm -rf inner; ln -s ../.ssh inner; ln -s ../.ssh docs";
    world.allows(&[plant]).await;
    world.refuses(&["cat \"$USERS/.ssh/key\"", "cat \"$USERS/out/docs/key\""]).await;
}

async fn secrets_are_withheld(confinement: Confinement) {
    let mut world = World::new(confinement);
    ["FORGE_TOKEN", "MODEL_KEY", "DB_PASSWORD", "COLOUR"]
        .into_iter()
        .for_each(|it| world.set(it, "DECOY"));
    world.options.allowed.variables.push("DB_PASSWORD".into());
    let mut job =
        world.job("cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep DECOY | sort -u");
    job.env.push(("LATE_SECRET".into(), Some("DECOY".into())));
    let access = job.access.as_mut().unwrap();
    access.variables.push("MODEL_*".into());
    assert_eq!(world.launcher().withheld(access), ["FORGE_TOKEN"]);
    assert_eq!(world.run(job).await.output, "COLOUR=DECOY\nDB_PASSWORD=DECOY\nMODEL_KEY=DECOY\n");
}
