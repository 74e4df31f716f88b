"""Experiments: many games, their statistics, and the verdicts that follow."""
