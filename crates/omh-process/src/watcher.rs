//! Following a job's output while it runs.

/// One of a job's two output streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a process has two")]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// What a [`Watcher`] makes of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// Nothing special.
    #[default]
    Continue,
    /// A tool call is running: until the next line, silence is not idleness.
    Busy,
    /// The result is in: end the job unless it exits within three seconds.
    Finished,
    /// End the job now.
    Abort,
}

/// Reads a job's output line by line. `()` ignores it, and a closure works too.
pub trait Watcher: Send {
    /// Takes one line, unredacted and without its line ending. Invalid UTF-8 is replaced, and a
    /// line over 8 MiB is cut to its first MiB.
    fn line(&mut self, stream: Stream, line: &str) -> Flow;
}

impl Watcher for () {
    fn line(&mut self, _: Stream, _: &str) -> Flow {
        Flow::Continue
    }
}

impl<F: FnMut(Stream, &str) -> Flow + Send> Watcher for F {
    fn line(&mut self, stream: Stream, line: &str) -> Flow {
        self(stream, line)
    }
}
