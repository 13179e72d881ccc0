"""Mercer over HTTP: routes, storage, jobs and the command line."""
