"""Recordings, the datasets that are made from them, and map folders."""
