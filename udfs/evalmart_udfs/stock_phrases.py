"""The English courtesies and refusals that surround what an answer states."""

import re

# Nothing that a phrase may go on to say holds a number, unless that names an order or the like.
_TAIL = r"(?:\b(?:order|ticket|booking|case|invoice) #?[\w-]{1,20}|\D){0,120}+"
_NAME = r"(?:there|all|everyone|team|again|customer|(?-i:[A-Z][\w.'-]*+(?: [A-Z][\w'-]*+){0,2}))"
_I_AM = r"(?:(?:I|we)(?:'m|'re|'d be| am| are| would be) )?(?:(?:so|very|really|truly|always) )?"
_SOURCES = r"(?:context|document|documentation|passage|text|source|information|search result)s?"
_COURTESIES = (
    rf"(?:hi|hello|hey|dear|greetings|welcome|good (?:morning|afternoon|evening|day))(?: {_NAME})?",
    r"sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|got it|understood",
    r"no (?:problem|worries)|you(?:'re| are) (?:very )?welcome|my pleasure|unfortunately",
    r"(?:(?:that's|that is|what) an? )?(?:good|great|excellent) (?:question|news)",
    rf"(?:many )?thank(?:s| you)(?: (?:so|very) much| a lot| again)?(?: for\b{_TAIL}| {_NAME})?",
    rf"{_I_AM}sorry(?: (?:to hear|for|about)\b{_TAIL})?",
    rf"(?:(?:I|we) (?:sincerely )?apologi[sz]e|(?:my |our )?apologies)(?: for\b{_TAIL})?",
    rf"(?:I|we) (?:\w+ly )?(?:appreciate|understand) (?:your|how)\b{_TAIL}",
    rf"{_I_AM}(?:happy|glad|here) (?:to|(?:that )?I could) (?:help|assist|look into)\b{_TAIL}",
    r"I can (?:\w+ly )?(?:help|assist)(?: you)?(?: with (?:that|this))?",
    r"(?:let me|I(?:'ll|'ve| will| have)?) (?:just )?(?:check(?:ed)?|look(?:ed)? (?:into|up|at))"
    r"(?: (?:that|this|it|your \w+))?(?: for you)?",
    rf"(?:I |we )?hope (?:this|that|it|you)\b{_TAIL}",
    r"(?:please |just )?(?:let (?:me|us) know|(?:feel free|do not hesitate|don't hesitate) to "
    rf"(?:ask|reach out|contact|get in touch|let (?:me|us) know))\b{_TAIL}",
    r"(?:if|should) (?:you (?:have|need) (?:any|more|further|other)|there(?:'s| is) anything)"
    rf"\w*\b{_TAIL}|just ask",
    r"(?:is there anything|anything else|(?:how|what else) (?:can|may) I|(?:can|may|shall) I"
    rf"|would you like|do you (?:want|need|have any)|does (?:this|that) (?:help|answer))\b{_TAIL}",
    r"have an? \w+ (?:day|evening|weekend|trip|flight|stay)|enjoy (?:your|the) \w+|take care",
    r"good luck|goodbye|bye|safe travels",
    rf"(?:based on|according to|from) (?:the|your|my) (?:\w+ )?{_SOURCES}(?: provided| given)?",
)
_COURTESY = re.compile("|".join(_COURTESIES), re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"(?:(?:best|kind|warm) )?(?:regards|wishes)|(?:yours )?sincerely|cheers|(?:all the )?best",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"\bI(?: am|'m)? (?:do not|don't|cannot|can't|could not|couldn't|unable to|not able to) "
    r"(?:know|help|assist|answer|find|say|tell|provide|confirm"
    r"|have (?:\w+ ){0,2}(?:information|access|details))"
    r"|\bI(?: am|'m) not sure|\bI have no (?:idea|information)"
    rf"|\b{_SOURCES} (?:provided )?(?:does|do)(?: not|n't) "
    r"(?:say|mention|contain|specify|provide|include|state)"
    rf"|\bnot (?:mentioned|specified|stated) in the (?:\w+ )?{_SOURCES}"
    r"|^\W*(?:unanswerable|(?:there is )?(?:not enough|no) information)",
    re.IGNORECASE,
)
_JOINT = re.compile(
    r"(?:[,;:] | ?—\s?| [-–] | \()(?:(?:and|but|so|however|though|although|because|since),? )?"
    r"| (?:and|but|though|although|because) ",
    re.IGNORECASE,
)
# After these joints a phrase may only be going on: "for your patience and understanding".
_LISTING = re.compile(r",? (?:and )?", re.IGNORECASE)
_STATES = re.compile(
    r"\d|\b(?:is|are|was|were|has|have|had|will|can|must|does|do|did|costs?)(?:n't|not)?\b"
    r"|^(?!or\b)(?:\S+ ){3}",
    re.IGNORECASE,
)
_ADDRESSEE = re.compile(rf"{_NAME}\W*")
# "Thanks, Maria" names a person, where "Sure, Paris" answers.
_ADDRESSED = re.compile(r"\W*(?:hi|hello|hey|good [mae]|thank|you|have|.*\b(?:sorry|help))", re.I)
_WORDLESS_ENDS = re.compile(r"^[\W_]+|(?<![\W_])[\W_]++$")
_LONGEST_PHRASE = 400


def without_stock_phrases(sentence: str) -> str:
    """What the sentence states, without the clauses at either end that are polite or decline.

    A clause that may state something stays: it is better checked for nothing than let through.
    """
    if len(sentence) > _LONGEST_PHRASE:
        return sentence
    stated = [span for span in _clauses(sentence) if not _is_stock(sentence[slice(*span)])]
    return sentence[stated[0][0] : stated[-1][1]] if stated else ""


def is_courtesy(sentence: str) -> bool:
    """Whether the sentence only greets, thanks, apologises or offers help."""
    return not without_stock_phrases(sentence) and not _declines(sentence)


def is_refusal(sentence: str) -> bool:
    """Whether the sentence declines to answer, and states nothing besides."""
    return _declines(sentence) and not without_stock_phrases(sentence)


def is_sign_off(sentence: str) -> bool:
    """Whether these are the words that end a letter, before its writer's name."""
    return _SIGN_OFF.fullmatch(_plain(sentence)) is not None


def _clauses(sentence: str) -> list[tuple[int, int]]:
    joints = list(_JOINT.finditer(sentence))
    ends = [*(joint.start() for joint in joints), len(sentence)]
    spans = [(0, ends[0])]
    for joint, end in zip(joints, ends[1:], strict=True):
        before, clause = sentence[slice(*spans[-1])], sentence[joint.end() : end]
        if not (_is_stock(before) and _goes_on(before, joint[0], clause)):
            spans.append((joint.end(), end))
    return spans


def _goes_on(phrase: str, joint: str, clause: str) -> bool:
    """Whether the clause is the rest of a stock phrase, or the name of whom it is said to."""
    if not _LISTING.fullmatch(joint) or _STATES.search(clause) or _is_stock(clause):
        return False
    if joint == ", " and not _declines(phrase):
        return _ADDRESSEE.fullmatch(clause) is not None and _ADDRESSED.match(phrase) is not None
    return True


def _is_stock(clause: str) -> bool:
    return bool(_COURTESY.fullmatch(_plain(clause))) or is_sign_off(clause) or _declines(clause)


def _declines(text: str) -> bool:
    return _REFUSAL.search(text.replace("’", "'")) is not None


def _plain(text: str) -> str:
    return _WORDLESS_ENDS.sub("", text.replace("’", "'"))
