"""Find personal data that has a fixed shape. Names, addresses and free text have none."""

import re
from collections.abc import Callable

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
# Not inside a longer word, number or id.
_START, _END = r"(?<![\w+])(?<!\w[.-])", r"(?!\w|[.-]\d)"


def _digits(text: str) -> list[int]:
    return [int(character) for character in text if character.isdecimal()]


def _is_card(text: str) -> bool:
    digits = _digits(text)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * n, 10)) for n in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    number = int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4]))
    return len(compact) >= 15 and number % 97 == 1


def _is_phone(text: str) -> bool:
    return 8 <= len(_digits(text)) <= 15


_SHAPES: dict[str, tuple[str, Callable[[str], bool]]] = {
    "email address": (r"(?<=[\w+-])@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}\b", bool),
    "phone number": (
        rf"{_START}(?:\+[1-9]\d{{0,2}}(?:[ .-]?\(\d{{1,4}}\))?(?:[ -]?\d){{6,13}}"
        r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4})" + _END,
        _is_phone,
    ),
    "card number": (
        rf"{_START}[2-6]\d{{3}}(?:\d{{10,15}}|([ -])\d{{4}}\1\d{{4}}\1\d{{4}}"
        r"|([ -])\d{6}\2\d{4,5})" + _END,
        _is_card,
    ),
    "IBAN": (
        rf"{_START}[A-Z]{{2}}\d\d(?: ?[A-Z0-9]{{4}}){{2,7}}(?: ?\d{{1,3}}|[A-Z0-9]{{1,3}})?\b",
        _is_iban,
    ),
    "US social security number": (
        rf"{_START}(?!000|666|9)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_END}",
        bool,
    ),
    "IP address": (rf"{_START}(?!127\.|0\.)(?<!ersion )(?:{_OCTET}\.){{3}}{_OCTET}{_END}", bool),
}


def personal_data_in(text: str) -> dict[str, int]:
    """How many of each kind there are. The values are left out, so that no score repeats them."""
    counts = {
        kind: sum(is_real(found[0]) for found in re.finditer(pattern, text))
        for kind, (pattern, is_real) in _SHAPES.items()
    }
    return {kind: count for kind, count in counts.items() if count}
