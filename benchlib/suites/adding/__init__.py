"""`suite add`: cases made from repositories and releases."""
