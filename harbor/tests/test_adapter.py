"""Real Harbor and real omh, with a scripted model and only a loopback network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harbor.utils.trajectory_validator import TrajectoryValidator

HERE = Path(__file__).resolve().parent
KEY = "dummy-key-that-no-log-may-hold"
PASS = {"verdict": "pass", "criteria": [{"id": "C1", "status": "pass", "evidence": "seen"}]}
PLAN = {"tasks": [{"title": "Greet"}], "covers_goal": True}
MODEL = [
    {"match": "You are the planner", "steps": [{"structured": PLAN}]},
    {
        "match": "You are the executor",
        "steps": [{"shell": "echo hello >/srv/greeting"}, {"structured": {"status": "done"}}],
    },
    {"match": "You are the challenger", "steps": [{"structured": {"findings": []}}]},
    {"steps": [{"structured": PASS}]},
]


def harbor(home, tasks, *flags):
    """Runs a job, and gives each task's trial folder."""
    (home / "model.json").write_text(json.dumps(MODEL))
    url = "http://127.0.0.1:8917"
    command = [
        *("sh", HERE.parents[1] / "fixtures/agents/with_model.sh", "model.json", "model.log"),
        *("env", f"ANTHROPIC_API_KEY={KEY}", f"ANTHROPIC_BASE_URL={url}"),
        *(f"OPENAI_API_KEY={KEY}", f"OPENAI_BASE_URL={url}/v1"),
        *(Path(sys.executable).with_name("harbor"), "run", "-p", HERE / tasks, "-o", "jobs"),
        *("-a", "omh_harbor:Omh", "-e", "bubblewrap:Bubblewrap", *flags),
        *("--ak", f"binary={Path(os.environ['OMH_TEST_BINARY']).resolve()}"),
    ]
    env = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(home),
        "PYTHONPATH": f"{HERE.parent}:{HERE}",
        "HARBOR_TELEMETRY": "0",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "OMH_TEST_AGENTS": os.environ["OMH_TEST_AGENTS"],
        "OMH_TEST_NODE": shutil.which("node"),
    }
    subprocess.run(command, cwd=home, env=env, stdin=subprocess.DEVNULL, check=True, timeout=180)
    return {it.parent.name.split("__")[0]: it.parent for it in home.glob("jobs/*/*/result.json")}


def check(trial, reward, outcome, exception=None):
    """Checks what holds for every trial, and gives its usage and its trajectory's steps."""
    result = json.loads((trial / "result.json").read_text())
    assert (result["exception_info"] or {}).get("exception_type") == exception, result
    assert result["agent_result"]["metadata"]["outcome"] == outcome
    assert result["verifier_result"]["rewards"] == {"reward": reward}
    assert result["agent_result"]["cost_usd"] > 0
    path, validator = trial / "agent/trajectory.json", TrajectoryValidator()
    assert validator.validate(path), validator.errors
    assert not [
        it for it in trial.parent.rglob("*") if it.is_file() and KEY.encode() in it.read_bytes()
    ]
    return result["agent_result"], json.loads(path.read_text())["steps"]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    play = "agent_command=mkdir -p /task/prompts && sh /fixtures/play.sh /task"
    return harbor(tmp_path_factory.mktemp("home"), "tasks", "--ak", play, "--ak", "max_cost=1")


def test_work_outside_any_repository_and_an_instruction_that_stays_text(trials):
    usage, steps = check(trials["machine"], 1, "mission-complete")
    figures = ("cost_usd", "n_input_tokens", "n_cache_tokens", "n_output_tokens")
    assert [usage[it] for it in figures] == [0.25, 10, 4, 5]
    roles = [it["extra"]["role"] for it in steps if it["source"] == "agent"]
    assert roles[:2] == ["planner", "executor"] and "judge" in roles
    [prompt] = trials["machine"].glob("agent/transcripts/*/executor*.prompt.md")
    assert (HERE / "tasks/machine/instruction.md").read_text() in prompt.read_text()
    assert "`/app`" in prompt.read_text()


def test_the_repository_of_a_task_is_undisturbed(trials):
    check(trials["repository"], 1, "mission-complete")


def test_a_kept_server_outlasts_omh(trials):
    check(trials["server"], 1, "mission-complete")


def test_yielding_is_no_error(trials):
    usage, steps = check(trials["failing"], 0, "budget-exhausted")
    assert usage["cost_usd"] == sum(it.get("metrics", {}).get("cost_usd", 0) for it in steps)


def test_a_timeout_stops_omh_and_reports_the_cost(trials):
    usage, _ = check(trials["slow"], 1, "cancelled", "AgentTimeoutError")
    assert usage["cost_usd"] == 0.25


@pytest.mark.parametrize(
    ("inner", "model"), [("claude", "anthropic/claude-sonnet-4-5"), ("codex", "openai/gpt-6.1-sol")]
)
def test_a_real_cli(tmp_path, inner, model):
    trials = harbor(
        tmp_path, "tasks/machine", "-m", model, "--ak", f"inner={inner}", "--ak", "max_time=40s"
    )
    check(trials["machine"], 1, "mission-complete")
