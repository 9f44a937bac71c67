"""scripts/init.sh, with real venv and pip. It installs a stand-in that has no dependencies, so no network is needed."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the script is for Linux and macOS")

SCRIPT = Path(__file__).parent.parent / "scripts" / "init.sh"
WHEEL = "mematrix-0-py3-none-any.whl"


def write_source(folder, edition):
    """A project whose `mematrix` prints its edition, its arguments and its input."""
    (folder / "scripts").mkdir(parents=True, exist_ok=True)
    shutil.copy(SCRIPT, folder / "scripts")
    (folder / "pyproject.toml").write_text('[build-system]\nrequires=[]\nbuild-backend="backend"\nbackend-path=["."]\n')
    (folder / "backend.py").write_text(
        f"import shutil\ndef build_wheel(out, *_, **__):\n    shutil.copy({WHEEL!r}, out)\n    return {WHEEL!r}\n"
    )
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr("echo.py", f"import sys\ndef main(): print({edition!r}, *sys.argv[1:], sys.stdin.read())")
        wheel.writestr("mematrix-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: mematrix\nVersion: 0\n")
        wheel.writestr("mematrix-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("mematrix-0.dist-info/entry_points.txt", "[console_scripts]\nmematrix = echo:main\n")
        wheel.writestr("mematrix-0.dist-info/RECORD", "")


@pytest.fixture
def source(tmp_path):
    write_source(tmp_path / "my clone", "first")
    return tmp_path / "my clone"


def init(source, *args, **variables):
    environment = {**os.environ, "PIP_NO_INDEX": "1", "PATH": os.defpath, **variables}
    command = [source / "scripts" / "init.sh", *args]
    return subprocess.run(command, input="Lin", capture_output=True, text=True, env=environment)


def test_it_installs_runs_setup_and_upgrades(source, home):
    commands = home / "Lin's commands"

    first = init(source, "--lang", "zh", PYTHON=sys.executable, XDG_BIN_HOME=str(commands))

    assert first.returncode == 0, first.stderr
    assert "first setup --lang zh Lin" in first.stdout
    advice = next(line for line in first.stdout.splitlines() if "export PATH" in line)
    assert subprocess.getoutput(f"{advice}; command -v mematrix") == str(commands / "mematrix")

    write_source(source, "second")
    again = init(source, XDG_BIN_HOME=str(commands), PATH=f"{commands}:{os.defpath}")

    assert again.returncode == 0, again.stderr
    assert "second setup Lin" in again.stdout
    assert "PATH" not in again.stdout


@pytest.mark.parametrize("name", [".local/bin/mematrix", ".local/share/mematrix/venv/bin/python"])
@pytest.mark.parametrize("is_link", [False, True])
def test_it_leaves_what_it_did_not_make(source, home, name, is_link):
    theirs = home / name
    theirs.parent.mkdir(parents=True)
    theirs.symlink_to("nowhere") if is_link else theirs.write_text("mine")
    before = sorted(home.rglob("*"))

    done = init(source, PYTHON=sys.executable)

    assert done.returncode == 1
    assert "did not make it" in done.stderr
    assert sorted(home.rglob("*")) == before
    assert os.readlink(theirs) == "nowhere" if is_link else theirs.read_text() == "mine"


def test_it_names_the_python_that_it_needs(source, home):
    done = init(source, PYTHON="false")

    assert done.returncode == 1
    assert "Python 3.11 or newer" in done.stderr
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("locale", "args", "word"),
    [
        ("zh_CN.UTF-8", [], "错误"),
        ("zh_TW", ["--lang", "zh"], "錯誤"),
        ("C", ["--lang=zh-Hant"], "錯誤"),
        ("zh_CN", ["--lang", "en"], "error"),
    ],
)
def test_it_speaks_the_language_that_setup_will(source, locale, args, word):
    assert init(source, *args, LANG=locale, PYTHON="nothing").stderr.startswith(word)
