"""Scoring, tuning and comparing the learners."""
