from contextlib import closing

import pytest

from spamfilter.store import open_store


@pytest.fixture(params=["memory", "sqlite", "redis", "cluster"])
def location(request, db):
    match request.param:
        case "redis":
            return request.getfixturevalue("server").url
        case "cluster":
            return request.getfixturevalue("cluster")[0].url
    return ":memory:" if request.param == "memory" else str(db)


@pytest.fixture
def store(location):
    with closing(open_store(location)) as store:
        yield store
