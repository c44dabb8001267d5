//! A run as it happens, on stderr: live lines on a terminal, and plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use omh_app::{Banner, Line, Live, Tone};
use omh_core::{Event, Id};
use omh_engine::Observer;
use omh_validator::visible;

use crate::output::DIM;
use crate::render;
use crate::watch::{job_line, stream_line};

/// In a log file, what an agent is doing is worth a line this often.
const ACTIVITY_EVERY: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(120);
const JOBS_SHOWN: usize = 8;

#[derive(Clone)]
pub(crate) struct Progress(Arc<Mutex<Screen>>);

struct Screen {
    bar: Option<ProgressBar>,
    run: Live,
    started: Instant,
    last_line: Instant,
    /// Whether rounds have been in flight together, so that a line must say which is its own.
    is_parallel: bool,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let (now, run) = (Instant::now(), Live::default());
        let screen = Screen { bar: None, run, started: now, last_line: now, is_parallel: false };
        Self(Arc::new(Mutex::new(screen)))
    }

    pub(crate) fn observer(&self) -> Observer {
        let progress = self.clone();
        Arc::new(move |event, round| progress.screen().show(event, round))
    }

    pub(crate) fn begin(&self, banner: &Banner) {
        let mut screen = self.screen();
        screen.run = Live::new(banner);
        let _ = writeln!(anstream::stderr(), "{}", visible(&render::banner(banner)));
        if std::io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{spinner} {msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            screen.bar = Some(ProgressBar::new_spinner().with_style(style));
            let screen = Arc::downgrade(&self.0);
            std::thread::spawn(move || Self::animate(&screen));
        }
    }

    pub(crate) fn end(&self) {
        self.screen().bar.take().inspect(|bar| bar.finish_and_clear());
        let _ = writeln!(anstream::stderr());
    }

    fn animate(screen: &Weak<Mutex<Screen>>) {
        while screen.upgrade().is_some_and(|it| Self(it).screen().redraw()) {
            std::thread::sleep(TICK);
        }
    }

    fn screen(&self) -> MutexGuard<'_, Screen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Screen {
    fn show(&mut self, event: &Event, round: Option<&Id>) {
        let lines = self.run.hear(event, round);
        self.is_parallel |= self.run.jobs.iter().filter(|it| it.round.is_some()).count() > 1;
        let is_worth_a_line = match event {
            // The banner and the report say as much.
            Event::RunStarted { .. } | Event::RunEnded { .. } => false,
            Event::CallStarted { .. } | Event::Activity { .. } => self.bar.is_none(),
            _ => true,
        };
        for line in lines.iter().filter(|_| is_worth_a_line) {
            if line.tone != Tone::Activity || self.last_line.elapsed() > ACTIVITY_EVERY {
                self.print(line);
            }
        }
    }

    fn print(&mut self, line: &Line) {
        self.last_line = Instant::now();
        let text = format!("{DIM}{}{DIM:#} {}", self.meter(), stream_line(line, self.is_parallel));
        let write = || writeln!(anstream::stderr(), "{text}");
        // A closed terminal is no reason to give up the night's work.
        let _ = self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }

    /// Draws the live lines, and says whether there still are any.
    fn redraw(&self) -> bool {
        let Some(bar) = &self.bar else { return false };
        let jobs = self.run.jobs.iter().map(|it| visible(&job_line(it)).into_owned()).collect();
        let mut lines = render::some_of(jobs, JOBS_SHOWN);
        let meter = self.meter() + if self.run.paused.is_some() { " waiting" } else { "" };
        match &mut lines[..] {
            [only] => *only = format!("{meter} {only}"),
            _ => lines.insert(0, meter),
        }
        let width = usize::from(console::Term::stderr().size().1).saturating_sub(3).max(1);
        let fitted: Vec<_> = lines.iter().map(|it| console::truncate_str(it, width, "…")).collect();
        bar.set_message(fitted.join("\n  "));
        bar.tick();
        true
    }

    fn meter(&self) -> String {
        let seconds = self.started.elapsed().as_secs();
        format!(
            "{}:{:02}:{:02} {:>5}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            render::cost_so_far(&self.run).as_deref().unwrap_or("-")
        )
    }
}
