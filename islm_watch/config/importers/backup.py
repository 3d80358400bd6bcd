"""The files of a changedetection.io backup, from its zip or its folder."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from islm_watch.config.importers.draft import Foreign, UnreadableExportError
from islm_watch.config.problems import InvalidConfigError
from islm_watch.config.yaml.files import LARGEST_FILE, decode_text

MAIN_FILES = ("changedetection.json", "url-watches.json")
MOST_BYTES = 4 * LARGEST_FILE  # of all settings together; snapshots are never unpacked

_WANTED = (
    *MAIN_FILES,
    "watch.json",
    "tag.json",
    "restock_diff.json",
    "headers*.txt",
    "proxies.json",
)


class Backup:
    """The files that hold settings, by their path from the backup's top."""

    def __init__(self, files: dict[PurePosixPath, bytes]) -> None:
        mains = sorted((path for path in files if path.name in MAIN_FILES), key=str)
        top = mains[0].parent if mains else PurePosixPath()
        self._files = {
            path.relative_to(top): content
            for path, content in files.items()
            if path.is_relative_to(top)
        }

    def folders_with(self, name: str) -> list[str]:
        return sorted(str(path.parent) for path in self._files if path.name == name)

    def text(self, *parts: str) -> str:
        """Empty for a file that is not there."""
        path = PurePosixPath(*parts)
        try:
            return decode_text(self._files.get(path, b""), Path(path)).text
        except InvalidConfigError as error:
            raise UnreadableExportError(f"{path} is damaged: it is not text") from error

    def settings(self, *parts: str) -> Foreign:
        try:
            return Foreign(json.loads(self.text(*parts) or "{}"))
        except (ValueError, RecursionError) as error:
            raise UnreadableExportError(f"{'/'.join(parts)} is damaged: {error}") from error


def read_zip(path: Path) -> Backup:
    with _translated_errors(path), zipfile.ZipFile(path) as archive:
        wanted = [info for info in archive.infolist() if _is_wanted(info.filename)]
        _check_size(path, [info.file_size for info in wanted])
        if any(i.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for i in wanted):
            # zipfile unpacks the other methods without a bound.
            raise UnreadableExportError(f"{path} is packed unusually; unzip it and name the folder")
        files = {}
        for info in wanted:
            with archive.open(info) as member:
                files[PurePosixPath(info.filename)] = member.read(info.file_size + 1)
        return Backup(files)


def read_folder(folder: Path) -> Backup:
    with _translated_errors(folder):
        paths = [p for name in _WANTED for p in (*folder.glob(name), *folder.glob(f"*/{name}"))]
        _check_size(folder, [path.stat().st_size for path in paths])
        return Backup({PurePosixPath(p.relative_to(folder)): p.read_bytes() for p in paths})


def _is_wanted(name: str) -> bool:
    return any(map(PurePosixPath(name).match, _WANTED)) and not name.startswith("__MACOSX/")


def _check_size(path: Path, sizes: list[int]) -> None:
    if sum(sizes) > MOST_BYTES:
        raise UnreadableExportError(f"the settings in {path} take over {MOST_BYTES >> 20} MB")


@contextmanager
def _translated_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableExportError(f"cannot read {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise UnreadableExportError(f"{path} is damaged, cut off or encrypted: {error}") from error
