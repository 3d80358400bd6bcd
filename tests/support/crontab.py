"""Crontab's rule for days, spelled out to test the schedule against."""


def runs_on(cron, day):
    matches = (day.day in cron.days, day.isoweekday() % 7 in cron.weekdays)
    return day.month in cron.months and (any(matches) if cron.either_day else all(matches))
