"""Trains a classifier with LightGBM's OpenCL learner, and prints the seconds per round.

Arguments: the number of rows, and the number of timed rounds.
"""

import sys
import time

import lightgbm
import numpy as np

FEATURE_COUNT = 48


def train(device: str, features: np.ndarray, labels: np.ndarray, round_count: int) -> tuple[float, float]:
    """Returns the seconds per round after the first, and the training loss."""
    parameters = {"objective": "binary", "device_type": device, "max_bin": 255, "num_leaves": 63, "verbose": -1}
    booster = lightgbm.Booster(parameters, lightgbm.Dataset(features, labels, params=parameters))
    booster.update()
    start = time.perf_counter()
    for _ in range(round_count):
        booster.update()
    return (time.perf_counter() - start) / round_count, booster.eval_train()[0][2]


def main(row_count: int, round_count: int) -> None:
    random = np.random.default_rng(1)
    features = random.standard_normal((row_count, FEATURE_COUNT), np.float32)
    scores = np.sin(features) @ random.standard_normal(FEATURE_COUNT) + features[:, 0] * features[:, 1]
    labels = scores + random.standard_normal(row_count) > 0
    seconds, actual = train("gpu", features, labels, round_count)
    _, expected = train("cpu", features, labels, round_count)
    assert abs(actual - expected) < 0.005 * expected, f"the loss is {actual}, and {expected} on the CPU"
    print(f"seconds: {seconds}")


main(int(sys.argv[1]), int(sys.argv[2]))
