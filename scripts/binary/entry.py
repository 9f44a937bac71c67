"""Where the frozen program starts. It undoes what the launcher and PyInstaller did to the environment."""

import os
import sys

from mematrix.__main__ import main

sys.executable = os.environ.pop("_MEMATRIX_EXECUTABLE", sys.executable)

# git, the editor and the browser must load the system's libraries and not ours. Our own loader has read the path.
if sys.platform == "win32":
    import ctypes

    ctypes.windll.kernel32.SetDllDirectoryW(None)
elif "LD_LIBRARY_PATH_ORIG" in os.environ:
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
elif sys.platform != "darwin":
    os.environ.pop("LD_LIBRARY_PATH", None)
# Or a Mematrix that one of them starts would take itself for a part of this one.
for name in [name for name in os.environ if name.startswith("_PYI_")]:
    del os.environ[name]

main()
