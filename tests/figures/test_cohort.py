from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

import mobility
from mobility.figures import cohort as figures

FIGURES = [
    *(figures.shared_areas, figures.area_map, figures.flows, figures.makeup, figures.segments),
    *(figures.day_types, figures.routine_components, figures.classic_plot),
]


@pytest.fixture(scope="module")
def cohort():
    result = mobility.analyse(mobility.simulate(people=24, days=21, coordinates=True).records)
    makeup = {"area_id": 1, "role": "work", "attribute": "my_affil", "value": list("abcdefghij"), "people": 2}
    return replace(figures.Cohort.load(result.folder), area_makeup=pd.DataFrame(makeup))


@pytest.mark.parametrize("draw", FIGURES)
def test_every_figure_is_a_plotly_figure(draw, cohort):
    figure = draw(cohort)
    assert isinstance(figure, go.Figure)
    assert figure.data


@pytest.mark.parametrize("draw", FIGURES)
def test_a_figure_with_nothing_to_show_says_why(draw, cohort):
    figure = draw.as_dict(
        figures.Cohort(**{name: getattr(cohort, name)[:0] for name in cohort.__dataclass_fields__})
    )
    assert figure["data"] == []
    assert figure["layout"]["annotations"][0]["text"].endswith(".")


@pytest.mark.parametrize("draw", FIGURES[:5])
def test_names_stay_text(draw, cohort):
    name = "<a href=x>"
    named = replace(
        cohort,
        areas=cohort.areas.assign(name=name),
        segments=cohort.segments.assign(label=name),
        area_makeup=cohort.area_makeup.assign(value=name),
    )
    drawn = to_json_plotly(draw.as_dict(named)).encode().decode("unicode_escape")
    assert "&lt;a href" in drawn
    assert "<a href" not in drawn


def test_flows_account_for_every_commuter(cohort):
    flows = pd.DataFrame({"home_area": [2, 0, None, 0], "work_area": [1, 1, 1, None], "people": [5, 4, 3, 2]})
    figure = figures.flows.as_dict(replace(cohort, flows=flows.astype("Int64")))
    link, names = figure["data"][0]["link"], figure["data"][0]["node"]["label"]
    drawn = {names[home]: people for home, people in zip(link["source"], link["value"], strict=True)}
    assert drawn == {"Area 2": 5, "Smaller areas": 4, "Not shared": 3}
    assert "2 people" in figure["layout"]["annotations"][-1]["text"]


def test_makeup_pools_the_answers_that_it_has_no_colour_for(cohort):
    bars = figures.makeup.as_dict(cohort)["data"]
    assert (bars[-1]["name"], sum(bar["x"][0] for bar in bars)) == ("All others", 20)


def test_coverage_falls_to_zero_between_observed_days():
    days = pd.DataFrame({"date": pd.to_datetime(["2024-01-01", "2024-03-01"]), "people": 2, "hours": 36.0})
    people, time = figures.coverage.as_dict(days)["data"]
    assert people["x"] == ["2024-01-01", "2024-01-02", "2024-03-01", "2024-03-02"]
    assert (people["y"], time["y"]) == ([2, 0, 2, 0], [1.5, 0, 1.5, 0])
