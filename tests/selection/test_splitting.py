import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tercet.selection.splitting import Splitter

tables = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 9), st.integers(0, 12)), min_size=2, max_size=80
).map(lambda rows: np.array(rows).T)


@given(tables, st.integers(2, 6), st.integers(0, 5))
def test_folds_score_each_row_once_and_share_out_each_class(table, count, seed):
    labels, rows = table[0], np.arange(table.shape[1])
    folds = Splitter(labels, seed=seed).folds(rows, count)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(rows)
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == list(rows)
        in_fold = np.bincount(labels[fold.test], minlength=4)
        assert (np.abs(in_fold - np.bincount(labels, minlength=4) / len(folds)) < 1).all()


@given(tables, st.booleans(), st.booleans())
def test_no_split_divides_a_group_or_looks_ahead(table, by_group, by_time):
    labels, groups, times = table
    splitter = Splitter(labels, groups if by_group else None, times if by_time else None)
    rows = np.arange(len(labels))
    for train, test in splitter.folds(rows, 3) + splitter.hold_out(rows, 0.25):
        assert not set(train) & set(test)
        assert not (by_group and set(groups[train]) & set(groups[test]))
        assert not by_time or times[train].max() < times[test].min()


def test_a_hold_out_has_its_share_of_each_class():
    labels = np.repeat([0, 1, 2], 50)
    for seed in range(5):
        ((_, test),) = Splitter(labels, seed=seed).hold_out(np.arange(150), 0.2)
        assert np.bincount(labels[test]).tolist() == [10, 10, 10]


def test_a_hold_out_and_a_sample_keep_a_class_with_one_row():
    labels, rows = np.array([0] * 500 + [1] * 499 + [2]), np.arange(1000)
    for seed in range(20):
        splitter = Splitter(labels, seed=seed)
        assert 999 in splitter.hold_out(rows, 0.5)[0].train
        assert np.bincount(labels[splitter.sample(rows, 100)]).tolist() == [50, 49, 1]
