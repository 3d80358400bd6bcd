"""A page's login form, and what a browser would send for it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.links import absolute
from islm_watch.page.parse import parse
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page

_CONTROLS = ("input", "select", "textarea", "button")
_NEVER_SENT = ("button", "reset", "file", "image")


class FilledForm(NamedTuple):
    action: str
    method: str
    values: list[tuple[str, str]]


def fill_form(document: Document, given: Mapping[str, str]) -> FilledForm:
    """The form that has most of these inputs, with its hidden ones. Raises `PageError`."""
    page = parse(document)
    forms = {form: list(_controls(page, form)) for form in page.root.iter("form")}
    if not forms:
        raise PageError("it has no form; if a script makes one, log in with `steps`")

    def fitness(form: Element) -> tuple[int, bool]:
        """A form to register has the same inputs, and the password twice."""
        names = {control.get("name") for control in forms[form]}
        return len(names & given.keys()), len(_passwords(forms[form])) == 1

    form = max(forms, key=fitness)
    controls = forms[form]
    if not fitness(form)[0] or any(name not in given for name in _passwords(controls)):
        names = ", ".join(dict.fromkeys(c.get("name", "") for c in controls if _is_typed(c)))
        raise PageError(f"its form asks for {names or 'nothing'}; use these names under `form`")
    values = [(name, value) for name, value in _defaults(controls) if name not in given]
    action = absolute(form.get("action") or page.url, page.base_url)
    method = "GET" if form.get("method", "").lower() == "get" else "POST"
    return FilledForm(action, method, [*values, *given.items()])


def _controls(page: Page, form: Element) -> Iterator[Element]:
    """A browser's tree leaves a form empty that was opened inside a table."""
    holder = form if len(form) else next(form.iterancestors("table"), form)
    inside = set(holder.iter(*_CONTROLS))
    for control in page.root.iter(*_CONTROLS):
        owner = control.get("form")
        is_ours = control in inside if owner is None else owner == form.get("id")
        if is_ours and control.get("name") and control.get("disabled") is None:
            yield control


def _kind(control: Element) -> str:
    usual = {"input": "text", "button": "submit"}.get(str(control.tag), str(control.tag))
    return control.get("type", usual).lower()


def _is_typed(control: Element) -> bool:
    return _kind(control) not in ("hidden", "submit", *_NEVER_SENT)


def _passwords(controls: list[Element]) -> list[str]:
    return [control.get("name", "") for control in controls if _kind(control) == "password"]


def _defaults(controls: list[Element]) -> Iterator[tuple[str, str]]:
    button = next((control for control in controls if _kind(control) == "submit"), None)
    for control in controls:
        name, kind = control.get("name", ""), _kind(control)
        if kind in ("checkbox", "radio"):
            if control.get("checked") is not None:
                yield name, control.get("value", "on")
        elif kind == "select":
            options = [*control.iterfind(".//option[@selected]"), *control.iter("option")]
            yield from ((name, o.get("value", visible_text(o))) for o in options[:1])
        elif kind == "textarea":
            yield name, control.text or ""
        elif kind not in _NEVER_SENT and (kind != "submit" or control is button):
            yield name, control.get("value", "")
