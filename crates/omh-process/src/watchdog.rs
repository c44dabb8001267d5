//! Deciding when a job has had its time.

use std::time::{Duration, Instant};

use crate::{Ending, Flow, Limits};

/// The longest that the watchdog goes without looking at the clock.
const TICK: Duration = Duration::from_millis(500);
/// A longer gap between two looks was sleep or suspension, and counts only this much.
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// How long a job may run on after its result.
const LINGER: Duration = Duration::from_secs(3);

/// Every time here is time awake since the job started.
pub(crate) struct Watchdog {
    limits: Limits,
    last_look: Instant,
    elapsed: Duration,
    last_heard: Duration,
    finished: Option<Duration>,
    busy: bool,
    aborted: bool,
}

impl Watchdog {
    pub(crate) fn new(limits: Limits, now: Instant) -> Self {
        Self {
            limits,
            last_look: now,
            elapsed: Duration::ZERO,
            last_heard: Duration::ZERO,
            finished: None,
            busy: false,
            aborted: false,
        }
    }

    pub(crate) fn advance(&mut self, now: Instant) {
        self.elapsed += now.duration_since(self.last_look).min(LONGEST_GAP);
        self.last_look = now;
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.elapsed
    }

    pub(crate) fn aborted(&self) -> bool {
        self.aborted
    }

    /// Notes that the job printed something, if only a dot.
    pub(crate) fn heard(&mut self) {
        self.last_heard = self.elapsed;
    }

    /// Notes what the watcher made of a line.
    pub(crate) fn follow(&mut self, flow: Flow) {
        self.busy = flow == Flow::Busy;
        match flow {
            Flow::Finished => self.finished = self.finished.or(Some(self.elapsed)),
            Flow::Abort => self.aborted = true,
            Flow::Continue | Flow::Busy => {}
        }
    }

    /// Why the job must end now, if it must.
    pub(crate) fn verdict(&self) -> Option<Ending> {
        self.next_deadline().filter(|(at, _)| *at <= self.elapsed).map(|(_, ending)| ending)
    }

    /// How long to wait before the next look.
    pub(crate) fn pause(&self) -> Duration {
        self.next_deadline().map_or(TICK, |(at, _)| at.saturating_sub(self.elapsed).min(TICK))
    }

    fn next_deadline(&self) -> Option<(Duration, Ending)> {
        if self.aborted {
            return Some((Duration::ZERO, Ending::Aborted));
        }
        // A result that is in is never lost to a limit.
        if let Some(finished) = self.finished {
            return Some((finished + LINGER, Ending::Lingered));
        }
        let total = self.limits.total.map(|total| (total, Ending::TimedOut));
        let idle = self.limits.idle.filter(|_| !self.busy);
        let idle = idle.map(|idle| (self.last_heard.saturating_add(idle), Ending::Idle));
        total.into_iter().chain(idle).min_by_key(|(at, _)| *at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug)]
    enum Step {
        Awake(u64),
        Asleep(u64),
        Line(Flow),
    }
    use Step::{Asleep, Awake, Line};

    #[test]
    fn verdicts() {
        let rows: &[(&[Step], Option<Ending>)] = &[
            (&[Awake(9)], None),
            (&[Awake(10)], Some(Ending::Idle)),
            (&[Awake(9), Line(Flow::Continue), Awake(9)], None),
            (&[Awake(1), Asleep(8 * 3600), Awake(1)], None),
            (&[Asleep(8 * 3600), Awake(10)], Some(Ending::Idle)),
            (&[Line(Flow::Busy), Awake(59)], None),
            (&[Line(Flow::Busy), Awake(60)], Some(Ending::TimedOut)),
            (&[Line(Flow::Busy), Line(Flow::Continue), Awake(10)], Some(Ending::Idle)),
            (&[Line(Flow::Busy), Awake(59), Line(Flow::Finished), Awake(2)], None),
            (
                &[Line(Flow::Finished), Awake(2), Line(Flow::Finished), Awake(1)],
                Some(Ending::Lingered),
            ),
            (&[Line(Flow::Abort), Line(Flow::Continue)], Some(Ending::Aborted)),
        ];
        let seconds = Duration::from_secs;
        for (steps, expected) in rows {
            let mut now = Instant::now();
            let mut dog = Watchdog::new(Limits::new(Some(seconds(60)), Some(seconds(10))), now);
            for step in *steps {
                let gaps = match *step {
                    Awake(time) => (0..time).map(|_| 1).collect(),
                    Asleep(time) => vec![time],
                    Line(flow) => {
                        dog.heard();
                        dog.follow(flow);
                        Vec::new()
                    }
                };
                for gap in gaps {
                    now += seconds(gap);
                    dog.advance(now);
                }
            }
            assert_eq!(dog.verdict(), *expected, "{steps:?}");
        }
    }
}
