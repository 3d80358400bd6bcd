import pytest

from islm_watch.config.templates import TemplateError, check_template, fill


def test_a_page_cannot_add_placeholders():
    values = {"title": "{watch} {0.__class__}", "watch": "shop"}
    assert fill("{{{title}}} {nope}", values) == "{{watch} {0.__class__}} {nope}"


@pytest.mark.parametrize(
    ("text", "fields", "title", "message"),
    [
        ("{prise}", ["price"], False, "it may use {price}, {watch}"),
        ("{price}", ["price"], True, "it may use {watch}, {count}"),
        ("{price", None, False, "a lone {"),
    ],
)
def test_mistakes(text, fields, title, message):
    check_template("{price} {old.price} {item}", fields)
    with pytest.raises(TemplateError) as caught:
        check_template(text, fields, title)
    assert message in str(caught.value)
