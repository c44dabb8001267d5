//! One message that both Slack and ntfy take.

use omh_core::Fault;
use omh_core::text::head_and_tail;
use omh_validator::visible;
use serde_json::Value;
use ureq::http::Request;

use crate::http;

/// ntfy turns a longer message into an attachment.
const LONGEST: usize = 3500;

/// Posts `event` to `url`, with `message` under `title`.
pub async fn post_to_webhook(
    url: &str,
    mut event: Value,
    title: &str,
    message: &str,
) -> Result<(), Fault> {
    let message = head_and_tail(&visible(&omh_validator::redact(message)), LONGEST);
    // Slack reads `text`, in which these three would make links and mentions.
    let text = format!("{title}\n{message}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    (event["text"], event["title"], event["message"]) = (text.into(), title.into(), message.into());
    // With these, ntfy shows two fields in place of the whole body.
    let request = Request::post(url)
        .header("x-template", "yes")
        .header("x-title", "{{.title}}")
        .header("x-message", "{{.message}}");
    let why = match http::send(&http::agent(), request, Some(&event)).await {
        Ok(reply) if reply.is_ok() => return Ok(()),
        Ok(reply) => format!("{} {}", reply.status, reply.complaint()),
        Err(why) => why,
    };
    Err(Fault::new(format!("The webhook failed: {why}."), "Check its address."))
}
