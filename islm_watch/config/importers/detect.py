"""Telling by its content which monitor a file is from, or that it is a plain list of URLs."""

import re
from pathlib import Path, PurePosixPath

from islm_watch.config.importers.backup import (
    MAIN_FILES,
    Backup,
    read_folder,
    read_zip,
)
from islm_watch.config.importers.changedetection import read_backup
from islm_watch.config.importers.draft import Draft, Export, UnreadableExportError, yaml_documents
from islm_watch.config.importers.urlwatch import is_job, read_jobs
from islm_watch.config.yaml.files import read_text

_JOB_LINE = re.compile(r"""(?m)(?:^|[{,])[- \t]{0,20}["']?(?:url|navigate|command)["']?:\s""")
_FORMATS = "a urlwatch or webchanges job file, a changedetection.io backup or a list of URLs"

_WITH_SCHEME = re.compile(r"(?:https?|file)://\S+", re.IGNORECASE)
_BARE = re.compile(r"(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?]\S*)?")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")


def read_export(path: Path) -> Export:
    if path.is_dir():
        return read_backup(read_folder(path))
    if path.name in MAIN_FILES and path.is_file():
        return read_backup(read_folder(path.parent))
    if _is_zip(path):
        return read_backup(read_zip(path))
    text = read_text(path).text
    if text.lstrip().startswith("{") and '"watching"' in text:
        return read_backup(Backup({PurePosixPath(MAIN_FILES[0]): text.encode()}))
    export = _read_jobs(text, path) if _JOB_LINE.search(text) else read_url_list(text)
    if not export.drafts:
        raise UnreadableExportError(f"there are no watches in {path}; expected {_FORMATS}")
    return export


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False  # looking into a pipe would use up its first bytes
    try:
        with path.open("rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    except OSError as error:
        raise UnreadableExportError(f"cannot read {path}: {error.strerror}") from error


def _read_jobs(text: str, path: Path) -> Export:
    documents, problems = yaml_documents(text, path)
    if any(isinstance(document, dict) and "watches" in document for document in documents):
        raise UnreadableExportError(f"{path} is an islm-watch config; name it with --config")
    jobs = [job for d in documents for job in (d if isinstance(d, list) else [d]) if job]
    export = read_jobs(jobs if any(map(is_job, jobs)) else [], path)
    export.left.extend(f"line {problem.line}: {problem.message}" for problem in problems)
    return export


def read_url_list(text: str) -> Export:
    drafts, left = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.sub(r"(?:^|\s)#.*", "", line).strip()
        bullet = _BULLET.match(words)
        address, *rest = words[bullet.end() if bullet else 0 :].split(None, 1) or [""]
        if url := _url(address.rstrip(",;").strip("\"'<>")):
            drafts.append(Draft("", url))
            drafts[-1].carry(tags=_tags("".join(rest)))
        elif words.strip(",;"):
            left.append(f"line {number}: it is not a URL")
    return Export("a list of URLs", drafts, left)


def _url(word: str) -> str | None:
    if _WITH_SCHEME.fullmatch(word):
        return word
    return f"https://{word}" if _BARE.fullmatch(word) else None


def _tags(text: str) -> list[str]:
    return [tag for part in text.split(",") if (tag := part.strip(" \t[]'\""))]
