"""A sweep's results as files: CSV, JUnit XML and one page."""
