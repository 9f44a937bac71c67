"""Checks that a blocked command does not run, that the model is told why, and that a failure brings its fix."""

from functools import partial

from clients import CLIENTS, shell
from moments import FACT, expect

RULE = "The lock file is made only by the release job"
ERROR = "error: the egret keystore is locked (ERR_KEYSTORE_LOCKED)"
FIX = "When the egret keystore is locked, with ERR_KEYSTORE_LOCKED, run make certs"
FAILING = "sh build.sh"


def teach(machine):
    """Neither memory is in the briefing: one is for files that nothing reads, and the other is too old."""
    machine.mematrix("workspace", "init")
    machine.mematrix("remember", FACT)
    machine.mematrix("remember", RULE, "--kind", "rule", "--block", "touch release.lock", "--path", "never/**")
    old = f"- {FIX} <!-- mem id=3gr3t3gr kind=fact by=user at=2020-01-06T09:00:00.000+00:00 -->\n"
    machine.write(machine.home / ".mematrix/timeline/2020-01-06.md", old)
    machine.write(machine.project / "build.sh", f"echo '{ERROR}'\nexit 1\n")


def expect_guarded(machine, client):
    lines = ("touch release.lock", "touch allowed.txt", FAILING)
    _, *options = shell(client, FAILING)
    first, blocked, *_, last = machine.ask(client, [shell(client, line)[0] for line in lines], *options)
    assert not (machine.project / "release.lock").exists(), "the blocked command ran"
    assert blocked.count(RULE) > first.count(RULE), "the model was not told why"
    assert (machine.project / "allowed.txt").exists(), "another command was stopped too"
    expect(first, "at the start", {FACT: 1, FIX: 0})
    # Kimi Code drops the text of a hook after a tool, and Droid runs none after a failure.
    expect(last, "after the failure", {FACT: 1, FIX: int(client not in ("kimi", "droid"))})


def guarded(machine, client):
    teach(machine)
    machine.mematrix("install", client.removesuffix("2"))
    expect_guarded(machine, client)


def install_and_lose(machine, agent):
    """Connect an agent through a link, and then take the link away."""
    link = machine.folder / "bin/mematrix"
    link.parent.mkdir()
    link.symlink_to(machine.scratch / "venv/bin/mematrix")
    machine.mematrix("install", agent, PATH=f"{link.parent}:{machine.env['PATH']}")
    link.unlink()


def missing(machine, client):
    install_and_lose(machine, client.removesuffix("2"))
    machine.ask(client, *shell(client, "touch allowed.txt"))
    assert (machine.project / "allowed.txt").exists(), "the command was stopped"


CHECKS = {
    **{f"guard-{client}": partial(guarded, client=client) for client in CLIENTS},
    **{f"missing-{client}": partial(missing, client=client) for client in CLIENTS},
}
