import gc

import pytest

from swarmweb import cli


def test_an_error_sends_no_escape_code_to_the_terminal(db, monkeypatch, capsys, tmp_path):
    missing = tmp_path / "a\x1b]0;title\x07.json"
    monkeypatch.setattr("sys.argv", ["swarmweb", "catalog", "import", str(missing)])
    # The tests' own home and collector stay as they are.
    monkeypatch.setattr("swarmweb.home.prepare", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda threshold: None)
    with pytest.raises(SystemExit, match="2"):
        cli.main()
    assert "a]0;title.json" in capsys.readouterr().err
