"""tinygrad trains a small network, and its outputs match numpy's."""

import os
from importlib.metadata import version

os.environ |= {"DEV": "CL", "CACHELEVEL": "0"}

import numpy as np
from harness import main
from tinygrad import Context, Device, Tensor, nn

RANDOM = np.random.default_rng(1)


def generate_floats(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape).astype(np.float32)


def check_convolution() -> None:
    pictures, filters = generate_floats(2, 3, 16, 16), generate_floats(8, 3, 3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(pictures, (3, 3), (2, 3))
    expected = np.einsum("ncyxij,ocij->noyx", windows, filters).reshape(2, 8, 7, 2, 7, 2).max((3, 5))
    found = Tensor(pictures).conv2d(Tensor(filters)).max_pool2d().numpy()
    np.testing.assert_allclose(found, expected, atol=1e-4)


def check_training() -> str:
    points = generate_floats(256, 8)
    labels = (points[:, 0] * points[:, 1] > 0).astype(np.int32)
    Tensor.manual_seed(1)
    hidden, last = nn.Linear(8, 32), nn.Linear(32, 2)
    optimiser = nn.optim.Adam(nn.state.get_parameters([hidden, last]), lr=0.03)
    losses = []
    with Context(TRAINING=1):
        for _ in range(40):
            optimiser.zero_grad()
            loss = last(hidden(Tensor(points)).tanh()).sparse_categorical_crossentropy(Tensor(labels))
            loss.backward()
            losses.append(loss.item())
            optimiser.step()
    assert losses[-1] < losses[0] / 3, f"the loss went from {losses[0]} to {losses[-1]}"
    inner = np.tanh(points @ hidden.weight.numpy().T + hidden.bias.numpy())
    expected = inner @ last.weight.numpy().T + last.bias.numpy()
    np.testing.assert_allclose(last(hidden(Tensor(points)).tanh()).numpy(), expected, atol=1e-4)
    return f"loss {losses[0]:.3f} to {losses[-1]:.3f}"


assert Device.DEFAULT == "CL"
main(f"tinygrad {version('tinygrad')}", {"convolution": check_convolution, "training": check_training})
