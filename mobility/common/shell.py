"""Commands for the user to copy."""

import os
import shlex
import subprocess


def shell_word(text: object) -> str:
    return subprocess.list2cmdline([str(text)]) if os.name == "nt" else shlex.quote(str(text))
