from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from mobility.analysis.from_tables import to_rows
from mobility.common.rows import Chunk
from mobility.execution import batches
from mobility.execution.runner import start_runner
from tests.traces import as_table


@dataclass
class Frames:
    frames: list

    def chunks(self):
        return (Chunk(to_rows(frame)) for frame in self.frames)


def plan(users, spills, folder, batch_rows):
    """The rows, their batches, and what the runner was asked to do."""
    random, doings = np.random.default_rng(0), set()
    rows = pd.DataFrame({"user_id": users.astype(str), "time": random.integers(0, 10**6, len(users))})
    rows = rows.assign(time=pd.to_datetime(rows.time, unit="s"), location_id=(rows.time % 50).astype(str))
    frames = [rows.iloc[part] for part in np.array_split(np.arange(len(rows)), spills)]
    with start_runner(None, folder, lambda doing, *_: doings.add(doing)) as runner:
        return rows, batches.plan_batches(batches.scatter(Frames(frames), folder), batch_rows, runner), doings


@pytest.fixture
def few_slices(monkeypatch):
    for name, value in {
        "MOST_SLICES": 4,
        "MERGED_AT_ONCE": 3,
        "MOST_BATCH_ROWS": 700,
        "OPEN_AT_ONCE": 2,
    }.items():
        monkeypatch.setattr(batches, name, value)


@pytest.mark.parametrize("people", [1, 20, 3000])
def test_merged_spills_keep_each_person_s_rows_in_file_order(people, few_slices, tmp_path):
    users = np.random.default_rng(people).integers(0, people, 12_000)
    rows, planned, doings = plan(users, 20, tmp_path, 1000)
    assert doings == {"Regrouping"}
    assert max(len(batch.spills) for batch in planned) <= 4
    assert set(tmp_path.glob("*.arrow")) == {path for batch in planned for path in batch.spills}
    gathered = pd.concat(
        [as_table(batches.gather(batch)).to_pandas() for batch in planned], ignore_index=True
    )
    expected = rows.sort_values("user_id", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(gathered.astype(expected.dtypes), expected)


def test_input_grouped_by_person_is_not_merged_in_whatever_order_the_people_come(few_slices, tmp_path):
    users = np.random.default_rng(0).permutation(60).repeat(100)
    _, planned, doings = plan(users, 20, tmp_path, 300)
    assert (len(planned), doings) == (20, set())


def test_a_batch_is_bounded_in_people_who_count_once_however_many_spills_they_are_in(tmp_path):
    _, planned, _ = plan(np.tile(np.arange(50_000), 3), 3, tmp_path, 10**6)
    people = [len(batches.gather(batch).user_ids) for batch in planned]
    assert sum(people) == 50_000
    assert all(0.6 < count / batches.MOST_BATCH_PEOPLE < 1.5 for count in people[:-1])
    assert people[-1] < 1.5 * batches.MOST_BATCH_PEOPLE
