"""What format version 2 added, as release 0.2.0 saved it. Never change or regenerate the files."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treealgo as ta
from tests.formats.documents import includes

FOLDER = Path(__file__).parent / "saved" / "version-2"
RECORDS = json.loads((FOLDER / "records.json").read_bytes())
ROWS = pd.read_csv(FOLDER / "rows.csv")


@pytest.mark.parametrize("name", RECORDS)
def test_a_saved_model_opens_whole_and_answers_as_recorded(name):
    saved = (FOLDER / f"{name}.json").read_bytes()
    model = ta.from_json(saved)
    again = json.loads(ta.to_json(model))
    assert includes(again, json.loads(saved) | {"version": again["version"]})
    assert pickle.loads((FOLDER / f"{name}.pkl").read_bytes()) == model
    for function, expected in RECORDS[name].items():
        if function == "out_of_bag":
            got = ta.predict_proba(model, ROWS, out_of_bag=True)
        else:
            got = getattr(ta, function)(model, ROWS)
        if got.dtype == float:
            np.testing.assert_allclose(got, expected, rtol=1e-12)
        else:
            assert got.tolist() == expected
