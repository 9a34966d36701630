"""Get access tokens for Outlook's IMAP, through Microsoft's library. The sign-in is kept in a private file."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from spamfilter.accounts.state import short_name
from spamfilter.errors import SourceError, describe

AUTHORITY = "https://login.microsoftonline.com/common"
_SCOPES = ["https://outlook.office.com/IMAP.AccessAsUser.All"]
_SECONDS = 60


def access_token(address: str, client_id: str, authority: str, prompt: Callable[[str], object] | None = None) -> str:
    """Return a fresh token. Given a way to prompt the user, have them sign in first, in any browser."""
    try:
        import msal
    except ModuleNotFoundError as error:
        raise SourceError("Outlook needs the imap extra: pip install '.[imap]' in the project") from error

    path, cache = sign_in_file(address), msal.SerializableTokenCache()
    try:
        if not prompt:
            cache.deserialize(path.read_text("utf-8") if path.exists() else "")
        app = msal.PublicClientApplication(
            client_id, authority=authority, token_cache=cache, instance_discovery=False, timeout=_SECONDS
        )
        if not prompt:
            answer = app.acquire_token_silent_with_error(_SCOPES, next(iter(app.get_accounts()), None)) or {}
        elif "user_code" in (answer := app.initiate_device_flow(_SCOPES)):
            prompt(answer["message"])
            answer = app.acquire_token_by_device_flow(answer)
    except (OSError, ValueError) as error:
        raise SourceError(f"cannot sign in to Outlook: {describe(error)}") from error
    if "access_token" not in answer:
        reason = " ".join(answer.get("error_description", "nobody is signed in").split())[:300]
        raise SourceError(f"Outlook gave no token for {address} ({reason}); run `spamfilter setup` to sign in")
    if cache.has_state_changed:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
            file.write(cache.serialize())
        os.replace(file.name, path)
    return str(answer["access_token"])


def sign_in_file(address: str) -> Path:
    return platformdirs.user_data_path("spamfilter") / f"outlook-{short_name(address.lower())}.json"
