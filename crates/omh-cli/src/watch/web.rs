//! Serving the dashboard, alone or beside a run, and opening a browser on it.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::process::Stdio;
use std::time::Duration;

use clap::Args;
use omh_app::{App, Error};
use omh_web::Dashboard;
use serde_json::json;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use crate::output::Output;

/// A page that is reloaded, or has lost its connection, is back within this.
const ABSENCE: Duration = Duration::from_secs(5);

#[derive(Args, Clone, Copy)]
pub(crate) struct PageArgs {
    /// The dashboard's port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Open no browser
    #[arg(long)]
    no_open: bool,
}

#[derive(Args)]
#[command(mut_group("PageArgs", |group| group.requires("web")))]
pub(crate) struct WatchArgs {
    /// Serve the dashboard during the run
    #[arg(long)]
    web: bool,
    #[command(flatten)]
    page: PageArgs,
}

/// Where and how the address is printed.
#[derive(Clone, Copy)]
pub(crate) enum Announce {
    Plain,
    Json,
    /// On stderr.
    Aside,
}

pub(crate) struct Page {
    dashboard: Dashboard,
    opens: bool,
}

pub(super) async fn serve(app: &App, args: PageArgs, json: bool) -> Result<Output, Error> {
    let page = args.bind(app).await?;
    app.status().await?;
    let stopped = stopped();
    let _page = page.show(if json { Announce::Json } else { Announce::Plain });
    aside("The dashboard is served until you press Ctrl-C.");
    stopped.await;
    Ok(Output::nothing())
}

impl WatchArgs {
    pub(crate) async fn bind(&self, app: &App) -> Result<Option<Page>, Error> {
        Ok(if self.web { Some(self.page.bind(app).await?) } else { None })
    }
}

impl PageArgs {
    async fn bind(self, app: &App) -> Result<Page, Error> {
        let dashboard = Dashboard::serve(app.clone(), self.port.unwrap_or(0)).await?;
        Ok(Page { dashboard, opens: !self.no_open && io::stdout().is_terminal() })
    }
}

impl Page {
    pub(crate) fn show(self, how: Announce) -> Self {
        let url = self.dashboard.url();
        let is_on_disk = match how {
            Announce::Plain => announce(io::stdout(), &url),
            Announce::Json => announce(io::stdout(), &json!({"url": url}).to_string()),
            Announce::Aside => announce(io::stderr(), &url),
        };
        if is_on_disk {
            aside(
                "The address has gone into a file. An agent that finds it there can approve requests.",
            );
        }
        if self.opens {
            self.open_browser();
        }
        self
    }

    /// Gives an open page the time to hear of the run's end. True if a person may want it longer.
    pub(crate) async fn see_run_out(&self, json: bool) -> bool {
        self.dashboard.tell_of_end().await;
        self.dashboard.has_stopped_the_run()
            || self.dashboard.is_watched() && !json && io::stdout().is_terminal()
    }

    /// Serves until the page is closed, or a signal comes.
    pub(crate) async fn linger(&self) {
        let stopped = stopped();
        aside("\nThe dashboard is served until you close its page or press Ctrl-C.");
        let closed = async {
            let mut absences = 0;
            while absences < 2 {
                sleep(ABSENCE).await;
                absences = if self.dashboard.is_watched() { 0 } else { absences + 1 };
            }
        };
        tokio::select! {
            () = closed => {}
            () = stopped => {}
        }
    }

    fn open_browser(&self) {
        let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty());
        let program = match variable("BROWSER") {
            Some(program) => program,
            None if cfg!(target_os = "macos") => "open".into(),
            // With no display, `xdg-open` starts a text browser.
            None if variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_none() => return,
            None => "xdg-open".into(),
        };
        // Other processes can read a program's arguments, so the browser gets no lasting token.
        let Ok(address) = self.dashboard.single_use_url() else { return };
        let mut browser = Command::new(&program);
        browser.arg(address).process_group(0);
        browser.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Err(error) = browser.spawn() {
            aside(&format!(
                "{} did not start ({error}); open the address yourself.",
                program.display()
            ));
        }
    }
}

/// Listens from the call on, and not only once it is awaited.
fn stopped() -> impl Future<Output = ()> {
    let signals = [SignalKind::interrupt(), SignalKind::terminate()].map(signal);
    async {
        let [Ok(mut interrupt), Ok(mut terminate)] = signals else {
            return std::future::pending().await;
        };
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

/// Prints `line`, and says whether it went into a file.
fn announce(mut out: impl Write + AsFd, line: &str) -> bool {
    let _ = writeln!(out, "{line}");
    let metadata = out.as_fd().try_clone_to_owned().and_then(|it| File::from(it).metadata());
    metadata.is_ok_and(|it| it.is_file())
}

fn aside(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
