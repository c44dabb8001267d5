"""A Harbor environment that needs no Docker: the host's programs, on a root folder of its own."""

import asyncio
import os
import shutil
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type():
        return "bubblewrap"

    def _validate_definition(self):
        pass

    def _at(self, path):
        return self.trial_paths.trial_dir / "root" / str(path).lstrip("/")

    async def start(self, force_build):
        for folder in (
            "app",
            "root",
            "srv",
            "tmp",
            "logs/agent",
            "logs/verifier",
            "logs/artifacts",
        ):
            self._at(folder).mkdir(parents=True)
        await self.upload_dir(self.environment_dir, "/task")
        result = await self.exec("[ ! -e /task/setup.sh ] || sh -e /task/setup.sh")
        assert result.return_code == 0, result

    async def stop(self, delete):
        shutil.rmtree(self._at("/"))

    async def upload_file(self, source_path, target_path):
        try:
            os.link(source_path, self._at(target_path))  # A debug build is large.
        except OSError:
            shutil.copy(source_path, self._at(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._at(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self._at(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._at(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        binds = {it: it for it in ("/usr", "/bin", "/lib", "/lib64", "/etc")}
        binds["/fixtures"] = Path(__file__).parents[2] / "fixtures/agents"
        binds["/node_modules"] = Path(os.environ["OMH_TEST_AGENTS"]).parent
        binds["/node/node"] = os.environ["OMH_TEST_NODE"]
        process = await asyncio.create_subprocess_exec(
            *("bwrap", "--bind", self._at("/"), "/", "--dev", "/dev", "--proc", "/proc"),
            *(word for inside, it in binds.items() for word in ("--ro-bind-try", it, inside)),
            *("--chdir", cwd or "/app", "bash", "-c", command),
            env={"PATH": "/node_modules/.bin:/node:/usr/bin:/bin", "HOME": "/root"}
            | (self._merge_env(env) or {}),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        # As with Docker, a cancelled command goes on running.
        out, err = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=out.decode(), stderr=err.decode(), return_code=process.returncode)
