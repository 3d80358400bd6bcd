"""Comparisons under which an addition is no difference."""


def broken_shapes(old, new, path=""):
    """Where `new` lacks a key of `old`, or has another type. A list is told by its first member."""
    if old is None:
        return []
    if _json_type(old) is not _json_type(new):
        return [f"{path}: {new!r} where there was {old!r}"]
    if isinstance(old, dict):
        lacking = [f"{path}.{key} is missing" for key in old if key not in new]
        kept = [key for key in old if key in new]
        return lacking + [
            fault for key in kept for fault in broken_shapes(old[key], new[key], f"{path}.{key}")
        ]
    if isinstance(old, list) and old:
        return broken_shapes(old[0], new[0], f"{path}[]") if new else [f"{path} is empty"]
    return []


def without_additions(old, new):
    """`new` with only the keys that `old` has."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: without_additions(old[key], new[key]) for key in new if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(without_additions, old, new))
    return new


def _json_type(value):
    return float if type(value) is int else type(value)
