"""Each use case, once: the commands, the dashboard and the HTTP API all call these."""
