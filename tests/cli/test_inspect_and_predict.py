import json

from typer.testing import CliRunner

import tercet
from tercet.cli import app


def run(*words, typed=None):
    result = CliRunner().invoke(app, list(map(str, words)), typed, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def test_inspect():
    table = "id,day,size,y\n1,2024-01-01,$5,a\n2,2024-01-02,-,b\n3,2024-01-03,$7,a\n4,,,\n"
    found = json.loads(run("inspect", "-", "--json", typed=table).stdout)
    assert (found["rows"], found["target"], found["classes"]) == (3, "y", {"a": 2, "b": 1})
    assert [(c["name"], c["kind"], c["missing"]) for c in found["columns"]] == [
        ("id", "ignored", 0),
        ("day", "date", 0),
        ("size", "numeric", 1),
    ]
    shown = run("inspect", "-", typed=table)
    assert "5 to 7, median 6" in shown.stdout
    assert "1 row without a label" in shown.stderr


def test_predict(tmp_path):
    tercet.train("fish", "id3", test_size=0).model.save(model := tmp_path / "fish.tercet")
    rows = "name,flippers,no surfacing\n=cod,1,1\nseal,0,1\n"
    assert run("predict", model, "-", typed=rows).stdout == (
        "name,flippers,no surfacing,prediction\n'=cod,1,1,yes\nseal,0,1,no\n"
    )
    assert "\n=cod," in run("predict", model, "-", "--raw", typed=rows).stdout
    header, cod, _ = run("predict", model, "-", "--explain", typed=rows).stdout.splitlines()
    assert header.endswith(",prediction,explanation") and "flippers" in cod
    run("predict", model, "-", "--ignore", "name", "-o", tmp_path / "out.xlsx", typed=rows)
    assert tercet.read_table(tmp_path / "out.xlsx").rows() == [(1, 1, "yes"), (0, 1, "no")]
