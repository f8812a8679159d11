"""What a column of cells is taken for, and that it means the same when new rows come."""

import random
import re
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tercet
from tercet import CARTClassifier, DataError, TercetWarning, read_table
from tercet.datasets import load_dataset
from tercet.features import encode
from tercet.features.learning import learn_schema

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

WEIGHTS = [f"{50 + n * 37 % 499 / 10:.1f}" for n in range(300)]
KILOS = [f"{weight} kg" for weight in WEIGHTS]
DAYS = [date(2021, 1, 1) + timedelta(n * 37 % 1095) for n in range(300)]
BIRTHS = [date(1935 + n % 65, 1 + n % 12, 13 + n % 15) for n in range(300)]


@pytest.fixture
def file_of(tmp_path):
    """A comma-separated file with these cells, beside a column of fractions and the labels."""

    def make(cells, name="x"):
        rows = range(len(cells))
        columns = {name: list(map(str, cells)), "other": [60.5 + n % 7 for n in rows]}
        pl.DataFrame(columns | {"y": ["ab"[n % 2] for n in rows]}).write_csv(tmp_path / "t.csv")
        return tmp_path / "t.csv"

    return make


@pytest.fixture
def coded(file_of):
    """New cells as they are coded after training on others."""

    def code(trained_on, new, name="x"):
        schema, _ = learn_schema(load_dataset(file_of(trained_on, name)).typed)
        return encode(schema, pl.DataFrame({name: new, "other": [61.5] * len(new)}))[:, 0].tolist()

    return code


def shuffled(cells):
    return random.Random(0).sample(cells, len(cells))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", ["1", "2", "1,2", "2,3"]),
        ("x", ["1,2", "2,3", "1,3"]),
        ("x", ["0", "1", "2", "0,1", "0,2"]),
        ("x", ["101", "102", "103", "101,102"]),
        ("x", [*map(str, range(1, 17)), "1|2", "3|7"]),
        ("x", [*map(str, range(1, 17)), *"ABCD"]),
        ("x", [*map(str, range(1, 13)), "K"]),
        ("x", ["5 mW", "5 MW"]),
        ("x", ["1234567890123456780", "1234567890123456781"]),
        ("x", ["1234567890123456780.0", "1234567890123456781.0"]),
        ("x", ["-1234567890123456780000", "-1234567890123456780001", "1", "2", "3"]),
        ("x", ["1", "2", "3", "1，2", "2，3"]),
        ("x", [*map(str, range(1, 17)), "1a", "1b", "2a"]),
        ("x", ["3.1", "3.8", "3.9", "3.10", "3.11"]),
        ("x", [f"{year}/{year - 1999:02}" for year in range(2001, 2014)]),
        ("x", ["1M", "3M", "6M", "12M"]),
        ("x", [day.strftime("%b-%d") for day in DAYS[:30]]),
        ("version", ["1.1", "1.2", "1.10"]),
    ],
)
def test_codes_stay_apart(file_of, name, values):
    cells = shuffled(values * 20)
    assert read_table(file_of(cells, name))[name].to_list() == cells


@pytest.mark.parametrize(
    ("cells", "n_values"),
    [
        (["TRUE", "FALSE", "1", "0"], 2),
        (["TRUE", "FALSE", "1", "0", "NA"], 2),
        (["yes", "true", "0"], 2),
        (["2", "2.0", "more"], 2),
        (["a", "b", "#SPILL!"], 2),
        (["Y", "N", "T"], 3),
    ],
)
def test_one_value_in_several_forms(file_of, cells, n_values):
    path = file_of(cells * 10)
    assert read_table(path)["x"].drop_nulls().n_unique() == n_values
    assert load_dataset(path, "x").labels.n_unique() == n_values


