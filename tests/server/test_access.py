"""The rules that both servers share. Apps are called in memory, so no address is ever opened."""

import pytest
from command_line import zslearn
from fastapi import Request
from fastapi.testclient import TestClient

import zslearn as zs
from zslearn.cli.main import main
from zslearn.server.access import MAX_BODY_BYTES, Access, guarded_app
from zslearn.server.listening import listen

COMMANDS = [("serve", "model.zsl"), ("label", "photos", "--classes", "a.txt", "--labels", "b.csv")]


def client_of(access):
    app = guarded_app(access)

    @app.api_route("/", methods=["GET", "POST"], include_in_schema=False)
    async def count(request: Request):
        return len(await request.body())

    return TestClient(app, base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_default_address_is_loopback(command):
    (host,) = (p for p in main.get_command(None, command[0]).params if p.name == "host")
    assert host.default == "127.0.0.1"


@pytest.mark.parametrize(
    "host", ["0.0.0.0", "::", "", "192.0.2.7", "shared.example", "localhost.example"]
)
@pytest.mark.parametrize("token", [None, ""])
def test_any_other_address_needs_a_token(host, token):
    with pytest.raises(zs.InputError, match="needs a token"):
        Access(host, token)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_asks_for_the_token_before_it_listens(command, monkeypatch):
    monkeypatch.delenv("ZSLEARN_TOKEN", raising=False)
    monkeypatch.setattr(f"zslearn.cli.{command[0]}.listen", lambda *_: pytest.fail("It listened."))
    assert "ZSLEARN_TOKEN" in zslearn(*command, "--host", "0.0.0.0", status=2)


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as first, pytest.raises(zs.InputError, match="another --port"):
        listen(*first.getsockname())


@pytest.mark.parametrize("path", ["/", "/openapi.json", "/absent"])
def test_every_path_needs_the_token(path):
    client = client_of(Access("0.0.0.0", "sesame"))
    for wrong in ("", "Bearer", "Bearer sesam", "Bearer sesame!", "Basic sesame", "Bearer é".encode()):
        assert client.get(path, headers={"authorization": wrong}).status_code == 401
    assert client.get(path, params={"token": "wrong"}).status_code == 401
    assert client.get(path, headers={"authorization": "Bearer sesame"}).status_code != 401


def test_a_browser_trades_the_token_for_a_cookie_that_scripts_and_other_sites_lack():
    client = client_of(Access("0.0.0.0", "open sesame;é"))
    first = client.get("/", params={"token": "open sesame;é"}, follow_redirects=False)
    assert first.headers["location"] == "/"
    assert {"httponly", "samesite=strict"} <= set(first.headers["set-cookie"].lower().split("; "))
    assert client.post("/").status_code == 200


@pytest.mark.parametrize(
    ("host", "on_loopback", "elsewhere"),
    [
        ("localhost:8000", True, True),
        ("127.0.0.1:9000", True, True),
        ("[::1]:8000", True, True),
        ("Models.Example", True, True),
        ("192.0.2.7:8000", False, True),
        ("other.example:8000", False, False),
        ("localhost.other.example", False, False),
        ("127.0.0.1.other.example:8000", False, False),
        ("", False, False),
    ],
)
def test_foreign_host_headers_are_refused(host, on_loopback, elsewhere):
    for address, allowed in (("127.0.0.1", on_loopback), ("0.0.0.0", elsewhere)):
        client = client_of(Access(address, "sesame", ["models.example"]))
        response = client.get("/", headers={"host": host, "authorization": "Bearer sesame"})
        assert response.status_code == (200 if allowed else 403)


@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS"])
@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_are_refused(method, headers):
    response = client_of(Access()).request(method, "/", headers=headers)
    assert response.status_code == 403 and "access-control-allow-origin" not in response.headers


def test_the_servers_own_page_is_answered_and_may_load_nothing_from_outside():
    own = {"origin": "http://127.0.0.1:8000", "sec-fetch-site": "same-origin"}
    response = client_of(Access()).post("/", headers=own)
    assert response.status_code == 200 and response.headers["x-content-type-options"] == "nosniff"
    policy = response.headers["content-security-policy"]
    assert "default-src 'self';" in policy and "frame-ancestors 'none'" in policy


def test_a_body_past_the_limit_is_refused_whether_or_not_it_gives_its_length():
    client, body = client_of(Access()), bytes(MAX_BODY_BYTES)
    assert client.post("/", content=body).json() == MAX_BODY_BYTES
    for content in (body + b" ", iter([body, b" "])):
        response = client.post("/", content=content)
        assert response.status_code == 413 and "32 MB" in response.json()["detail"]
