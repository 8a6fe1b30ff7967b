from dashboards.pages import cohort, method, overview, person, quality

PAGES = {module.PAGE.path: module.PAGE for module in (overview, person, cohort, method, quality)}
