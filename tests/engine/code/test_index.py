import pytest

from runs.engine.code.index import parsing
from runs.engine.code.spans import Span
from tests.support.repos import build_index, make_workspace

FILES = {
    "shop/__init__.py": "from .guards import staff_only\n",
    "shop/guards.py": "def staff_only(view):\n    return view\ndef search():\n    pass\n",
    "shop/urls.py": 'from . import views\nurls = [path("x", views.search)]\n',
    "shop/views.py": """\
import requests
from shop import staff_only as staff
from shop.store import Store
LIMIT = 5
@staff
def search(request):
    # search() again
    rows = Store().lookup(request.GET.get("search"))
    requests.lookup()
    return rows[:LIMIT]
def other(search, thing):
    thing.flush()
    return use(search)
""",
    "shop/store.py": """\
class Store:
    size = 1
    def __init__(self):
        self.get(1)
    def get(self, key): ...
    def lookup(self, key): ...
    def flush(self): ...
class Log(Store):
    def flush(self): ...
""",
    "web/app.js": """\
const auth = require('./auth')
const { show: page } = require('./pages')
module.exports = function routes(app) {
  app.get('/a', auth, page)
  app.get('/b',
    (req, res) => {
      rows.map(row =>
        page(row))
    })
}
""",
    "web/auth.js": "module.exports = (req, res, next) => next()\n",
    "web/pages.js": "exports.show = function () {}\nconst auth = () => 1\n",
    "ts/api.ts": "import * as db from './db'\nclass Api {\n  @Get()\n  list() { db.fetchAll() }\n}",
    "ts/db/index.ts": "export * from './rows.js'\n",
    "ts/db/rows.ts": "export const fetchAll = async () => []\n",
    "ts/page.tsx": "import Card from './card'\nconst Page = () => <Card>Card</Card>\n",
    "ts/card.tsx": "export default function Tile() { return <p/> }\n",
    "go/go.mod": "module example.com/m\n",
    "go/main.go": (
        'package main\nimport "example.com/m/user"\nfunc main() { on("/", user.Login) }\n'
    ),
    "go/user/a.go": "package user\nfunc Login() { hashed() }\n",
    "go/user/b.go": "package user\nfunc hashed() {}\n",
    "rs/src/main.rs": (
        'mod db;\nuse crate::db::Pool;\n#[get("/")]\nfn home() { Pool::new(); db::ping() }'
    ),
    "rs/src/db.rs": "struct Pool;\nimpl Pool { fn new() {} }\nfn ping() {}\n",
    "j/a/Web.java": (
        "import b.Dao;\nclass Web {\n@Get\nvoid show() { Dao.find(); own(); }\nvoid own() {} }"
    ),
    "j/b/Dao.java": "class Dao { static void find() {} }\n",
    "routes.php": "<?php\nuse App\\Http\\Users;\nRoute::get('/', [Users::class, 'edit']);\n",
    "app/Http/Users.php": (
        "<?php\ninclude 'lib.php';\nclass Users { function edit() { 'a' . esc(); } }"
    ),
    "lib.php": "<?php function esc() {}\n",
    "rb/posts.rb": (
        "class Posts < Base\n  before_action :admin?\n  def show\n    audit\n  end\nend\n"
    ),
    "rb/base.rb": "class Base\n  def admin?; end\n  def audit; end\nend\n",
    "c/main.c": '#include "util.h"\nint main() { return *copy(MAX); }\n',
    "c/util.h": "#define MAX 4\nchar *copy(int n);\n",
    "c/util.c": "char *copy(int n) { return 0; }\n",
    "cc/a.cpp": "void Conn::shut() {}\nvoid finish(Conn *c) { c->shut(); }\n",
    "cs/Home.cs": "class Home {\n[Authorize]\nvoid Index() { _repo.Find(); } }\n",
    "cs/data/Repo.cs": "class Repo { public void Find() {} }\n",
    "notes.txt": "def search(): pass\n",
    "node_modules/x/index.js": "function search() {}\n",
}


@pytest.fixture(scope="module")
def index():
    return build_index(make_workspace(FILES))


def only(index, path, name):
    [definition] = [found for found in index.definitions_in(path) if found.name == name]
    return definition