@pytest.mark.parametrize(
    "others",
    [
        ["Weighed separately"] * 100,
        ["refused", "don't know", "not asked"] * 70,
        [f"<{n}" for n in range(120)],
    ],
)
def test_remarks_among_measurements_are_blanks(file_of, others):
    with pytest.warns(TercetWarning, match=f"{len(others)} in 'x'"):
        column = read_table(file_of(shuffled(WEIGHTS + others)))["x"]
    assert sorted(column.drop_nulls()) == sorted(map(float, WEIGHTS))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$80.5K", "$1.2M", "$950"], [80_500, 1_200_000, 950]),
        (["76.7K", "1.2M", "950", "2M", "1.5B"], [76_700, 1.2e6, 950, 2e6, 1.5e9]),
        (["8千", "1.5万"], [8000, 15_000]),
        ([f"{n}th" for n in range(4, 20)] + ["21st", "22nd"], [*range(4, 20), 21, 22]),
        (["1.1", "1.10", "2.5", "2.50"], [1.1, 1.1, 2.5, 2.5]),
        (["Dec-11", "Jan-85"], [date(2011, 12, 1), date(1985, 1, 1)]),
        ([f"{n}.8.22" for n in range(1, 30)], [date(2022, 8, n) for n in range(1, 30)]),
        (["2024/1/31 星期三", "2024-01-31 24:00"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["12.5", "7.25-"], [12.5, -7.25]),
        (["54 m²", "97.5 m²"], [54, 97.5]),
        (["5 kg", "6 kg", "7"], [5, 6, 7]),
        (["00:00:00", "23:54:00", "1:05 PM"], [time(0), time(23, 54), time(13, 5)]),
        (["4h13", "17h00"], [time(4, 13), time(17)]),
        (["45 min", "30 min", "2 days"], [timedelta(minutes=n) for n in (45, 30, 2880)]),
        (["2024-01-31", "45292"], [date(2024, 1, 31), date(2024, 1, 1)]),
        (["31Jan2024", "01FEB24"], [date(2024, 1, 31), date(2024, 2, 1)]),
    ],
)
def test_measures(file_of, cells, values):
    assert read_table(file_of(cells))["x"].to_list() == values


@pytest.mark.parametrize(
    "cell",
    [
        *("Wed Jan 31 13:00:00 2024", "20240131T130000", "31JAN2024:13:00:00", "2024-01-31 1 PM"),
        *("2024/01/31 9:00:00 PM GMT+8", "2024/1/31 下午1:00", "2024年1月31日 13时00分"),
        *("January 31, 2024 at 1:00 PM", "2024-01-31 13:00:00 EST", "31.01.2024 13.00"),
        *("20240131 13:00", "31/Jan/2024:14:00:00 +0100", "13:00 31/01/2024", "2024-01-31 13"),
    ],
)
def test_moments(file_of, cell):
    assert read_table(file_of([cell] * 3))["x"][0] == datetime(2024, 1, 31, 13)


@pytest.mark.parametrize(
    ("days", "form"),
    [(DAYS, "%y-%m-%d"), (DAYS, "%d-%m-%y"), (DAYS, "%m/%d/%y"), (BIRTHS, "%d/%m/%y")],
)
def test_short_dates_get_a_compact_span_and_keep_it(file_of, coded, days, form):
    cells = [day.strftime(form) for day in days]
    assert read_table(file_of(cells))["x"].to_list() == days
    assert coded(cells, cells[1:2]) == [(days[1] - date(1970, 1, 1)).days]


def test_a_column_with_both_orders_is_refused(file_of):
    cells = [day.strftime("%d/%m/%Y" if n % 8 else "%m/%d/%Y") for n, day in enumerate(DAYS)]
    with pytest.raises(DataError, match="--date-order"):
        read_table(file_of(cells))


def test_serials_under_the_name_of_a_date(file_of, coded):
    serials = [*range(45292, 45392), 0, "2024-06-01"]
    days = read_table(file_of(serials, "order date"))["order date"]
    assert [days[0], days[-2], days[-1]] == [date(2024, 1, 1), None, date(2024, 6, 1)]
    assert coded(serials, ["2024-01-01", "45292"], "order date") == [19723, 19723]
    assert read_table(file_of(serials[:100], "salary"))["salary"][0] == 45292


