"""What the quality gates made of each run."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalmart.datasets.rows import Row
from evalmart.viewer.tables import Sql, Tables, among


@dataclass(frozen=True)
class Gate:
    """A run that no gate checks has no passes, which is not the same as passing."""

    passed_count: int
    failures: list[str]
    warnings: list[str]

    @property
    def outcome(self) -> str | None:
        if self.failures:
            return "failed"
        return "warned" if self.warnings else "passed" if self.passed_count else None


def with_gates(tables: Tables, runs: Sequence[Row]) -> list[Row]:
    """Each run gains its `gate`."""
    checks = _checks(tables, among("run_id", [run["run_id"] for run in runs]))
    return [
        {**run, "gate": _gate([check for check in checks if check["run_id"] == run["run_id"]])}
        for run in runs
    ]


def gates_without_runs(tables: Tables) -> dict[str, Gate]:
    """By application, the gates that fail because they found no run to check."""
    checks = _checks(tables, Sql("run_id is null"))
    apps = {check["app_name"] for check in checks}
    return {app: _gate([check for check in checks if check["app_name"] == app]) for app in apps}


def _checks(tables: Tables, condition: Sql) -> list[Row]:
    return tables.rows(
        "select app_name, run_id, is_passed, severity, reason from evalmart__gate_results where"
        + condition
        + "and is_passed is not null order by gate_number, reason"
    )


def _gate(checks: list[Row]) -> Gate:
    unmet = [check for check in checks if not check["is_passed"]]
    return Gate(
        len(checks) - len(unmet),
        [check["reason"] for check in unmet if check["severity"] != "warn"],
        [check["reason"] for check in unmet if check["severity"] == "warn"],
    )
