"""The formats that a job may speak. Each becomes chat completions, so one path checks and counts them all."""
