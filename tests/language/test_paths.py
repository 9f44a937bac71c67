import pytest

from mematrix.model.paths import matches_any, split_globs


@pytest.mark.parametrize(
    ("globs", "path", "expected"),
    [
        ("src/**", "src/a/b.py", True),
        ("src/**", "lib/src/b.py", False),
        ("src/*.py", "src/a/b.py", False),
        ("src/**/*.{ts,tsx}", "src/b.tsx", True),
        ("*.py", "a/b/c.py", True),
        ("migrations/", "migrations/001.sql", True),
        ("/Makefile", "docs/Makefile", False),
        ("app/[id]/**", "app/[id]/page.tsx", True),
        ("src/**, !**/*_test.go", "src/a_test.go", False),
        ("**/" * 40 + "x", "/".join("a" * 60), False),
    ],
)
def test_a_glob_names_files_from_the_root(globs, path, expected):
    assert matches_any(split_globs(globs), path) == expected
