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
