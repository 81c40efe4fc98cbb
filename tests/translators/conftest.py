import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Unpacks a stored model, such as `format2/hybrid`, into a new folder."""

    def unpack(name):
        folder = tmp_path_factory.mktemp(Path(name).name)
        with tarfile.open(Path(__file__).parent / f"{name}.tar.xz") as file:
            file.extractall(folder, filter="data")
        return folder

    return unpack
