"""Git reads its own config, and is asked again only when that has changed."""

from pathlib import Path

import pytest

from mematrix.project.git_config import origin, user_name
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.git import Repository


@pytest.fixture
def repository(project):
    return Repository.at(str(project))


def test_a_name_follows_every_change_even_in_an_included_file(repository, project, git, tmp_path):
    included = tmp_path / "work.gitconfig"
    included.write_text('[user]\n\tname = "Lin; Wei" # at work\n')
    git(project, "config", "user.name", "Sam")
    assert user_name(repository) == "Sam"

    git(project, "config", "include.path", str(included))
    assert user_name(repository) == "Lin; Wei"

    included.write_text("[user]\n\tname = 林\n", "utf-8")
    assert user_name(repository) == "林"


def test_git_is_not_run_while_its_config_is_unchanged(repository, project, git, monkeypatch):
    git(project, "remote", "add", "origin", "git@example.com:team/shop.git")
    git(project, "config", "user.name", "Sam")
    first = origin(repository), user_name(repository)

    monkeypatch.setattr("mematrix.store.disk.git.run", lambda *_: pytest.fail("git was run"))

    assert (origin(repository), user_name(repository)) == first == ("git@example.com:team/shop.git", "Sam")


def test_the_last_answer_stands_where_git_is_missing(repository, project, git, monkeypatch, tmp_path):
    git(project, "remote", "add", "origin", "https://example.com/shop")
    origin(repository)
    git(project, "config", "pull.rebase", "true")
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))

    assert origin(repository) == "https://example.com/shop"


def test_the_first_address_counts_and_its_password_is_not_noted(repository, project, git):
    git(project, "remote", "add", "origin", "https://lin:hunter2@example.com/shop")
    git(project, "remote", "set-url", "--add", "origin", "https://example.org/mirror")

    assert origin(repository) == "https://example.com/shop"
    (note,) = Path(cache_folder()).glob("git-config-*")
    assert b"hunter2" not in note.read_bytes()
