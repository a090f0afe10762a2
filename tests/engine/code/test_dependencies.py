import json

import pytest

from runs.engine.code.dependencies import read_dependencies
from tests.support.repos import make_workspace

FILES = {
    "requirements/dev.txt": "# x\n-r base.txt\nLeft_Pad[fast]==1.2 \\\n  --hash=sha256:0\n",
    "pyproject.toml": '[project]\nname = "me"\ndependencies = ["left-pad==1.2"]\n',
    "uv.lock": 'version = 1\n[[package]]\nname = "left-pad"\nversion = "1.2"\n',
    "package-lock.json": '{\n"packages": {\n"a/node_modules/left-pad": {\n"version": "1.2"\n}}}',
    "yarn.lock": '# yarn\n\n"left-pad@^1", left-pad@^1.1:\n  version "1.2"\n',
    "pnpm-lock.yaml": "packages:\n\n  left-pad@1.2:\nsnapshots:\n  left-pad@1.2: {}\n",
    "Cargo.lock": 'version = 4\n[[package]]\nname = "left-pad"\nversion = "1.2"\n',
    "go.mod": "module me\nrequire (\n\tleft-pad v1.2 // indirect\n)\nexclude (\n\tother v1.0\n)\n",
}


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_reader_gives_the_name_the_version_and_the_line(path, encoding):
    workspace = make_workspace({path: FILES[path].replace("\n", "\r\n").encode(encoding)})
    [found], _ = read_dependencies(workspace, [path])
    assert (found.name, found.versions, found.spans[0].start) == ("left-pad", {"1.2"}, 3)


def test_a_broken_manifest_is_left_out_with_its_reason():
    found, barren = read_dependencies(make_workspace({"package.json": "{"}), ["package.json"])
    assert (found, barren["package.json"][:16]) == ([], "cannot be parsed")


def test_a_minified_lock_is_not_taken_for_an_empty_one():
    text = json.dumps({"lockfileVersion": 3, "packages": {"node_modules/a": {"version": "1.0.0"}}})
    _, barren = read_dependencies(
        make_workspace({"package-lock.json": text}), ["package-lock.json"]
    )
    assert barren["package-lock.json"].startswith("cannot be parsed: it is minified")


@pytest.mark.parametrize("package", ["1", "{ a = 1 }"])
def test_a_package_name_that_is_no_string_gives_way_to_its_key(package):
    text = f'[dependencies]\na = {{ package = {package} }}\nb = {{ package = "c" }}\n'
    found, _ = read_dependencies(make_workspace({"Cargo.toml": text}), ["Cargo.toml"])
    assert [dependency.name for dependency in found] == ["a", "c"]


# At these sizes a quadratic reader takes minutes or hours.
LONG_LINES = {
    "spaces": ("requirements.txt", "a" + " " * 2_000_000 + "b"),
    "folders": ("package-lock.json", '"' + "node_modules/" * 200_000),
    "keys": ("Pipfile.lock", '"' + "node_modules/" * 200_000),
    "aliases": ("Pipfile.lock", '"a": {\n"version": "npm:' + "@1" * 500_000),
    "version": ("pnpm-lock.yaml", "packages:\n  a@" + "1" * 1_000_000),
    "colons": ("yarn.lock", "a" + ": " * 500_000 + "b"),
    "npm aliases": ("package-lock.json", '"a": {\n"version": "npm:' + "@1" * 500_000),
    "quotes": ("go.mod", "require " + 'a"' * 500_000),
}


@pytest.mark.parametrize("case", LONG_LINES)
def test_a_very_long_line_is_passed_over(case):
    path, text = LONG_LINES[case]
    found, barren = read_dependencies(make_workspace({path: text}), [path])
    assert (found, barren) == ([], {path: "declares no dependency"})


