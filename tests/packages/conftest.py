"""Tests of the packages that tests/install builds, each by a user who has nothing else."""

import os
import zipfile
from pathlib import Path

import pytest
from registry import serve_registry
from user import User

PACKAGES = Path(os.environ["PACKAGES"])


@pytest.fixture(scope="session")
def registry():
    with serve_registry(PACKAGES.glob("*.tgz")) as url:
        yield url


@pytest.fixture
def user(tmp_path, registry):
    return User(tmp_path / "a user", registry)


@pytest.fixture
def source():
    """A clone of the project, as an agent's marketplace or a runner would have it."""
    return PACKAGES.parent / "source"


@pytest.fixture
def tarballs():
    return sorted(PACKAGES.glob("*.tgz"))


@pytest.fixture
def install_extension(user):
    """Unpacks the extension as VS Code does, and returns the path of its binary."""

    def install(version):
        folder = user.home / f".vscode/extensions/handoff.handoff-{version}"
        with zipfile.ZipFile(PACKAGES / "handoff.vsix") as package:
            for item in package.infolist():
                item.filename = item.filename.removeprefix("extension/")
                os.chmod(package.extract(item, folder), item.external_attr >> 16)
        return folder / "dist/handoff"

    return install
