"""What the words alone say: overlap and numbers. The models do the rest."""

import re
import unicodedata
from itertools import pairwise

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+")
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {word: str(value) for value, word in enumerate(_UNITS.split())} | {
    word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)
}
_FUNCTION_WORD = re.compile(
    "an?|the|of|to|in|on|at|for|from|by|with|and|or|but|is|are|was|were|be|been|being|do|does|did"
    "|has|have|had|its?|this|that|these|those|as|i|you|he|she|we|they|them|his|her|their|our|your"
    "|my|me|what|which|whom?|when|where|why|how|can|could|should|would|will|may|might|there|if|so"
    "|than|then|also|about|into|s"
)


def words(text: str) -> list[str]:
    """Words in lower case without accents, and numbers in digits."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [_NUMERALS.get(word, word.replace(",", "")) for word in _WORD.findall(plain)]


def terms(text: str) -> set[str]:
    """The words that carry meaning, cut to five letters so that inflections match."""
    meaningful = (word for word in words(text) if not _FUNCTION_WORD.fullmatch(word))
    return {word[:5] if word.isalpha() else word for word in meaningful}


def word_pairs(text: str) -> set[tuple[str, str]]:
    """Neighbouring words."""
    return set(pairwise(words(text)))


def numbers(text: str) -> set[str]:
    """The numbers in the text, whether written in digits or as one word."""
    digits = (word for word in words(text) if word[0].isdigit())
    return {word.rstrip("0").rstrip(".") if "." in word else word for word in digits}
