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
mod agents;
mod launch;
mod output;
#[cfg(target_os = "linux")]
mod spares;
#[cfg(target_os = "linux")]
mod strays;
mod world;
