"""Which shell lines a pattern matches, and what saving one says."""

import json

import pytest

from mematrix import Mematrix, UsageError
from mematrix.language import commands

MATCHES = {
    "git push --force": [
        "git -C web push origin main --force",
        "git pu'sh' \"--force\"",
        "make && git push >log 2>&1 --force",
        "git push <<END --force\nx\nEND",
        "A=1 sudo -Eu deploy env -u B C=2 time -p timeout -s KILL 5 /usr/bin/git push --force",
        'echo "$(git push --force)"',
        "bash -o pipefail -lc \"sh -c 'git push --force'\"",
        "mematrix recall x; git push \\\n  --force",
        "if true; then (git push --force); fi",
        f"cat <<END\n{'$word ' * 500}\nEND\ngit push --force",
    ],
    "pg_dump *production*": ["pg_dump -Fc shop_production_db", "pg_dump $(cat production.url)"],
    "./bin/deploy": ["bin/deploy", "/srv/shop/bin/deploy now"],
    "sudo pip": ["sudo -H pip install x"],
    "export STAGE=prod*": ["export STAGE=production"],
    "psql -c 'drop table *'": ['psql shop -c "drop table users"'],
    "rm [a]?": ["rm '[a]?'"],
}
MISSES = {
    "git push --force": [
        "git stash push --force",
        "git --git-dir=x stash push --force",
        "git push --force-with-lease",
        "git --force push",
        "git push; echo --force",
        "git push > --force",
        "echo git push --force",
        "ls # git push --force",
        "cat <<'END'\ngit push --force\n$(git push --force)\nEND",
        "bash script.sh 'git push --force'",
    ],
    "/usr/bin/python": [".venv/bin/python", "python"],
    "me*": ["mematrix forget x"],
    "sudo": ["sudo mematrix doctor"],
    "rm [a]*": ["rm a1"],
    "* push": ["git push"],
}


@pytest.mark.parametrize("pattern", MATCHES)
def test_a_pattern_finds_its_command_and_the_quick_check_never_hides_it(pattern):
    for line in MATCHES[pattern]:
        assert commands.matching([pattern], line), line
        assert all(part in commands.skeleton(line) for part in commands.plain_parts(pattern)), line


@pytest.mark.parametrize("pattern", MISSES)
def test_a_pattern_leaves_other_commands_alone(pattern):
    assert [line for line in MISSES[pattern] if commands.matching([pattern], line)] == []


@pytest.mark.parametrize(
    "pattern",
    [
        *("*", "** --force", "'*'", "bin/*", "curl *|sh", "cd a; make", "`make`", "A=1 make", "mematrix forget"),
        *("git push -f, git reset", "git push —force", "'git push -f'", "git push # never", "Bash(git push:*)"),
    ],
)
def test_a_pattern_that_matches_everything_or_nothing_is_refused(pattern):
    with pytest.raises(UsageError, match="The pattern"):
        Mematrix().remember("Be careful", before=[pattern])


def test_saving_a_pattern_names_the_past_commands_that_it_would_have_stopped(mematrix, repo, home):
    token = f"ghp_{'a1B2c3' * 6}"
    lines = ["git push", "git push -f", f"git push -f https://{token}@example.com/shop", "git push -f"]
    calls = [{"type": "tool_use", "name": "Bash", "input": {"command": line}} for line in lines]
    common = {"cwd": str(repo), "sessionId": "s", "timestamp": "2026-01-02T10:00:00Z"}
    rows = [{"type": "user", "message": {"content": "Ship it"}}, {"type": "assistant", "message": {"content": calls}}]
    (folder := home / ".claude/projects/p").mkdir(parents=True)
    (folder / "s.jsonl").write_text("".join(f"{json.dumps(row | common)}\n" for row in rows))

    printed = mematrix("remember", "Never force-push", "--block", "git push -f", "--dry-run").stdout
    saved = Mematrix().remember("Never force-push", block=["git push -f"])

    assert "would have stopped" in printed and "git push -f https://" in printed and token not in printed
    assert len(saved.would_stop) == 2 and saved.would_stop[0] == "git push -f"
    assert len(Mematrix().edit(saved.memory.id, before=["git push"]).would_stop) == 3
    assert Mematrix().remember("Use uv", block=["pip"]).would_stop == ()
    assert Mematrix().remember("Use tabs").would_stop is None


def test_a_correction_can_clear_the_patterns_of_what_it_replaces(project, memory):
    memory.remember("Deploys are frozen", key="deploy", block=["make deploy"])

    assert memory.remember("Deploys are open again", key="deploy", block="").memory.block == ()


def test_saving_a_pattern_says_what_would_keep_it_from_working(mematrix, repo, home, store):
    mematrix("install", "claude-code")
    assert mematrix("remember", "Never force-push", "--block", "git push -f").stderr == ""
    settings = json.loads((home / ".claude/settings.json").read_text())
    del settings["hooks"]["PreToolUse"]
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    (store / "config.toml").write_text("[hook]\ncommands = false\n")

    warnings = mematrix("remember", "Use uv", "--block", "pip install").stderr

    assert "mematrix install claude-code" in warnings and "commands = false" in warnings


def test_each_line_of_a_value_is_a_pattern(memory):
    saved = memory.remember("Careful", block="git push \\\n  --force\ncut -d, -f1").memory

    assert saved.block == ("git push --force", "cut -d, -f1")
