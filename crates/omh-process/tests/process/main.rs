//! Real processes, under each confinement.
#![allow(clippy::unwrap_used, clippy::panic)]

/// Makes a test of each named `async fn(Confinement)`, for each mechanism in the brackets.
macro_rules! under {
    ([none $($more:ident)*] $($test:ident),+) => {
        under!(@ none, None, cfg(unix), $($test),+);
        under!([$($more)*] $($test),+);
    };
    ([linux] $($test:ident),+) => {
        #[cfg(target_os = "linux")]
        under!(@ bubblewrap, Bubblewrap, ignore = "needs bwrap", $($test),+);
        #[cfg(target_os = "linux")]
        under!(@ landlock, Landlock, ignore = "needs Landlock", $($test),+);
    };
    (@ $module:ident, $confinement:ident, $attribute:meta, $($test:ident),+) => {
        mod $module {
            $(
                #[tokio::test]
                #[$attribute]
                async fn $test() {
                    super::$test(omh_process::Confinement::$confinement).await;
                }
            )+
        }
    };
}

#[cfg(target_os = "linux")]
mod access;
#[cfg(target_os = "linux")]
mod home;
mod launch;
#[cfg(target_os = "linux")]
mod network;
mod output;
#[cfg(target_os = "linux")]
mod quota;
#[cfg(target_os = "linux")]
mod strays;
mod world;

/// Root passes checks that others fail, and bubblewrap confines it in another way.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bwrap, Landlock and user namespaces"]
fn all_of_it_holds_for_an_ordinary_user() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65_534;
    if !rustix::process::geteuid().is_root() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    let copy = folder.path().join("tests");
    let mut cp = std::process::Command::new("cp");
    assert!(cp.arg(std::env::current_exe().unwrap()).arg(&copy).status().unwrap().success());
    let output = std::process::Command::new(copy)
        .args(["--ignored", "bubblewrap", "landlock"])
        .env_clear()
        .envs([("PATH", "/usr/bin:/bin".as_ref()), ("TMPDIR", folder.path())])
        .current_dir(&folder)
        .uid(NOBODY)
        .gid(NOBODY)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !said.contains(" 0 passed"), "{said}");
}
