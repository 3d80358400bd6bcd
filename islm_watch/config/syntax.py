"""From a file's text to nodes, with YAML's complaints put in a user's words."""

import json
import re
from pathlib import Path

import yaml

from islm_watch.config.nodes import Composer, Node
from islm_watch.config.problems import InvalidConfigError, Problem

# Legal in a JSON string, but refused or changed by YAML: controls, line breaks, surrogate pairs.
_ONLY_JSON = re.compile(
    r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]|\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_ADVICE = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"(?:^ *|:)[\xa0\u3000]", "use ordinary spaces; this line has a no-break or wide one"),
    (r"^\s*```", "remove the ``` lines, which belong to Markdown"),
    (r"[\[{][^\]}]* #[^\s]", "YAML takes # for a comment; put the whole value in quotes"),
    (r"[\[{].*\$\{", "inside [...] or {...}, put a value with ${NAME} in quotes"),
    (r'".*\\', "a backslash is special in double quotes; use single quotes"),
    (r"(?::|^\s*-) +[*@%&!>|`]", "put a value that begins with a sign in quotes"),
    (r": +\[[^\]]*\]\S|: +\[[^\]]*\] +[^#\s]", "put a selector that begins with [ in quotes"),
    (r": +\{.*[\[?]", "inside {...}, put a value with brackets or commas in quotes"),
    (r": +[^{\['\"].*: ", "put a value that holds ': ' in quotes"),
    (r"^\s*[\w.-]+(?::[^\s]|：)", "write a plain colon and a space after the key"),
)
_LONGEST_ADVISED = 500  # characters of a line: the patterns above backtrack


def parse(text: str, file: Path) -> tuple[list[Node], list[Problem]]:
    """The file's documents, and the mistakes that did not stop the reading."""
    text = _json_as_yaml(text)
    composer = Composer(text)
    try:
        documents = composer.documents()
    except yaml.YAMLError as error:
        earlier = [Problem(file, *mistake) for mistake in composer.mistakes]
        raise InvalidConfigError([*earlier, Problem(file, *_explain(error, text))]) from error
    return documents, [Problem(file, *mistake) for mistake in composer.mistakes]


def is_json(text: str) -> bool:
    if not text.lstrip().startswith("{"):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _json_as_yaml(text: str) -> str:
    return _ONLY_JSON.sub(_escaped, text).replace("\t", " ") if is_json(text) else text


def _escaped(match: re.Match[str]) -> str:
    character = json.loads(f'"{match[0]}"')
    return f"\\U{ord(character):08x}"


def _explain(error: yaml.YAMLError, text: str) -> tuple[int, str]:
    """The parser's own message is never shown whole, as it can quote a line with a secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        found = _UNPRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        return line, "this is not YAML: there is a control character here; remove it"
    lines = text.split("\n")
    line = min(error.problem_mark.line, len(lines) - 1)
    began = error.context_mark.line if error.context_mark else line
    if re.search("quoted scalar|simple key|flow", error.context or "") and began < line:
        line = began  # what was left open lies above the place where the parser gave up
    if line and re.search(":[\xa0\u3000]", lines[line - 1]):
        line -= 1  # that is no key to YAML, which notices only a line later
    advice = _advice(lines[line][:_LONGEST_ADVISED], error.context or "")
    return line + 1, f"this is not YAML ({error.problem}); {advice}"


def _advice(line: str, context: str) -> str:
    for pattern, advice in _ADVICE:
        if re.search(pattern, line):
            return advice
    if "quoted scalar" in context or "flow" in context:
        return "look for a quote or bracket that is not closed, or a missing comma"
    return "check the indentation here and above, and that each key ends in ': '"
