//! The sockets that are bound on this machine.

use std::fs::File;
use std::io::{BufRead, BufReader};

/// The port and inode of each socket of `protocol`, `tcp` or `udp`, that waits for others.
pub(crate) fn bound(protocol: &str) -> Vec<(u16, u64)> {
    const LISTENING: &str = "0A";
    let row = |line: String| {
        let fields: Vec<_> = line.split_whitespace().collect();
        // The kernel lists those that listen first.
        if protocol == "tcp" && *fields.get(3)? != LISTENING {
            return None;
        }
        let port = u16::from_str_radix(fields.get(1)?.rsplit(':').next()?, 16).ok()?;
        Some((port, fields.get(9)?.parse().ok()?))
    };
    let tables = ["", "6"].map(|it| File::open(format!("/proc/self/net/{protocol}{it}")));
    let lines = |table| BufReader::new(table).lines().map_while(Result::ok).skip(1);
    tables.into_iter().flatten().flat_map(|table| lines(table).map_while(row)).collect()
}
