"""Files in `saved` were written by released versions, with the answers that those gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import tercet

SAVED = Path(__file__).parent / "saved"
CASES = json.loads((SAVED / "v1-cases.json").read_text("utf-8"))


def answers(model, rows):
    probabilities = model.predict_proba(rows).tolist() if model.has_probabilities else None
    return model.predict(rows).tolist(), probabilities


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_format_1_file_opens_whole_and_survives_being_saved_again(name, tmp_path):
    case, model = CASES[name], tercet.load(SAVED / f"v1-{name}.tercet")
    model.save(tmp_path / "again.tercet")
    for opened in (model, tercet.load(tmp_path / "again.tercet")):
        predicted, probabilities = answers(opened, case["rows"])
        assert repr(predicted) == repr(case["predicted"])
        assert (probabilities is None) == (case["probabilities"] is None)
        np.testing.assert_allclose(probabilities or 0, case["probabilities"] or 0, atol=1e-4)
        assert [opened.learner, opened.target, opened.settings] == case["record"]
        assert [type(opened.fitted).__name__, opened.scaling is None] == case["parts"]
