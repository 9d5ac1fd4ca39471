"""JSON files that end in a checksum of all that stands before it."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

_KEY = b'"checksum"'
_DIGITS = 16
_HASHED_AT_ONCE = 1000  # pieces, as a call for each line would take longer than its hashing
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, OSError)


class Sealed(NamedTuple):
    pieces: list[bytes]  # never joined, as that would double a large file's memory
    checksum: str


def line(text: str) -> bytes:
    """The JSON text of some fields, or of an item of a list."""
    return f"{text},\n".encode()


def listing(name: str, lines: Sequence[bytes]) -> list[bytes]:
    """A field that holds a list."""
    last = [lines[-1].removesuffix(b",\n")] if lines else []
    return [b'"%s": [\n' % name.encode(), *lines[:-1], *last, b"\n],\n"]


def seal(*fields: bytes) -> Sealed:
    pieces, digest = [b"{\n", *fields], hashlib.sha256()
    for start in range(0, len(pieces), _HASHED_AT_ONCE):
        digest.update(b"".join(pieces[start : start + _HASHED_AT_ONCE]))
    checksum = digest.hexdigest()[:_DIGITS]
    return Sealed([*pieces, b'%s: "%s"\n}\n' % (_KEY, checksum.encode())], checksum)


def unseal(raw: bytes) -> dict[str, Any]:
    """The object. If it has a `checksum`, that is right."""
    data = json.loads(raw)
    if not isinstance(data, dict):
        raise ValueError("it is no JSON object")
    digest = hashlib.sha256(raw.rpartition(_KEY)[0].replace(b"\r\n", b"\n"))
    if "checksum" in data and data["checksum"] != digest.hexdigest()[:_DIGITS]:
        raise ValueError("it fails its checksum")
    return data


def reason(error: Exception) -> str:
    """Why a file that raised one of DAMAGE cannot be used."""
    if isinstance(error, OSError):
        return "it is missing" if isinstance(error, FileNotFoundError) else str(error.strerror)
    if isinstance(error, json.JSONDecodeError | UnicodeError):
        return "it is no valid JSON"
    return str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
