"""Save an uplift tree as JSON and as a pickle. It needs treealgo and the plugin at 0.1.0."""

import pickle
from pathlib import Path

from treealgo_uplift import min_arm, uplift

import treealgo as ta

if __name__ == "__main__":
    trial = {"age": [25, 25, 60, 60] * 50, "offer": [0, 1, 0, 1] * 50, "bought": [0, 1, 1, 1] * 50}
    algorithm = ta.cart(criterion=uplift("offer"), stop=min_arm(30))
    tree = ta.grow(trial, "bought", algorithm)
    Path(__file__).with_name("saved_by_0_1.json").write_text(ta.to_json(tree))
    Path(__file__).with_name("saved_by_0_1.pickle").write_bytes(pickle.dumps((tree, algorithm)))
