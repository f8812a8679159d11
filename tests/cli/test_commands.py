"""The commands as a user runs them: a new process each."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tercet
from tercet.cli.options import parse_settings

TERCET = [sys.executable, "-m", "tercet"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, **environment):
    return subprocess.run(
        [*TERCET, *map(str, words)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
    )


def result_of(*words):
    done = run(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_compare_saves_the_best_for_evaluate_and_predict():
    compared = result_of("compare", "iris", "-o", "best.tercet")
    assert [row["model"] for row in compared["models"]][::9] == [compared["best"], "baseline"]
    assert all({"accuracy", "balanced_accuracy"} <= row.keys() for row in compared["models"])

    scored = result_of("evaluate", "best.tercet", "iris")
    rows = list(csv.reader(io.StringIO(run("predict", "best.tercet", "iris").stdout)))
    wrong = [number for number, row in enumerate(rows) if number and row[-2] != row[-1]]
    assert (scored["model"], scored["misclassified"]) == (compared["best"], wrong)
    assert scored["accuracy"] == np.trace(scored["confusion"]) / 150 > 0.94


def test_results_and_notes_go_to_different_streams():
    done = run("compare", "iris", "--models", "id3,cart", "--effort", "quick")
    assert "95% interval" in done.stdout
    assert "cannot be told apart" in done.stderr
    assert "Note" not in done.stdout


def test_train_takes_settings_and_repeats_itself():
    words = ["train", "iris", "--model", "bpnn", "--set", "hidden_layer_sizes=5,4", "-o", "m"]
    assert result_of(*words) == result_of(*words)
    assert tercet.load("m").settings["hidden_layer_sizes"] == [5, 4]


def test_settings_are_read_as_people_type_them():
    typed = ["a=3", "b = 1e-3", "c=TRUE", "d=none", "e=10,5", "f=rbf", "g={'x':2}", "h=a b"]
    expected = [3, 0.001, True, None, (10, 5), "rbf", {"x": 2}, "a b"]
    assert list(parse_settings(typed).values()) == expected


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare absent.csv", "absent.csv"),
        ("compare iris --target petals", "petals"),
        ("compare iris -o no/folder.tercet", "no folder"),
        ("compare rows.csv --report rows.csv", "already in use"),
        ("train iris --model jungle", "no model 'jungle'"),
        ("train iris --model cart --cost rose=3", "rose"),
        ("train iris --model cart --threshold 0.3", "--positive"),
        ("train iris --model c45 --target 1", "classes only"),
        ("train iris --model svm --set C=-1", "C must be"),
        ("train iris --model svm --set C", "NAME=VALUE"),
        ("train iris --model cart --set class_weight={'setosa':'a'}", "finite weights"),
        ("train iris --model cart --set categorical_features=1", "--categorical"),
        ("show absent.tercet -o tree.pdf", ".svg, .png or .dot"),
        ("train iris --model cart --test-size 20", "test size"),
        ("evaluate rows.csv iris", "not a Tercet model"),
        ("evaluate absent.tercet iris", "absent.tercet"),
    ],
)
def test_a_mistake_is_one_plain_message(words, cause, tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,a\n2,b\n")
    done = run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert (tmp_path / "rows.csv").read_text() == "x,y\n1,a\n2,b\n"


def test_output_is_utf8_text_in_any_locale(tmp_path):
    (tmp_path / "t.csv").write_text("色泽,好瓜\n" + "青绿,是\n乌黑,\x1b[31m否\n" * 9, "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for words in (["train", "t.csv", "-m", "id3", "-o", "m"], ["show", "m"]):
        printed = run(*words, **ascii_only).stdout
        assert "\\x1b[31m否" in printed
        assert "\x1b" not in printed


def imported_by(*words):
    listing = run(*words, PYTHONPROFILEIMPORTTIME="1").stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in listing.splitlines()}


def test_help_loads_nothing_heavy_and_using_a_model_no_scikit_learn():
    loaded = imported_by("--help")
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "numba", "sklearn"}
    tercet.train("iris", "svm").model.save("m")
    for words in (["predict", "m", "iris"], ["evaluate", "m", "iris"], ["show", "m"]):
        loaded = imported_by(*words)
        assert "numpy" in loaded
        assert not loaded & {"sklearn", "pandas", "matplotlib"}


def start(*words):
    return subprocess.Popen([*TERCET, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@posix_only
@pytest.mark.parametrize("words", ["show m", "predict m iris", "evaluate m iris"])
def test_a_closed_pipe_is_quiet(words):
    tercet.train("iris", "cart").model.save("m")
    running = start(*words.split())
    running.stdout.close()
    assert running.stderr.read() == b""
    running.wait()


@posix_only
@pytest.mark.parametrize(
    "words", ["compare --effort thorough", "train -m bpnn --set max_iter=999999 --set tol=0"]
)
def test_ctrl_c_ends_long_work_with_no_traceback_and_no_file(words, tmp_path):
    x = np.random.default_rng(0).normal(size=(90_000, 21))
    pl.DataFrame(x[:, :20]).with_columns(y=x[:, 20] > 0).write_parquet("t.parquet")
    running = start(*words.split(), "t.parquet", "-o", "m")
    with pytest.raises(subprocess.TimeoutExpired):
        running.wait(6)
    running.send_signal(signal.SIGINT)
    assert b"Traceback" not in running.communicate(timeout=30)[1]
    assert running.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]


def test_a_model_of_adult_predicts_the_same_in_a_new_process(shared):
    path = shared / "data" / "real" / "adult.csv.gz"
    model = tercet.train(path, "c45").model
    model.save("m")
    printed = pl.read_csv(run("predict", "m", path).stdout.encode())
    assert printed["prediction"].to_list() == model.predict(tercet.read_table(path)).tolist()
