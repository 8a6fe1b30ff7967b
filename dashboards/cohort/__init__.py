"""The cards of the Cohort page that come from `measure` and `aggregate`."""
