"""`etl` on two Dask workers on this machine: on_dask.py WARM_UP INPUT OUT SECONDS.txt

The seconds leave out starting the cluster and a first run on WARM_UP.
"""

import sys
import time
from pathlib import Path

from distributed import LocalCluster

import mobility

if __name__ == "__main__":
    warm_up, source, out, seconds = sys.argv[1:]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        mobility.etl(warm_up, out, scheduler=cluster.scheduler_address)
        started = time.perf_counter()
        mobility.etl(source, out, scheduler=cluster.scheduler_address)
        Path(seconds).write_text(str(time.perf_counter() - started))
