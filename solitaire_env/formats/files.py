"""Read the project's files, each of which has a kind, a version and a size limit."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from solitaire_env.errors import InputError, brief
from solitaire_env.formats.outputs import write_atomically

MAX_DEPTH = 32  # of brackets, in any file


def read_limited(path: Path, most_bytes: int) -> bytes:
    """The file's content, or a ValueError that names the path and the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > most_bytes:
        raise InputError(f"{path} is over {most_bytes / 10**6:g} MB, the limit for this kind of file. Check the path.")
    return content


def decode_text(content: bytes) -> str:
    """UTF-8, -16 or -32, with any line endings. Other bytes do no harm in a title; elsewhere parsers report them."""
    text = content.decode(json.detect_encoding(content), errors="replace")
    return text.lstrip("\ufeff").rstrip("\x1a\x00").replace("\r\n", "\n").replace("\r", "\n")


def json_fault(error: json.JSONDecodeError) -> str:
    """What is wrong at the error's line, in the words of someone who edits by hand."""
    before = error.doc[: error.pos].rstrip()
    after = error.doc[error.pos :]
    if re.match(r",\s*[\]}]", before[-1:] + after) or re.match(r",\s*[\]}]", after):
        return "JSON allows no comma before a closing bracket. Remove the trailing comma."
    if after.startswith(tuple("'\u2018\u2019\u201c\u201d\u201e")):
        return 'JSON takes only straight double quotes, as in "7H". Replace the others.'
    if after.startswith(("#", "//", "/*")):
        return "JSON allows no comments. Remove them."
    found = brief(after[:20].partition("\n")[0]) if after else "the end"
    return f"this is not valid JSON at {found}: {error.msg}."


def is_nested_too_deep(value: Any) -> bool:
    """Whether lists and dicts lie over `MAX_DEPTH` deep. Copying or printing such data can overflow the stack."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [each for each in level if isinstance(each, list | dict)]
        if not containers:
            return False
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return True


class JsonFormat(NamedTuple):
    """A kind of JSON file. Each names its kind in `format`, and carries a `version`."""

    kind: str
    version: int
    most_bytes: int = 10**6

    def stamped(self, content: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": f"solitaire-env {self.kind}", "version": self.version, **content}

    def write(self, path: Path, content: Mapping[str, Any], indent: int | None = 2) -> None:
        write_atomically(path, json.dumps(self.stamped(content), indent=indent) + "\n")

    def read(self, path: Path) -> dict[str, Any]:
        return self.parse(read_limited(path, self.most_bytes), path)

    def parse(self, text: bytes | str, path: Path) -> dict[str, Any]:
        try:
            content = json.loads(text)
        except json.JSONDecodeError as error:
            cause = f"Line {error.lineno}: {json_fault(error)}"
            raise InputError(f"{path} is damaged, or is no {self.kind} file. {cause}") from None
        except RecursionError:
            raise self._too_deep(path) from None
        except ValueError as error:
            raise InputError(f"{path} is damaged, or is no {self.kind} file ({error}). Restore or remake it.") from None
        if not isinstance(content, dict) or content.get("format") != self.stamped({})["format"]:
            raise InputError(f"{path} is no {self.kind} file of solitaire-env. Check the path.")
        if is_nested_too_deep(content):
            raise self._too_deep(path)
        if fault := self.version_fault(content.get("version")):
            raise InputError(f"{path} {fault}")
        return content

    def _too_deep(self, path: Path) -> InputError:
        return InputError(
            f"{path} is damaged, or is no {self.kind} file: its brackets are nested over {MAX_DEPTH} deep. "
            "Restore or remake it."
        )

    def version_fault(self, version: Any) -> str | None:
        """Why a file of this version cannot be read, as the end of a sentence about the file."""
        if version == self.version:
            return None
        if version is None:
            return f'has no format version. Add "version": {self.version}.'
        if type(version) is int and version > self.version:
            return (
                f"has format version {brief(version)}, and this release reads version {self.version}. "
                "Upgrade solitaire-env."
            )
        what = f"the text {brief(version)}" if isinstance(version, str) else brief(version)
        return f"has {what} as its format version. Write the number {self.version}, without quotes."
