"""The two themes, and the roles that text can have in any theme."""

from textual.theme import Theme

GOOD = "$text-success"
WARN = "$text-warning"
BAD = "$text-error"
INFO = "$text-primary"
ACCENT = "$text-accent"
MUTED = "$foreground 62%"
FAINT = "$foreground 30%"
STRONG = "bold"
HEADING = f"bold {INFO}"
KEY = f"bold {ACCENT}"


def _theme(name: str, *, dark: bool, cursor: str, rule: str, **colours: str) -> Theme:
    roles = ("primary", "accent", "success", "warning", "error")
    variables = {f"text-{role}": colours[role] for role in roles} | {
        "block-cursor-background": cursor,
        "block-cursor-foreground": colours["foreground"],
        "block-cursor-blurred-background": colours["panel"],
        "border": colours["primary"],
        "border-blurred": rule,
        "button-focus-text-style": "bold underline",
        "scrollbar": rule,
        "scrollbar-hover": colours["primary"],
        "scrollbar-background": colours["background"],
        "scrollbar-background-hover": colours["background"],
        "scrollbar-background-active": colours["background"],
        "scrollbar-corner-color": colours["background"],
    }
    return Theme(name, dark=dark, variables=variables, **colours)  # type: ignore[arg-type]


DARK = _theme(
    "islm-dark",
    dark=True,
    cursor="#27405f",
    rule="#364156",
    primary="#6cb6ff",
    accent="#d2a8ff",
    success="#6fd69a",
    warning="#f0c060",
    error="#ff8088",
    foreground="#dde3ee",
    background="#11151d",
    surface="#181e29",
    panel="#212938",
)
LIGHT = _theme(
    "islm-light",
    dark=False,
    cursor="#cfe2fa",
    rule="#c2c9d4",
    primary="#0b5cb8",
    accent="#7b3fc4",
    success="#13713a",
    warning="#8f5a00",
    error="#c01c30",
    foreground="#161b24",
    background="#fcfcfa",
    surface="#f2f3f4",
    panel="#e6e9ee",
)
