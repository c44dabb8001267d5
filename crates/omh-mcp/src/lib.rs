//! omh as a Model Context Protocol server, for a person's own agent.
//!
//! Each tool is one call of [`App`], and answers with what the command of that name prints for
//! `--json`. No tool approves anything. Inside one of omh's own roles it offers only the tools that
//! read, and `ask`.
//!
//! ```no_run
//! # async fn example() -> Result<(), omh_app::Error> {
//! omh_mcp::serve(omh_app::App::new(".", std::env::vars_os())).await
//! # }
//! ```

mod tools;

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use omh_app::{App, Error};
use omh_core::Fault;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

const LONGEST_SILENCE: Duration = Duration::from_secs(10);

const INSTRUCTIONS: &str = "omh keeps this project's queue, verifies work and commits it. To \
    continue the work, call `next`, do that task in the checkout, then call `submit`.";

/// Serves `app` on stdin and stdout, until the client closes them.
pub async fn serve(app: App) -> Result<(), Error> {
    let broken = |why: String| {
        let cure = "It is for an agent to start: see `omh mcp register`.";
        Fault::new(format!("The MCP connection failed: {why}."), cure)
    };
    let service = Server(app).serve(rmcp::transport::stdio()).await;
    let service = service.map_err(|error| broken(error.to_string()))?;
    service.waiting().await.map(drop).map_err(|error| broken(error.to_string()).into())
}

/// Reports progress until it is dropped, since a client ends a call that is silent for long.
async fn keep_alive(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return pending().await };
    let mut waited = Duration::ZERO;
    loop {
        let pause = waited.clamp(Duration::from_secs(1), LONGEST_SILENCE);
        tokio::time::sleep(pause).await;
        waited += pause;
        let mut progress = ProgressNotificationParam::new(token.clone(), waited.as_secs_f64());
        progress.message = Some(format!("omh has been at work for {}s.", waited.as_secs()));
        // A client that has gone cancels the call.
        let _ = context.peer.notify_progress(progress).await;
    }
}

struct Server(App);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("omh", env!("CARGO_PKG_VERSION")));
        if self.0.is_in_role() { config } else { config.with_instructions(INSTRUCTIONS) }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::offered(&self.0)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = &*request.name;
        if !tools::offered(&self.0).iter().any(|it| it.name == name) {
            return Err(ErrorData::invalid_params(format!("There is no tool `{name}`."), None));
        }
        // Dropping a call ends its checks and agents, and loses nothing.
        let call =
            Box::pin(tools::call(&self.0, name, request.arguments.unwrap_or_default().into()));
        let call = async {
            tokio::select! {
                answer = call => answer,
                never = keep_alive(&context) => match never {},
            }
        };
        let result = match context.ct.run_until_cancelled(call).await {
            Some(Ok(answer)) => {
                CallToolResult::success(vec![ContentBlock::text(answer.to_string())])
            }
            Some(Err(error)) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
            None => CallToolResult::error(vec![ContentBlock::text("The call was cancelled.")]),
        };
        Ok(result.into())
    }
}
