import ast

import pytest
from typer.testing import CliRunner

import tercet
from tercet.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_show(fit, tmp_path):
    model, path = fit(tercet.ID3Classifier(), "lenses"), tmp_path / "m.tercet"
    model.save(path)
    assert run("show", path) == model.to_text() + "\n"
    assert run("show", path, "--format", "rules", "--lang", "zh") == f"{model.rules('zh')}\n"
    assert ast.literal_eval(run("show", path, "--format", "dict")) == model.to_dict()
    run("show", path, "-o", tmp_path / "tree.svg", "--max-leaves", 3)
    assert (tmp_path / "tree.svg").read_text("utf-8").strip() == model.to_svg(max_leaves=3)
    run("show", path, "-o", tmp_path / "tree.png")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(tercet.ParameterError, match="needs a file"):
        run("show", path, "--format", "png")
    with pytest.raises(tercet.ParameterError, match="already in use"):
        run("show", path, "-o", path)


def test_steps(tmp_path):
    assert "0.5488" in run("steps", "lenses", "--model", "id3")
    assert run("steps", "fish", "--model", "cart", "--format", "markdown").startswith("# Step")
    run("steps", "fish", "--model", "id3", "--lang", "zh", "-o", tmp_path / "fish.html")
    assert "<h2>结点 1：全部样本</h2>" in (tmp_path / "fish.html").read_text("utf-8")
