"""What is shared between people: areas, segments, day types and the classic plot. See docs/cohort.md."""
