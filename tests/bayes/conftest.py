import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def spambase(corpus):
    table = np.loadtxt(corpus("spambase") / "spambase.data", delimiter=",")
    return table[:, :-1], table[:, -1].astype(int)


@pytest.fixture(params=["three classes", "spambase"])
def dataset(request, rng):
    """Rows of numbers that are not negative, and their labels."""
    if request.param == "spambase":
        return request.getfixturevalue("spambase")
    y = rng.choice(3, 300, p=[0.5, 0.3, 0.2])
    return rng.poisson(rng.uniform(0.3, 3, (3, 6))[y]).astype(float), y