@pytest.mark.slow
@pytest.mark.parametrize("path", ["package.json", "pyproject.toml", "Cargo.toml"])
def test_each_of_very_many_dependencies_gets_its_own_line(path):
    names = [f"p{n:05}" for n in range(30_000)]
    text = {
        "package.json": json.dumps({"dependencies": dict.fromkeys(names, "1")}, indent=1),
        "pyproject.toml": f"[project]\ndependencies = {json.dumps(names, indent=1)}",
        "Cargo.toml": "\n[dependencies]\n" + "".join(f'{name} = "1"\n' for name in names),
    }[path]
    found, _ = read_dependencies(make_workspace({path: text}), [path])
    assert [dependency.spans[0].start for dependency in found] == list(range(3, len(names) + 3))


def test_toml_keys_are_found_quoted_dotted_and_as_tables():
    text = '[dependencies]\n"a.b" = "1"\nc.workspace = true\n[dependencies.d]\nversion = "1"\n'
    found, _ = read_dependencies(make_workspace({"Cargo.toml": text}), ["Cargo.toml"])
    assert [dependency.spans[0][1:] for dependency in found] == [(2, 2), (3, 3), (4, 5)]


def read(path, text):
    """By name: the versions, and the first line of each span."""
    found, _ = read_dependencies(make_workspace({path: text}), [path])
    return {d.name: (d.versions, [span.start for span in d.spans]) for d in found}


GO_MOD = 'go 1.22\nrequire ( // all\n\t"a.io/old" v1.0.0\n)\n'


@pytest.mark.parametrize(
    ("replace", "expected"),
    [
        ("replace a.io/old => b.io/new v2.0.0 // why", {"b.io/new": ({"2.0.0"}, [3, 5])}),
        ("replace\ta.io/old v1.0.0 => a.io/old v1.0.1", {"a.io/old": ({"1.0.1"}, [3, 5])}),
        ("replace a.io/old v0.9.0 => b.io/new v2.0.0", {"a.io/old": ({"1.0.0"}, [3])}),
        ("replace a.io/unused => b.io/new v2.0.0", {"a.io/old": ({"1.0.0"}, [3])}),
        ("// replace a.io/old => b.io/new v2.0.0", {"a.io/old": ({"1.0.0"}, [3])}),
        ('replace a.io/old => "../my fork"', {"a.io/old": (set(), [3, 5])}),
        (
            "replace(\n a.io/old v1.0.0 => b.io/new v2.0.0\n a.io/old => ../fork\n)",
            {"b.io/new": ({"2.0.0"}, [3, 6])},
        ),
    ],
)
def test_a_go_module_is_the_one_that_replaces_it(replace, expected):
    assert read("go.mod", GO_MOD + replace) == expected


def test_an_old_go_mod_may_replace_a_module_that_it_does_not_list():
    text = "go 1.16\nreplace a.io/deep => b.io/new v2.0.0\n"
    assert read("go.mod", text) == {"b.io/new": ({"2.0.0"}, [2])}


def test_a_replacement_is_as_direct_as_what_it_replaces():
    text = "require a v1 // indirect\nrequire b v1\nreplace a => c v2\nreplace b => d v2\n"
    found, _ = read_dependencies(make_workspace({"go.mod": text}), ["go.mod"])
    assert {d.name: d.is_direct for d in found} == {"c": False, "d": True}


@pytest.mark.parametrize(
    ("wanted", "name", "versions"),
    [
        ("npm:real@1.2.3", "real", {"1.2.3"}),
        ("npm:@org/real@^1.2.3", "@org/real", set()),
        ("npm:real", "real", set()),
        ("npm:7zip@1.2.3", "7zip", {"1.2.3"}),
        ("npm:1.2.3", "key", {"1.2.3"}),
        ("npm:^1.2.3", "key", set()),
    ],
)
def test_an_alias_in_package_json_is_the_package_that_it_names(wanted, name, versions):
    text = json.dumps({"dependencies": {"key": wanted}}, indent=1)
    assert read("package.json", text) == {name: (versions, [3])}


