"""What `validate` checks beyond loading: variables, destinations, programs and files."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from islm_watch.config.load import raise_for, read_config
from islm_watch.config.model import Config
from islm_watch.config.problems import MissingFileError, Problem, closest
from islm_watch.config.reading import Reading
from islm_watch.config.secrets import UnsetVariableError
from islm_watch.errors import IslmWatchError


def inspect_config(path: Path, warn: Callable[[Problem], None]) -> Config:
    """Like `load_config`, but also raises for what would fail only when it is used."""
    loaded = read_config(path)
    problems = loaded.problems
    for reading in loaded.readings:
        problems += [*_unset_variables(reading), *_failed_checks(reading, warn)]
    raise_for(problems)
    return loaded.config


def _unset_variables(reading: Reading) -> Iterator[Problem]:
    first_lines = dict(reversed(reading.variables))
    for name, line in first_lines.items():
        if name not in os.environ:
            near = closest(name, os.environ)
            advice = f"did you mean {near}?" if near else f"set it with: export {name}=..."
            yield Problem(reading.file, line, f"{UnsetVariableError(name)}; {advice}")


def _failed_checks(reading: Reading, warn: Callable[[Problem], None]) -> Iterator[Problem]:
    for check, line in reading.deferred:
        try:
            check()
        except UnsetVariableError:
            continue  # reported once, above
        except MissingFileError as error:
            warn(Problem(reading.file, line, str(error)))
        except IslmWatchError as error:
            yield Problem(reading.file, line, str(error))
