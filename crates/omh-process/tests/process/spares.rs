//! Sandboxes that are made ahead.

use std::fs;

use omh_process::{Confinement, Exit, Job, Launcher, LocalLauncher};

use crate::world::{World, read};

/// A launcher that has a spare for `job`.
async fn with_a_spare(world: &mut World, job: &Job) -> LocalLauncher {
    world.options.spares = true;
    let launcher = world.launcher();
    for _ in 0..2 {
        run(&launcher, job).await;
    }
    // Once its shell is there, its mounts have been made.
    while shells(job).is_empty() {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    launcher
}

async fn run(launcher: &LocalLauncher, job: &Job) -> Exit {
    launcher.run(job.clone(), &mut ()).await.unwrap()
}

/// The shells that are in the job's directory.
fn shells(job: &Job) -> Vec<i32> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
    all.filter(|it| it.join("cwd").read_link().is_ok_and(|dir| dir == job.dir))
        .filter(|it| fs::read(it.join("cmdline")).is_ok_and(|it| it.starts_with(b"/bin/sh\0")))
        .filter_map(|it| it.file_name()?.to_str()?.parse().ok())
        .collect()
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn a_spare_runs_only_when_asked_and_ends_with_its_launcher() {
    let mut world = World::new(Confinement::Bubblewrap);
    let mut job = world.job("echo ran >> runs; cat file -; echo \"$NAME\"; exit 3");
    let launcher = with_a_spare(&mut world, &job).await;
    let spare = shells(&job);
    fs::write(job.dir.join("file"), "new ").unwrap();
    job.stdin = b"one\ntwo\n".into();
    let exit = run(&launcher, &job).await;
    assert_eq!((&*exit.output, exit.ending), ("new one\ntwo\n\n", omh_process::Ending::Exited(3)));
    assert!(!shells(&job).contains(&spare[0]), "it was not the spare that ran");

    job.env.push(("NAME".into(), Some("other".into())));
    assert_eq!(run(&launcher, &job).await.output, "new one\ntwo\nother\n");
    drop(launcher);
    assert_eq!((shells(&job).len(), read(job.dir.join("runs")).lines().count()), (0, 4));
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn a_folder_that_was_replaced_is_confined_as_before() {
    for folder in ["code/checkout", "code", "state/slot"] {
        let mut world = World::new(Confinement::Bubblewrap);
        let job = world.job("echo x > made; echo x > ~/code/checkout/forged");
        let launcher = with_a_spare(&mut world, &job).await;
        fs::rename(world.home(folder), world.root.join("old")).unwrap();
        fs::create_dir(world.home(folder)).unwrap();
        if folder == "code" {
            fs::rename(world.root.join("old/checkout"), world.home("code/checkout")).unwrap();
        }
        let _ = fs::remove_file(job.dir.join("made"));
        assert!(!run(&launcher, &job).await.success(), "{folder}");
        assert!(job.dir.join("made").exists() && !world.home("code/checkout/forged").exists());
    }
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn a_spare_that_has_ended_is_not_taken_for_the_job() {
    let mut world = World::new(Confinement::Bubblewrap);
    let job = world.job("echo fine");
    let launcher = with_a_spare(&mut world, &job).await;
    let spare = shells(&job)[0].to_string();
    assert!(
        std::process::Command::new("sh")
            .args(["-c", "kill $0", &spare])
            .status()
            .unwrap()
            .success()
    );
    let is_there =
        |it: fs::DirEntry| it.path().join("cwd").read_link().is_ok_and(|it| it == job.dir);
    while fs::read_dir("/proc").unwrap().flatten().any(is_there) {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    let exit = run(&launcher, &job).await;
    assert!(exit.success() && exit.output == "fine\n", "{exit:?}");
}
