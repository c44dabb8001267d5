//! Approving a remote, pushing to it, and the receipt for that.

use serde_json::{Value, json};

use crate::world::{FIXTURES, World};

/// The bare repository, from the project's folder.
const BARE: &str = "../forge/project.git";

/// A repository whose remote `origin` is empty, and not yet approved.
fn with_remote() -> World {
    let world = World::with(&[]);
    world.sh(&format!(
        "git init -q --bare -b main {BARE}; git remote add origin \"$(cd {BARE}; pwd)\""
    ));
    world
}

fn approved() -> World {
    let world = with_remote();
    world.omh(&["init", "--remote", "origin"]).exits(0);
    world
}

impl World {
    pub fn on_remote(&self, command: &str) -> String {
        self.sh(&format!("git -C {BARE} {command}"))
    }

    pub fn remote_refs(&self) -> String {
        self.on_remote("for-each-ref --format='%(refname)'")
    }

    #[track_caller]
    fn assert_pushed(&self) {
        assert_eq!(self.on_remote("rev-parse main"), self.sh("git rev-parse main"));
    }

    /// Another person's commit of `file` on the remote's `main`, as a script.
    pub fn colleague(&self, file: &str) -> String {
        let root = self.root.display();
        format!(
            "(rm -rf '{root}/theirs'; git clone -q '{root}/forge/project.git' '{root}/theirs'; cd '{root}/theirs'
            echo theirs >{file}; git add .; git commit -qm theirs; git push -q)"
        )
    }

    pub fn install_gh(&self) {
        self.install("python3");
        let forge = self.root.join("forge");
        let script =
            format!("#!/bin/sh\nexec python3 -SI '{FIXTURES}/remote/gh.py' {forge:?} \"$@\"\n");
        self.write("../bin/gh", &script);
        std::fs::create_dir_all(forge).unwrap();
    }

    fn pending(&self) -> Vec<Value> {
        self.json(&["status"])["pending"].as_array().unwrap().clone()
    }

    pub fn settle(&self, word: &str) {
        self.omh(&[word, self.pending()[0]["id"].as_str().unwrap()]).exits(0);
    }
}

