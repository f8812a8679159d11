"""Cells as people type them: an export gives `predict`'s answer or an error, never another."""

import datetime
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import ExportError
from tercet.export import checked_export

pytestmark = pytest.mark.filterwarnings("ignore")

REFUSAL = r"(?i)needs|date|timestamp"


def telling_apart(cells):
    """A model with a class for each cell, so that any misreading shows."""
    return tercet.ID3Classifier().fit(pd.DataFrame({"x": cells}), range(len(cells))).model_


def written_as(model, **notation):
    column = replace(model.schema.columns[0], **notation)
    return replace(model, schema=replace(model.schema, columns=(column,)))


def as_text(*cells):
    return pd.DataFrame({"x": pd.Series(cells, dtype=object)})


@pytest.fixture
def run_text(run, target):
    if target == "onnx":
        pytest.skip("an ONNX graph takes its numbers as doubles")
    return run


@pytest.fixture(scope="module")
def amounts():
    return telling_apart([-1200.5, 0.12, 1.5, 15, 45, 1234, 45_000, 1_234_567.5])


@pytest.mark.parametrize(
    ("notation", "read", "refused"),
    [
        (
            {"notation": ","},
            ["45.000", "1,5", "1.234.567,5", "-1.200,5", "45", "n.a.", "01234"],
            ["1.5", "4.50,0"],
        ),
        (
            {"notation": ".", "currency": "$"},
            ["$45,000", "-$1,200.50", " 15 ", "1,234,567.5", "1.234e3", "#N/A", "$ -"],
            ["(1,200.5)", "€45", "1,5", "1_234", "4$5", "1e400"],
        ),
        ({"notation": ".", "unit": "m"}, ["45 m", "1.5m", "1,234 m"], ["45 mm", "4m5", "inf"]),
        ({"notation": ".", "unit": "%", "span": (0.0, 1.0)}, ["12%", "150 %"], ["15", "1,234"]),
        ({"notation": ".", "wordy": True}, ["45", "Weighed separately", "15"], ["about 45"]),
    ],
    ids=["comma", "money", "unit", "percent", "wordy"],
)
def test_a_number_is_read_as_in_training_or_refused(amounts, notation, read, refused, run_text):
    model = written_as(amounts, **notation)
    labels, probabilities = run_text(model, as_text(*read))
    assert labels == model.predict(as_text(*read)).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(as_text(*read)))
    for cell in refused:
        with pytest.raises(Exception, match=REFUSAL):
            run_text(model, as_text(cell))


def test_a_typed_number_has_no_notation(amounts, run):
    model = written_as(amounts, notation=",")
    assert run(model, pd.DataFrame({"x": [1.234, 45.0, 45_000.0]}))[0] == [2, 4, 6]


@pytest.mark.parametrize(
    ("notation", "read", "refused"),
    [
        ({"unit": "%", "span": (0.0, 1.0)}, [0.12, 1.5, 0.5], [12.0, np.inf]),
        ({"unit": "%", "span": (0.0, 0.02)}, [0.015], [1.5]),
        ({"scaled": True, "span": (0.0, 5e4)}, [0.0, 45_000.0], [15.0]),
        ({"unit": "kg", "span": (0.0, 50.0)}, [45.0, 1234.0], [45_000.0]),
    ],
    ids=["percent", "small percent", "thousands", "grams"],
)
def test_a_number_that_lost_its_sign_is_refused(amounts, notation, read, refused, run):
    model, rows = written_as(amounts, **notation), pd.DataFrame({"x": read})
    assert run(model, rows)[0] == model.predict(rows).tolist()
    for cell in refused:
        with pytest.raises(Exception, match=REFUSAL):
            run(model, pd.DataFrame({"x": [cell]}))


@pytest.fixture(scope="module")
def dates():
    moments = ["2016-04-22", "2022-04-16", "2022-04-16 08:00", "2022-04-16 08:00:00.0004"]
    return telling_apart(pd.to_datetime([*moments, "2023-03-02"], format="ISO8601"))


@pytest.mark.parametrize("cell", ["22-04-16", "2023-02-30", "45292", "2022-04-16 25:00", "now"])
def test_a_date_that_could_be_misread_is_refused(dates, cell, run):
    with pytest.raises(Exception, match=REFUSAL):
        run(dates, as_text(cell))


def test_dates_keep_their_microseconds_and_their_zones(dates, run, target):
    cells = as_text("2022-04-16 08:00:00.0001", "2022-04-16T08:00:00.0003Z")
    assert run(dates, cells)[0] == [2, 3]
    if target == "onnx":
        with pytest.raises(Exception, match="in UTC"):
            run(dates, as_text("2022-04-16 08:00:00+08:00"))
    else:
        assert run(dates, as_text("2022-04-16 08:00:00+08:00"))[0] == [1]


