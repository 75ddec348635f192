"""Dates, clock times and durations, and accidents chosen by them."""
