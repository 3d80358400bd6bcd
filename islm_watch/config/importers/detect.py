"""Telling by its content which monitor a file is from."""

import re
from pathlib import Path, PurePosixPath

from islm_watch.config.files import read_text
from islm_watch.config.importers.backup_files import MAIN_FILES, Backup, read_folder, read_zip
from islm_watch.config.importers.changedetection import read_backup
from islm_watch.config.importers.foreign import yaml_documents
from islm_watch.config.importers.model import Export, UnreadableExportError
from islm_watch.config.importers.url_list import read_url_list
from islm_watch.config.importers.urlwatch import is_job, read_jobs

_JOB_LINE = re.compile(r"""(?m)(?:^|[{,])[- \t]{0,20}["']?(?:url|navigate|command)["']?:\s""")
_FORMATS = "a urlwatch or webchanges job file, a changedetection.io backup or a list of URLs"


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
