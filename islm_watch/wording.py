"""Counts in words, for the commands, the dashboard and the log."""


def counted(number: int, noun: str) -> str:
    """Such as "no changes", "1 change" or "1,200 watches"."""
    amount = f"{number:,}" if number else "no"
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{amount} {noun if number == 1 else plural}"