def test_times_and_durations(run):
    model = telling_apart(pd.to_timedelta([-3600, 750, 45_000, 45_000.5, 130_000], unit="s"))
    cells = as_text("-01:00:00", "0:12:30", "12:30", "12:30:00.5", "36:06:40", "")
    labels, probabilities = run(model, cells)
    assert labels[:5] == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(probabilities, model.predict_proba(cells))
    for notation, cell in [
        ("ms", "12:30"),
        (None, "12:30 PM"),
        (None, "750"),
        (None, "1:75"),
        (None, "--1:00"),
    ]:
        with pytest.raises(Exception, match="needs a time"):
            run(written_as(model, notation=notation), as_text(cell))


KNOWN = [
    "01234",
    "1.10",
    "New York",
    "Straße",
    "café",
    "北京市",
    "其他(请注明)",
    "1,2",
    "it's",
    "m²",
]
FOLDED = [
    *("1234", "1234.0", "1.1", "new  york", "NEW YORK.", "New\u00a0York\t", "\ufeffNew York"),
    *(
        "STRASSE",
        "straße ",
        "CAFÉ",
        "cafe\u0301",
        "北 京 市",
        "其他（请注明）",
        "1, 2",
        "IT’S",
        "M2",
    ),
    *("12345", "Newark", "cafe", "Émile", "上海（其他）", "１２３４", "Null", " ", "N/A"),
]


def test_spellings_fold_as_in_the_model(assert_agrees):
    assert_agrees(telling_apart(KNOWN), as_text(*KNOWN, *FOLDED))


@pytest.mark.parametrize("cell", ["北京 市", "New Y\u200bork", "ⓒafé", "CAFE\u0301.", "𝐍ew York"])
def test_a_rare_spelling_is_never_taken_for_unseen(cell, run):
    model = telling_apart(KNOWN)
    assert model.predict_proba(as_text(cell)).max() == 1
    labels = None
    with suppress(Exception):
        labels = run(model, as_text(cell))[0]
    assert labels in (None, model.predict(as_text(cell)).tolist())


def test_text_that_only_looks_like_a_known_number(assert_agrees, target):
    assert_agrees(telling_apart(["0100", "1000", "A"]), as_text("1E3", "1000.0", "100"))
    answers = telling_apart(["no", "yes"])
    assert_agrees(answers, as_text("1", "１", "0.0", "TRUE", "2"))
    with nullcontext() if target == "python" else pytest.raises(Exception, match=REFUSAL):
        assert_agrees(answers, as_text("01"))


def test_long_codes_stay_apart(assert_agrees):
    codes = [str(1234567890123456780 + x) for x in range(4)]
    assert_agrees(telling_apart(codes[:3]), as_text(*codes))


def test_more_categories_than_one_pattern_holds(assert_agrees):
    table = pd.DataFrame({"x": [f"Shop {x}" for x in range(300)] * 2})
    model = tercet.CARTRegressor(categorical_features=["x"]).fit(table, [*range(300)] * 2).model_
    assert_agrees(model, as_text("shop 0", "SHOP 7", "shop 98", "shop  299", "shop 300"))


def test_python_takes_time_objects():
    model, module = telling_apart(pd.to_timedelta([750, 130_000], unit="s")), {}
    exec(model.export("python"), module)
    cells = [datetime.time(0, 12, 30), datetime.timedelta(days=1.5), pd.Timedelta(750, "s")]
    assert [module["predict"]({"x": cell}) for cell in cells] == [0, 1, 0]


@pytest.mark.parametrize(
    "options", [{"to": "python"}, {"to": "sql"}, {"to": "sql", "dialect": "duckdb"}]
)
def test_the_check_feeds_a_files_cells_as_typed(options, tmp_path):
    def trained_on(name, cells):
        path = tmp_path / name
        rows = (
            f"{cell};{number % 2},5;{'ab'[number % 3 == 0]}" for number, cell in enumerate(cells)
        )
        path.write_text("\n".join(["x;other;y", *rows]))
        return tercet.train(path, model="id3").model, path

    model, path = trained_on("pay.csv", [f"{40 + x}.000" for x in range(12)])
    assert model.fitted.threshold.max() > 40_000
    assert checked_export(model, check=path, **options).given_rows == 12
    model, path = trained_on("days.csv", [f"{13 + x}-04-2016" for x in range(12)])
    with pytest.raises(ExportError, match=r"On your rows.*x'? needs an ISO date.*13-04-2016"):
        checked_export(model, check=path, **options)
