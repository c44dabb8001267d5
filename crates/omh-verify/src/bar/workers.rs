//! Threads with room for deep syntax trees.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Builder};

use omh_core::Fault;

/// Reserved, and used only as far as the code is nested.
const STACK: usize = 512 << 20;
const MAX_THREADS: usize = 8;

fn failure(cause: impl std::fmt::Display) -> Fault {
    Fault::new(
        format!("The change could not be read: {cause}."),
        "Please report this, with the change.",
    )
}

/// `work` done for each of `items`, in their order.
pub(super) fn each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Result<Vec<R>, Fault> {
    let next = AtomicUsize::new(0);
    let share = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let count =
        thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(items.len());
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count)
            .map(|_| Builder::new().stack_size(STACK).spawn_scoped(scope, share))
            .collect();
        let shares: Vec<_> = threads
            .into_iter()
            .map(|it| it.map_err(failure)?.join().map_err(|_| failure("omh has a fault")))
            .collect();
        let mut results: Vec<_> =
            shares.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        results.sort_by_key(|it| it.0);
        Ok(results.into_iter().map(|it| it.1).collect())
    })
}
