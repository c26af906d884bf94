"""What the libraries need to reach an S3 bucket. Each takes its credentials from its own standard chain."""

import os
from typing import Any

from ingot_worker import Message, UserError, require


def is_url(path: str) -> bool:
    return "://" in path


def endpoint() -> str:
    """Empty for Amazon's own."""
    address = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or ""
    return address if is_url(address) or not address else "https://" + address


def region() -> str:
    """Empty if the library should find it."""
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or ""


def file_system(path: str) -> tuple[Any, str]:
    """pyarrow's file system for a path or a URL, and the path within it."""
    from pyarrow import fs

    if not is_url(path):
        return fs.LocalFileSystem(), os.path.abspath(path)
    inside = path.partition("://")[2].rstrip("/")
    place = region() or ("us-east-1" if endpoint() else fs.resolve_s3_region(inside.partition("/")[0]))
    return fs.S3FileSystem(endpoint_override=endpoint() or None, region=place), inside


def credentials(_request: Message) -> Message:
    """Keys for the program's own S3 client, from botocore's chain. They hold for at least ten minutes."""
    require("botocore", "botocore", "a role, single sign-on or a credential process")
    import botocore.session

    session = botocore.session.Session()
    session.set_config_variable("region", region() or session.get_config_variable("region") or "us-east-1")
    found = session.get_credentials()
    if found is None:
        raise UserError("AWS's chain of providers has no credentials", "Check the profile, or set AWS_ACCESS_KEY_ID.")
    keys = found.get_frozen_credentials()
    return {"key_id": keys.access_key, "secret": keys.secret_key, "token": keys.token or ""}
