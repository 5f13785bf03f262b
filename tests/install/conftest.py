import pytest

import installations


@pytest.fixture(scope="session")
def deb(binary, tmp_path_factory):
    return installations.from_deb(tmp_path_factory.mktemp("deb"))


@pytest.fixture(scope="session")
def tarball(binary, tmp_path_factory):
    return installations.from_tarball(tmp_path_factory.mktemp("tarball"))


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    return installations.from_clone(tmp_path_factory.mktemp("clone"))


@pytest.fixture(params=["deb", "tarball", "clone"])
def installed(request):
    """Runs a test for each way to install."""
    return request.getfixturevalue(request.param)
