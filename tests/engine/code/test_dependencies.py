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
}


@pytest.mark.parametrize("case", LONG_LINES)
def test_a_very_long_line_is_passed_over(case):
    path, text = LONG_LINES[case]
    found, barren = read_dependencies(make_workspace({path: text}), [path])
    assert (found, barren) == ([], {path: "declares no dependency"})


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
