import os
import subprocess
import sys

LOOP = """
from mobility.common.compiled import kernel
from parts import STEP, scaled

@kernel
def total(count):
    return scaled(count) + STEP
"""
PARTS = """
from mobility.common.compiled import inlined

STEP = {step}

@inlined
def scaled(count):
    return {factor} * count
"""


def test_a_cached_kernel_needs_no_compiler_and_follows_changes_in_other_files(tmp_path):
    def run(factor, step):
        (tmp_path / "parts.py").write_text(PARTS.format(factor=factor, step=step))
        code = "import sys, loop; print(loop.total(10), 'numba.np.linalg' in sys.modules)"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "loop.py").write_text(LOOP)
    assert run(2, 1) == ["21", "True"]
    assert run(2, 1) == ["21", "False"]
    assert run(3, 1) == ["31", "True"]
