"""Sources that are named by a commit or a release, and fetched on demand."""
