"""How much a fetched source may hold."""

from benchlib.errors import InputError

MAX_DOWNLOAD_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 512 << 20
MAX_FILES = 100_000


def check_download(size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise InputError(f"it is past the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB for a download")


def check_size(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 20} MiB or {MAX_FILES} files"
        raise InputError(f"it unpacks past the limit of {limit}; use a local folder")
