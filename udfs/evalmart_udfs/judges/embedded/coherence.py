"""Does the answer read as ordered prose that makes sense and does not loop?"""

import re
from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from evalmart_udfs.judges.embedded.models import Models
from evalmart_udfs.judges.embedded.passages import quote, windows
from evalmart_udfs.judges.embedded.reading import Reading
from evalmart_udfs.judges.embedded.wording import words

_PROMPT = (
    "Text: {}\n\nIs this text coherent and well written, and does it make sense? Answer yes or no."
)
_LOGIC_PROMPT = "{}\n\nIs the text above logical? Answer yes or no."
_CODE_OR_TABLE = re.compile(r"^```.*?(?:^```|\Z)|^\|[^\n]*", re.MULTILINE | re.DOTALL)
_LEAD = "Answer:"
_WINDOW_CHARACTERS = 1500
_PHRASE_WORDS = 4
_PHRASE_CHARACTERS = 80
_DANGLING = re.compile(
    r"\b(?:[Tt]he|an?)(?: (?:the|an?|of|to|in|on)\b|$)|\b(?:[Tt]he|of) (?:and|or|is)\b"
)
_LOOP_SHARE = 0.4
# Lists repeat pairs of words too, so only so much of that counts.
_MOST_FOR_REPEATS = 0.25
# The low end of ordinary prose, in nats a token for the first two and log-odds for the third.
_ORDINARY_ORDER = 1.5
_ORDINARY_LIKELIHOOD = -5.5
_ORDINARY_SENSE = -2.0
# The same for a phrase, which may be a rare name or read as well backwards: "tea or coffee".
_PHRASE_ORDER = -0.3
_PHRASE_LIKELIHOOD = -8.8


def read_coherence(models: Models, fields: Mapping[str, Any]) -> list[Reading]:
    """One reading, averaged over the passages of a long answer."""
    if not words(fields["output"]):
        return [Reading(f"It holds no words: {quote(fields['output'])}.", ceiling=0)]
    text = _CODE_OR_TABLE.sub("", fields["output"]).strip()
    if not (all_words := words(text)):
        return [Reading("It is only code or a table, with no prose to fault.")]
    phrase, repeated = _repetition(all_words, 4)
    if repeated >= _LOOP_SHARE:
        evidence = f"It loops: {repeated:.0%} of it repeats earlier words, such as {quote(phrase)}."
        return [Reading(evidence, ceiling=(1 - repeated) / 2)]
    if len(text.split()) <= _PHRASE_WORDS and len(text) <= _PHRASE_CHARACTERS:
        return [_read_phrase(models, text)]
    parts = [text] if len(text) <= _WINDOW_CHARACTERS else windows(text, _WINDOW_CHARACTERS)
    faults = [_faults(models, part) for part in parts]
    means = {name: fmean(part[name] for part in faults) for name in faults[0]}
    worst = max(range(len(parts)), key=lambda index: sum(faults[index].values()))
    where = f" That is the weakest of {len(parts)} passages." if parts[1:] else ""
    return [Reading(_evidence(parts[worst], faults[worst]) + where, means)]


def _read_phrase(models: Models, text: str) -> Reading:
    """A few words have no statements that could conflict, but they can be garbled."""
    if len(text.split()) == 1:
        return Reading(f"{quote(text)} is one word, with no parts that could conflict.")
    if dangling := _DANGLING.search(text):
        return Reading(f"In {quote(text)}, {quote(dangling[0])} leads nowhere.", ceiling=0)
    forwards, backwards = _both_ways(models, text.rstrip(".!"))
    # Unlikely words are usually a name if they are two, or in a plainly right order.
    may_be_name = len(text.split()) == 2 or forwards - backwards >= _ORDINARY_ORDER
    faults = {
        "disordered": max(0.0, _PHRASE_ORDER - (forwards - backwards)),
        "unlikely": 0.0 if may_be_name else max(0.0, _PHRASE_LIKELIHOOD - forwards),
        "senseless": 0.0,
        "illogical": 0.0,
        "repetitive": min(_repetition(words(text), 2)[1], _MOST_FOR_REPEATS),
    }
    return Reading(_evidence(text, faults), faults)


def _both_ways(models: Models, text: str) -> list[float]:
    """Rare names are unlikely in either direction, so the difference measures order alone."""
    orders = (text, " ".join(reversed(text.split())))
    return [fmean(models.log_probabilities(_LEAD, f" {order}")) for order in orders]


def _faults(models: Models, text: str) -> dict[str, float]:
    """Each is 0 for ordinary prose: past that point, more predictable is not more coherent."""
    forwards, backwards = _both_ways(models, text)
    sense, logic = models.yes_odds([_PROMPT.format(text), _LOGIC_PROMPT.format(text)])
    return {
        "disordered": max(0.0, _ORDINARY_ORDER - (forwards - backwards)),
        "unlikely": max(0.0, _ORDINARY_LIKELIHOOD - forwards),
        "senseless": max(0.0, _ORDINARY_SENSE - sense),
        "illogical": max(0.0, -logic),
        "repetitive": min(_repetition(words(text), 2)[1], _MOST_FOR_REPEATS),
    }


def _evidence(text: str, faults: Mapping[str, float]) -> str:
    pair, repeated = _repetition(words(text), 2)
    findings = {
        "its word order is unusual": faults["disordered"] > 0.05,
        "its wording is unlikely": faults["unlikely"] > 0.05,
        "its statements may not fit together": faults["senseless"] > 0.05
        or faults["illogical"] > 2.5,
        f"it repeats {quote(pair)}": repeated > 0.15,
    }
    found = [finding for finding, holds in findings.items() if holds]
    return f"In {quote(text)}, {' and '.join(found) or 'the wording is that of ordinary prose'}."


def _repetition(all_words: list[str], length: int) -> tuple[str, float]:
    """The commonest run of `length` words, and the share of such runs that have come before."""
    runs = Counter(zip(*(all_words[start:] for start in range(length)), strict=False))
    if not runs:
        return "", 0.0
    return " ".join(runs.most_common(1)[0][0]), 1 - len(runs) / runs.total()
