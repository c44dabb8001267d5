//! The servers that omh knows.

use omh_core::{Fault, Preset};

use crate::Host;

const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

pub(super) struct Recipe {
    pub(super) about: &'static str,
    program: &'static str,
    /// The npm package, at the version that was tested.
    package: &'static str,
    pub(super) observe: &'static [&'static str],
}

/// Playwright marks opening a page as acting, and saving a file as observing. A judge needs the
/// first, and must not do the second.
const BROWSER: Recipe = Recipe {
    about: "a headless browser, which can open and use any page that this machine can reach",
    program: "playwright-mcp",
    package: "@playwright/mcp@0.0.86",
    observe: &[
        "browser_navigate url=http://*|https://*",
        "browser_console_messages filename=",
        "browser_find filename=",
        "browser_network_requests filename=",
        "browser_snapshot filename=",
        "browser_take_screenshot filename=",
        "browser_wait_for",
    ],
};

const COMPUTER_USE: Recipe = Recipe {
    about: "your screen, mouse and keyboard, and so all that you can do at this desktop",
    program: "computer-use-mcp",
    package: "computer-use-mcp@1.8.0",
    observe: &["computer action=get_screenshot|get_cursor_position"],
};

/// What `preset` lets an agent do.
pub fn about(preset: Preset) -> &'static str {
    recipe(preset).about
}

pub(super) fn recipe(preset: Preset) -> &'static Recipe {
    if preset == Preset::Browser { &BROWSER } else { &COMPUTER_USE }
}

/// What runs `preset` on this machine: its installed program, or else its package.
pub(super) fn command(preset: Preset, host: &Host) -> Result<Vec<String>, Fault> {
    let Recipe { program, package, .. } = recipe(preset);
    let start = match host.find(program) {
        Some(_) => vec![*program],
        None => vec!["npx", "--yes", "--prefer-offline", package],
    };
    let mut words: Vec<_> = start.into_iter().map(str::to_owned).collect();
    if preset == Preset::Browser {
        let browser = BROWSERS.iter().find_map(|it| host.find(it)).ok_or_else(|| {
            Fault::new("The browser plugin finds no Chromium or Chrome.", "Install one of them.")
        })?;
        // Told of the client's roots, it would keep its logs in the role's tree.
        let flags = ["--headless", "--isolated", "--ignore-roots", "--file-paths=absolute"];
        words.extend(flags.map(str::to_owned));
        words.push(format!("--executable-path={}", browser.display()));
        // Chromium does not start as root otherwise.
        words.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".to_owned()));
    }
    Ok(words)
}
