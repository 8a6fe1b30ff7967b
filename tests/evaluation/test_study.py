import shutil

import pandas as pd
import pytest

from mobility import analyse, etl, evaluate, simulate
from mobility.evaluation import study_agreement


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    simulate(people=3, days=42, seed=1, lives="office").save(folder / "sample.mat")
    etl(folder / "sample.mat", folder / "result")
    return folder


def test_right_answers_agree_with_the_study(folder):
    agreement = study_agreement(folder / "result")
    assert agreement.user_id.tolist() == ["2", "3", "4"]
    assert agreement[["home_ids", "named_home", "named_work"]].all(axis=None, skipna=False)
    assert (agreement.hours_agreement > 0.85).all()
    assert (agreement.hours_compared > 500).all()


def test_swapped_answers_disagree(folder, tmp_path):
    copy = shutil.copytree(folder / "result", tmp_path / "result")
    for part in (copy / "places.parquet").iterdir():
        places = pd.read_parquet(part)
        places.replace({"role": {"home": "work", "work": "home"}}).to_parquet(part)
    agreement = study_agreement(copy)
    assert not agreement[["home_ids", "named_home", "named_work"]].any(axis=None)
    assert (agreement.hours_agreement < 0.15).all()


@pytest.mark.parametrize("kind", ["towers", "calls", "gps", "stops"])
def test_each_kind_of_simulation_is_scored_against_its_own_truth(kind):
    simulation = simulate(people=3, days=56, seed=1, kind=kind, lives="office")
    result = analyse(simulation.records)
    assert evaluate(result, simulation.truth).roles.recall["home"] == 1
    assert study_agreement(result).empty


def test_the_command_prints_scores_beside_agreement(folder, run_mobility):
    printed = run_mobility("evaluate", folder / "result", "--truth", folder / "sample.truth.csv").stdout
    assert "People wholly right: 3 of 3" in printed
    assert "home_ids: 3 of 3" in printed


def test_the_command_asks_for_a_truth_when_it_has_nothing_to_compare(run_mobility, tmp_path):
    etl(simulate(people=1, days=3).records, tmp_path)
    done = run_mobility("evaluate", tmp_path)
    assert done.returncode == 1
    assert "Give --truth" in done.stderr
