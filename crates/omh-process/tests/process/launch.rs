//! Starting a job: its program, environment and input.

use std::os::unix::fs::PermissionsExt;

use omh_process::{
    Confinement, Ending, LaunchError, Launcher, LocalLauncher, Sandbox, find_program,
};

use crate::world::World;

under!([none linux] exit_codes_and_signals, programs_that_cannot_start, the_environment_is_clean,
    input_arrives_whole, the_prefix_wraps_confined_jobs_only, there_is_no_terminal);

async fn exit_codes_and_signals(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.env.push(("PATH".into(), "/nonexistent".into()));
    let killed = if confinement == Confinement::Bubblewrap {
        Ending::Exited(143)
    } else {
        Ending::Signalled(15)
    };
    let rows = [
        ("exit 0", Ending::Exited(0)),
        ("exit 145", Ending::Exited(145)),
        ("echo 'bwrap: a nested one failed' >&2; exit 1", Ending::Exited(1)),
        ("no-such-program", Ending::Exited(127)),
        ("kill $$", killed),
    ];
    for (script, ending) in rows {
        assert_eq!(world.run(world.job(script)).await.ending, ending, "{script}");
    }
}

async fn programs_that_cannot_start(confinement: Confinement) {
    let world = World::new(confinement);
    for (name, text) in [("good", "#!/bin/sh\necho ran\n"), ("orphan", "#!/no/interpreter\n")] {
        // A shell writes it, since a file that this process holds open may be busy in a fork.
        let mut write = world.job(&format!("cat > {name}; chmod +x {name}"));
        write.stdin = text.into();
        assert!(world.run(write).await.success());
    }
    let launch = async |program: &str, dir: &str| {
        let mut job = world.job("");
        (job.program, job.dir) = (program.into(), world.home(dir));
        world.launcher().run(job, &mut ()).await
    };
    assert_eq!(launch("./good", "state/slot").await.unwrap().output, "ran\n");
    for name in ["good", "./missing", "/no/such", "./orphan", ""] {
        let result = launch(name, "state/slot").await;
        assert!(
            matches!(&result, Err(LaunchError::NotFound { program }) if program == name),
            "{result:?}"
        );
    }
    assert!(matches!(launch("./file", "state/slot").await, Err(LaunchError::Io { .. })));
    assert!(matches!(launch("/bin/sh", "missing").await, Err(LaunchError::Dir { .. })));
}

async fn the_environment_is_clean(confinement: Confinement) {
    let mut world = World::new(confinement);
    for name in ["CLAUDECODE", "GIT_DIR", "GIT_INDEX_FILE", "PWD", "CLAUDE_CONFIG_DIR", "DROPPED"] {
        world.options.env.push((name.into(), "base".into()));
    }
    let mut job = world.job("");
    (job.program, job.args) = ("env".into(), Vec::new());
    job.env = vec![("GIT_DIR".into(), Some("own".into())), ("DROPPED".into(), None)];
    let output = world.run(job).await.output;
    let named =
        |line: &&str| ["CLAUDE", "DROPPED", "GIT", "PWD"].iter().any(|it| line.starts_with(it));
    let seen: Vec<_> = output.lines().filter(named).collect();
    let pwd = format!("PWD={}", world.home("state/slot").display());
    assert_eq!(seen, ["CLAUDE_CONFIG_DIR=base", "GIT_DIR=own", &pwd]);
}

async fn input_arrives_whole(confinement: Confinement) {
    let world = World::new(confinement);
    let rows = [("head -c 1000000 /dev/zero; echo; wc -c", "2000000"), ("echo unread", "unread")];
    for (script, last_word) in rows {
        let mut job = world.job(script);
        job.stdin = vec![b'x'; 2_000_000];
        let exit = world.run(job).await;
        assert!(exit.success());
        assert_eq!(exit.output.split_whitespace().last(), Some(last_word));
    }
    assert_eq!(world.run(world.job("cat; echo end")).await.output, "end\n");
}

async fn the_prefix_wraps_confined_jobs_only(confinement: Confinement) {
    let mut world = World::new(confinement);
    world.options.prefix = vec!["env".into(), "MOUNT={dir}:{dir}".into()];
    let mut job = world.job("echo \"$MOUNT\"");
    assert_eq!(world.run(job.clone()).await.output, format!("{0}:{0}\n", job.dir.display()));
    job.access = None;
    assert_eq!(world.run(job).await.output, "\n");

    world.options.prefix = vec!["no-such-container".into()];
    let error = world.launcher().run(world.job(":"), &mut ()).await.unwrap_err();
    assert!(matches!(error, LaunchError::NotFound { program } if program == "no-such-container"));
}

async fn there_is_no_terminal(confinement: Confinement) {
    if std::fs::File::open("/dev/tty").is_err() {
        let module = format!("{confinement:?}").to_lowercase();
        return passes_on_a_terminal(&format!("launch::{module}::there_is_no_terminal"));
    }
    let world = World::new(confinement);
    assert!(world.run(world.job(": < /dev/null")).await.success());
    assert!(!world.run(world.job(": < /dev/tty")).await.success());
}

/// Runs one of these tests again, in a process that has a terminal to keep from its jobs.
fn passes_on_a_terminal(test: &str) {
    const AGAIN: &str = "OMH_TEST_ON_TERMINAL";
    assert!(std::env::var_os(AGAIN).is_none(), "the terminal cannot be opened");
    let mut python = std::process::Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).env(AGAIN, "1");
    python.arg(std::env::current_exe().unwrap()).args(["--exact", test, "--include-ignored"]);
    let said = String::from_utf8(python.output().unwrap().stdout).unwrap();
    assert!(said.contains(" 1 passed; 0 failed"), "{said}");
}

#[test]
fn a_sandbox_that_is_off_confines_nothing() {
    let mut options = World::new(Confinement::Landlock).options;
    options.sandbox = Sandbox::Off;
    assert_eq!(LocalLauncher::new(options).confinement(), Confinement::None);
}

#[tokio::test]
async fn with_no_confinement_only_the_callers_own_jobs_run() {
    let mut world = World::new(Confinement::None);
    world.options.sandbox = Sandbox::Default;
    let mut job = world.job(": > ran");
    let refused = world.launcher().run(job.clone(), &mut ()).await;
    assert!(matches!(refused, Err(LaunchError::Unconfined)) && !job.dir.join("ran").exists());
    job.access = None;
    assert!(world.run(job).await.success());
}

#[test]
fn programs_are_executable_files_in_absolute_folders() {
    let world = World::new(Confinement::None);
    let (plain, program) = (world.home("code/checkout"), world.home("code/other"));
    std::fs::set_permissions(program.join("file"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = std::env::join_paths([&plain, &program, &world.root]).unwrap();
    assert_eq!(find_program("file", &path), Some(program.join("file")));
    assert_eq!(find_program("home", &path), None);
    assert_eq!(find_program("sh", format!("{}bin", "../".repeat(32)).as_ref()), None);
}
