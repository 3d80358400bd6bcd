from textwrap import dedent

import pytest

from islm_watch.config.load import load_config
from islm_watch.config.problems import InvalidConfigError


@pytest.fixture
def write(tmp_path):
    def write(text, name="watches.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return path

    return write


@pytest.fixture
def watch_with(write):
    """Loads one watch; its settings begin on line 4."""

    def watch_with(settings):
        lines = "".join(f"    {line}\n" for line in dedent(settings).splitlines())
        return load_config(write(f"watches:\n  w:\n    url: https://example.org\n{lines}")).watch(
            "w"
        )

    return watch_with


@pytest.fixture
def problems_of():
    def problems_of(load, *arguments):
        with pytest.raises(InvalidConfigError) as caught:
            load(*arguments)
        return caught.value.problems

    return problems_of
