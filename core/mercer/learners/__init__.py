"""Learners: each turns a sample and its targets into a kernel expansion."""
