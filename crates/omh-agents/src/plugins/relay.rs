//! The process that stands between a read-only role and a plugin.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use omh_core::Fault;

use crate::{Route, ToolFilter};

/// The longest message, in bytes. A screenshot is one.
const LONGEST_LINE: u64 = 64 << 20;

/// Runs the MCP server `command`, and passes messages between it and an agent through a
/// [`ToolFilter`] with `rules`, until the server ends.
///
/// The server inherits this process's environment and confinement, which are the role's.
pub fn relay_observing(
    rules: Vec<String>,
    command: &[String],
    from_agent: impl Read + Send + 'static,
    to_agent: impl Write + Send + 'static,
) -> Result<(), Fault> {
    let program = command.first().map(String::as_str).unwrap_or_default();
    let failed = |error: io::Error| {
        Fault::new(format!("The MCP server `{program}` failed: {error}."), "See `omh doctor`.")
    };
    let mut server = Command::new(program);
    server.args(command.iter().skip(1)).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = server.spawn().map_err(failed)?;
    let pipes = server.stdin.take().zip(server.stdout.take());
    let (mut to_server, from_server) =
        pipes.ok_or_else(|| failed(io::ErrorKind::BrokenPipe.into()))?;

    let shared = Arc::new(Mutex::new((ToolFilter::new(rules), to_agent)));
    let inbound = shared.clone();
    // When this ends, so does the server's input, which is its sign to stop.
    std::thread::spawn(move || {
        each_line(from_agent, |line| {
            let mut held = inbound.lock().unwrap_or_else(PoisonError::into_inner);
            match held.0.inbound(&line) {
                Route::Agent(refusal) => send(&mut held.1, refusal),
                Route::Server(message) => {
                    // A server that is slow to read must still be heard.
                    drop(held);
                    send(&mut to_server, message)
                }
                Route::Dropped => Ok(()),
            }
        })
    });
    let relayed = each_line(from_server, |line| {
        let (filter, to_agent) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        send(to_agent, filter.outbound(line))
    });
    if relayed.is_err() {
        let _ = server.kill();
    }
    match relayed.and(server.wait()).map_err(failed)? {
        status if status.success() => Ok(()),
        status => Err(failed(io::Error::other(status.to_string()))),
    }
}

fn each_line(from: impl Read, mut take: impl FnMut(String) -> io::Result<()>) -> io::Result<()> {
    let mut from = BufReader::new(from);
    loop {
        let mut line = Vec::new();
        match from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            LONGEST_LINE => return Err(io::Error::other("a message is over 64 MiB")),
            _ => take(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())?,
        }
    }
}

fn send(to: &mut impl Write, message: String) -> io::Result<()> {
    to.write_all((message + "\n").as_bytes()).and_then(|()| to.flush())
}
