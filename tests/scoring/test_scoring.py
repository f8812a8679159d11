import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import DataError, ParameterError
from tercet.scoring.scorer import Scorer
from tercet.tables import ReadOptions
from tercet.tables.formats import text
from tercet.targets.names import probability_names

HEADER = "plan,monthly_fee,rate,joined\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Says yes to an annual plan of over 1,000 taken out after March 2024."""
    path = tmp_path_factory.mktemp("training") / "t.csv"
    rows = [
        f"{plan},{fee},0.5,{day},{'yes' if (plan, fee, day[0]) == ('annual', 1500, '5') else 'no'}"
        for plan in ("annual", "monthly")
        for fee in (500, 1500)
        for day in ("2/20/2024", "5/20/2024")
    ]
    path.write_text("\n".join([HEADER.strip() + ",stays", *rows, "monthly,500,0.7,2/20/2024,no"]))
    return tercet.train(path, "cart", settings={"smoothing": 0}, test_size=0).model


@pytest.fixture
def score(model, tmp_path):
    def run(content, proba=False, **options):
        (tmp_path / "in.csv").write_text(content, "utf-8")
        scorer = Scorer(model, ReadOptions(**options), proba)
        notes = scorer.write(tmp_path / "in.csv", tmp_path / "out.csv")
        return pl.read_csv(tmp_path / "out.csv", infer_schema=False), notes

    return run


def test_the_input_comes_out_as_typed_with_the_answers_after_it(score):
    output, notes = score(
        'id,Joined,Rate,Monthly Fee,plan\n007,2024-06-01,0.50,"$1,500",Annual \n', proba=True
    )
    assert output.columns[5:] == ["prediction", "probability_no", "probability_yes"]
    assert output.rows() == [
        ("007", "2024-06-01", "0.50", "$1,500", "Annual ", "yes", "0.0", "1.0")
    ]
    assert notes == []


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (HEADER + "annual,1500,0.5,06/01/2024\n", {}),  # month first, as in training
        (HEADER + "annual,1500,0.5,01/06/2024\nannual,1500,0.5,30/06/2024\n", {}),
        (HEADER + "annual,1500,0.5,01/06/2024\n", {"date_order": "dmy"}),
        (HEADER + "annual,1500,0.5,45444\n", {}),
        (HEADER.replace(",", ";") + "annual;1.500;0,5;2024-06-01\n", {}),
        (HEADER.replace(",", ";") + "annual;1.500;1;2024-06-01\n", {"decimal": ","}),
        ("annual,1500,0.5,2024-06-01\n", {}),
        ("annual,1500,0.5,2024-06-01,no\n", {}),
    ],
)
def test_one_customer_however_the_file_is_written(score, content, options):
    assert score(content, **options)[0]["prediction"][0] == "yes"


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_a_frame_gets_the_same_treatment(model, frame):
    row = {"joined": ["1 June 2024"], "MonthlyFee": ["1.500"], "rate": ["0,5"], "plan": ["ANNUAL"]}
    assert model.predict(frame(row)).tolist() == ["yes"]


def test_faults_are_named_and_nothing_is_written(score, tmp_path):
    with pytest.raises(DataError, match="missing column 'rate'"):
        score("plan,monthly_fee,joined\nannual,1,2024-06-01\n")
    with pytest.raises(DataError, match="'rate' held numbers"):
        score(HEADER + "annual,1,high,2024-06-01\n")
    with pytest.raises(DataError, match="--decimal"):
        score(HEADER.replace(",", ";") + "annual;1.500;1;2024-06-01\n")
    assert not (tmp_path / "out.csv").exists()


def test_batches_share_one_note_and_one_notation(score, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 500)
    proof, doubtful = "annual,1500,0.5,30/06/2024\n", "annual,1500,0.5,01/06/2024\n"
    output, notes = score(HEADER + proof + (doubtful + "weekly,1,1,\n") * 100)
    assert output["prediction"].to_list()[1::2] == ["yes"] * 100
    assert [note.key for note in notes[1:]] == ["drift.shifted"]
    assert notes[0].startswith("100 unseen values")
    with pytest.raises(DataError, match="--date-order dmy"):
        score(HEADER + doubtful * 100 + proof)


def test_no_rows_and_an_earlier_prediction(score):
    output, _ = score(HEADER.replace("\n", ",prediction\n"))
    assert (output.columns[-2:], len(output)) == (["prediction_input", "prediction"], 0)


