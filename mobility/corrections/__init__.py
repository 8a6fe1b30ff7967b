"""The user's own names and roles for places. They are kept beside a result and laid over it on reading.

A correction holds its place's locations and not its number, so it finds the place again after a new run.
"""

from mobility.corrections.editing import confirm, correct, forget_unmatched, swap
from mobility.corrections.saved import LONGEST_NAME, Correction
from mobility.corrections.view import CorrectedResult, Folder, corrected, correction_notes

__all__ = [
    "LONGEST_NAME",
    "CorrectedResult",
    "Correction",
    "Folder",
    "confirm",
    "correct",
    "corrected",
    "correction_notes",
    "forget_unmatched",
    "swap",
]
