"""Turn one entry of `evalmart_metrics` into a metric, or say what is wrong with it."""

import math
from collections.abc import Mapping
from typing import Any

from evalmart_udfs.errors import JudgeSetupError, name_choices
from evalmart_udfs.metrics.metric import Metric, plain_number

_KEYS = ("prompt", "scale", "choices", "higher_is_better", "description", "threshold")
# YAML reads a bare yes or no as a boolean, and JSON then spells that key true or false.
_YES_NO = {"true": "yes", "false": "no"}


def custom_metric(name: str, definition: Any) -> Metric:
    """A metric from a mapping with `prompt`, `scale` or `choices`, and `higher_is_better`."""
    try:
        return _read(name, {"prompt": definition} if isinstance(definition, str) else definition)
    except JudgeSetupError as error:
        raise JudgeSetupError(f"Metric {name!r}: {error}") from None


def choice_key(choice: object) -> str:
    """The form in which two spellings of one choice are equal."""
    key = " ".join(str(choice).casefold().replace("_", " ").split())
    return _YES_NO.get(key, key)


def _read(name: str, definition: Any) -> Metric:
    if not isinstance(definition, Mapping):
        raise JudgeSetupError("its definition must be a mapping with a prompt.")
    for key in definition:
        if key not in _KEYS:
            raise JudgeSetupError(f"unknown key {key!r}. {name_choices(str(key), _KEYS)}")
    prompt, scale, choices = (definition.get(key) for key in ("prompt", "scale", "choices"))
    higher_is_better = definition.get("higher_is_better", True)
    if not isinstance(prompt, str):
        raise JudgeSetupError("it needs a prompt, as text in quotes.")
    if not isinstance(higher_is_better, bool):
        raise JudgeSetupError(f"higher_is_better must be true or false, not {higher_is_better!r}.")
    if scale is not None and choices is not None:
        raise JudgeSetupError("give it a scale or choices, not both.")
    metric = Metric(
        name,
        prompt.strip(),
        kind="rating" if choices is None else "choice",
        scale=_scale([0, 3] if scale is None else scale) if choices is None else (0, 1),
        choices=() if choices is None else _choices(choices),
        higher_is_better=higher_is_better,
    )
    if not metric.placeholders:
        raise JudgeSetupError(
            "its prompt has no placeholder, so the judge would see nothing of the record. "
            "Add one in single braces, such as {output}."
        )
    return metric


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _scale(scale: Any) -> tuple[float, float]:
    is_pair = isinstance(scale, list | tuple) and len(scale) == 2 and all(map(_is_number, scale))
    if not is_pair or scale[0] >= scale[1]:
        raise JudgeSetupError(f"scale must be [lowest, highest], such as [0, 3], not {scale!r}.")
    return plain_number(scale[0]), plain_number(scale[1])


def _choices(choices: Any) -> tuple[tuple[str, float], ...]:
    # A list is refused: [good, bad] and [bad, good] are both natural, and one would be inverted.
    if not isinstance(choices, Mapping) or not all(map(_is_number, choices.values())):
        raise JudgeSetupError(
            "choices must map each name to its score, such as {rude: 0, neutral: 0.5, polite: 1}."
        )
    if len(set(choices.values())) < 2:
        raise JudgeSetupError("choices needs at least two names with different scores.")
    names = [_YES_NO.get(str(name).lower(), str(name).strip()) for name in choices]
    if not all(names) or len(set(map(choice_key, names))) < len(names):
        raise JudgeSetupError(f"each choice needs a name of its own, but they are {names}.")
    low, high = min(choices.values()), max(choices.values())
    if low >= 0 and high <= 1:
        low, high = 0, 1
    scores = [plain_number((score - low) / (high - low)) for score in choices.values()]
    # Sorted, since Snowflake's objects do not keep their order and the version must not change.
    return tuple(sorted(zip(names, scores, strict=True), key=lambda pair: (pair[1], pair[0])))
