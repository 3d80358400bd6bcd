"""What can be done to whole watches from any screen: rename, tag, remove, test, open the editor."""

import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from textual.app import SuspendNotSupported
from textual.widget import Widget

from islm_watch.service.live import WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.settings.entries import EntryError, words
from islm_watch.tui.text import line, stacked
from islm_watch.tui.theme import BAD, GOOD
from islm_watch.tui.widgets.dialog import FormDialog, NoticeDialog, confirm
from islm_watch.tui.widgets.forms import text_field
from islm_watch.tui.words import named
from islm_watch.tui.work import background, complain, in_thread


def rename(asker: Widget, hub: Hub, row: WatchRow) -> None:
    name = text_field(row.name, id="new-name")
    advice = "Its records and history go with it."

    def save() -> str:
        return hub.operations.rename(row.name, name.value.strip())

    asker.app.push_screen(FormDialog(hub, f"Rename {row.name}", {"Name": name}, save, advice))


def tag(asker: Widget, hub: Hub, rows: Sequence[WatchRow]) -> None:
    names = [row.name for row in rows]
    add, remove = text_field("", "such as home, deals", id="add"), text_field(id="remove")
    present = ", ".join(sorted({each for row in rows for each in row.tags})) or "none"

    def save() -> str:
        if not (words(add.value) or words(remove.value)):
            raise EntryError("give a tag to add or to remove")
        return hub.operations.tag(names, words(add.value), words(remove.value))

    fields = {"Add": add, "Remove": remove}
    asker.app.push_screen(FormDialog(hub, f"Tag {named(names)}", fields, save, f"Now: {present}"))


def remove(asker: Widget, hub: Hub, rows: Sequence[WatchRow]) -> None:
    names = [row.name for row in rows]
    detail = (
        "The settings are taken out of the YAML. What was read stays in the database, until "
        "`islm-watch forget` deletes it."
    )
    then = partial(hub.perform, "Removing", partial(hub.operations.remove, names))
    confirm(asker, f"Remove {named(names)}?", detail, "Remove", then)


@background()
async def try_destinations(asker: Widget, hub: Hub, rows: Sequence[WatchRow]) -> None:
    from islm_watch.service import destinations

    send = partial(destinations.try_destinations, hub.workspace, [row.name for row in rows])
    lines = [
        line(f"✗ {trial.destination}: {trial.error}", BAD)
        if trial.error
        else line(f"✓ {trial.destination} took it", GOOD)
        for trial in await hub.slowly("Sending a test alert", send)
    ]
    asker.app.push_screen(NoticeDialog("A test alert was sent", stacked(lines)))


@background()
async def open_editor(asker: Widget, hub: Hub, row: WatchRow | None) -> None:
    """At the watch; while the config is faulty, at its first mistake."""
    from islm_watch.service import editing

    place = await in_thread(partial(editing.place_of, hub.workspace, row.name if row else ""))
    command, failure = editing.editor_command(place), None
    with ExitStack() as terminal:
        with suppress(SuspendNotSupported):  # an editor in a window of its own needs no terminal
            terminal.enter_context(asker.app.suspend())
        try:
            subprocess.run(command, check=False)
        except OSError as error:  # caught in here, or the terminal would not be taken back
            failure = f"cannot run the editor {command[0]}: {error.strerror}; set $EDITOR"
    if failure:
        complain(asker, failure)
    else:
        hub.perform("Reading the config", hub.operations.reload)
