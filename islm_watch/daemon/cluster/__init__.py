"""Checks made by workers on other machines, through Celery and Redis."""
