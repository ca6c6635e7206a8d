"""A judge's metric as a scorer: the same prompts, parser, journal and budget as in a build."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import PrivateAttr

from evalmart import settings, tracing
from evalmart.errors import InputError
from evalmart.events import EventType, new_event
from evalmart.scorers.judged_record import as_judged
from evalmart.scorers.results import Leaf, NoScoreError
from evalmart.scorers.scorer import Scorer, ScorerRef
from evalmart.scorers.spending import judge_with_limits
from evalmart.scorers.versions import digest
from evalmart.tracing import options
from evalmart.warehouses import connect
from evalmart_udfs.errors import JudgeSetupError
from evalmart_udfs.judges import check_judge, judge_identity
from evalmart_udfs.metrics import Metric, custom_metric, resolve_metric
from evalmart_udfs.metrics.placeholders import RECORD_FIELDS, spelling

if TYPE_CHECKING:
    from evalmart_udfs.judges.record import Judgement


class Judge(Scorer):
    """A built-in metric, one from `evalmart_metrics`, or a `prompt` with a `scale` or `choices`.

    The prompt's placeholders are this scorer's arguments. Its result has `score`, from 0 to 1,
    `explanation` and `details`. `judge` defaults to the var `evalmart_judge`.
    """

    metric: str
    judge: str | None = None
    prompt: str | None = None
    scale: tuple[float, float] | None = None
    choices: dict[str, float] | None = None

    _metric: Metric = PrivateAttr()

    def __init__(self, metric: str, **fields: Any) -> None:
        super().__init__(**{"metric": metric, **fields})
        self.name = fields.get("name") or metric
        declared = settings.dbt_vars()
        self.judge = self.judge or declared.get("evalmart_judge") or connect().default_judge
        definition = self.model_dump(include={"prompt", "scale", "choices"}, exclude_none=True)
        try:
            if definition:
                definition["higher_is_better"] = self.higher_is_better
                self._metric = custom_metric(metric, definition)
            else:
                self._metric = resolve_metric(metric, declared.get("evalmart_metrics"))
            check_judge(self.judge, self._metric, "duckdb")
        except JudgeSetupError as error:
            raise InputError(str(error)) from None
        self.higher_is_better = self._metric.higher_is_better

    @property
    def ref(self) -> ScorerRef:
        """The version follows the rubric and the judge, not evalmart's own code."""
        identity = [self._metric.version, judge_identity(str(self.judge)), self.column_map]
        return ScorerRef(str(self.name), digest(identity))

    def score(self, **values: Any) -> dict[str, Any]:
        """Judge one record, given a value for each placeholder."""
        values = {name: tracing.to_jsonable(value) for name, value in values.items()}
        record = as_judged({name: values.pop(name, None) for name in RECORD_FIELDS})
        # A placeholder is looked up in the arguments first, and a mapped column must win.
        inputs = values.pop("inputs", None) or {}
        record["arguments"] = {name: values.get(name, value) for name, value in inputs.items()}
        record["metadata"] = values
        judgement = judge_with_limits(str(self.judge)).judge(self._metric, record)
        self._report_call(judgement)
        verdict = judgement.verdict
        if verdict.score is None:
            raise NoScoreError(verdict.explanation or verdict.status, verdict.status)
        return {
            "score": verdict.score,
            "explanation": verdict.explanation,
            "details": verdict.details,
        }

    def _report_call(self, judgement: "Judgement") -> None:
        if judgement.reply is None:
            return
        scope = tracing.current_scope()
        attributes = {
            **vars(judgement.reply),
            "request_key": judgement.request_key,
            "judge_name": self.judge,
            "metric_name": self._metric.name,
        }
        event = new_event(
            EventType.JUDGE_CALL,
            "judge_call",
            tracing.to_jsonable(attributes),
            app_name=scope.app_name or options.current().collection,
            run_id=scope.run_id,
        )
        # A reply from the journal is the same call again, and so the same event.
        tracing.emit(event._replace(event_id=f"judge-call-{judgement.reply.call_id}"))

    def _argument_names(self) -> list[str]:
        metric = self._metric
        names = (
            "output" if name == metric.parts_field == "claims" else spelling(name)
            for name in metric.placeholders
        )
        return list(dict.fromkeys(names))

    def _signature(self) -> inspect.Signature:
        # By position, since a placeholder such as {from} is no valid keyword.
        kind = inspect.Parameter.POSITIONAL_ONLY
        return inspect.Signature([inspect.Parameter(name, kind) for name in self._argument_names()])

    def _function(self) -> Callable[..., Any]:
        def judge(*values: Any) -> dict[str, Any]:
            return self.score(**dict(zip(self._argument_names(), values, strict=True)))

        return judge

    def _leaves(self, result: Any) -> list[Leaf]:
        """One row, under the metric's own name, so that gates on that name apply."""
        return [Leaf((), result["score"], result["explanation"])]

    def _scored_by(self, ref: ScorerRef) -> tuple[str, str]:
        return str(self.judge), self._metric.version
