"""Synthetic crowds with private beliefs, played through the learners."""
