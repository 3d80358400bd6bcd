"""Small turns of phrase that several commands share."""


def counted(number: int, noun: str) -> str:
    """Such as "no changes", "1 change" or "1,200 changes"."""
    amount = f"{number:,}" if number else "no"
    return f"{amount} {noun}" if number == 1 else f"{amount} {noun}s"