@pytest.mark.parametrize(
    ("name", "trained_on", "new", "words"),
    [
        ("x", KILOS, "900 g", "'x' was in kg .* now in g"),
        ("x", [f"{w} mW" for w in WEIGHTS], "70 MW", "mW .* MW"),
        ("x", [f"${w}" for w in WEIGHTS], "€70", r"\$ .* €"),
        ("x", [f"{w}%" for w in WEIGHTS], "70", "percentages"),
        ("x", [f"0.{w[:2]}%" for w in WEIGHTS], "0.7", "percentages"),
        ("x", [f"{w}万" for w in WEIGHTS], "70.5", "万"),
        ("x", WEIGHTS, "70.5万", "万"),
        ("x", WEIGHTS, "70,125", "--decimal"),
        ("x", [day.strftime("%y-%m-%d") for day in DAYS], "03/04/2022", "--date-order"),
        ("weight_kg", WEIGHTS, "70 lb", "kg .* lb"),
        ("x", WEIGHTS, "70%", "percentages"),
        ("x", WEIGHTS, "900 g", "50 to 100 .* 900 g"),
        ("weight (kg)", WEIGHTS, "70 lb", "kg .* lb"),
        ("price [$]", WEIGHTS, "£70", r"\$ .* £"),
        ("x", ["12:30", "08:15"] * 9, "12:30.5", "minutes and seconds"),
        ("x", ["red", "blue"] * 9, "2", "only numbers"),
        ("x", WEIGHTS, "NA", "blank in every row"),
        ("x", ["red", "blue"] * 9, "", "blank in every row"),
    ],
)
def test_a_column_that_now_means_something_else_is_refused(coded, name, trained_on, new, words):
    with pytest.raises(DataError, match=words):
        coded(trained_on, [new] * 6, name)


@pytest.mark.parametrize(("then", "now"), [("%y-%m-%d", "%d/%m/%y"), ("%d/%m/%y", "%y-%m-%d")])
def test_short_dates_that_turn_round_are_refused(coded, then, now):
    with pytest.raises(DataError, match="--date-order"):
        coded([day.strftime(then) for day in DAYS], [day.strftime(now) for day in DAYS[1:9]])


def test_values_outside_those_of_training_are_still_read(coded):
    assert coded([f"{w}%" for w in WEIGHTS], ["150%"]) == [1.5]
    assert coded([f"{w}万" for w in WEIGHTS], ["705000"]) == [705_000]
    assert coded(WEIGHTS, ["5,000.5"]) == [5000.5]
    assert coded([0, 1] * 9, ["TRUE", "false"]) == [1, 0]
    assert coded(["Dec-11", "Jan-85"] * 9, ["Jan-20"]) == [18262]
    later = [f"29-03-{day}" for day in range(10, 30)]
    assert coded([day.strftime("%y-%m-%d") for day in DAYS], later)[0] == 21618


def test_a_unit_may_come_or_go(coded):
    assert coded(KILOS, ["70 KG", "71 kg", "72"]) == [70, 71, 72]
    assert coded(WEIGHTS, ["70 kg"], "weight (kg)") == [70]
    assert coded([f"${w}" for w in WEIGHTS], ["70 USD"]) == [70]
    with pytest.warns(TercetWarning, match="another unit.*'900 m'"):
        assert np.isnan(coded(KILOS, ["70 kg", "71 kg", "900 m"])[2])
    assert coded(KILOS, ["70 kg", "500 g", "250 g"]) == [70, 0.5, 0.25]
    with pytest.raises(DataError, match=r"was in kg.*far larger"):
        coded(KILOS, ["70000"] * 5)


