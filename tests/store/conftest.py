from contextlib import closing

import pytest

from spamfilter.store import open_store
from tests.redis_servers import RedisServer, redis_cluster


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with redis_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture
def server(shared_server):
    shared_server.call("FLUSHALL")
    return shared_server


@pytest.fixture
def cluster(shared_cluster):
    for node in shared_cluster:
        node.call("FLUSHALL")
    return shared_cluster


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
