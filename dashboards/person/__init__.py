"""The cards about one person, which the Person and Review pages share."""

from dashboards.address import Address
from dashboards.picker import chosen_user
from dashboards.source import View
from mobility.figures.person import Person


def in_period(view: View, address: Address) -> Person:
    return view.person(chosen_user(view, address)).during(address.day("from"), address.day("to"))
