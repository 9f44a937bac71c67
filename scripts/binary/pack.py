"""`pack.py FOLDER OUT`: turn a frozen program's folder into the payload.bin and payload.h that launcher.c includes."""

import hashlib
import json
import os
import sys
import zlib
from pathlib import Path


def pack(folder: Path, out: Path) -> None:
    paths = sorted(Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    payload, rows = bytearray(), ""
    for path in paths:
        content = path.read_bytes()
        packed = zlib.compress(content, 9)
        name = json.dumps(path.relative_to(folder).as_posix(), ensure_ascii=False)
        mode = "0700" if os.access(path, os.X_OK) else "0600"
        rows += f"    {{{name}, {mode}, {len(content)}, {len(payload)}, {len(packed)}}},\n"
        payload += packed
    build = hashlib.sha256(rows.encode() + payload).hexdigest()[:16]
    header = f'#define BUILD "{build}"\nstatic const struct file FILES[] = {{\n{rows}}};\n'
    (out / "payload.bin").write_bytes(payload)
    (out / "payload.h").write_text(header, encoding="utf-8")


if __name__ == "__main__":
    pack(*map(Path, sys.argv[1:]))
