//! Following a running job to its end.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::helper::{Keeper, Pipes};
use crate::lines::{Piece, Splitter};
use crate::record::Record;
use crate::watchdog::Watchdog;
use crate::{Ending, Exit, Job, Stream, Watcher};

const CHUNK: usize = 64 << 10;
/// Enough reads to empty the largest pipe. More can come only from outside the job.
const LAST_READS: usize = 64;

pub(crate) async fn supervise(
    keeper: &mut Keeper,
    Pipes { stdout, stderr }: Pipes,
    job: &Job,
    record: Record,
    watcher: &mut dyn Watcher,
) -> io::Result<Exit> {
    let watchdog = Watchdog::new(job.limits, Instant::now());
    let mut audience = Audience { watcher, record, watchdog };
    let mut stdout = Source::new(Stream::Stdout, stdout);
    let mut stderr = Source::new(Stream::Stderr, stderr);
    let mut verdict = None;

    let (status, excess) = loop {
        tokio::select! {
            count = stdout.read(), if stdout.open => stdout.deliver(count, &mut audience),
            count = stderr.read(), if stderr.open => stderr.deliver(count, &mut audience),
            over = keeper.wait() => break over?,
            () = tokio::time::sleep(audience.watchdog.pause()), if verdict.is_none() => {}
        }
        audience.watchdog.advance(Instant::now());
        if verdict.is_none() {
            verdict = audience.watchdog.verdict().inspect(|_| keeper.end());
        }
        // A flood of output must not keep the caller from cancelling.
        tokio::task::yield_now().await;
    };
    stdout.drain(&mut audience);
    stderr.drain(&mut audience);
    if let Some(excess) = excess {
        audience.take(Stream::Stderr, Piece::Lines, &format!("[ended, since it {excess}]\n"));
    }

    let Audience { record, mut watchdog, .. } = audience;
    watchdog.advance(Instant::now());
    // Whether a line was read just before the exit or just after must not change the ending.
    let verdict = verdict.or(watchdog.aborted().then_some(Ending::Aborted));
    let verdict = excess.map(Ending::Exceeded).or(verdict);
    Ok(Exit::new(verdict.unwrap_or(ending_of(status)), record.finish(), watchdog.elapsed()))
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or(Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited)
}

/// Everything that takes a job's output.
struct Audience<'a> {
    watcher: &'a mut dyn Watcher,
    record: Record,
    watchdog: Watchdog,
}

impl Audience<'_> {
    fn take(&mut self, stream: Stream, piece: Piece, text: &str) {
        self.record.push(text);
        let mut show = |line: &str| self.watchdog.follow(self.watcher.line(stream, line));
        match piece {
            Piece::Lines => text.lines().for_each(show),
            Piece::LongStart => show(&format!("{text} [... line cut ...]")),
            Piece::LongRest => {}
        }
    }
}

/// One of a job's output pipes.
struct Source<P> {
    stream: Stream,
    pipe: P,
    open: bool,
    buffer: Vec<u8>,
    splitter: Splitter,
}

impl<P: AsyncRead + AsFd + Unpin> Source<P> {
    fn new(stream: Stream, pipe: P) -> Self {
        Self { stream, pipe, open: true, buffer: vec![0; CHUNK], splitter: Splitter::default() }
    }

    /// Fills the buffer and returns how far, which is 0 at the end. Safe to cancel.
    async fn read(&mut self) -> usize {
        self.pipe.read(&mut self.buffer).await.unwrap_or(0)
    }

    fn deliver(&mut self, count: usize, audience: &mut Audience<'_>) {
        audience.watchdog.advance(Instant::now());
        let mut emit = |piece, text: &str| audience.take(self.stream, piece, text);
        if count == 0 {
            self.open = false;
            self.splitter.flush(&mut emit);
        } else {
            self.splitter.push(&self.buffer[..count], &mut emit);
            audience.watchdog.heard();
        }
    }

    /// Delivers what a job that is over left in the pipe. It never waits, since a process outside
    /// the job, such as a shared ssh connection, may have been handed the other end.
    fn drain(&mut self, audience: &mut Audience<'_>) {
        for _ in 0..LAST_READS {
            match rustix::io::read(&self.pipe, &mut self.buffer[..]) {
                Ok(count @ 1..) => self.deliver(count, audience),
                _ => break,
            }
        }
        self.deliver(0, audience);
    }
}
