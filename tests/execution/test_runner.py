"""A real Dask cluster of two worker processes on loopback."""

import os
import signal

import pytest

import mobility
from tests.traces import assert_same_tables

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def by_day(tmp_path_factory):
    """Files ordered by day, as carriers keep them, and their result from one process."""
    folder = tmp_path_factory.mktemp("by_day")
    records = mobility.simulate(people=30, days=42, seed=7, coordinates=True).records.sort_values("time")
    for week, rows in records.groupby(records.time.dt.strftime("%Y-%W")):
        rows.to_parquet(folder / f"{week}.parquet", index=False)
    return folder, mobility.analyse(folder)


def test_a_cluster_gives_the_same_tables(cluster, by_day, run_mobility, tmp_path):
    folder, alone = by_day
    options = "--scheduler", cluster.scheduler_address, "--batch-rows", 30_000
    run = run_mobility("etl", os.path.relpath(folder, tmp_path), "--out", "out", *options, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert_same_tables(mobility.open_result(tmp_path / "out"), alone)


def test_spills_that_a_cluster_merged_give_the_same_tables(cluster, by_day, monkeypatch):
    monkeypatch.setattr("mobility.loaders.inputs.SOURCE_BYTES", 1)
    for name, value in {"MOST_SLICES": 2, "MERGED_AT_ONCE": 2, "MOST_BATCH_ROWS": 30_000}.items():
        monkeypatch.setattr(f"mobility.execution.batches.{name}", value)
    folder, alone = by_day
    doings = set()
    result = mobility.analyse(
        folder, scheduler=cluster.scheduler_address, progress=lambda doing, *_: doings.add(doing)
    )
    assert "Regrouping" in doings
    assert_same_tables(result, alone)


def test_a_worker_killed_midway_changes_nothing(cluster, by_day):
    folder, alone = by_day
    killed = []

    def kill_a_worker(doing, done, total):
        if doing == "Finding places" and done == 2:
            assert total > 4
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))

    result = mobility.analyse(
        folder, scheduler=cluster.scheduler_address, batch_rows=20_000, progress=kill_a_worker
    )
    assert killed
    assert_same_tables(result, alone)


def test_bad_input_on_a_worker_is_the_same_clear_error(cluster, tmp_path):
    (tmp_path / "utc.csv").write_text("user_id,time,location_id\np,2021-05-03T08:00:00Z,a\n")
    with pytest.raises(mobility.MobilityError, match="--tz"):
        mobility.analyse(tmp_path / "utc.csv", scheduler=cluster.scheduler_address)


def test_a_scheduler_without_workers_is_an_error_not_a_wait(by_day, monkeypatch):
    monkeypatch.setattr("mobility.execution.runner.WAIT_FOR_CLUSTER_S", 1)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty:
        address = empty.scheduler_address
        with pytest.raises(mobility.MobilityError, match="no workers"):
            mobility.analyse(by_day[0], scheduler=address)
    with pytest.raises(mobility.MobilityError, match="Cannot reach"):
        mobility.analyse(by_day[0], scheduler=address)


def test_a_plain_address_where_tls_is_required_is_a_clear_error(by_day, cluster):
    import dask

    with (
        dask.config.set({"distributed.comm.require-encryption": True}),
        pytest.raises(mobility.MobilityError, match=r"Cannot reach.*encryption required"),
    ):
        mobility.analyse(by_day[0], scheduler=cluster.scheduler_address)
