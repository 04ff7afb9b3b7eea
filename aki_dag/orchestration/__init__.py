"""Assets, jobs and sensors. With definitions.py, this is all that imports Dagster."""
