//! Messages for the roles.

use jiff::Timestamp;
use omh_engine::new_id;
use omh_workspace::disk::write_state;
use omh_workspace::{Checkout, Error, Result};

use crate::typed::typed_text;

const MOST_MESSAGES: usize = 100;

/// Leaves a message for the next role to start.
pub fn say(checkout: &Checkout, text: &str) -> Result<()> {
    let file = format!("inbox/{}.txt", new_id('M', Timestamp::now()));

    if checkout.inbox().len() + omh_engine::waiting_messages(&checkout.state)?.len()
        >= MOST_MESSAGES
    {
        let cause = format!("{MOST_MESSAGES} messages already wait for a role to act on them.");
        return Err(Error::usage(cause, "`omh run` has them heard."));
    }
    Ok(write_state(&checkout.state.join(file), &typed_text("The message", text)?)?)
}
