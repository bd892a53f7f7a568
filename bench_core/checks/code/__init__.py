"""Running a model's Python against a task's test: what is run, the sandbox around it, and the harness inside."""
