from islm_watch.identity import choose_key, link_marks, plain_link


def rows(**columns):
    return [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]


def test_a_link_is_preferred_to_a_name():
    data = rows(title="abc", link=["/1", "/2", "/3"])
    assert choose_key(data, {"title": "text", "link": "url"}) == ("link",)


def test_a_link_that_repeats_is_passed_over():
    data = rows(link=["/all"] * 3, title="abc")
    assert choose_key(data, {"link": "url", "title": "text"}) == ("title",)


def test_two_fields_are_combined_and_a_price_never_identifies():
    data = rows(price=["1", "2", "3"], film="aab", day=["Mon", "Tue", "Mon"])
    assert choose_key(data, {"price": "price", "film": "text", "day": "date"}) == ("film", "day")


def test_links_that_differ_only_in_the_visit_are_one():
    plain = plain_link("https://shop.example/a?id=4&size=2")
    assert plain_link("http://www.shop.example/a/;jsessionid=F3?size=2&utm_medium=x&id=4") == plain
    assert plain_link("https://shop.example/a?id=5&size=2") != plain


def test_a_slug_outlasts_a_new_url_scheme():
    assert link_marks("https://a.example/2024/05/new-bridge.html") & link_marks(
        "https://a.example/posts/New_Bridge/"
    )
