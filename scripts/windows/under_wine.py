"""A pytest plugin for Wine: it skips what Wine can't do, and shortens the way to git."""

import os
import shutil
import subprocess

import git_launcher
import pytest

GIT = shutil.which("git").lower()
NEEDS_DRIVER = "Linux's git can't start a merge driver that is a Windows program"
BEYOND_WINE = {
    "test_a_revert_and_a_cherry_pick_do_what_they_say": NEEDS_DRIVER,
    "test_a_new_wording_and_another_branchs_later_pin_both_hold": NEEDS_DRIVER,
    "test_a_purged_line_stays_gone_unless_the_command_has_gone[False]": NEEDS_DRIVER,
    "test_a_project_that_is_started_from_another_keeps_apart_from_it[True]": "Wine gives a copy no creation time",
}


def pytest_runtest_setup(item):
    if reason := BEYOND_WINE.get(item.name):
        pytest.skip(reason)


def symlink(_target, link, *_args, **_options):
    if not str(link).endswith("current"):  # pytest's own links to its newest folders
        pytest.skip("Wine can't make symbolic links")


class Git:
    """As much of Popen as git is used with. Starting git.exe would take most of the suite's time, so only the tests'
    child processes do that."""

    def __init__(self, args, cwd=None, env=None, encoding=None, text=None, **_options):
        self.args, self.folder, self.env = args, os.path.abspath(cwd or "."), env or os.environ
        self.is_text, self.returncode = encoding or text, None

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        pass

    def communicate(self, input=None, timeout=None):
        feed = input.encode() if isinstance(input, str) else input or b""
        self.returncode, *streams = git_launcher.run(self.args[1:], self.folder, self.env, feed)
        if self.is_text:
            return [data.decode().replace("\r\n", "\n") for data in streams]
        return streams

    def poll(self):
        return self.returncode

    def kill(self):
        pass


class Popen(subprocess.Popen):
    def __new__(cls, args, *_more, **options):
        if str(args[0]).lower() in ("git", GIT) and options.get("stdout") == options.get("stderr") == subprocess.PIPE:
            return Git(args, **options)
        return super().__new__(cls)


os.symlink, subprocess.Popen = symlink, Popen
