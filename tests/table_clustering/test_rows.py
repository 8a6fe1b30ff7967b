import numpy as np
import pandas as pd
import pytest

import mobility
from mobility.table_clustering import explain_clusters
from tests.clustering.blobs import blobs, same_groups


@pytest.fixture
def table():
    points, truth = blobs(3, 30, outliers=4)
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "label": truth}, index=[7] * len(truth))


def test_rows_and_index_are_kept_and_the_label_only_scores(table):
    before = table.copy()
    found = explain_clusters(table)
    assert found.columns == ["x", "y"]
    assert found.agreement == (1, 1, 1, 1)
    assert found.clusters.rows.tolist() == [30, 30, 30]
    pd.testing.assert_frame_equal(found.table.drop(columns="cluster"), before)
    pd.testing.assert_frame_equal(table, before)


def test_ids_row_numbers_and_words_are_left_out(table):
    rng = np.random.default_rng(0)
    extra = {
        "CustomerID": rng.integers(10**6, size=94),
        "no": 1000 + rng.permutation(94),
        "zip": "02139",
        "town": "Ayr",
    }
    found = explain_clusters(table.assign(**extra))
    assert found.left_out == {
        "label": "label",
        "CustomerID": "id",
        "no": "row number",
        "zip": "id",
        "town": "not numbers",
    }


def test_columns_are_rescaled_only_when_asked():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1], 100)
    table = pd.DataFrame({"wide": rng.normal(0, 1000, 200), "narrow": rng.normal(truth, 0.05)})
    assert not same_groups(mobility.cluster(table, k=2).cluster, truth)
    assert same_groups(mobility.cluster(table, k=2, scale=True).cluster, truth)


def test_an_earlier_result_is_kept_and_not_clustered_on(table):
    first = mobility.cluster(table)
    second = explain_clusters(first, k=2)
    assert second.columns == ["x", "y"]
    assert second.table.previous_cluster.equals(first.cluster)


def test_fuzzy_adds_memberships(table):
    result = mobility.cluster(table, method="fuzzy").query("cluster >= 0")
    assert np.array_equal(result.filter(like="membership_").to_numpy().argmax(axis=1), result.cluster)


def test_kmodes_cuts_measurements_into_ranges():
    points, truth = blobs(2)
    table = pd.DataFrame({"x": points[:, 0], "double": 2 * points[:, 0] + points[:, 1]})
    found = explain_clusters(table.assign(label=truth), method="kmodes", k=2)
    assert found.agreement.precision > 0.7


def test_kmodes_takes_any_type_of_column_and_gaps():
    kinds = {"flag": [True, False], "count": pd.array([1, None]), "tags": [["a"], ["b"]]}
    table = pd.DataFrame(kinds).assign(size=pd.Categorical(["s", "l"])).take([0, 0, 0, 1, 1])
    found = explain_clusters(table, method="kmodes", k=2)
    assert found.table.cluster.tolist() == [0, 0, 0, 1, 1]
    assert found.clusters.fillna("").to_numpy().tolist() == [
        [3, "True", "1", "['a']", "s"],
        [2, "False", "", "['b']", "l"],
    ]


def test_texts_beyond_the_sample_are_clustered_the_same_in_any_order(monkeypatch):
    monkeypatch.setattr("mobility.table_clustering.text.SAMPLE_SIZE", 60)
    truth, rng = np.arange(300) % 3, np.random.default_rng(0)
    table = pd.DataFrame(
        {"body": [" ".join(f"t{topic}w{n}" for n in rng.integers(9, size=8)) for topic in truth]}
    )
    result = mobility.cluster(table, text="body", k=3)
    assert same_groups(result.cluster, truth)
    assert result.equals(mobility.cluster(table[::-1], text="body", k=3)[::-1])


def test_kmodes_takes_words():
    rows = [
        "a red round sweet",
        "b red round sour",
        "c red long sweet",
        "d green flat bitter",
        "e green flat salt",
    ]
    table = pd.DataFrame([row.split() for row in rows], columns=["name", "colour", "shape", "taste"])
    found = explain_clusters(table, method="kmodes", k=2)
    assert found.table.cluster.tolist() == [0, 0, 0, 1, 1]
    assert found.clusters.loc[0].tolist() == [3, "red", "round", "sweet"]


@pytest.mark.parametrize(
    ("texts", "term"),
    [
        (["The cats sleep", "CATS, and cats!", "the market falls", "a market rises"], "cats"),
        (["今日の天気", "天気予報", "株価が下落", "株価は上昇"], "天気"),
        (["แมวนอน", "แมวกิน", "หุ้นตก", "หุ้นขึ้น"], "แม"),
        (["बिल्ली सोती", "बिल्ली खाती", "बाज़ार गिरा", "बाज़ार चढ़ा"], "बिल्ली"),
    ],
)
def test_texts_are_grouped_and_labelled_by_their_terms(texts, term):
    result = mobility.cluster(pd.DataFrame({"body": [*texts, None]}), text="body")
    assert same_groups(result.cluster, [0, 0, 1, 1, -1])
    assert term in result.cluster_terms[0].split(", ")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": ["1", "2", "3o"]}, {}, "'x' has '3o' in data row 3"),
        ({"x": [1, np.inf]}, {}, "'x' has 'inf' in data row 2"),
        ({"x": [1, 2]}, {"columns": ["z"]}, "no column 'z'. The columns are 'x'"),
        ({"x": ["a", "b"]}, {}, "--text"),
        ({"x": ["one", "two"]}, {"text": "x"}, "term in common"),
        ({"x": []}, {}, "empty"),
    ],
)
def test_bad_tables_are_named(columns, options, message):
    with pytest.raises(mobility.MobilityError, match=message):
        mobility.cluster(pd.DataFrame(columns), **options)
