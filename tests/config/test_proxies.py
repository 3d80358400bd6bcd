import pytest

from islm_watch.config.proxies import proxy_for


@pytest.mark.parametrize(
    ("exceptions", "direct", "proxied"),
    [
        ("Example.org", "shop.example.org", "badexample.org"),
        (".example.org, other.org", "example.org", "example.org.uk"),
        ("*.example.org", "a.example.org", "example.net"),
        ("example.org:80 example.net:81", "example.org", "example.net"),
        ("10.0.0.0/8,fd00::/8", "10.2.3.4", "11.2.3.4"),
        ("10.0.0.0/8,fd00::/8", "fd12::1", "fe80::1"),
        ("[::1]:80,,", "::1", "::2"),
        ("::1", "0:0::1", "localhost"),
        ("http://10.0.0.1/,[[,1/99", "10.0.0.1", "110.0.0.1"),
    ],
)
def test_no_proxy_is_read_in_all_its_usual_forms(exceptions, direct, proxied):
    proxies = {"http": "proxy:3128", "no": exceptions}
    assert proxy_for("http", direct, None, proxies) is None
    assert proxy_for("http", proxied, None, proxies) == "http://proxy:3128"


def test_a_star_exempts_every_host():
    assert proxy_for("https", "example.org", None, {"all": "socks5://proxy", "no": "*"}) is None
