"""What a new name or role changes in one person's tables."""

from collections.abc import Mapping

import pandas as pd

from mobility.common.kinds import ROLES
from mobility.results.result import Result

CORRECTED_TABLES = ("users", "places", "moves")


def as_uncorrected(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns that mark corrections, and none marked."""
    no_name = pd.Series(index=table.index, dtype="str")
    if name == "places":
        return table.assign(name=no_name, computed_role=table["role"], corrected=False)
    return table.assign(home_name=no_name, work_name=no_name, corrected=False) if name == "users" else table


def lay_over(
    result: Result, user: str, names: Mapping[int, str], roles: Mapping[int, str]
) -> dict[str, pd.DataFrame]:
    """`names` and `roles` are by `place_id`. The place that was last given a role becomes the main one."""
    person, places, moves = (as_uncorrected(name, result.table(name, user)) for name in CORRECTED_TABLES)
    places = _correct_places(places, names, roles)
    by_id = places.set_index("place_id")
    main = {
        role: _main_place(by_id, role, person[f"{role}_place"].item(), roles) for role in ("home", "work")
    }
    if not any(pd.isna(person[f"{role}_place"].item()) != (place is None) for role, place in main.items()):
        note = person["note"].item()
    else:
        missing = [
            label for label, place in zip(("home", "work place"), main.values(), strict=True) if place is None
        ]
        note = f"No {' or '.join(missing)}, after a correction." if missing else None
    person = person.assign(note=note, corrected=True)
    for role, place in main.items():
        person[[f"{role}_place", f"{role}_confidence", f"{role}_name"]] = (
            None if place is None else [place, by_id["confidence"][place], by_id["name"][place]]
        )
    if roles:
        person = person.assign(**_measure_again(person, places, result.table("stays", user), main))
    still_true = [moves[end].map(by_id["role"]) == moves["role"] for end in ("from_place", "to_place")]
    return {"users": person, "places": places, "moves": moves[still_true[0] & still_true[1]]}


def _correct_places(places: pd.DataFrame, names: Mapping[int, str], roles: Mapping[int, str]) -> pd.DataFrame:
    place, computed = places["place_id"], places["role"].astype("str")
    role = place.map(roles).astype("str").fillna(computed)
    changed, labelled = role != computed, role != "other"
    return places.assign(
        name=place.map(names),
        role=role,
        corrected=place.isin([*names, *roles]),
        # The model's confidence and evidence were for another role.
        confidence=places["confidence"].mask(changed),
        evidence=places["evidence"].mask(
            changed, "Set by a correction. The computed role was " + computed + "."
        ),
        role_from=places["role_from"].fillna(places["first_seen"]).where(labelled),
        role_until=places["role_until"].fillna(places["last_seen"]).where(labelled),
    )


def _main_place(places: pd.DataFrame, role: str, computed: int, roles: Mapping[int, str]) -> int | None:
    holding = places.index[places["role"] == role].tolist()  # longest time first
    chosen = [place for place in reversed(list(roles)) if roles[place] == role]
    return next(
        (place for place in pd.Series([*chosen, computed, *holding]).dropna() if place in holding), None
    )


def _measure_again(
    person: pd.DataFrame, places: pd.DataFrame, stays: pd.DataFrame, main: Mapping[str, int | None]
) -> pd.Series:
    """Hours at home, the commute and the rest, from the corrected roles."""
    # Only a corrected role needs these, and they bring in Numba.
    from mobility.analysis.from_tables import to_diaries
    from mobility.measures.people import measure
    from mobility.roles import Roles

    roles = Roles(
        places.assign(role=pd.Categorical(places["role"], ROLES)),
        pd.DataFrame({role: [(place or 0) - 1] for role, place in main.items()}),
        moves=pd.DataFrame(),
    )
    return measure(*to_diaries(person, places, stays), roles).iloc[0]
