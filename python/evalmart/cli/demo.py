"""`evalmart demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from evalmart.cli.output import printable
from evalmart.cli.runs import print_leaderboard
from evalmart.errors import InputError

if TYPE_CHECKING:
    from evalmart.runs.run import Run

_WORST_ANSWER = """
select records.input, records.output, records.ground_truth_output, scores.score, scores.explanation
from evalmart__scores as scores
inner join evalmart__records as records using (record_id)
where scores.run_id = ? and scores.metric_name = 'correctness' and scores.status = 'scored'
order by scores.score, records.input
limit 1
"""
_WRONG_CALLS = """
select records.input, records.output, scores.explanation
from evalmart__scores as scores
inner join evalmart__records as records using (record_id)
where scores.run_id = ? and scores.score = 0
order by records.started_at
limit 1
"""
_CALLS = "select run_name, tool_name, arguments, result from evalmart__tool_calls limit 5"
_LOW_SCORES = (
    "select run_name, metric_name, score, explanation from evalmart__scores order by score limit 5"
)


def demo() -> None:
    """The whole job on bundled examples: a RAG app and an agent, in two versions, on this CPU."""
    from evalmart import warehouses
    from evalmart.demo import METRICS, invoke_both_versions, play_both_agents
    from evalmart.runs.leaderboard import read_leaderboard

    if warehouses.is_remote():
        raise InputError("The demo uses the embedded judge on DuckDB. Unset EVALMART_CONNECTION.")
    print("Asking two versions of a handbook assistant the same questions.", file=sys.stderr)
    runs = invoke_both_versions()
    print("Playing the same conversations with two versions of a refund agent.", file=sys.stderr)
    agent_runs = play_both_agents()
    print("Judging the answers with dbt and the embedded judge.", file=sys.stderr)
    for run in runs:
        run.compute_metrics(METRICS)
    for run in runs:
        run.wait()
    for pair, print_example in ((runs, _print_worst_answer), (agent_runs, _print_wrong_calls)):
        print()
        print_leaderboard([read_leaderboard(run.warehouse, run_id=run.run_id)[0] for run in pair])
        print_example(pair[0])
    _print_next_steps(*runs)


def _print_worst_answer(run: "Run") -> None:
    for worst in run.warehouse.query(_WORST_ANSWER, [run.run_id]).itertuples():
        print(f"\nThe worst answer of {run.run_name} (correctness {worst.score:.2f})")
        _print_lines(
            Question=worst.input,
            Answer=worst.output,
            Expected=worst.ground_truth_output,
            Why=worst.explanation,
        )


def _print_wrong_calls(run: "Run") -> None:
    for turn in run.warehouse.query(_WRONG_CALLS, [run.run_id]).itertuples():
        print(f"\nA turn in which {run.run_name} called the wrong tools")
        _print_lines(Question=turn.input, Answer=turn.output, Why=turn.explanation)


def _print_lines(**texts: object) -> None:
    for title, text in texts.items():
        print(printable(f"  {title:<9} {text}"))


def _print_next_steps(baseline: "Run", candidate: "Run") -> None:
    import shutil

    from evalmart.runs.links import run_link

    # `make demo` runs a program that is not on the PATH.
    program = "evalmart" if shutil.which("evalmart") else Path(sys.argv[0])
    if link := run_link(candidate.app_name, candidate.run_id):
        print(f"\nSee it at {link}")
    print("\nTry next")
    for command in [
        "serve",
        f"compare {baseline.run_name} {candidate.run_name} --app {candidate.app_name}",
        f'sql "{_LOW_SCORES}"',
        f'sql "{_CALLS}"',
        "eval answers.csv --app mine --run first --map input=question --map output=answer "
        "--metric answer_relevance",
    ]:
        print(f"  {program} {command}")
