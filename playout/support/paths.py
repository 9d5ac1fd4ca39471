"""A path as a user gives it."""

import os
import re
from pathlib import Path

from playout.errors import InputError, shorten
from playout.support.hints import FilePath

# One slash is enough, since Path("s3://bucket") keeps no more, and Windows turns that one round.
# One letter would be a drive.
_URL = re.compile(rf"([a-z][a-z\d+]+)(?:::\w+)*:[/{re.escape(os.sep)}]", re.IGNORECASE)


def local_path(given: FilePath) -> Path:
    """The path with `~` or `file://` resolved. Any other URL is refused.

    >>> local_path("file:///tmp/my%20run").as_posix()
    '/tmp/my run'
    """
    text = os.fspath(given)
    if url := _URL.match(text):
        from urllib.request import url2pathname

        local = re.fullmatch(r"file:(?://(?:localhost)?)?(/(?!/).*)", text, re.IGNORECASE)
        if url[1].lower() == "file" and not local:
            raise InputError(f"{shorten(text)} names a host. Write file:///path, or a plain path.")
        if not local:
            raise InputError(
                f"{shorten(text)} is a URL, and Playout reads and writes only local files. "
                "Give a path, and copy to or from there."
            )
        text = url2pathname(local[1])
    if "\0" in text:
        raise InputError(f"{shorten(text)!r} is no path: it holds a null character.")
    path = Path(os.path.expanduser(text))
    return path.absolute() if _URL.match(str(path)) else path  # as for ./memory:/run
