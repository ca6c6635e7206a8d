"""A copy of the consumer project that has installed the working tree from a git URL."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from evalmart.datasets.rows import rows_of
from tests.workspace import root, settled

REPOSITORY = Path(__file__).parents[2]
LIVE_IDS = [f"live-{number}" for number in range(40)]
LIVE_TRAFFIC = [root(name, answer=f"Answer {name}.") for name in LIVE_IDS]
ARTICLES = (
    "select 'Returns' as title, 'Returns are free.' as summary, "
    """'["Returns cost nothing.", "Refunds take five days."]' as body"""
)


@dataclass
class Outcome:
    exit_code: int
    printed: str
    results: dict

    def named(self, status):
        return {name for name, result in self.results.items() if result["status"] == status}


class Helpdesk:
    def __init__(self, folder, env=()):
        self.folder = folder / "helpdesk"
        self.env = dict(env)
        shutil.copytree(Path(__file__).with_name("project"), self.folder)
        self.env["EVALMART_GIT_URL"] = _commit_working_tree(folder / "evalmart").as_uri()
        self.env["EVALMART_HOME"] = str(self.folder / ".evalmart")
        installed = self.dbt("deps")
        assert installed.exit_code == 0, installed.printed

    def dbt(self, *args, **dbt_vars):
        """Run plain dbt. Keyword arguments are vars, without their prefix."""
        if dbt_vars:
            args += ("--vars", json.dumps({f"evalmart_{k}": v for k, v in dbt_vars.items()}))
        report = self.folder / "target" / "run_results.json"
        report.unlink(missing_ok=True)
        done = self.run("dbt", *args, "--no-use-colors")
        results = json.loads(report.read_text())["results"] if report.exists() else []
        by_name = {result["unique_id"].split(".")[2]: result for result in results}
        return Outcome(done.returncode, done.stdout + done.stderr, by_name)

    def run(self, program, *args):
        return subprocess.run(
            [Path(sys.executable).with_name(program), *args],
            cwd=self.folder,
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def use(self, account):
        """Point the profile at an emulated Snowflake account."""
        target = account.settings("builder", session_parameters=None, type="snowflake", threads=1)
        profiles = {"helpdesk": {"target": "dev", "outputs": {"dev": target}}}
        (self.folder / "profiles.yml").write_text(yaml.safe_dump(profiles))

    def edit(self, path, replacements):
        file = self.folder / path
        text = file.read_text()
        for old, new in replacements.items():
            assert old in text, old
            text = text.replace(old, new)
        file.write_text(text)


def judge(prompt):
    """Every reply is relevant and polite, unless it has no idea."""
    is_bad, asks_for_rudeness = "No idea" in prompt, "How rude" in prompt
    return 3 if is_bad == asks_for_rudeness else 0


def comparable(frame):
    """Without what names the judge, or comes from the clock."""
    own = ("judge_name", "request_key", "revision", "load_id", "day", "is_first_metric")
    kept = frame[[name for name in frame if name not in own and not name.endswith("_at")]]
    rows = [{name: settled(value) for name, value in row.items()} for row in rows_of(kept)]
    return sorted(json.dumps(row, default=lambda day: f"{day:%F}", sort_keys=True) for row in rows)


def _commit_working_tree(clone):
    listed = _git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(REPOSITORY / name, clone / name)
    _git(clone, "init", "--initial-branch", "main")
    _git(clone, "add", ".")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    _git(clone, *author, "commit", "--no-gpg-sign", "--message", "The working tree")
    return clone


def _git(folder, *args):
    done = subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout
