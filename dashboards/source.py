"""The result that the dashboard shows, kept up with new runs and corrections."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mobility.common.errors import MobilityError
from mobility.corrections import corrected
from mobility.figures.person import Person
from mobility.results.result import Result

T = TypeVar("T")


class View:
    """One run with one state of its corrections. It never changes, so what is worked out from it keeps."""

    def __init__(self, result: Result, version: str) -> None:
        self.result, self.version = corrected(result), version
        self.person = lru_cache(8)(partial(Person.load, self.result))
        self._kept: dict[tuple, Any] = {}

    def keep(self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(view, *arguments)`, done once."""
        if (key := (work, *arguments)) not in self._kept:
            self._kept[key] = work(self, *arguments)
        return self._kept[key]

    @cached_property
    def people(self) -> pd.DataFrame:
        """The `users` table with numbers in ids in their order: 2 comes before 10."""
        users = self.result.table("users")
        padded = users["user_id"].str.replace(r"(\d+)", r"000000000000\1", regex=True)
        order = padded.str.replace(r"0*(\d{12,})", r"\1", regex=True).argsort(kind="stable")
        return users.take(order).reset_index(drop=True)

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.people["user_id"])

    @cached_property
    def first_user(self) -> str:
        """Whom to show until somebody is chosen: the first of those about whom most is known."""
        return self.ids[np.argmax(self.people[["first_seen", "home_place", "work_place"]].count(axis=1))]

    def search(self, text: str) -> np.ndarray:
        return self.people["user_id"].str.contains(text.strip(), case=False, regex=False).to_numpy()


class LiveResult:
    def __init__(self, result: Result) -> None:
        self._opened = result  # a temporary result's files last only while it is held
        self._view = View(result, _version_of(result))
        self._lock = Lock()

    def view(self) -> View:
        with self._lock:
            result = self._view.result.source.latest()
            if (version := _version_of(result)) != self._view.version:
                self._view = View(result, version)
            return self._view

    def read(self, work: Callable[[View], T]) -> T:
        """Do `work` again if a new run came in meanwhile, so that no page mixes two runs."""
        for _ in range(3):
            view = self.view()
            try:
                answer = work(view)
            except Exception:
                if self.view() is view:
                    raise
            else:
                if self.view() is view:
                    return answer
        raise MobilityError("The result keeps changing. Reload the page when the runs have finished.")


def _version_of(result: Result) -> str:
    file = result.corrections_file
    saved = file.stat() if file.exists() else None
    return f"{result.manifest['run']} {saved and (saved.st_mtime_ns, saved.st_size, saved.st_ino)}"
