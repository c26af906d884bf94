"""What the libraries need to reach an S3 bucket. Each takes its credentials from its own standard chain."""

import configparser
import os
import re
from typing import Any

from ingot_worker import Message, UserError, require


def is_url(path: str) -> bool:
    return "://" in path


def profile_setting(key: str) -> str:
    """As the program's own client reads it: a value under `s3 =` comes first."""
    config = configparser.ConfigParser(interpolation=None, strict=False)
    config.read(os.environ.get("AWS_CONFIG_FILE") or os.path.expanduser("~/.aws/config"))
    name = os.environ.get("AWS_PROFILE") or "default"
    profile = next((dict(config[section]) for section in (f"profile {name}", name) if section in config), {})
    for_s3 = config.get(f"services {profile.get('services')}", "s3", fallback=profile.get("s3", ""))
    own = re.search(rf"^{key}\s*=\s*(\S+)", for_s3, re.MULTILINE)
    return own[1] if own else profile.get(key, "")


def endpoint() -> str:
    """Empty for Amazon's own."""
    address = (
        os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or profile_setting("endpoint_url")
    )
    return address if is_url(address) or not address else "https://" + address


def region() -> str:
    """Empty if the library should find it."""
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or profile_setting("region")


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
    session.set_config_variable("region", region() or "us-east-1")
    found = session.get_credentials()
    if found is None:
        raise UserError("AWS's chain of providers has no credentials", "Check the profile, or set AWS_ACCESS_KEY_ID.")
    keys = found.get_frozen_credentials()
    return {"key_id": keys.access_key, "secret": keys.secret_key, "token": keys.token or ""}
