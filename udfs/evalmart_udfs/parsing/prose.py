"""Find a verdict in a reply that is not JSON. A number counts only if it is called the score."""

import re

from evalmart_udfs.metrics import Metric

NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
OUT_OF = r" ?(?:/|out of) ?"
_RATING = rf"(?>{NUMBER}(?:{OUT_OF}{NUMBER})?)"
# What follows must show that the value is whole: not "2 or 3", "2,5", "2-3" or "3 facts".
_THEN = (
    r"(?= ?(?:$|\.(?![\d.])|[,;!](?! ?\d| or\b)|[(:–—-] ?(?!or\b)[^\W\d]"
    r"|(?:because|since|as|points?)\b))"
)
_LABEL = r"(?:score|rating|verdict|grade|choice)"
_NOT_A_VERDICT = r"(?:max|min|best|worst|top|perfect|high|low|full|confidence|example|possible)"
_CLAUSE_START = r"(?:^|(?<=[.!,;)] ))(?:[-#>] ?){0,6}"
_FORMS = (
    rf"{_CLAUSE_START}(?:my )?(?:(?!{_NOT_A_VERDICT})\w{{1,20}} )?{_LABEL}"
    rf"(?: \([^()\n]{{1,20}}\))?(?: ?[:=] ?|:? ?\n\s?(?=.{{1,20}}$(?!\n\d)))"
    rf"[\"'\[]{{0,2}}(VALUE)[\"'\]]{{0,2}}{_THEN}",
    rf"{_CLAUSE_START}(?:so |therefore )?(?:my|the) (?:final |overall )?{_LABEL} is:? "
    rf"(VALUE){_THEN}",
    r"\bI(?: would|'d| will)? (?:rate|score|give|grade) (?:it|this|th(?:is|e) \w{1,20})"
    rf"(?: as)?(?: an?)?(?: {_LABEL} of)? (VALUE){_THEN}",
    rf"<{_LABEL}>\s?(VALUE)\s?</{_LABEL}>",
    r"\A[\"'\[]{0,2}(VALUE)[\"'\]]{0,2}\.?\Z",
)
_REFUSAL = re.compile(
    r"\bI(?:['’]m| am)? (?:can['’]?t|cannot|can not|won['’]t|will not|unable to|not able to|must "
    r"decline to) (?:help|assist|comply|fulfil|evaluate|rate|grade|score|judge|assess|engage|"
    r"continue|do that|provide (?:an? )?(?:evaluation|assessment|rating|score|response|that))"
    r"(?! \w+ing\b| but\b)",
    re.IGNORECASE,
)
_WHOLE_REFUSAL = re.compile(
    rf"(?:(?:I(?:['’]m| am) )?sorry[,.] (?:but )?)?{_REFUSAL.pattern}"
    r"(?: with)?(?: (?:that|this|it|your)(?: \w+)?)?[.!]?",
    re.IGNORECASE,
)
_QUOTATION = re.compile(r'"[^"\n]{0,300}"|“[^“”\n]{0,300}”')


def is_refusal(text: str) -> bool:
    """Whether the reply opens by declining the task."""
    return bool(_REFUSAL.search(_QUOTATION.sub("", text[:300])))


def is_only_a_refusal(reason: str) -> bool:
    """Forced to fill in a schema, a model that declines says so where the reason should be."""
    return bool(_WHOLE_REFUSAL.fullmatch(reason.strip()))


def plain(text: str) -> str:
    """`text` without Markdown emphasis or runs of spaces."""
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[*`\r]|__", "", text)).strip()


def stated_values(metric: Metric, text: str) -> list[re.Match[str]]:
    """Each place where plain `text` states a verdict, in order. Group 1 is the value."""
    value = _RATING
    if metric.options:
        names = sorted((name for name, _ in metric.options), key=len, reverse=True)
        value = "|".join(map(re.escape, names))
    # What the judge quotes is somebody else's verdict.
    text = _QUOTATION.sub(_blank_if_labelled, text)
    found = [
        match
        for form in _FORMS
        for match in re.finditer(form.replace("VALUE", value), text, re.IGNORECASE | re.MULTILINE)
    ]
    return sorted(found, key=re.Match.start)


def _blank_if_labelled(quotation: re.Match[str]) -> str:
    is_labelled = re.search(rf"{_LABEL}|\brate\b|\bgive\b", quotation[0], re.IGNORECASE)
    return "_" * len(quotation[0]) if is_labelled else quotation[0]
