import pytest

from runs.cases.owners import suggested_owners
from runs.engine.code.codeowners import CodeOwners
from runs.models import Source, User
from runs.options import RunOptions
from runs.sources.ingest import load_source
from tests.support.repos import make_repo

SECTIONS = "* @all\n[Docs][2] @writers\n*.md\n!/OLD.md\n^[Db] @dba\nmodels/\n[DOCS]\n/api.md @api"


@pytest.mark.parametrize(
    ("text", "path", "owners"),
    [
        ("* @a\n*.py @b c@x.org # @not\n# *.py @d", "app/x.py", "@b c@x.org"),
        ("*.py @b\n* @a", "app/x.py", "@a"),
        ("* @a\n/app/vendor", "app/vendor/x.py", ""),
        ("docs/* @a", "docs/x.md", "@a"),
        ("docs/* @a", "docs/deep/x.md", ""),
        ("app/ @a", "src/app/deep/x.py", "@a"),
        ("app/ @a", "app", ""),
        ("/app @a", "apple/x.py", ""),
        ("app/models/ @a", "src/app/models/x.py", ""),
        ("[All]\napp/models/ @a", "src/app/models/x.py", "@a"),
        ("**/logs @a\n/a/**/z.py @b", "a/z.py", "@b"),
        ("**/logs @a", "x/y/logs/z.py", "@a"),
        ("  my\\ app/\t@a, @org/team  ", "my app/x.py", "@a @org/team"),
        ("\\#notes @a", "#notes", "@a"),
        ("[id]/page.tsx @a", "[id]/page.tsx", "@a"),
        ("[All]\n[Dd]ocs/ @a\n[z-a]* @b\n(*\\", "docs/x", "@a"),
        ("* @a\n!x.py @b", "x.py", "@a"),
        (SECTIONS, "models/x.md", "@all @writers @dba"),
        (SECTIONS, "OLD.md", "@all"),
        (SECTIONS, "api.md", "@all @api"),
    ],
)
def test_rules(text, path, owners):
    assert CodeOwners(text).of(path) == owners.split()


@pytest.mark.parametrize(
    ("place", "encoding"),
    [(".github/", "utf-8-sig"), ("", "utf-16"), ("docs/", "cp1252"), (".gitlab/", "utf-8")],
)
def test_the_file_is_found_as_saved_from_the_root_and_a_folder(db, tmp_path, place, encoding):
    saved = "/app/ @ada\r\n# Zoë's\r\n/app/b.py @zoe".encode(encoding)
    files = {".gitlab/CODEOWNERS": "* @last", "app/CODEOWNERS": "* @inner", "app/a.py": "1"}
    repo = make_repo(tmp_path, files | {f"{place}CODEOWNERS": saved})
    whole = load_source(RunOptions(repo=str(repo))).codeowners
    folder = load_source(RunOptions(path=str(repo / "app"))).codeowners
    assert whole.of("app/a.py") == folder.of("a.py") == ["@ada"]
    assert whole.of("app/b.py") == folder.of("b.py") == ["@zoe"]


def test_only_an_account_that_sees_the_source_is_offered(db):
    ada = User.objects.create(username="ada")
    zoe = User.objects.create(username="zoe", email="Zoe@example.com")
    User.objects.create(username="gone", is_active=False)
    source = Source.objects.create(codeowners={"text": "* @Ada zoe@example.com @gone @org/ada"})
    assert [owner.account for owner in suggested_owners(source, "x.py")] == [ada, zoe, None, None]
