"""Results for people: HTML, JSON and CSV, and the site that papermill makes of the notebooks."""