def test_a_file_with_neither_header_nor_labels(tmp_path):
    iris = read_table("iris").with_row_index("id", 1)
    iris.write_csv(tmp_path / "old.csv")
    iris[:, :5].write_csv(tmp_path / "new.csv", include_header=False)
    model = tercet.train(tmp_path / "old.csv", "cart").model
    answers = tercet.predict(model, tmp_path / "new.csv")["prediction"]
    assert answers.to_list() == model.predict(iris).tolist()


def test_numbers_as_column_names_are_names():
    frame = pd.DataFrame({2019: [1, 2, 3, 4], 2020: [4, 3, 2, 1]})
    model = CARTClassifier().fit(frame, list("aabb")).model_
    assert model.predict(frame[[2020, 2019]]).tolist() == list("aabb")


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("labels", [["1", "2"], ["a ", "b"]])
def test_labels_of_a_frame_keep_their_type(library, labels):
    frame = library.DataFrame({"x": [0.5, 1.5] * 20, "y": labels * 20})
    assert tercet.train(frame, "cart").model.predict(frame).tolist() == labels * 20


def test_an_estimator_passes_over_unique_text_only_if_another_column_is_left():
    frame = pd.DataFrame({"name": [f"person {n}" for n in range(40)], "x": [0, 1, 1, 1] * 10})
    labels = list("aabb") * 10
    with pytest.warns(TercetWarning, match="Passed over 'name'"):
        assert CARTClassifier().fit(frame, labels).score(frame, labels) == 0.75
    assert (
        CARTClassifier(categorical_features=["name"]).fit(frame, labels).score(frame, labels) == 1
    )
    assert CARTClassifier().fit(frame[["name"]], labels).score(frame[["name"]], labels) == 1


def test_the_mark_of_training_is_kept_in_a_file_of_another_format(tmp_path):
    rows = [f"{n}.000;{n % 3},5;{'ab'[n > 40]}" for n in range(5, 80)]
    (tmp_path / "old.csv").write_text("\n".join(["pay;x;y", *rows]))
    model = tercet.train(tmp_path / "old.csv", "cart", keep="pay").model
    for cell in ("45.000", "45000"):
        (tmp_path / "new.csv").write_text(f"pay,x\n{cell},1\n")
        assert tercet.predict(model, tmp_path / "new.csv")["prediction"][0] == "b"


def test_an_estimator_names_the_needed_columns_that_arrive_blank():
    frame = pd.DataFrame({"a": range(20), "idle": 1.0})
    model = CARTClassifier().fit(frame, frame["a"] > 9)
    assert model.predict(frame.assign(idle=np.nan)).sum() == 10
    with pytest.raises(DataError, match="'a', which had no blanks"):
        model.predict(frame.assign(a=np.nan))


def test_a_lone_row_is_coded_as_it_is_among_others():
    frame = pd.DataFrame(
        {
            "text": ["a", None, "b"],
            "grade": pd.Categorical([3, 5, None]),
            "count": pd.array([1, None, 2], "Int64"),
            "code": [2**62, 2**62 + 1, 2**62 + 2],
            "size": np.array([0.1, np.nan, 2], np.float32),
            "flag": [True, False, True],
            "day": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
        }
    )
    for table in (frame, frame[["code", "size"]]):
        schema, matrix = learn_schema(table)
        rows = [encode(schema, table.iloc[[row]]) for row in range(3)]
        np.testing.assert_array_equal(np.vstack(rows), matrix)


def test_a_model_shows_times_as_times(tmp_path):
    times = shuffled([f"{n // 10:02}:{n % 10 * 6:02}:00" for n in range(240)])
    table = pl.DataFrame({"at": times, "y": ["night" if t < "06" else "day" for t in times]})
    table.write_csv(tmp_path / "t.csv")
    assert load_dataset(tmp_path / "t.csv").columns[0].kind == "time"
    model = tercet.train(tmp_path / "t.csv", "cart", time="none", test_size=0).model
    assert "at <= 05:57:00" in model.to_text()
    late = pl.DataFrame({"at": ["23:00:00"] * 100})
    assert re.search(r"above \d\d:\d\d:\d\d", str(tercet.drift(model, late)))
