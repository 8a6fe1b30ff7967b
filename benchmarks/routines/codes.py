"""The steps of time, and the places, of a made-up life."""

STEPS = 6  # per hour
UNSEEN, HOME, OTHER_HOME, JOB, OTHER_JOB, FRIEND, BAR, FRAGMENT, FIRST_HABIT = range(-1, 8)
FIRST_ERRAND, FIRST_SIGHT, FIRST_HOTEL, FIRST_SITE = 20, 60, 70, 400
ROLE_OF = {HOME: "home", OTHER_HOME: "home", JOB: "work", OTHER_JOB: "work"}