@pytest.mark.parametrize(
    ("path", "name", "expected"),
    [
        ("shop/views.py", "search", ["shop/urls.py:2"]),
        ("shop/guards.py", "search", []),
        ("shop/guards.py", "staff_only", ["shop/views.py:5 search"]),
        ("shop/views.py", "LIMIT", ["shop/views.py:10 search"]),
        ("shop/store.py", "get", ["shop/store.py:4 __init__"]),
        ("shop/store.py", "lookup", ["shop/views.py:8 search"]),
        ("shop/store.py", "__init__", ["shop/store.py:8 Log", "shop/views.py:8 search"]),
        ("web/auth.js", "exports", ["web/app.js:4 routes"]),
        ("web/pages.js", "auth", []),
        ("web/pages.js", "show", ["web/app.js:4 routes", "web/app.js:8 <anonymous>"]),
        ("web/app.js", "<anonymous>", ["web/app.js:5 routes"]),
        ("ts/db/rows.ts", "fetchAll", ["ts/api.ts:4 list"]),
        ("ts/card.tsx", "Tile", ["ts/page.tsx:2 Page"]),
        ("go/user/a.go", "Login", ["go/main.go:3 main"]),
        ("go/user/b.go", "hashed", ["go/user/a.go:2 Login"]),
        ("rs/src/db.rs", "new", ["rs/src/main.rs:4 home"]),
        ("rs/src/db.rs", "ping", ["rs/src/main.rs:4 home"]),
        ("j/b/Dao.java", "find", ["j/a/Web.java:4 show"]),
        ("j/a/Web.java", "own", ["j/a/Web.java:4 show"]),
        ("app/Http/Users.php", "edit", ["routes.php:3"]),
        ("lib.php", "esc", ["app/Http/Users.php:3 edit"]),
        ("rb/base.rb", "admin?", ["rb/posts.rb:2 Posts"]),
        ("rb/base.rb", "audit", ["rb/posts.rb:4 show"]),
        ("c/util.c", "copy", ["c/main.c:2 main"]),
        ("c/util.h", "MAX", ["c/main.c:2 main"]),
        ("cc/a.cpp", "shut", ["cc/a.cpp:2 finish"]),
        ("cs/data/Repo.cs", "Find", ["cs/Home.cs:3 Index"]),
    ],
)
def test_callers_are_found_in_every_language(index, path, name, expected):
    edges = index.callers(only(index, path, name))
    assert not any(edge.is_ambiguous for edge in edges)
    assert [
        f"{site.path}:{site.start} {caller.name if caller else ''}".strip()
        for site, caller, _ in edges
    ] == expected


def test_callees_are_the_repositorys_own_and_a_common_method_links_to_nothing(index):
    edges = index.callees(only(index, "shop/views.py", "search").span)
    found = [(edge.site.start, edge.definition.name) for edge in edges]
    assert found == [(5, "staff_only"), (8, "Store"), (8, "lookup"), (10, "LIMIT")]


def test_a_method_of_two_classes_is_ambiguous_and_a_parameter_hides_a_function(index):
    edges = index.callees(only(index, "shop/views.py", "other").span)
    assert [(edge.definition, edge.is_ambiguous) for edge in edges] == [
        (*index.definitions("Store.flush"), True),
        (*index.definitions("Log.flush"), True),
    ]


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("shop/views.py", 8, ("search", 5, 10)),
        ("shop/store.py", 2, ("Store", 1, 7)),
        ("web/app.js", 8, ("<anonymous>", 5, 9)),
        ("ts/api.ts", 4, ("list", 3, 4)),
        ("rs/src/main.rs", 4, ("home", 3, 4)),
        ("j/a/Web.java", 4, ("show", 3, 4)),
        ("cs/Home.cs", 3, ("Index", 2, 3)),
    ],
)
def test_what_encloses_a_line_starts_at_its_decorators(index, path, line, expected):
    name, _, span = index.enclosing(path, line)
    assert (name, span.start, span.end) == expected


def test_imports_are_the_repositorys_paths(index):
    assert index.imports("shop/views.py") == ["shop/__init__.py", "shop/store.py"]
    assert index.imports("web/app.js") == ["web/auth.js", "web/pages.js"]
    assert index.imports("go/main.go") == ["go/user/a.go", "go/user/b.go"]
    assert index.imports("c/main.c") == ["c/util.h"]
    assert (index.imports("rb/posts.rb"), index.uses("rb/posts.rb")) == ([], ["rb/base.rb"])


@pytest.mark.parametrize("path", ["notes.txt", "node_modules/x/index.js", "missing.py"])
def test_a_file_that_is_not_indexed_gives_empty_answers(index, path):
    assert index.enclosing(path, 1) is None
    assert (
        index.definitions_in(path) == index.imports(path) == index.callees(Span(path, 1, 1)) == []
    )


def test_a_file_that_takes_too_long_costs_only_itself(monkeypatch, caplog):
    monkeypatch.setattr(parsing, "FILE_SECONDS", 0.05)
    monkeypatch.setattr(parsing, "MAX_PROCESSES", 1)
    files = {"a.py": "def a(): ...", "b.py": "def b(x):x(1)\n" * 70_000, "c.py": "def c(): ..."}
    index = build_index(make_workspace(files))
    assert [len(index.definitions_in(path)) for path in files] == [1, 0, 1]
    assert "Could not index b.py" in caplog.text
