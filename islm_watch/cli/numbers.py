"""The type of an argument that names a repair, a version or a column."""

import click


class _SerialNumber(click.types.IntParamType):
    name = "number"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> int:
        digits = str(value).removeprefix("#").removeprefix("v")
        if not (digits.isdecimal() and len(digits) < 19 and int(digits)):  # SQLite's largest has 19
            self.fail(f"{value!r} is not a number from 1 upwards", param, ctx)
        return int(digits)


SERIAL_NUMBER = _SerialNumber()
