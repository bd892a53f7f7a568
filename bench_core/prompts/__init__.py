"""From a task to what a system is sent: default prompts, templates, examples and conversations."""
