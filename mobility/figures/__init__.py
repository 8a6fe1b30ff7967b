"""Tables to Plotly figures, and the words that go with them, for the dashboard and the reports alike."""
