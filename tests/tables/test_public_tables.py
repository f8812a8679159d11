"""Published files, with no options, against the counts given by their sources."""

from collections import Counter

import pytest

from tercet import C45Classifier
from tercet.datasets import load_dataset

# rows, classes, blank cells, then numeric, categorical and ignored columns
COUNTS = {
    "as-published/winequality-red.csv": (1599, 6, 0, 11, 0, 0),
    "as-published/西瓜数据集3.0.csv": (17, 2, 0, 2, 6, 0),
    "as-published/adult-test-head.data": (4000, 2, 534, 6, 8, 0),
    "as-published/ecoli.data": (336, 8, 0, 7, 0, 1),
    "as-published/Raisin_Dataset.xlsx": (900, 2, 0, 7, 0, 0),
    "as-published/eucalyptus.arff": (736, 5, 448, 14, 5, 0),
    "as-published/heart_scale": (270, 2, 0, 13, 0, 0),
    "as-published/Heart.csv": (303, 2, 6, 11, 2, 1),
    "textbook/lenses.txt": (24, 3, 0, 0, 4, 0),
    "textbook/iris.csv": (150, 3, 0, 4, 0, 0),
    "textbook/weather.csv": (14, 2, 0, 0, 4, 0),
    "textbook/weather-numeric.csv": (14, 2, 0, 2, 2, 0),
    "textbook/watermelon-2.0.csv": (17, 2, 0, 0, 6, 1),
    "textbook/watermelon-2.0-alpha.csv": (17, 2, 13, 0, 6, 1),
    "textbook/watermelon-3.0.csv": (17, 2, 0, 2, 6, 1),
    "real/adult.csv.gz": (48842, 2, 6465, 6, 8, 0),
    "real/letter.csv.gz": (20000, 26, 0, 16, 0, 0),
    "real/mushroom.csv.gz": (8124, 2, 2480, 0, 21, 1),
    "real/spambase.csv.gz": (4601, 2, 0, 57, 0, 0),
    "real/shuttle.csv.gz": (58000, 7, 0, 9, 0, 0),
    "real/credit-g.csv": (1000, 2, 0, 7, 13, 0),
    "real/vote.csv": (435, 2, 392, 0, 16, 0),
    "real/soybean.csv": (683, 19, 2337, 0, 35, 0),
    "real/segment.csv.gz": (2310, 7, 0, 18, 0, 1),
    "real/hypothyroid.csv.gz": (3772, 4, 6064, 6, 21, 2),
    "real/penguins.csv": (344, 3, 19, 5, 2, 0),
    "real/vehicle.csv": (846, 4, 0, 18, 0, 0),
    "real/car.csv": (1728, 4, 0, 0, 6, 0),
    "real/optdigits.csv.gz": (5620, 10, 0, 62, 0, 2),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts(shared, name):
    dataset = load_dataset(shared / "data" / name)
    kinds = Counter(column.kind for column in dataset.columns)
    assert (
        len(dataset.labels),
        dataset.labels.n_unique(),
        sum(column.missing for column in dataset.columns),
        *(kinds[kind] for kind in ("numeric", "categorical", "ignored")),
    ) == COUNTS[name]
    assert not {"leak", "strays", "spellings"} & {
        note.key.partition(".")[2] for note in dataset.notes
    }


def test_built_in_lenses_is_the_published_table(shared):
    published = load_dataset(shared / "data/textbook/lenses.txt")
    assert load_dataset("lenses").table.rows() == published.table.rows()


def test_a_table_as_typed_gives_the_tree_of_the_clean_one(shared):
    folder = shared / "data" / "churn"
    assert load_dataset(folder / "as-typed.csv", "churn").ignored["refund_issued"] == "target"
    typed = load_dataset(folder / "as-typed.csv", "churn", ["refund_issued"])
    clean = load_dataset(folder / "clean.csv")
    trees = [C45Classifier().fit(d.features, d.labels).model_.to_text() for d in (typed, clean)]
    assert trees[0] == trees[1]
