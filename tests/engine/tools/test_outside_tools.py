import asyncio
import gzip
import json
import tracemalloc

import pytest

from runs.engine.tools import public_web, web
from runs.engine.tools.advisories import CheckAdvisory, Osv
from runs.engine.tools.base import ToolError
from runs.engine.tools.command import MAX_CHANGED_FILES, RunCommand
from runs.engine.tools.sast import RunSast
from runs.engine.tools.toolbox import TOOLS
from runs.engine.tools.web import ReadPage, WebSearch
from tests.support.repos import make_workspace


async def use(tool, **arguments):
    return (await tool.run(tool.parse(json.dumps(arguments)), None)).text


async def test_sast_ignores_the_repositorys_own_say_and_admits_what_it_cannot_read():
    files = {
        "app/a.py": "eval(x)  # nosec\n",
        "app/.bandit": "[bandit]\nskips=B307",
        "app/b.go": "x",
    }
    tool = RunSast(make_workspace(files), 9000)
    text = await use(tool, path="app")
    assert "app/a.py:1 medium B307" in text
    assert "Not analysed: app/b.go (no analyser for its language)" in text
    with pytest.raises(ToolError, match="no analyser"):
        await use(tool, path="app/b.go")


async def test_advisories_are_batched_and_paged_and_one_bad_query_fails_alone(service, monkeypatch):
    def answer(request):
        if request.path.startswith("/v1/vulns/"):
            fixed = {"package": {"name": "old"}, "ranges": [{"events": [{"fixed": "2.0"}]}]}
            return 200, {"id": request.path[10:], "summary": "Bad", "affected": [fixed]}
        names = [query["package"]["name"] for query in request.body["queries"]]
        if "invalid" in names:
            return 400, {"message": "Invalid query"}
        pages = {None: {"next_page_token": "2"}, "2": {"vulns": [{"id": "GHSA-1"}]}}
        tokens = [query.get("page_token") for query in request.body["queries"]]
        results = [pages[t] if n == "old" else {} for n, t in zip(names, tokens, strict=True)]
        return 200, {"results": results}

    service.answer = answer
    monkeypatch.setenv("SWARMWEB_OSV_URL", service.url)
    tool = CheckAdvisory(Osv())
    asked = [use(tool, ecosystem="PyPI", package=p, version="1") for p in ("old", "new", "invalid")]
    old, new, invalid = await asyncio.gather(*asked, return_exceptions=True)
    assert len(service.requests[0].body["queries"]) == 3
    assert "GHSA-1: Bad (fixed in: 2.0)" in old
    assert "no advisory" in new
    assert "OSV answered 400" in str(invalid)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((403, "Forbidden"), "search.formats"),
        ((200, "<html>"), "cannot be read"),
        ((200, {"results": [], "unresponsive_engines": [["bing", "timeout"]]}), "search failed"),
    ],
)
async def test_a_failed_search_is_never_an_empty_one(answer, said, service, monkeypatch):
    service.answer = lambda request: answer
    monkeypatch.setenv("SWARMWEB_SEARXNG_URL", service.url)
    with pytest.raises(ToolError, match=said):
        await use(WebSearch(), query="django")


async def test_serper_is_sent_its_key(service, monkeypatch):
    service.answer = lambda request: (
        200,
        {"organic": [{"title": "T", "link": "u", "snippet": "s"}]},
    )
    monkeypatch.setattr(web, "SERPER_URL", service.url)
    monkeypatch.setenv("SERPER_API_KEY", "key")
    assert await use(WebSearch(), query="django") == "T\nu\ns"
    assert service.requests[0].headers["X-API-KEY"] == "key"


def resolving(monkeypatch, **hosts):
    async def resolve(host):
        return hosts[host]

    monkeypatch.setattr(public_web, "resolve", resolve)


async def test_a_name_that_resolves_to_loopback_is_not_fetched(service, monkeypatch):
    resolving(monkeypatch, inner=["127.0.0.1"])
    with pytest.raises(ToolError, match="not a public address"):
        await use(ReadPage(9000), url=f"http://inner:{service.server_port}/")
    assert service.requests == []


async def test_each_redirect_is_checked_and_a_page_has_limits(service, monkeypatch):
    # The test's own server plays the public site; any other address stays private.
    resolving(monkeypatch, outer=["127.0.0.1"], inner=["127.0.0.1", "127.0.0.2"])
    monkeypatch.setattr(public_web, "is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(public_web, "MAX_PAGE_BYTES", 1000)
    port = service.server_port
    pages = {
        "/moved": (302, "", {"Location": "/page"}),
        "/page": (
            200,
            "<html><body><p>Plain words.</p></body></html>",
            {"Content-Type": "text/html"},
        ),
        "/inward": (302, "", {"Location": f"http://inner:{port}/secret"}),
        "/loop": (302, "", {"Location": "/loop"}),
        "/huge": (200, "x" * 2000),
    }
    service.answer = lambda request: pages[request.path]
    assert await use(ReadPage(9000), url=f"http://outer:{port}/moved") == "Plain words."
    assert service.requests[-1].headers["Host"] == f"outer:{port}"
    for path, said in {"inward": "not a public", "loop": "redirects", "huge": "limit"}.items():
        with pytest.raises(ToolError, match=said):
            await use(ReadPage(9000), url=f"http://outer:{port}/{path}")


@pytest.mark.parametrize(
    "address", ["10.0.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "224.0.0.1"]
)
def test_private_ranges_are_known(address):
    assert not public_web.is_public(address)


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["page", "search", "advisory"])
async def test_a_compressed_answer_is_never_inflated_past_the_limit(tool, service, monkeypatch):
    monkeypatch.setattr(public_web, "is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setenv("SWARMWEB_OSV_URL", service.url)
    monkeypatch.setenv("SWARMWEB_SEARXNG_URL", service.url)
    ask = {
        "page": lambda: use(ReadPage(9000), url=service.url),
        "search": lambda: use(WebSearch(), query="q"),
        "advisory": lambda: use(CheckAdvisory(Osv()), ecosystem="npm", package="a", version="1"),
    }[tool]
    body = gzip.compress(b'{"results": [{"url": "u"}]}')
    service.answer = lambda request: (200, body, {"Content-Encoding": "gzip"})
    assert await ask()
    body = gzip.compress(bytes(60_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(ToolError, match="limit"):
            await ask()
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_a_notice_names_a_service_without_its_login(monkeypatch):
    for name in ("SWARMWEB_SEARXNG_URL", "SWARMWEB_OSV_URL"):
        monkeypatch.setenv(name, "https://me:hunter2@service.invalid")
    for tool in (WebSearch, CheckAdvisory):
        assert TOOLS[tool.name].what_leaves().endswith(" https://service.invalid.")


def test_a_commands_changes_are_read_no_further_than_the_limit(tmp_path):
    for number in range(MAX_CHANGED_FILES + 50):
        (tmp_path / f"{number}.txt").write_text("new")
    tool = RunCommand(make_workspace({"a.py": "x"}), lambda path, data: None, sandboxed=True)
    changes = tool._changes_in(tmp_path)
    assert len(changes) == MAX_CHANGED_FILES + 1
    assert "thrown away: over the limit" in tool._keep(changes)
