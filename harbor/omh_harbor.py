"""omh as an agent for Harbor, the runner of Terminal-Bench. See docs/eval.md."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Any, Literal

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.installed.claude_code import ClaudeCode
from harbor.agents.installed.codex import Codex
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Agent, FinalMetrics, Metrics, Step, Trajectory

ROOT = "/installed-agent/omh"
OMH = f"OMH_HOME={ROOT}/state {ROOT}/bin/omh -C {ROOT}/project"
INNER: dict[str, type[BaseInstalledAgent]] = {"claude": ClaudeCode, "codex": Codex}
GOAL = """{instruction}

The work is the state of this machine. Its working folder is `{folder}`, and relative paths above \
start there. Roles and checks start in an empty scratch repository of omh's: put nothing in it, \
and use absolute paths or `cd`. Only that repository is closed to git commands.

omh ends every process that a role starts. To leave a server running, start it with \
`{root}/bin/keep 'COMMAND'`, which runs it from the current folder and names its log.
"""


class Options(InstalledAgentOptions):
    binary: str = "omh"
    inner: Literal["claude", "codex"] = "claude"
    inner_version: str | None = None
    agent_command: str | None = None
    max_cost: float | None = None
    max_rounds: int | None = None
    max_time: str | None = None


class Omh(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True)
    options_model = Options
    options: Options

    @staticmethod
    def name() -> str:
        return "omh"

    def get_version_command(self) -> str:
        return f"{ROOT}/bin/omh --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("omh ")

    def _inner(self) -> BaseInstalledAgent:
        return INNER[self.options.inner](
            self.logs_dir,
            model_name=self.model_name,
            version=self.options.inner_version,
            extra_env=self.extra_env,
            logger=self.logger,
        )

    async def install(self, environment: BaseEnvironment) -> None:
        await self.ensure_system_dependencies(environment, ("git",))
        if not self.options.agent_command:
            await self._inner().install(environment)

    async def configure(self, environment: BaseEnvironment) -> None:
        binary = shutil.which(self.options.binary)
        if not binary:
            raise RuntimeError(f"Cannot run {self.options.binary}. Name omh with --ak binary=PATH.")
        await self.exec_as_root(environment, f"mkdir -p {ROOT}/bin && chmod 1777 {ROOT}")
        await environment.upload_file(Path(binary).resolve(), f"{ROOT}/bin/omh")
        for script in Path(__file__).with_name("bin").glob("*.sh"):
            await environment.upload_file(script, f"{ROOT}/bin/{script.stem}")
        await self.exec_as_root(environment, f"chmod 755 {ROOT}/bin/*")
        # A binary that does not suit the image should fail here, and not as a lost task.
        await self.exec_as_agent(environment, self.get_version_command())
        # The task's folder may have no repository, or one whose state is what is verified.
        await self.exec_as_agent(environment, f"git init -q {ROOT}/project")

    @with_prompt_template
    async def run(
        self, instruction: str, environment: BaseEnvironment, context: AgentContext
    ) -> None:
        folder = (await self.exec_as_agent(environment, "pwd")).stdout.strip()
        goal = self.logs_dir / "goal.md"
        goal.write_text(GOAL.format(instruction=instruction, folder=folder, root=ROOT), "utf-8")
        goal.chmod(0o644)
        await environment.upload_file(goal, f"{ROOT}/goal.md")

        options = self.options
        flags = {
            "goal-file": f"{ROOT}/goal.md",
            "agent": None if options.agent_command else options.inner,
            "agent-command": options.agent_command,
            "model": self.model_name and self.model_name.split("/", 1)[-1],
            "max-cost": options.max_cost,
            "max-rounds": options.max_rounds,
            "max-time": options.max_time,
        }
        words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        keys = {} if options.agent_command else dict(self._inner().model_connection.env)
        logs = shlex.quote(str(self.environment_logs_dir))
        try:
            command = f"bash {ROOT}/bin/start {ROOT} {logs} {shlex.join(words)}"
            await self.exec_as_agent(environment, command, env=keys)
        finally:
            # Harbor's timeout leaves omh running, and spending, while the verifier looks.
            await environment.exec(
                f"{OMH} stop; {OMH} status --json >{logs}/status.json; "
                f"{ROOT}/bin/remember {ROOT}; cat {ROOT}/journals/* >{logs}/journal.jsonl; "
                f"cp -R {ROOT}/state/projects/*/transcripts {logs}",
                timeout_sec=60,
            )

    def populate_context_post_run(self, context: AgentContext) -> None:
        status = next(iter(self._read("status.json", whole=True)), {})
        usage = (status.get("run") or {}).get("usage", {})
        context.n_input_tokens = usage.get("input_tokens")
        context.n_cache_tokens = usage.get("cached_tokens")
        context.n_output_tokens = usage.get("output_tokens")
        context.cost_usd = usage.get("cost_usd")
        context.metadata = {key: status.get(key) for key in ("outcome", "rounds", "cost")}

        goal = self.logs_dir / "goal.md"
        if not goal.exists():
            return
        steps = [Step(step_id=1, source="user", message=goal.read_text("utf-8"))]
        for event in self._read("journal.jsonl"):
            if step := _step(len(steps) + 1, event):
                steps.append(step)
        trajectory = Trajectory(
            session_id=self.session_id,
            agent=Agent(
                name="omh", version=self.version() or "unknown", model_name=self.model_name
            ),
            steps=steps,
            notes="An agent step is one whole call of a role. Its tool calls are in transcripts/.",
            final_metrics=FinalMetrics(
                total_prompt_tokens=context.n_input_tokens,
                total_cached_tokens=context.n_cache_tokens,
                total_completion_tokens=context.n_output_tokens,
                total_cost_usd=context.cost_usd,
                total_steps=len(steps),
            ),
        )
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict()))

    def _read(self, name: str, whole: bool = False) -> list[dict[str, Any]]:
        """The JSON objects of a log, up to where a killed omh left it torn or missing."""
        found = []
        try:
            data = (self.logs_dir / name).read_bytes()
            for part in [data] if whole else data.splitlines():
                found.append(json.loads(part))
        except (OSError, ValueError) as error:
            self.logger.warning("Cannot read all of %s: %s", name, error)
        return found


def _step(number: int, event: dict[str, Any]) -> Step | None:
    match event.get("event"):
        case "call-ended":
            usage = event["usage"]
            return Step(
                step_id=number,
                source="agent",
                message=json.dumps(event["reply"], ensure_ascii=False)
                if event.get("reply")
                else "",
                metrics=Metrics(
                    prompt_tokens=usage["input_tokens"],
                    cached_tokens=usage.get("cached_tokens"),
                    completion_tokens=usage["output_tokens"],
                    cost_usd=usage["cost_usd"],
                ),
                extra={"role": event["role"], "transcript": event["key"]},
            )
        case "gated":
            return Step(step_id=number, source="system", message=json.dumps(event["report"]))
        case "run-ended":
            message = f"{event['outcome']}: {event['reason']}"
            return Step(step_id=number, source="system", message=message)
    return None