def test_a_folder_of_parts(model, tmp_path):
    parts = tmp_path / "parts"
    parts.mkdir()
    (parts / "_SUCCESS").touch()
    (parts / "1.csv").write_text(HEADER + "weekly,5,1,2024-01-01\n")
    second = {"joined": "2024-06-01", "plan": "annual", "monthly_fee": 1500, "rate": 1}
    pl.DataFrame([second]).write_parquet(parts / "2.parquet")

    notes = Scorer(model).write(parts, tmp_path / "all.csv")
    joined = pl.read_csv(tmp_path / "all.csv")
    assert joined.select("monthly_fee", "prediction").rows() == [(5, "no"), (1500, "yes")]
    assert "'weekly'" in notes[0]

    Scorer(model).write(parts, tmp_path / "scored")
    assert pl.read_parquet(tmp_path / "scored/2.parquet")["prediction"].to_list() == ["yes"]
    with pytest.raises(ParameterError, match="elsewhere"):
        Scorer(model).write(parts, parts)
    (parts / "3.csv").write_text("plan\nannual\n")
    with pytest.raises(DataError, match=r"In 3\.csv: .* missing"):
        Scorer(model).write(parts, tmp_path / "all.csv")


def test_headerless_columns_in_another_order_are_refused(tmp_path):
    lenses = tercet.read_table("lenses")
    lenses[:, ::-1].write_csv(tmp_path / "in.csv", include_header=False)
    model = tercet.train(lenses, "id3", test_size=0).model
    with pytest.raises(DataError, match="this order: 'age', 'prescript'"):
        Scorer(model).write(tmp_path / "in.csv", tmp_path / "out.csv")


def test_every_file_in_a_folder_is_read_or_named(model, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    (parts / "_temporary").mkdir()
    for fee, name in enumerate(["a.csv", "b.txt", "_c.csv", "d", "_temporary/e.csv", ".f.csv"]):
        (parts / name).write_text(f"{HEADER}annual,{fee},1,2024-01-01\n")
    (parts / "README.md").write_text("These are the parts.\n")
    (parts / "_SUCCESS").touch()
    (note,) = Scorer(model).write(parts, tmp_path / "all.csv", n_jobs=1)
    assert sorted(pl.read_csv(tmp_path / "all.csv")["monthly_fee"]) == [0, 1, 2, 3]
    assert note.endswith(f"'.f.csv', 'README.md', {str(Path('_temporary/e.csv'))!r}.")


@pytest.fixture(scope="module")
def risky():
    """A table, and a model whose probability of "yes" rises with x."""
    random = np.random.default_rng(0)
    x = random.random(600).round(3)
    table = pl.DataFrame({"x": x, "y": np.where(random.random(600) < x / 2, "yes", "no")})
    return table, tercet.train(table, "cart", settings={"max_depth": 4}, test_size=0).model


@pytest.mark.parametrize("top", [1, 40, 1000])
def test_the_top_rows_are_those_of_sorting_them_all(risky, top, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 500)
    table, model = risky
    table = table.with_row_index("row").cast(pl.String)
    order = np.argsort(-model.predict_proba(table)[:, 1], kind="stable")[:top]
    (parts := tmp_path / "parts").mkdir()
    table.write_csv(tmp_path / "all.csv")
    for number, part in enumerate(table.iter_slices(250)):
        part.write_csv(parts / f"{number}.csv")
    for source in (table, tmp_path / "all.csv", parts):
        with warnings.catch_warnings(action="error"):
            best = tercet.predict(model, source, top=top, explain=True, n_jobs=1)
        assert best.columns[3:] == ["prediction", "probability_yes", "explanation"]
        assert best[:, :3].equals(table[order])
        assert best["explanation"].to_list() == model.explain(table[order])
    assert tercet.predict(model, table[:0], top=top).is_empty()
    assert tercet.predict(model, table, top=1, positive="no")["probability_no"][0] > 0.9


def test_a_decision_changes_the_answers_and_not_the_probabilities(risky):
    table, model = risky
    chance = model.predict_proba(table)[:, 1]
    for rule, wanted in (({"threshold": 0.3}, chance >= 0.3), ({"cost": "yes=7"}, chance > 1 / 8)):
        scored = tercet.predict(model, table, proba=True, **rule)
        assert (scored["prediction"] == "yes").to_list() == wanted.tolist()
        assert scored["probability_yes"].to_list() == chance.tolist()


def test_options_that_do_not_suit_the_model(risky):
    table, model = risky
    with pytest.raises(ParameterError, match="predicts classes"):
        tercet.predict(model, table, interval=0.9)
    with pytest.raises(ParameterError, match="1 or more"):
        tercet.predict(model, table, top=0)
    with pytest.raises(ParameterError, match="--positive"):
        tercet.predict(tercet.train("iris", "cart", test_size=0).model, "iris", top=3)


def test_no_probability_column_hides_another():
    assert probability_names(["AA", "Aa", "Aa_2"]) == [
        "probability_AA",
        "probability_Aa_3",
        "probability_Aa_2",
    ]
    long = probability_names(
        ["类" * 30 + "甲", "类" * 30 + "乙"], 63, taken=["PROBABILITY_" + "类" * 17]
    )
    assert long == [f"probability_{'类' * 16}_{n}" for n in (2, 3)]
