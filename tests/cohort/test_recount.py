"""The cohort's tables under corrections."""

import pandas as pd
import pytest

import mobility
from mobility.corrections import swap
from mobility.corrections.known_places import correct_from
from mobility.corrections.view import RECOUNTED_FOR_GROUPS, RECOUNTED_FOR_PEOPLE


@pytest.fixture
def result(tmp_path):
    mobility.simulate(people=12, days=28, seed=2).save(tmp_path / "study.mat")
    return mobility.etl(tmp_path / "study.mat", tmp_path / "result", batch_rows=10_000)


def test_setting_the_computed_roles_gives_the_computed_tables(result):
    homes = result.users.dropna(subset="home_place")
    correct_from(
        result, pd.DataFrame({"user_id": homes.user_id, "place_id": homes.home_place, "role": "home"})
    )
    view = mobility.corrected(result)
    assert len(view.with_new_roles) == len(homes) > 10 and len(result.parts) > 1
    for name in (*RECOUNTED_FOR_GROUPS, *RECOUNTED_FOR_PEOPLE):
        assert len(result.table(name))
        pd.testing.assert_frame_equal(view.table(name), result.table(name), atol=1e-5, obj=name)


def test_a_swap_moves_one_person_in_every_count(result):
    user, home, work = result.table("cohort_people").dropna().iloc[0][["user_id", "home_area", "work_area"]]
    swap(result, user)
    view = mobility.corrected(result)
    assert view.table("cohort_people", user)[["home_area", "work_area"]].to_numpy().tolist() == [[work, home]]
    residents = [each.table("areas").set_index("area_id")["residents"] for each in (result, view)]
    assert (residents[1] - residents[0]).loc[lambda change: change != 0].to_dict() == {home: -1, work: 1}
    assert len(view.table("flows").query("home_area == @work and work_area == @home")) == 1

    days, types = view.table("days"), view.table("day_types").set_index("day_type")
    assert not view.table("days", user).equals(result.table("days", user))
    assert days["day_type"].value_counts().to_dict() == types["days"].to_dict()
    assert days.groupby("day_type")["user_id"].nunique().to_dict() == types["people"].to_dict()
