//! Having the next step's tree made while this step waits for an agent or a check.

use std::pin::{Pin, pin};

use crate::{View, Workshop};

/// A tree that is being made. It gets on only while one of these methods is awaited.
pub(crate) struct Ahead<'a>(Option<Pin<Box<dyn Future<Output = ()> + Send + 'a>>>);

impl<'a> Ahead<'a> {
    pub(crate) fn new(workshop: &'a dyn Workshop, view: View<'a>) -> Self {
        Self(Some(workshop.expect(view)))
    }

    /// Does `work`, which comes first whenever both can go on.
    pub(crate) async fn beside<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        tokio::select! {
            biased;
            done = &mut work => done,
            () = self.finish() => work.await,
        }
    }

    pub(crate) async fn finish(&mut self) {
        if let Some(making) = &mut self.0 {
            making.await;
            self.0 = None;
        }
    }
}
