"""Every command, with where it lives and its line in --help."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str  # module in this package, and the command in it
    summary: str


COMMANDS = {
    "demo": Entry("demo:demo", "See it work on local sample sites."),
    "mine": Entry("mine:mine", "Show the lists on a page, best first."),
    "add": Entry("add:add", "Preview a page and write a watch for it."),
    "import": Entry("import_watches:import_watches", "Take over another monitor's watches."),
    "validate": Entry("validate:validate", "Check the config without fetching."),
    "check": Entry("check:check", "Check now, store the results and send the alerts."),
    "daemon": Entry("daemon:daemon", "Check on schedule until stopped."),
    "worker": Entry("worker:worker", "Run checks for a daemon on another machine."),
    "status": Entry("status:status", "Show each watch's health, and the daemon's."),
    "records": Entry("data:records", "Show a watch's current records."),
    "changes": Entry("data:changes", "Show what changed."),
    "history": Entry("data:history", "Show each field's values over time."),
    "feed": Entry("feed:feed", "Print a watch's changes as an Atom feed."),
    "notify-test": Entry("notify_test:notify_test", "Send a test alert to the destinations."),
    "repairs": Entry("repairs:repairs", "List, show, approve, reject or correct repairs."),
    "rollback": Entry("review:rollback", "Go back to an earlier rule version."),
    "accept": Entry("review:accept", "Say that a watch's flagged data is right."),
    "rules": Entry("rules:rules", "Print a watch's rule tree and its XPath."),
    "repair": Entry("repair:repair", "Find working selectors for a redesigned page."),
    "pause": Entry("manage:pause", "Stop checking a watch on schedule."),
    "resume": Entry("manage:resume", "Check a paused watch again."),
    "rename": Entry("manage:rename", "Rename a watch and keep its history."),
    "remove": Entry("manage:remove", "Take a watch out of the config."),
    "forget": Entry("manage:forget", "Delete a watch's stored data."),
    "backup": Entry("manage:backup", "Copy the database, even while it is in use."),
    "completion": Entry("completion:completion", "Print a shell's completion script."),
}
