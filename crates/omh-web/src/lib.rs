//! omh's dashboard: a live page on loopback, with everything that it needs inside the binary.
//!
//! A [`Dashboard`] serves one [`App`](omh_app::App). What the page shows and does are that app's
//! own methods, so it can watch a run in any process. Each request needs the token in the
//! dashboard's [`url`](Dashboard::url), which exists only in this process's memory.
//!
//! ```
//! # #[tokio::main]
//! # async fn main() -> Result<(), omh_app::Error> {
//! let app = omh_app::App::new("path/to/project", []);
//! let dashboard = omh_web::Dashboard::serve(app, 0).await?;
//! assert!(dashboard.url().starts_with("http://127.0.0.1:"));
//! // It is served until it is dropped.
//! # Ok(())
//! # }
//! ```

mod actions;
mod assets;
mod auth;
mod plan;
mod prose;
mod reply;
mod routes;
mod server;
mod shared;
mod stream;

pub use server::Dashboard;
