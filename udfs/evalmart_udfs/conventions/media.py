"""Pictures, sound and files become a short marker, so that no judge is sent their base64."""

import re
from typing import Any

_KINDS = ("image", "audio", "video")
_SHORTEST = 200
# How the base64 of each format's signature begins: PNG, JPEG, GIF, RIFF, PDF, MP3, Ogg and FLAC.
_SIGNATURES = {
    "iVBORw0KGgo": "image",
    "/9j/": "image",
    "R0lGOD": "image",
    "UklGR": "file",
    "JVBERi0": "file",
    "SUQz": "audio",
    "T2dnUw": "audio",
    "ZkxhQ": "audio",
}
_DATA_URL = r"data:([\w.+/-]{0,100})(?:;[\w=.-]{1,60}){0,4};base64,[\w+/=%\\-]*"
_BARE = rf"(?<![A-Za-z0-9+/])({'|'.join(_SIGNATURES)})[\w+/=\\-]{{{_SHORTEST},}}"


def marker(kind: str) -> str:
    """`kind` is a part's type or a media type, such as `input_image` or `audio/wav`."""
    return f"[{next((known for known in _KINDS if known in kind.lower()), 'file')}]"


def without_media(value: Any) -> Any:
    """Text or JSON data of bounded depth, with markers in place of the base64 media in it."""
    if isinstance(value, str):
        return _text_without_media(value) if len(value) > _SHORTEST else value
    if isinstance(value, list):
        return [without_media(item) for item in value]
    if isinstance(value, dict):
        return {key: without_media(item) for key, item in value.items()}
    return value


def _text_without_media(text: str) -> str:
    # Prose has a space in every stretch, and this test is far cheaper than the patterns.
    step = _SHORTEST // 2
    if all(" " in text[start : start + step] for start in range(0, len(text) - step, step)):
        return text
    text = re.sub(_DATA_URL, lambda found: marker(found[1]), text, flags=re.ASCII)
    return re.sub(_BARE, lambda found: marker(_SIGNATURES[found[1]]), text, flags=re.ASCII)
