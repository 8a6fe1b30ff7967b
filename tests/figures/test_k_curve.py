import plotly.graph_objects as go

from mobility.figures.k_curve import k_curve


def test_the_curve_is_a_valid_figure_that_marks_the_chosen_k():
    figure = go.Figure(k_curve([1, 2, 4], [9.0, 1.0, 2.0], 2, measure="Error", reason="Lowest at K = 2."))
    assert (figure.data[0].x, figure.data[0].y) == ((1, 2, 4), (9, 1, 2))
    assert (figure.layout.shapes[0].x0, figure.layout.annotations[0].text) == (2, "K = 2")