def npm_lock(**sections):
    return "package-lock.json", json.dumps({"name": "me", "version": "9.0.0"} | sections, indent=2)


FIRST_FORMAT = {"key": {"version": "npm:@org/real@1.2.3", "requires": {"version": "1.0.0"}}}
BY_FOLDER = {
    "": {"name": "me", "version": "9.0.0"},
    "node_modules/member": {"resolved": "packages/member", "link": True},
    "packages/member": {"version": "9.0.0"},
    "node_modules/key": {"engines": {"node": "1"}, "name": "@org/real", "version": "1.2.3"},
}
BERRY = '__metadata:\n  version: 8\n\n"me@workspace:.":\n  version: 0.0.0-use.local\n\n'
RESOLVED = ' version: 1.2.3\n  resolution: "@org/real@npm:1.2.3"\n'
LOCKS = {
    "npm 1": npm_lock(dependencies=FIRST_FORMAT),
    "npm 2": npm_lock(packages=BY_FOLDER, dependencies=FIRST_FORMAT),
    "classic alias": ("yarn.lock", 'key@^1, "key@npm:@org/real@^1":\n  version "1.2.3"\n'),
    "classic quoted": ("yarn.lock", '"@org/real@^1":\n  "integrity" "x"\n  "version" "1.2.3"\n'),
    "berry alias": ("yarn.lock", f'{BERRY}"key@npm:@org/real@^1":\n {RESOLVED}'),
    "berry quoted": ("yarn.lock", f'{BERRY}"@org/real@npm:^1":\n  "version": "1.2.3"\n'),
    "berry overridden": ("yarn.lock", f"{BERRY}'key@npm:^1':\n {RESOLVED}"),
    "berry long key": ("yarn.lock", f'{BERRY}? "@org/real@npm:^1"\n:{RESOLVED}'),
    "berry patch": ("yarn.lock", '"@org/real@patch:@org/real@npm%3A1#a":\n  version: 1.2.3\n'),
    "pnpm 5": ("pnpm-lock.yaml", "packages:\n  /@org/real/1.2.3_peer@2.0.0:\n"),
    "pnpm 5 host": ("pnpm-lock.yaml", "packages:\n  npm.example/@org/real/1.2.3:\n"),
    "pnpm 6": ("pnpm-lock.yaml", "packages:\n  /@org/real@1.2.3(peer@2.0.0):\n"),
    "pnpm 6 git": (
        "pnpm-lock.yaml",
        "packages:\n  git.example/3rd/real/0a1b:\n    name: '@org/real'\n    version: 1.2.3\n",
    ),
    "pnpm 9 alias": (
        "pnpm-lock.yaml",
        "importers:\n  .:\n    dependencies:\n      key:\n        version: '@org/real@1.2.3'\n"
        'packages:\n  "@org/real@1.2.3":\n    resolution: {integrity: x}\n',
    ),
    "pnpm 9 tarball": (
        "pnpm-lock.yaml",
        "packages:\n  '@org/real@https://git.example/a.tgz':\n    version: 1.2.3\n",
    ),
}


@pytest.mark.parametrize("case", LOCKS)
def test_a_lock_gives_the_real_package_and_the_lines_that_say_so(case):
    path, text = LOCKS[case]
    [found], _ = read_dependencies(make_workspace({path: text}), [path])
    assert (found.name, found.versions) == ("@org/real", {"1.2.3"})
    [span] = found.spans
    shown = "".join(text.splitlines()[span.start - 1 : span.end])
    assert "@org/real" in shown
    assert "1.2.3" in shown


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("yarn.lock", '\n"mine@link:../mine":\n  version "1.0.0"\n'),
        ("pnpm-lock.yaml", "packages:\n  file:../mine:\n    name: mine\n    version: 1.0.0\n"),
    ],
)
def test_a_package_from_a_folder_has_no_published_version(path, text):
    assert read(path, text) == {"mine": (set(), [2])}
