"""Shares a personal store between two real Syncthing instances. Run it with `scripts/test-durability.sh syncthing`.

They talk over loopback in a network namespace that has nothing else, with discovery, relays and reporting off.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mematrix import Mematrix

PATIENCE = 120
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 1
CONFIG = """<configuration version="36">
  <folder id="memory" path="{store}" type="sendreceive" rescanIntervalS="1" fsWatcherEnabled="false">
    <device id="{own}"/><device id="{peer}"/><maxConflicts>10</maxConflicts>
  </folder>
  <device id="{own}"/>
  <device id="{peer}"><address>tcp://127.0.0.1:{peer_port}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH><startBrowser>false</startBrowser>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>
"""


class Machine:
    def __init__(self, home: Path, port: int) -> None:
        self.home, self.port, self.store = home, port, home / ".mematrix"
        self.store.mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"], "STNOUPGRADE": "1", "STMONITORED": "1"}
        self.settings = f"--home={home / 'syncthing'}"
        self._syncthing("generate", self.settings, "--no-default-folder", "--skip-port-probing")
        self.id = self._syncthing("serve", self.settings, "--device-id").strip()
        # Clones of one address are one project. Plain folders at two paths would be two.
        project = home / "shop"
        subprocess.run(["git", "init", "--quiet", project], check=True)
        subprocess.run(["git", "-C", project, "remote", "add", "origin", "https://example.com/shop.git"], check=True)
        self.memory = Mematrix(self.store, project)

    def _syncthing(self, *args: str) -> str:
        return subprocess.run(["syncthing", *args], env=self.env, check=True, capture_output=True, text=True).stdout

    @contextmanager
    def online(self, peer: "Machine") -> Iterator[None]:
        config = CONFIG.format(store=self.store, own=self.id, peer=peer.id, port=self.port, peer_port=peer.port)
        (self.home / "syncthing" / "config.xml").write_text(config)
        command = ["syncthing", "serve", self.settings, "--no-browser", "--no-restart"]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.terminate()

    def texts(self) -> list[str]:
        return sorted(memory.text for memory in self.memory.list().memories)

    def files(self) -> dict[Path, bytes]:
        return {path.relative_to(self.store): path.read_bytes() for path in self.store.rglob("*.md")}


def wait_until(what: str, holds: Callable[[], bool], machines: list[Machine]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: {what}\n" + "\n".join(f"{one.texts()}\n{list(one.files())}" for one in machines))
        time.sleep(0.5)
    print(f"ok: {what}", flush=True)


def story(a: Machine, b: Machine) -> None:
    def agree(what: str, expected: list[str]) -> None:
        def holds() -> bool:
            try:
                return a.texts() == b.texts() == sorted(expected) and a.files() == b.files()
            except FileNotFoundError:  # Syncthing has just renamed it
                return False

        wait_until(what, holds, [a, b])

    forgotten, edited = (a.memory.remember(text, to="profile").memory.id for text in ("Forgotten", "Original"))
    a.memory.remember("8080", key="port")
    with a.online(b), b.online(a):
        agree("a store reaches the second machine", ["8080", "Forgotten", "Original"])

    a.memory.forget(forgotten)
    for machine, name, port in ((a, "A", "8081"), (b, "B", "8082")):
        machine.memory.remember(f"Profile from {name}", to="profile")
        machine.memory.remember(f"Today on {name}:\n```\nmake\n```")
        machine.memory.remember(port, key="port")
        machine.memory.edit(edited, text=f"Edited on {name}")
        machine.memory.recall("profile")
        with (machine.store / "global" / "profile.md").open("a") as file:
            file.write(f"- Typed on {name}\n")
    both = ("Profile from {}", "Today on {}:\n```\nmake\n```", "Typed on {}")
    expected = ["8082", "Edited on B", *(text.format(name) for text in both for name in "AB")]
    with a.online(b), b.online(a):
        agree("work done apart on the same files is all there, on both", expected)
        copies = list(a.store.rglob("*.sync-conflict-*.md"))
        assert copies and a.memory.warnings and not a.memory.doctor().ok
        assert a.memory.doctor(fix=True).ok
        agree(f"doctor --fix on one folds in {len(copies)} conflict copies for both", expected)
        assert b.memory.doctor().ok
        assert {"Original", "Edited on A"} <= {event.text for event in b.memory.show(edited).history}

        # Syncthing names a conflict copy by the second, so a second conflict within it overwrites the first; and it
        # keeps only ten copies of a file. docs/safety.md warns of both.
        for number in range(8):
            for machine, name in ((a, "A"), (b, "B")):
                expected.append(machine.memory.remember(f"Live {name}{number}", to="technical").memory.text)
            time.sleep(3)
        agree("writes to one file from both at once, while it is being synced, are all there", expected)
    assert not [path for machine in (a, b) for path in machine.store.rglob("*.sqlite*")]
    print("ok: no index travelled")


def main() -> None:
    if not shutil.which("syncthing"):
        sys.exit("Install Syncthing first: apt install syncthing")
    with socket.socket() as control:
        # Loopback is down only in a new namespace.
        flags = fcntl.ioctl(control, SIOCGIFFLAGS, struct.pack("16s24x", b"lo"))
        if struct.unpack("16xH22x", flags)[0] & IFF_UP:
            sys.exit("This needs a network namespace of its own. Run: scripts/test-durability.sh syncthing")
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path)
        story(Machine(Path(scratch, "a"), 22001), Machine(Path(scratch, "b"), 22002))


if __name__ == "__main__":
    main()