#[test]
fn an_approved_remote_gets_each_checkpoint_and_the_state_and_nothing_else() {
    let world = approved();
    world.assert_pushed();
    assert_eq!(world.sh("git rev-list --count HEAD"), "2");
    world.sh("git branch private; git tag -a v1 -m v1; git config push.followTags true
        git config remote.origin.mirror true");
    world.task(&["one", "--criterion", "c"]);
    world.task(&["two", "--criterion", "c"]);
    world.play("executor", r#"[ "$title" = one ] || hold two; touch "$title.txt""#);

    let running = world.spawn_until("two", &[]);
    world.assert_pushed();
    assert_eq!(world.landed(), ["one"]);
    world.release("two");
    running.finish().ends("queue-empty");

    world.assert_pushed();
    assert_eq!(world.remote_refs(), "refs/heads/main\nrefs/heads/omh-state");
    world.task(&["three"]);
    let end = world.json(&["end"]);
    assert_eq!([&end["receipt"], &end["remote"]], ["verified-remote-backup", "origin/main"]);
    assert!(world.on_remote("show omh-state:.omh/goals/todo.md").contains("three"));
}

#[test]
fn a_remote_that_is_only_named_or_has_moved_gets_nothing_until_it_is_approved() {
    let world = with_remote();
    world.omh(&["init"]).exits(0);
    world.configure("remote: origin");
    world.task(&["one", "--criterion", "c"]);
    world.run(&[]).ends("authority-required").says("push to the remote origin");
    assert_eq!((world.landed().len(), world.remote_refs()), (1, String::new()));
    assert_eq!(world.json(&["end"])["receipt"], "verified-local-only");
    assert_eq!(
        world.pending().iter().map(|it| &it["kind"]).collect::<Vec<_>>(),
        [&json!("remote")]
    );
    world.settle("approve");
    assert_eq!(world.json(&["end"])["receipt"], "verified-remote-backup");

    world.sh("git init -q --bare ../other.git; git remote set-url --push origin ../other.git");
    assert_eq!(world.json(&["end"])["receipt"], "verified-local-only");
    assert_eq!(world.pending()[0]["url"], "../other.git");
    world.settle("deny");
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.sh("git -C ../other.git for-each-ref"), "");
    world.omh(&["init", "--remote", "origin"]).exits(0);
    assert_eq!(world.sh("git -C ../other.git rev-parse main"), world.sh("git rev-parse main"));
}

#[test]
fn a_push_that_fails_loses_nothing_and_is_never_forced() {
    let world = approved();
    world.sh(&world.colleague("theirs.txt"));
    let theirs = world.on_remote("rev-parse main");
    world.task(&["one", "--criterion", "c"]);
    let ran = world.run(&[]).ends("queue-empty").says("never forces");
    assert_eq!(ran.stderr.matches("not pushed").count(), 1);
    assert_eq!((world.landed().len(), world.on_remote("rev-parse main")), (1, theirs));
    assert!(ran.json()["summary"].as_str().unwrap().contains("not pushed"));
    ["status", "report"].iter().for_each(|it| _ = world.omh(&[it]).says("not pushed"));
    world.omh(&["end"]).exits(1).says("closeout-blocked").says("git pull");

    world.sh("git pull -q --no-rebase --no-edit origin main");
    // A remote that takes a push and then drops it is no backup.
    world.write(
        format!("{BARE}/hooks/post-receive"),
        "#!/bin/sh\nread -r old _ ref; git update-ref $ref $old\n",
    );
    world.omh(&["end"]).exits(1).says("it took the push, but its main lacks");
    world.sh(&format!("rm {BARE}/hooks/post-receive"));
    world.omh(&["end"]).exits(0).says("verified-remote-backup");
    assert!(world.json(&["status"])["unpushed"].is_null());
    world.sh(&format!("mv {BARE} ../gone"));
    world.omh(&["end"]).exits(1).says("closeout-blocked");
}

#[test]
fn the_pre_push_hook_has_its_say_but_cannot_touch_the_checkout() {
    let world = approved();
    let hook = format!(
        "#!/bin/sh\nread -r _ new ref _; touch {:?} 2>/dev/null
        [ \"$1 $ref $new\" = \"origin refs/heads/main $(git rev-parse HEAD)\" ] || exit 9
        [ ! -e bad.txt ] || {{ echo 'bad.txt must go'; exit 1; }}\n",
        world.repo.join("escaped")
    );
    world.write(".git/hooks/pre-push", &hook);
    world.task(&["good", "--criterion", "c"]);
    world.task(&["bad", "--criterion", "c"]);
    world.run(&[]).ends("queue-empty").says("bad.txt must go");
    assert_eq!(world.on_remote("log -1 --format=%s main"), "good");
    assert!(!world.has("escaped"));
}

#[test]
fn a_remote_that_omh_creates_is_private_before_anything_is_pushed() {
    let world = World::with(&[]);
    let create = ["init", "--create-remote", "project"];
    world.omh(&create).exits(1).says("`gh` was not found");
    world.install_gh();
    world.write("../forge/repo.json", r#"{"isPrivate": false}"#);
    world.omh(&create).exits(1).says("is not private");
    assert_eq!(world.remote_refs(), "");
    world.omh(&create).exits(2).says("already is a remote");

    world.sh("git remote remove origin; rm ../forge/repo.json");
    world.omh(&create).exits(0).says("Made the private repository");
    world.assert_pushed();
    assert_eq!(world.json(&["end"])["receipt"], "verified-remote-backup");
}

#[test]
#[ignore = "needs gh"]
fn the_stand_in_takes_only_what_gh_does() {
    let world = World::bare();
    world.install("gh python3");
    let spec = world.sh(&format!("python3 '{FIXTURES}/remote/gh.py' . spec"));
    let spec: std::collections::BTreeMap<String, [Vec<String>; 3]> =
        serde_json::from_str(&spec).unwrap();
    for (command, [flags, switches, fields]) in spec {
        let gh = format!("GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=0 GH_TOKEN=dummy gh {command}");
        let help = world.sh(&format!("{gh} --help"));
        let after = |flag: &String| {
            let flags = help.split_once("\nFLAGS").unwrap().1;
            flags
                .split_once(&format!(" --{flag} "))
                .unwrap_or_else(|| panic!("{command} --{flag}"))
                .1
        };
        assert!(flags.iter().all(|it| !after(it).starts_with(' ')), "{command}");
        assert!(switches.iter().all(|it| after(it).starts_with(' ')), "{command}");
        // Given no field, it lists them all before it would use the network.
        let known = world.sh(&format!("{gh} --json 2>&1 || true"));
        let is_known = |field: &String| known.split([',', ' ', '\n']).any(|it| it == field);
        assert!(fields.iter().all(is_known), "{command}");
    }
}
