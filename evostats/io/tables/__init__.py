"""Turning tables into logs, in three steps.

Parse: `parsing` splits a file into cells, `files` stacks those into a `Table`, and
`nested` unfolds its lists.
Plan: `plan` decides what the columns and rows are, or asks a `Question`.
Build: `build` fills the log as the plan says.
"""
