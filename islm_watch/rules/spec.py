"""What the user asked for: the starting point of a watch's rules."""

import re
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.rules.tree import RuleVersion
from islm_watch.serial import to_json
from islm_watch.values.model import FieldType

WRITTEN = "css:"  # begins a digest that was taken from CSS selectors as they were written
# What one translator of CSS writes and another does not: brackets, spaces and quick tests.
_TRANSLATORS_OWN = re.compile(
    r"@[\w-]+ and |contains\(@[\w-]+, '[^']*'\) and (?=contains\(concat)|tbody/|[()\s]"
)


class FieldSpec(Struct, frozen=True, omit_defaults=True):
    """A field given by a path or by an example."""

    name: str
    path: str | None = None  # XPath from the record's element
    example: str | None = None
    type: FieldType | None = None
    regex: str | None = None
    many: bool = False
    required: bool = False
    css: str | None = None  # what `path` was made from, with its attribute


class RuleSpec(Struct, frozen=True, omit_defaults=True):
    """With no records and no fields, the main list is mined. All selectors are XPath."""

    records: str | None = None
    fields: tuple[FieldSpec, ...] = ()
    key: tuple[str, ...] = ()
    within: str | None = None
    exclude: tuple[str, ...] = ()
    text: bool = False
    locale: str | None = None
    css: tuple[tuple[str, str], ...] = ()  # the CSS behind "records", "within" and "exclude N"

    @property
    def digest(self) -> str:
        """Of what the user wrote: the XPath of a CSS selector changes with its translator."""
        if not self.has_css:
            return self._xpath_digest
        css = dict(self.css)
        written = replace(
            self,
            records=None if "records" in css else self.records,
            within=None if "within" in css else self.within,
            exclude=tuple(css.get(f"exclude {n}", path) for n, path in enumerate(self.exclude)),
            fields=tuple(replace(f, path=None) if f.css else f for f in self.fields),
        )
        return WRITTEN + _digest(written)

    @property
    def has_css(self) -> bool:
        return bool(self.css) or any(field.css for field in self.fields)

    @property
    def has_paths(self) -> bool:
        """Whether the user wrote a selector for any field."""
        return any(field.path for field in self.fields)

    def is_source_of(self, first: RuleVersion) -> bool:
        """Whether a version that release 0.1.0 learned came from these very rules.

        That release digested the XPath, perhaps of another translator. The version has that XPath,
        so it is put in wherever it says the same as today's, and the digest is taken again.
        """
        stored = first.rules
        paths = {rule.name: rule.path for rule in stored.fields}
        excluded = dict(enumerate(stored.exclude))

        def as_then(with_tbody: bool) -> RuleSpec:
            def path(now: str | None, then: str | None) -> str | None:
                if now is None or then is None or _gist(now) != _gist(then):
                    return now
                return then if with_tbody or "tbody" in now else then.replace("tbody/", "")

            return replace(
                self,
                records=path(self.records, stored.records),
                within=path(self.within, stored.within),
                exclude=tuple(path(p, excluded.get(n)) or p for n, p in enumerate(self.exclude)),
                fields=tuple(replace(f, path=path(f.path, paths.get(f.name))) for f in self.fields),
            )

        specs = (self, as_then(with_tbody=True), as_then(with_tbody=False))
        return any(spec._xpath_digest == first.spec_digest for spec in specs)

    @property
    def _xpath_digest(self) -> str:
        fields = tuple(replace(field, css=None) for field in self.fields)
        return _digest(replace(self, fields=fields, css=()))


def _digest(spec: RuleSpec) -> str:
    return blake2b(to_json(spec).encode(), digest_size=8).hexdigest()


def _gist(path: str) -> str:
    return _TRANSLATORS_OWN.sub("", path)
