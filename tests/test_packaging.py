"""What an installation holds, and what it says of a package that it lacks."""

import configparser
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from unmt.extras import EXTRAS

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_module_config_and_template_and_the_licence(tmp_path):
    for name in ("unmt", "conf"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    (path,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(path) as wheel:
        about = {
            Path(name).name: wheel.read(name).decode() for name in wheel.namelist() if ".dist-info/" in name
        }
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {f"unmt/{name}" if name.startswith("conf/") else name for name in expected}
    assert "License-Expression: Apache-2.0" in about["METADATA"] and "Apache License" in about["LICENSE"]


def test_each_extra_is_installed_by_the_command_that_its_error_names():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    declared = dict(setup["options.extras_require"])
    assert declared.keys() - {"test"} == EXTRAS.keys()
    for extra, (_, requirement) in EXTRAS.items():
        assert requirement in (declared[extra], declared[extra].partition(">=")[0])
