//! Turns a call into its job's prompt, variables, limits and confinement.

use std::io::Write;

use omh_core::Fault;
use omh_process::Job;

use crate::files::unwritable;
use crate::launch::{absolute, request_path, set};
use crate::{Call, mcp};

/// Gives `job` the prompt, variables, limits and confinement of `call`.
pub(crate) fn prepare(mut job: Job, call: &Call) -> Result<Job, Fault> {
    let request = request_path(call);
    // An earlier call could have left a link there.
    let _ = std::fs::remove_file(&request);
    let written = serde_json::to_vec(&call.request).map_err(std::io::Error::from);
    written
        .and_then(|json| std::fs::File::create_new(&request)?.write_all(&json))
        .map_err(|it| unwritable(&call.scratch, &it))?;

    job.env.extend(call.env.iter().cloned());
    set(&mut job, "OMH_ROLE", call.request.role.as_str());
    set(&mut job, "OMH_REQUEST", request);
    job.stdin = call.prompt.clone().into_bytes();
    job.log.clone_from(&call.transcript);
    job.limits = call.limits;
    job.access.clone_from(&call.access);
    if let Some(access) = &mut job.access {
        access.protected.extend((!call.request.role.writes()).then(|| ".".into()));
        access.writable.push(absolute(&call.scratch));
        access.readable.extend(call.rules.as_deref().map(absolute));
    }
    if !call.mcp_servers.is_empty() {
        mcp::pass_variables(&mut job, call);
    }
    Ok(job)
}
