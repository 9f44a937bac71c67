"""Past sessions tell who said what, and what was run."""

from mematrix.features.caller import Caller
from mematrix.features.sessions.commands import past_commands


def test_past_commands_are_this_projects_newest_first_and_masked(agents, home):
    agents.write("codex", "old", "Go", ("exec_command", {"cmd": "make"}), ("exec_command", {"cmd": "make test"}))
    agents.write("claude-code", "new", "Go", ("Bash", {"command": "DB_PASSWORD=Xk29fjq8Zr7w ./migrate"}))
    agents.write("claude-code", "other", "Go", ("Bash", {"command": "ls"}), folder=home)

    assert list(past_commands(Caller())) == ["DB_PASSWORD=[secret] ./migrate", "make test", "make"]


def test_a_notice_is_left_out_with_the_lines_after_it(agents, said):
    agents.write("claude-code", "s1", "Review it", "ok", "<task-notification>done</task-notification>\nSee /tmp/k1")

    assert said() == ["Review it"]
