import io

import pandas as pd
import pytest

from mobility import MobilityError
from mobility.evaluation import score


def table(text, **options):
    return pd.read_csv(io.StringIO(text.replace(";", "\n")), skipinitialspace=True, **options)


def scored(members, truth, **options):
    """`members` are rows of person, place, role, location and hours."""
    names = ["user_id", "place_id", "role", "location_id", "hours"]
    members = table(members, names=names, dtype={"user_id": str, "location_id": str})
    places = members.drop_duplicates(["user_id", "place_id"])[["user_id", "place_id", "role"]]
    return score(places.assign(**options), members, table(truth), users=places.user_id)


PLAIN = "user_id, location_id, role;"
# Home and work have tower b in common, and tower a was renumbered to a2.
TOWERS = """user_id, role, place, tower, location_id, share
    u, home, 0, 1, a, .6; u, home, 0, 1, a2, .6; u, home, 0, 2, b, .3; u, home, 0, 3, rare, .1
    u, work, 2, 2, b, .7; u, work, 2, 4, c, .3"""


def test_places_of_one_location_are_scored_as_pairs():
    scores = scored(
        "u,0,home,a,9; u,1,home,b,9; u,2,work,c,9; v,0,home,a,9; v,1,other,d,9",
        PLAIN + "u,a,home; u,c,work; v,a,home; v,d,work",
    )
    assert scores.roles.loc["home"].tolist() == pytest.approx([2, 3, 2 / 3, 1, 0.8, 1])
    assert scores.roles.loc["work"].tolist() == pytest.approx([2, 1, 1, 0.5, 2 / 3, 0.5])
    assert scores.people[["missed", "extra"]].to_numpy().tolist() == [[0, 1], [1, 0]]
    assert scores.wholly_right == 0


def test_unlabelled_people_are_ignored_and_absent_ones_are_wrong():
    scores = scored("u,0,home,a,9; stranger,0,home,a,9", PLAIN + "u,a,home; absent,a,home")
    assert scores.roles.loc["home", ["precision", "recall", "coverage"]].tolist() == [1, 0.5, 0.5]
    assert scores.people.in_result.tolist() == [True, False]


def test_a_person_labelled_with_no_place_can_have_extras():
    scores = scored("u,0,home,a,9; v,0,work,b,9", PLAIN + "u,a,home; v,,")
    assert scores.people.extra.tolist() == [0, 1]
    assert scores.roles.f1.tolist() == [1, 0]


def test_no_answers_score_zero_and_an_unused_role_has_no_score():
    f1 = scored("u,0,other,a,9", PLAIN + "u,a,home").roles.f1
    assert f1["home"] == 0
    assert pd.isna(f1["work"])


@pytest.mark.parametrize(("labelled", "right"), [("a", 1), ("rare", 0)])
def test_one_labelled_tower_stands_for_a_place_unless_it_is_marginal(labelled, right):
    assert (
        scored("u,0,home,a,5; u,0,home,b,9; u,0,home,rare,1", PLAIN + f"u,{labelled},home").wholly_right
        == right
    )


def test_a_place_column_makes_several_towers_one_place():
    truth = "user_id, location_id, role, place; u,a,home,flat; u,unseen,home,flat"
    assert scored("u,0,home,a,5", truth).wholly_right == 1


@pytest.mark.parametrize(
    ("members", "missed", "extra"),
    [
        pytest.param("u,0,home,a,6; u,0,home,a2,6; u,1,work,b,7; u,1,work,c,3", 0, 0, id="right"),
        pytest.param("u,0,home,a,6; u,1,work,c,3", 0, 0, id="main towers only"),
        pytest.param("u,0,work,a,6; u,0,work,b,3; u,1,home,b,7; u,1,home,c,3", 2, 2, id="swapped"),
        pytest.param("u,0,home,a,12; u,0,home,b,9; u,0,home,c,2", 1, 0, id="merged"),
        pytest.param("u,0,home,a,6; u,2,home,a2,6; u,1,work,c,3", 0, 1, id="moved at the renumbering"),
        pytest.param("u,0,home,rare,6; u,1,work,c,3", 1, 1, id="a rare tower only"),
        pytest.param("u,0,home,a,4; u,0,home,far,6; u,1,work,c,3", 1, 1, id="mostly elsewhere"),
    ],
)
def test_places_of_many_towers_are_matched_one_to_one(members, missed, extra):
    assert scored(members, TOWERS).people.loc[0, ["missed", "extra"]].tolist() == [missed, extra]


@pytest.mark.parametrize(("lon", "right"), [(-179.9995, 1), (179.99, 0)])
def test_coordinates_match_within_a_distance_even_across_180_degrees(lon, right):
    truth = "user_id, role, Latitude, Longitude; u, home, 0, 179.9995"
    assert scored("u,0,home,a,9", truth, lat=0.0, lon=lon).wholly_right == right


def test_calibration_error_is_the_gap_within_bins():
    scores = scored(
        "u,0,home,a,1; u,1,home,b,1; u,2,work,c,1; u,3,work,d,1",
        PLAIN + "u,a,home; u,c,work; u,d,work",
        confidence=[0.5, 0.5, 0.9, 1.0],
    )
    assert scores.calibration_error == pytest.approx(0.1 / 4)


def test_ids_that_went_through_a_spreadsheet_still_match():
    truth = 'User ID, Location ID, Role; 7, "5188,4801", Home ; 7, 2367.0, WORK; Total,,'
    assert scored("007,0,home,5188.48010,9; 007,1,work,2367,9", truth).wholly_right == 1


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ("user_id, role; u, home", "It has user_id, role"),
        (PLAIN + "u,a,home; u,b,hmoe", "row 2 of the truth, role is 'hmoe'"),
        (PLAIN + "u,a,home; u,,work", "row 2 of the truth, location_id is empty"),
        (PLAIN + "v,a,home", r"no people in common: the truth has \['v'\]"),
        (PLAIN + "u,a,", "No row of the truth has the role"),
        (PLAIN + "u,z,home", "no locations in common"),
        ("user_id, role, lat, lon; u, home, 91, 0", "lat is '91'"),
        ("user_id, role, lat, lon; u, home, 1, 0", "the result has none"),
    ],
)
def test_a_truth_that_cannot_be_scored_is_refused(truth, message):
    with pytest.raises(MobilityError, match=message):
        scored("u,0,home,a,9", truth, lat=None, lon=None)
