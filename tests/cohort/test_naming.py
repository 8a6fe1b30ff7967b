import pandas as pd
import pytest

from mobility.cohort.naming import area_labels, area_names


def test_places_have_their_owners_names_without_the_carrier(study):
    result, people = study
    homes = result.users.merge(
        result.table("place_areas"), left_on=["user_id", "home_place"], right_on=["user_id", "place_id"]
    ).set_index("user_id")
    assert len(homes) >= 20
    assert set(
        (homes["name"] == "Home, " + people["neighbourhood"][homes.index]) | (homes["name"] == "Other home")
    ) == {True}


def test_the_busiest_work_area_is_named_after_its_employer(study):
    result, people = study
    area = result.table("areas").nlargest(1, "workers").iloc[0]
    workers = result.table("cohort_people").query(f"work_area == {area['area_id']}")["user_id"]
    assert area["name"] == people["employer"][workers].mode()[0]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (["Stata", "Media Lab", "medialab"], "Media Lab"),
        (["Home", "my office", "Work - Pier 4"], "Pier 4"),
        (["Burton House"], "Burton House"),
        (["Post office"], "Post office"),
        (["home", "Home 2"], "Area 1"),
        ([], "Area 1"),
    ],
)
def test_an_area_takes_the_commonest_name_that_is_not_personal(typed, name):
    votes = pd.DataFrame({"area_id": 1, "user_id": range(len(typed)), "name": typed, "seconds": 1})
    assert area_labels(pd.DataFrame({"area_id": [1], "name": area_names(votes, 1)}))[1] == name


def test_repeated_names_are_told_apart():
    areas = pd.DataFrame({"area_id": [1, 2, 3, 4], "name": ["Gym", "Gym", "Pool", None]})
    assert area_labels(areas).tolist() == ["Gym, area 1", "Gym, area 2", "Pool", "Area 4"]
