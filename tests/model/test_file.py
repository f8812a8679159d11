import hashlib
import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import limits

SAVED = Path(__file__).parent / "saved"
ESTIMATORS = {
    "id3": tercet.ID3Classifier,
    "c45": tercet.C45Classifier,
    "cart": tercet.CARTClassifier,
    "bpnn": lambda: tercet.BPNNClassifier((6,), scale="log"),
    "svm": lambda: tercet.SVMClassifier(probability=True),
    "boost": lambda: tercet.BoostClassifier(max_iter=3, min_samples_leaf=5),
    "forest": lambda: tercet.ForestClassifier(n_estimators=3),
    "scorecard": tercet.ScorecardClassifier,
}


def mixed_table(rows=90):
    """Every kind of column, with blanks. The files in `saved` were trained on it."""
    step = np.arange(rows)
    table = pd.DataFrame(
        {
            "size": np.where(step % 11 == 0, np.nan, step * 37 % 101 / 10),
            "颜色": np.array(["红", "green", "Xi'an", None], dtype=object)[step * 3 % 4],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(step * 5 % 90, "D"),
        }
    )
    labels = np.where(table["size"] > 6, "big", np.where(table["颜色"] == "红", "是", "other"))
    return table, pd.Series(labels, name="kind")


@pytest.fixture(params=ESTIMATORS)
def saved(request, tmp_path):
    model = ESTIMATORS[request.param]().fit(*mixed_table()).model_
    model.save(tmp_path / "model.tercet")
    return model, tmp_path / "model.tercet"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, members, fix_checksum=True):
    if fix_checksum:
        named = sorted(members.keys() - {"checksum.json"})
        digests = {name: hashlib.sha256(members[name]).hexdigest() for name in named}
        members = members | {"checksum.json": json.dumps(digests, indent=1)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_loaded_model_is_the_saved_one(saved):
    model, path = saved
    loaded, (table, _) = tercet.load(path), mixed_table()
    assert (loaded.schema, loaded.settings, loaded.target) == (model.schema, model.settings, "kind")
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    loaded.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("labels", [[3, -1], [True, False], ["1", "b"], [0.5, 2.0], [2**60 + 1, 2]])
def test_labels_keep_their_type(labels, tmp_path):
    tercet.CARTClassifier().fit([[0], [1]] * 2, labels * 2).model_.save(tmp_path / "m")
    assert repr(tercet.load(tmp_path / "m").predict([[0], [1]]).tolist()) == repr(labels)


@pytest.mark.parametrize("shape", ["tree", "network", "svm"])
def test_files_of_every_released_version_still_open(shape):
    expected = json.loads((SAVED / "v1-expected.json").read_text("utf-8"))[shape]
    probabilities = tercet.load(SAVED / f"v1-{shape}.tercet").predict_proba(mixed_table(12)[0])
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


@pytest.mark.parametrize("task", ["classes", "amount"])
def test_format_2_files_of_every_predictor_still_open(task):
    """Each is a blend of all its task's learners."""
    model, table = tercet.load(SAVED / f"v2-{task}.tercet"), mixed_table(12)[0]
    expected = json.loads((SAVED / "v2-expected.json").read_text("utf-8"))[task]
    answers = model.predict_proba if task == "classes" else model.predict_interval
    np.testing.assert_allclose(answers(table), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", ["classes", "amount"])
def test_forged_blends_give_named_errors_or_usable_models(task, tmp_path):
    members, random = members_of(SAVED / f"v2-{task}.tercet"), np.random.default_rng(0)
    arrays, refused = [name for name in members if name.endswith(".npy")], 0
    for attempt in range(400):
        name = random.choice(arrays) if attempt % 2 else "model.json"
        damage = damaged_array if attempt % 2 else damaged_description
        rewrite(tmp_path / "m", members | {name: damage(members[name], random)})
        try:
            model = tercet.load(tmp_path / "m")
        except tercet.ModelFileError:
            refused += 1
            continue
        with suppress(tercet.TercetError):
            assert model.to_text()
            interval = 0.9 if model.intervals else None
            assert len(tercet.predict(model, mixed_table(12)[0], interval=interval)) == 12
    assert refused > 200


def test_a_new_process_predicts_the_same_without_scikit_learn(saved):
    model, path = saved
    rows = [{"size": n, "颜色": "红" if n % 2 else None, "day": "2024-02-02"} for n in range(9)]
    code = (
        f"import sys, json, tercet; model = tercet.load(sys.argv[1])\n"
        f"print(json.dumps([model.predict({rows!a}).tolist(), 'sklearn' in sys.modules]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path])
    assert json.loads(printed) == [model.predict(rows).tolist(), False]


def test_a_truncated_file_is_refused(saved):
    _, path = saved
    content = path.read_bytes()
    for length in range(0, len(content), 97):
        path.write_bytes(content[:length])
        with pytest.raises(tercet.ModelFileError, match="damaged"):
            tercet.load(path)


def test_an_edited_file_is_refused(saved):
    _, path = saved
    members = members_of(path)
    members["model.json"] = members["model.json"].replace(b"big", b"bog")
    rewrite(path, members, fix_checksum=False)
    with pytest.raises(tercet.ModelFileError, match="checksum"):
        tercet.load(path)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    rewrite(tmp_path / "m", {"model.json": b'{"format": "tercet", "format_version": 3}'})
    with pytest.raises(tercet.ModelFileError, match=r"version 3.*Upgrade"):
        tercet.load(tmp_path / "m")


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", replace(limits.MODEL_BYTES, most=100))
    with pytest.raises(tercet.LimitError, match="when unpacked"):
        tercet.load(saved[1])


ODD_VALUES = [None, -1, 0, 1, 2, 10**9, 10**30, 1.5, float("nan"), True, "", "x", [], [[]], {}]


def damaged_array(content, random):
    array = np.load(io.BytesIO(content)).copy()
    change = random.integers(6)
    if change < 3 and array.size:
        odd = [np.nan, np.inf, 1e30, -1, 0] if array.dtype.kind == "f" else [-9, -1, 0, 1, 3, 2**30]
        array.flat[random.integers(array.size)] = np.array(random.choice(odd)).astype(array.dtype)
    else:
        array = [array[1:], array[None], array.astype(random.choice(["i1", "f2", "O"]))][change % 3]
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def damaged_description(content, random):
    place = description = json.loads(content)
    while True:
        keys = list(place) if isinstance(place, dict) else range(len(place))
        key = keys[random.integers(len(keys))]
        if not (isinstance(place[key], dict | list) and place[key] and random.random() < 0.8):
            break
        place = place[key]
    place[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
    return json.dumps(description).encode()


@pytest.mark.filterwarnings("ignore")
def test_forged_files_give_named_errors_or_usable_models(saved):
    _, path = saved
    members, random, refused = members_of(path), np.random.default_rng(0), 0
    arrays, table = [name for name in members if name.endswith(".npy")], mixed_table(12)[0]
    for attempt in range(400):
        name = random.choice(arrays) if attempt % 2 else "model.json"
        damage = damaged_array if attempt % 2 else damaged_description
        rewrite(path, members | {name: damage(members[name], random)})
        try:
            model = tercet.load(path)
        except tercet.ModelFileError:
            refused += 1
            continue
        with suppress(tercet.TercetError):
            assert model.to_text()
            assert len(model.predict(table)) == len(model.predict_proba(table)) == 12
    assert refused > 200


def test_flipped_bytes_never_change_a_model(saved):
    model, path = saved
    content, random, table = path.read_bytes(), np.random.default_rng(0), mixed_table()[0]
    for position in random.integers(len(content), size=300):
        path.write_bytes(content[:position] + random.bytes(1) + content[position + 1 :])
        with suppress(tercet.ModelFileError, tercet.LimitError):
            assert (tercet.load(path).predict(table) == model.predict(table)).all()
