import json
import os
import subprocess
import sys


def validate(folder, text, *options, **variables):
    (folder / "watches.yaml").write_text(text)
    command = [sys.executable, "-m", "islm_watch", "validate", *options]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
    )


def test_a_good_config_is_not_fetched_and_leaves_no_database(tmp_path, site):
    done = validate(tmp_path, f"watches:\n  a: {site.serve('/', 'hello')}")
    assert (done.returncode, done.stderr) == (0, "")
    assert "1 watch" in done.stdout
    assert site.requests == []
    assert [path.name for path in tmp_path.iterdir()] == ["watches.yaml"]


def test_mistakes_unset_variables_and_bad_destinations_come_together(tmp_path):
    text = "defaults:\n  evry: 5m\n  notify:\n    - ${SLAK_URL}\n    - ${SLACK_URL}\n"
    done = validate(tmp_path, text, SLACK_URL="slak://hunter22")
    assert (done.returncode, done.stdout) == (2, "")
    _, typo, unset, unusable = done.stderr.splitlines()
    assert "watches.yaml:2: " in typo
    assert (
        "watches.yaml:4: the environment variable SLAK_URL is not set; did you mean SLACK" in unset
    )
    assert "watches.yaml:5: Apprise cannot use" in unusable
    assert "hunter22" not in done.stderr


def test_a_missing_program_or_page_is_a_warning(tmp_path):
    done = validate(tmp_path, "watches:\n  a:\n    url: a.html\n    notify: {command: [./b.sh]}")
    assert done.returncode == 0
    assert [line.startswith("Warning: ") for line in done.stderr.splitlines()] == [True, True]


def test_the_schema_needs_no_valid_config(tmp_path):
    assert "watches" in json.loads(validate(tmp_path, "[", "--schema").stdout)["properties"]


def test_a_no_break_space_after_a_key_is_named(tmp_path):
    assert "no-break" in validate(tmp_path, "defaults:\n  every:\xa030m\n").stderr
